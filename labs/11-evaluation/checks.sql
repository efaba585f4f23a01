-- task: precision_recall
-- hint: Start from judged, so that no query is lost. A grade of 0 is not relevant.
SELECT k, scored.* FROM unnest('{3,50}'::int[]) AS k, at_k(k, 2) AS scored;

-- task: precision_recall
-- expect: [[5, 0, 0, 0], [4, 0.5, 0.3333333, 0.4545455], [9, 0.5, 0.2, 0.3846154]]
SELECT * FROM at_k(2, 0.5) WHERE qid IN (4, 5, 9);

-- task: accuracy
-- hint: Count the two kinds of mistake. A query may have fewer than k results.
SELECT k, scored.* FROM unnest('{0,5,50}'::int[]) AS k, accuracy(k) AS scored;

-- task: accuracy
-- expect: [[5, 0.9375], [4, 0.875], [9, 0.8125]]
SELECT * FROM accuracy(4) WHERE qid IN (4, 5, 9);

-- task: eleven_points
-- hint: Compare whole numbers, 10 * found >= tenths * relevant, so that rounding cannot decide.
SELECT * FROM eleven_points;

-- task: eleven_points
-- expect: [[8, 0.5], [10, 0], [9, 0], [7, 0.5], [1, 0.75], [5, 0.75], [4, 0.75], [2, 0.75], [6, 0.75], [0, 0.75], [3, 0.75]]
SELECT tenths, p FROM eleven_points WHERE qid = 9;

-- task: map
-- hint: A relevant document that was never returned adds 0, but still counts.
SELECT * FROM average_precision;

-- task: map
SELECT * FROM mean_average_precision;

-- task: map
-- expect: [[4, 0.3333333], [5, 0], [9, 0.4833333]]
SELECT * FROM average_precision WHERE qid IN (4, 5, 9);

-- task: r_precision
-- hint: Each query has its own cut.
SELECT * FROM r_precision;

-- task: r_precision
-- expect: [[5, 0], [4, 0.3333333], [9, 0.6]]
SELECT * FROM r_precision WHERE qid IN (4, 5, 9);

-- task: ndcg
-- hint: The best ranking comes from qrels, not from the results, and is also cut at k.
SELECT k, scored.* FROM unnest('{2,10}'::int[]) AS k, ndcg(k) AS scored;

-- task: ndcg
-- expect: [[9, 0.3616165], [5, 0], [4, 0.3193939]]
SELECT * FROM ndcg(3) WHERE qid IN (4, 5, 9);

-- task: roc
-- hint: The irrelevant documents are all the others in docs. Add up trapezoids, the last one too.
SELECT * FROM roc;

-- task: roc
SELECT * FROM auc;

-- task: roc
-- expect: [[4, 0.6666667], [5, 0.5], [9, 0.7363636]]
SELECT * FROM auc WHERE qid IN (4, 5, 9);
