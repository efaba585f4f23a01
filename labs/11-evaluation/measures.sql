-- measure: Precision, recall, F and accuracy by depth
-- plot: line
SELECT k, avg(p) AS precision, avg(r) AS recall, avg(f) AS f1, avg(accuracy) AS accuracy
FROM generate_series(1, 10) AS k, LATERAL (SELECT * FROM at_k(k, 1) JOIN accuracy(k) USING (qid)) AS scored
GROUP BY k ORDER BY k;

-- measure: The mean 11-point curve
-- plot: line
SELECT tenths / 10.0 AS recall, avg(p) AS precision FROM eleven_points GROUP BY tenths ORDER BY tenths;

-- measure: The first query's ROC curve
-- plot: line
SELECT false_rate, true_rate FROM roc WHERE qid = 1 UNION VALUES (0, 0), (1, 1) ORDER BY 1, 2;

-- measure: The run in single numbers
SELECT map, (SELECT avg(p) FROM r_precision) AS r_precision, (SELECT avg(ndcg) FROM ndcg(10)) AS ndcg_at_10,
       (SELECT avg(area) FROM auc) AS auc, (SELECT avg(accuracy) FROM accuracy(0)) AS accuracy_of_nothing
FROM mean_average_precision;
