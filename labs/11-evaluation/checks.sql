-- task: precision_recall
-- hint: Start from judged, so that no query is lost. A grade of 0 is not relevant.
SELECT k, scored.* FROM unnest('{3,50}'::int[]) AS k, at_k(k, 2) AS scored;

-- task: accuracy
-- hint: Count the two kinds of mistake. A query may have fewer than k results.
SELECT k, scored.* FROM unnest('{0,5,50}'::int[]) AS k, accuracy(k) AS scored;

-- task: eleven_points
-- hint: Compare whole numbers, 10 * found >= tenths * relevant, so that rounding cannot decide.
SELECT * FROM eleven_points;

-- task: map
-- hint: A relevant document that was never returned adds 0, but still counts.
SELECT * FROM average_precision;

-- task: map
SELECT * FROM mean_average_precision;

-- task: r_precision
-- hint: Each query has its own cut.
SELECT * FROM r_precision;

-- task: ndcg
-- hint: The best ranking comes from qrels, not from the results, and is also cut at k.
SELECT k, scored.* FROM unnest('{2,10}'::int[]) AS k, ndcg(k) AS scored;

-- task: roc
-- hint: The irrelevant documents are all the others in docs. Add up trapezoids, the last one too.
SELECT * FROM roc;

-- task: roc
SELECT * FROM auc;
