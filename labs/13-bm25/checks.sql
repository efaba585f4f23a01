-- forbid: create_index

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
-- expect: [[15, 1.842737], [13, 2.9237965], [9, 4.2173549], [17, 2.3608603]]
SELECT * FROM bm25_scores('Quartz, zzyzx-stars stars!', 2, 0.3);

-- task: ties
-- hint: Tied documents get different ranks.
SELECT query, b, best.* FROM queries, unnest('{0,0.75}'::float8[]) AS b, bm25_top(query, 10, b) AS best;

-- task: ties
-- expect: [[1, 4, 2.7143614], [2, 5, 2.7143614], [3, 13, 2.7143614]]
SELECT * FROM bm25_top('pulls stars', 3, 0);

-- task: moving
-- hint: Keep the old scores before you add. If df does not move, bm25_scores is reading it from terms.
SELECT * FROM drift('the of', 'of of unheard words');

-- task: moving
-- expect: [[17, 2.9690179, 2.5308539], [9, 3.7556574, 3.2076234]]
SELECT * FROM drift('quartz', 'quartz sand');

-- task: ablation
-- hint: Keep the queries that find nothing, and leave out judgments of grade 0.
SELECT b, means.* FROM unnest('{0,0.75,1}'::float8[]) AS b, ablation(b) AS means;

-- task: ablation
-- expect: [[0.4810606, 0.3933333, 0.6]]
SELECT * FROM ablation(0.5);

-- task: zero_hits
-- hint: A query with no results at all is one of them.
SELECT * FROM zero_hits;

-- task: zero_hits
-- expect: [[5, "zzyzx", 0], [6, "stars", 0], [7, "the", 1], [10, "The the", 1]]
SELECT * FROM zero_hits WHERE qid < 100;

-- task: vary_k1
-- hint: A query that gains or loses its only hit is listed too, with 0 on one side.
SELECT k1, ranks.* FROM unnest('{0,3}'::float8[]) AS k1, reciprocal_ranks(k1) AS ranks;

-- task: vary_k1
SELECT * FROM wins_and_losses(0, 3);

-- task: vary_k1
-- expect: [[2, 0.3333333, 1, "win"], [7, 0, 0.1, "win"], [9, 0.1, 0.125, "win"], [10, 0, 1, "win"]]
SELECT * FROM wins_and_losses(1.2, 0) WHERE qid < 100;
