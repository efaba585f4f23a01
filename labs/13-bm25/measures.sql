-- measure: Saturation
-- plot: line
SELECT tf, tf_factor(tf, 1, 1, 0.3, 0) AS "k1 = 0.3", tf_factor(tf, 1, 1, 1.2, 0) AS "k1 = 1.2",
       tf_factor(tf, 1, 1, 4, 0) AS "k1 = 4"
FROM generate_series(0, 12) AS tf;

-- measure: Length, where the average is 100
-- plot: line
SELECT length, tf_factor(1, length, 100, 1.2, 0) AS "b = 0",
       tf_factor(1, length, 100, 1.2, 0.75) AS "b = 0.75",
       tf_factor(1, length, 100, 1.2, 1) AS "b = 1"
FROM generate_series(25, 300, 25) AS length;

-- measure: The first query's scores when an unrelated document is added
SELECT * FROM drift((SELECT query FROM queries WHERE qid = 1), 'quokka') ORDER BY before DESC LIMIT 5;

-- measure: The ablation of b
-- plot: line
SELECT b, means.* FROM unnest('{0,0.25,0.5,0.75,1}'::float8[]) AS b, ablation(b) AS means ORDER BY b;

-- measure: Queries with no hit
SELECT key, shared_terms, zero_hits.query FROM zero_hits JOIN queries USING (qid) ORDER BY qid;

-- measure: Mean reciprocal rank by k1
-- plot: line
SELECT k1, avg(reciprocal_rank) AS mrr
FROM unnest('{0,0.6,1.2,2,4}'::float8[]) AS k1, reciprocal_ranks(k1) GROUP BY k1 ORDER BY k1;

-- measure: Queries that win and lose as k1 goes from 1.2 to 4
SELECT outcome, before, after, query FROM wins_and_losses(1.2, 4) JOIN queries USING (qid)
ORDER BY abs(after - before) DESC, qid;
