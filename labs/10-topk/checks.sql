-- task: elimination
-- hint: Count only the terms that survive. Both bounds are inclusive.
SELECT most_df, least_terms, found.*
FROM (VALUES (7, 1), (12, 2)) AS tried (most_df, least_terms), eliminated(most_df, least_terms) AS found;

-- task: champions
-- hint: Each term has its own list of r, whatever the query.
SELECT r, found.* FROM generate_series(1, 3) AS r, champions(r) AS found;

-- task: impact_order
-- hint: The budget counts postings, not documents.
SELECT budget, found.* FROM unnest('{3,10}'::int[]) AS budget, by_impact(budget) AS found;

-- task: tiers
-- hint: Once you begin a tier, take all of it.
SELECT k, found.* FROM unnest('{2,6}'::int[]) AS k, tiered(0.4, 0.2, k) AS found;

-- task: clusters
-- hint: A document or a query that shares no term with any leader still gets the lowest one.
SELECT * FROM followers;

-- task: clusters
SELECT probes, found.* FROM generate_series(1, 2) AS probes, pruned(probes) AS found;

-- task: trade_off
-- hint: A query may have fewer than five matches, so count the pairs.
SELECT * FROM trade_off;
