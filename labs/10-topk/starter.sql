-- Lab 10: Inexact top k. Keep the names and the order of the columns.
-- To check this file: pgir lab check 10

-- Task 1, elimination. eliminated(most_df, least_terms) ignores query terms with a df above
-- most_df. Its candidates have at least least_terms of the others.
CREATE FUNCTION eliminated(most_df int, least_terms int)
RETURNS TABLE (qid int, id int) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::int WHERE false;  -- replace this line
$$;

-- Task 2, champions. A term's champion list is its r documents of highest weight. champions(r)
-- returns those on the list of any of the query's terms.
CREATE FUNCTION champions(r int)
RETURNS TABLE (qid int, id int) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::int WHERE false;  -- replace this line
$$;

-- Task 3, impact_order. by_impact(budget) reads a query's postings, from all its lists together, in
-- falling order of query weight × document weight, and stops after budget postings. The candidates
-- are the documents it has met.
CREATE FUNCTION by_impact(budget int)
RETURNS TABLE (qid int, id int) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::int WHERE false;  -- replace this line
$$;

-- Task 4, tiers. A posting is in tier 1 if its weight is at least high, else in tier 2 if at least
-- low, else in tier 3. tiered(high, low, k) reads whole tiers in order until it has k candidates
-- for the query, or has read them all.
CREATE FUNCTION tiered(high numeric, low numeric, k int)
RETURNS TABLE (qid int, id int) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::int WHERE false;  -- replace this line
$$;

-- Task 5, clusters. The view followers gives every document, leaders too, the leader with which its
-- dot product is highest. A product with no shared term is 0. pruned(probes) finds that many best
-- leaders for each query of queries, in the same way, and returns their followers.
CREATE VIEW followers (id, leader) AS
SELECT NULL::int, NULL::int WHERE false;  -- replace this line

CREATE FUNCTION pruned(probes int)
RETURNS TABLE (qid int, id int) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::int WHERE false;  -- replace this line
$$;

-- Task 6, trade_off. The given view candidates (method, qid, id) calls your five functions at
-- several settings. The view trade_off has a row for each method. Take all queries' exact top 5
-- together: recall is the share of those pairs that are candidates. work_saved is 1 − the method's
-- candidates / the rows of exact_scores.
CREATE VIEW trade_off (method, recall, work_saved) AS
SELECT NULL::text, NULL::float8, NULL::float8 WHERE false;  -- replace this line
