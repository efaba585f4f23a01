-- task: elimination
-- hint: Count only the terms that survive. Both bounds are inclusive.
SELECT most_df, least_terms, found.*
FROM (VALUES (7, 1), (12, 2)) AS tried (most_df, least_terms), eliminated(most_df, least_terms) AS found;

-- task: elimination
-- expect: [[1, 8], [1, 1], [1, 2], [1, 12], [1, 16], [1, 6]]
SELECT * FROM eliminated(5, 1) WHERE qid = 1;

-- task: champions
-- hint: Each term has its own list of r, whatever the query.
SELECT r, found.* FROM generate_series(1, 3) AS r, champions(r) AS found;

-- task: champions
-- expect: [[9, 2], [9, 1]]
SELECT * FROM champions(2) WHERE qid = 9;

-- task: impact_order
-- hint: The budget counts postings, not documents.
SELECT budget, found.* FROM unnest('{3,10}'::int[]) AS budget, by_impact(budget) AS found;

-- task: impact_order
-- expect: [[9, 1], [9, 2]]
SELECT * FROM by_impact(2) WHERE qid = 9;

-- task: tiers
-- hint: Once you begin a tier, take all of it.
SELECT k, found.* FROM unnest('{2,6}'::int[]) AS k, tiered(0.4, 0.2, k) AS found;

-- task: tiers
-- expect: [[1, 2], [1, 4], [1, 1], [3, 2], [3, 4], [3, 1], [4, 2], [4, 4], [4, 1], [4, 5]]
SELECT k, id FROM unnest('{1,3,4}'::int[]) AS k, tiered(0.4, 0.2, k) WHERE qid = 9;

-- task: tiers
-- expect: [[1, 1], [2, 1], [2, 2], [2, 4], [2, 5]]
SELECT k, id FROM unnest('{1,2}'::int[]) AS k, tiered(0.45, 0.15, k) WHERE qid = 9;

-- task: clusters
-- hint: A document or a query that shares no term with any leader still gets the lowest one.
SELECT * FROM followers;

-- task: clusters
SELECT probes, found.* FROM generate_series(1, 2) AS probes, pruned(probes) AS found;

-- task: clusters
-- expect: [[5, 16], [5, 15], [5, 13], [5, 12], [5, 11], [5, 9], [5, 7], [5, 5], [5, 4], [5, 3], [5, 2], [5, 1]]
SELECT * FROM pruned(1) WHERE qid = 5;

-- task: trade_off
-- hint: A query may have fewer than five matches, so count the pairs.
SELECT * FROM trade_off;

-- task: trade_off
-- expect: [["champions 2", 0.5757576, 0.6557377], ["impact 5", 0.9090909, 0.4754098]]
SELECT * FROM trade_off WHERE method IN ('champions 2', 'impact 5');
