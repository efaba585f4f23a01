-- Lab 13: BM25 by hand. Keep the names and the order of the columns.
-- To check this file: pgir lab check 13

-- Task 1, saturation. tf_factor(tf, length, avg_length, k1, b) is everything after the logarithm.
-- At tf 1 and the average length it is 1.
CREATE FUNCTION tf_factor(tf float8, length float8, avg_length float8, k1 float8, b float8)
RETURNS float8 LANGUAGE sql AS $$
    SELECT NULL::float8;  -- replace this line
$$;

-- Task 2, score. bm25_scores(query, k1, b) scores every document that shares a term with the query.
-- Get the terms from pgir.tokenize(query, 'simple'). An unknown word adds nothing, and a repeated
-- one counts once.
CREATE FUNCTION bm25_scores(query text, k1 float8, b float8)
RETURNS TABLE (id int, score float8) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::float8 WHERE false;  -- replace this line
$$;

-- Task 3, ties. bm25_top(query, k, b) returns the best k at k1 = 1.2, ranked from 1. Among equal
-- scores the lower id wins. Sums of floating-point numbers depend on their order; if that splits a
-- tie, round(score::numeric, 9) mends it.
CREATE FUNCTION bm25_top(query text, k int, b float8)
RETURNS TABLE (rank int, id int, score float8) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::int, NULL::float8 WHERE false;  -- replace this line
$$;

-- Task 4, moving. drift(query, addition) calls add_document(addition), and returns the scores
-- before and after, at k1 = 1.2 and b = 0.75, of each document that matched before.
CREATE FUNCTION drift(query text, addition text)
RETURNS TABLE (id int, before float8, after float8) LANGUAGE plpgsql AS $$
BEGIN
    RETURN;  -- replace this: set the result's columns, then RETURN NEXT, for each row
END
$$;

-- Task 5, ablation. ablation(b) returns one row of means over all of queries, for their top 10: the
-- recall, the reciprocal rank of the first relevant result, and whether there is one. A query with
-- none counts 0 in each.
CREATE FUNCTION ablation(b float8)
RETURNS TABLE (recall float8, mrr float8, hit_rate float8) LANGUAGE sql AS $$
    SELECT NULL::float8, NULL::float8, NULL::float8 WHERE false;  -- replace this line
$$;

-- Task 6, zero_hits. The view zero_hits has each query with no relevant document in its top 10 at
-- b = 0.75, and how many of its distinct terms occur in any of its relevant documents.
CREATE VIEW zero_hits (qid, query, shared_terms) AS
SELECT NULL::int, NULL::text, NULL::int WHERE false;  -- replace this line

-- Task 7, vary_k1. reciprocal_ranks(k1) gives each query of queries the reciprocal rank of the
-- first relevant result in its top 10, or 0, at that k1 and b = 0.75, with ties as in task 3.
-- wins_and_losses(old_k1, new_k1) lists the queries for which it changes, with both values and
-- 'win' or 'loss' for the new k1.
CREATE FUNCTION reciprocal_ranks(k1 float8)
RETURNS TABLE (qid int, reciprocal_rank float8) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::float8 WHERE false;  -- replace this line
$$;

CREATE FUNCTION wins_and_losses(old_k1 float8, new_k1 float8)
RETURNS TABLE (qid int, before float8, after float8, outcome text) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::float8, NULL::float8, NULL::text WHERE false;  -- replace this line
$$;
