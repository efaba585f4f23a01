-- task: graph
-- hint: A document with no edges still has a row, with zeros.
SELECT * FROM edges;

-- task: graph
SELECT * FROM degrees;

-- task: graph
-- expect: [[1, 5, 3], [5, 1, 1], [2, 1, 1], [4, 2, 1], [6, 0, 0], [3, 2, 0]]
SELECT * FROM degrees WHERE id <= 6;

-- task: surfer
-- hint: The probabilities add up to 1, from a dead end too.
SELECT here, step.* FROM generate_series(1, 8) AS here, next_step(here, 0.2) AS step;

-- task: surfer
-- expect: [[1, 1, 0.0125], [1, 2, 0.2791667], [3, 1, 0.0625], [3, 2, 0.0625]]
SELECT here, step.* FROM unnest('{1,3}'::int[]) AS here, next_step(here, 0.2) AS step WHERE id <= 2;

-- task: power
-- hint: Every round must add up to 1: share out what stands on dead ends. A temporary table can hold a round.
SELECT * FROM pagerank(0.15, 4);

-- task: power
-- expect: [[0, 3, 0.0625], [0, 1, 0.0625], [0, 2, 0.0625], [1, 3, 0.0729167], [1, 1, 0.23125], [1, 2, 0.0479167]]
SELECT * FROM pagerank(0.2, 1) WHERE id <= 3;

-- task: convergence
-- hint: Add up the absolute differences from the round before; see lag().
SELECT * FROM movement(0.15, 6);

-- task: convergence
SELECT teleport, rounds_needed(teleport, 0.001) FROM unnest('{0.2,0.5}'::float8[]) AS teleport;

-- task: convergence
-- expect: [[1, null]]
SELECT rounds_needed(1, 0.001), rounds_needed(0, 0.001);

-- task: convergence
-- hint: Round 50 counts, and round 51 does not.
-- expect: [[50, null]]
SELECT rounds_needed(0.05, 0.0087), rounds_needed(0.05, 0.0082);

-- task: topic
-- hint: From a dead end too, this surfer jumps only to documents that have the word.
SELECT term, ranked.*
FROM (SELECT term FROM samples ORDER BY term DESC LIMIT 3) AS three, topic_rank(term, 0.3, 3) AS ranked;

-- task: topic
-- expect: [[3, 0.1666667], [1, 0.125], [2, 0.0416667], [4, 0.0416667], [9, 0.625]]
SELECT * FROM topic_rank('quartz', 0.5, 2) WHERE p > 1e-9;

-- task: net_score
-- hint: Scale each query's scores by its own best one.
SELECT * FROM quality;

-- task: net_score
SELECT weight, best.* FROM unnest('{0,0.3,1}'::float8[]) AS weight, net_top(weight, 5) AS best;

-- task: net_score
-- expect: [[4, 1, 9, 0.5335653], [6, 1, 13, 0.5621038], [6, 2, 15, 0.3505028]]
SELECT * FROM net_top(0.5, 2) WHERE qid IN (4, 6);
