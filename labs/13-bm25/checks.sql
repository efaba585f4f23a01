-- task: saturation
-- hint: b mixes 1 with the relative length, and k1 multiplies the mixture.
SELECT id, length, tf_factor(1 + id % 5, length, 20, 0.9, 0.4) FROM docs;

-- task: saturation
-- expect: [[1, 0.70967742, 1]]
SELECT tf_factor(1, 10, 10, 1.2, 0.75), tf_factor(1, 20, 10, 1.2, 0.75), tf_factor(1, 20, 10, 1.2, 0);

-- task: score
-- hint: Is a repeated query word counted twice? Is the empty document in N and in the average?
SELECT query, scored.* FROM queries, bm25_scores(query, 1.2, 0.75) AS scored;

-- task: score
-- expect: [[0]]
SELECT count(*) AS disagreements_with_pgir
FROM queries, LATERAL (
    SELECT FROM bm25_scores(query, 2, 0.3) AS yours FULL JOIN scores(query, pgir.bm25(2, 0.3)) AS pgir USING (id)
    WHERE (abs(yours.score - pgir.score) < 1e-6) IS NOT TRUE) AS differing;

-- task: ties
-- hint: Tied documents get different ranks.
SELECT query, b, best.* FROM queries, unnest('{0,0.75}'::float8[]) AS b, bm25_top(query, 10, b) AS best;

-- task: moving
-- hint: Keep the old scores before you add. If df does not move, bm25_scores is reading it from terms.
SELECT * FROM drift('the of', 'of of unheard words');

-- task: ablation
-- hint: Keep the queries that find nothing, and leave out judgments of grade 0.
SELECT b, means.* FROM unnest('{0,0.75,1}'::float8[]) AS b, ablation(b) AS means;

-- task: zero_hits
-- hint: A query with no results at all is one of them.
SELECT * FROM zero_hits;
