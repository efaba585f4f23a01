-- Task 1, saturation.
CREATE FUNCTION tf_factor(tf float8, length float8, avg_length float8, k1 float8, b float8)
RETURNS float8 LANGUAGE sql AS $$
    SELECT tf * (k1 + 1) / (tf + k1 * (1 - b + b * length / avg_length))
$$;

-- Task 2, score.
CREATE FUNCTION bm25_scores(query text, k1 float8, b float8)
RETURNS TABLE (id int, score float8) LANGUAGE sql AS $$
    WITH collection AS (SELECT count(*)::float8 AS n, avg(length)::float8 AS avg_length FROM docs),
    matching AS (
        SELECT id, tf, count(*) OVER (PARTITION BY term) AS df
        FROM postings WHERE term = ANY (ARRAY(SELECT term FROM pgir.tokenize(query, 'simple')))
    )
    SELECT id, sum(ln(1 + (n - df + 0.5) / (df + 0.5)) * tf_factor(tf, length, avg_length, k1, b))
    FROM matching JOIN docs USING (id), collection GROUP BY id
$$;

-- Task 3, ties.
CREATE FUNCTION bm25_top(query text, k int, b float8)
RETURNS TABLE (rank int, id int, score float8) LANGUAGE sql AS $$
    SELECT row_number() OVER (ORDER BY round(score::numeric, 9) DESC, id)::int AS rank, id, score
    FROM bm25_scores(query, 1.2, b) ORDER BY rank LIMIT k
$$;

-- Task 4, moving.
CREATE FUNCTION drift(query text, addition text)
RETURNS TABLE (id int, before float8, after float8) LANGUAGE plpgsql AS $$
DECLARE
    earlier jsonb := (SELECT jsonb_object_agg(old.id, score) FROM bm25_scores(query, 1.2, 0.75) AS old);
BEGIN
    PERFORM add_document(addition);
    RETURN QUERY SELECT new.id, earlier[new.id::text]::float8, score
                 FROM bm25_scores(query, 1.2, 0.75) AS new WHERE earlier ? new.id::text;
END
$$;

-- Task 5, ablation.
CREATE FUNCTION ablation(b float8)
RETURNS TABLE (recall float8, mrr float8, hit_rate float8) LANGUAGE sql AS $$
    SELECT avg(hits::float8 / relevant), avg(coalesce(1::float8 / first, 0)), avg((hits > 0)::int)::float8
    FROM queries, LATERAL (
        SELECT count(*) AS relevant, count(rank) AS hits, min(rank) AS first
        FROM qrels LEFT JOIN bm25_top(query, 10, b) USING (id)
        WHERE qid = queries.qid AND grade > 0) AS counted
$$;

-- Task 6, zero_hits.
CREATE VIEW zero_hits (qid, query, shared_terms) AS
SELECT qid, query, (SELECT count(DISTINCT term)::int
                    FROM query_tokens JOIN qrels USING (qid) JOIN postings USING (term, id)
                    WHERE qid = queries.qid AND grade > 0)
FROM queries
WHERE NOT EXISTS (SELECT FROM bm25_top(query, 10, 0.75) JOIN qrels USING (id)
                  WHERE qid = queries.qid AND grade > 0);

-- Task 7, vary_k1.
CREATE FUNCTION reciprocal_ranks(k1 float8)
RETURNS TABLE (qid int, reciprocal_rank float8) LANGUAGE sql AS $$
    SELECT qid, (SELECT coalesce(1::float8 / min(rank), 0)
                 FROM (SELECT id, row_number() OVER (ORDER BY round(score::numeric, 9) DESC, id) AS rank
                       FROM bm25_scores(query, k1, 0.75)) AS ranked
                 JOIN qrels USING (id) WHERE qid = queries.qid AND grade > 0 AND rank <= 10)
    FROM queries
$$;

CREATE FUNCTION wins_and_losses(old_k1 float8, new_k1 float8)
RETURNS TABLE (qid int, before float8, after float8, outcome text) LANGUAGE sql AS $$
    SELECT qid, before, after, CASE WHEN after > before THEN 'win' ELSE 'loss' END
    FROM reciprocal_ranks(old_k1) AS earlier (qid, before)
    JOIN reciprocal_ranks(new_k1) AS later (qid, after) USING (qid)
    WHERE after <> before
$$;
