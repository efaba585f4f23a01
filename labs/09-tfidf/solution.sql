-- Task 1, idf.
CREATE VIEW idf (term, idf) AS
SELECT term, log((SELECT count(*) FROM docs)::float8 / df) FROM terms;

-- Task 2, smart.
CREATE FUNCTION weights(which text, scheme text)
RETURNS TABLE (id int, term text, weight float8) LANGUAGE sql AS $$
    WITH raw AS (
        SELECT id, term,
               CASE substr(scheme, 1, 1) WHEN 'n' THEN tf WHEN 'l' THEN 1 + log(tf) WHEN 'b' THEN 1
                    WHEN 'a' THEN 0.5 + 0.5 * tf / max(tf) OVER (PARTITION BY id) END
               * CASE substr(scheme, 2, 1) WHEN 'n' THEN 1 WHEN 't' THEN log(n / df)
                      WHEN 'p' THEN log(greatest(1, (n - df) / df)) END AS weight
        FROM bags JOIN terms USING (term), (SELECT count(*)::float8 AS n FROM docs) AS collection
        WHERE side = which
    )
    SELECT id, term,
           CASE substr(scheme, 3, 1) WHEN 'n' THEN weight
                ELSE coalesce(weight / nullif(sqrt(sum(weight ^ 2) OVER (PARTITION BY id)), 0), 0) END
    FROM raw
$$;

-- Task 3, cosine.
CREATE FUNCTION smart_scores(scheme text)
RETURNS TABLE (qid int, id int, score float8) LANGUAGE sql AS $$
    SELECT query.id, document.id, sum(query.weight * document.weight)
    FROM weights('query', right(scheme, 3)) AS query
    JOIN weights('document', left(scheme, 3)) AS document USING (term)
    GROUP BY 1, 2
$$;

-- Task 4, term_at_a_time.
CREATE FUNCTION taat(words text[])
RETURNS TABLE (step int, id int, score float8) LANGUAGE sql AS $$
    WITH lists AS (
        SELECT term, idf, row_number() OVER (ORDER BY df, term)::int AS step
        FROM terms JOIN idf USING (term) WHERE term = ANY (words)
    )
    SELECT now.step, id, sum(tf * done.idf)
    FROM lists AS now JOIN lists AS done ON done.step <= now.step JOIN postings ON postings.term = done.term
    GROUP BY now.step, id
$$;

-- Task 5, document_at_a_time.
CREATE FUNCTION daat(words text[], k int)
RETURNS TABLE (id int, kept int[]) LANGUAGE plpgsql AS $$
DECLARE
    scores numeric[];
    score numeric;
BEGIN
    FOR id, score IN SELECT postings.id, round(sum(tf * idf)::numeric, 9) FROM postings JOIN idf USING (term)
                     WHERE term = ANY (words) GROUP BY 1 ORDER BY 1 LOOP
        SELECT (array_agg(i ORDER BY s DESC, i))[:k], (array_agg(s ORDER BY s DESC, i))[:k] INTO kept, scores
        FROM unnest(kept || id, scores || score) AS contenders (i, s);
        RETURN NEXT;
    END LOOP;
END
$$;

-- Task 6, pgvector.
CREATE FUNCTION vectors(which text, scheme text)
RETURNS TABLE (id int, embedding vector) LANGUAGE sql AS $$
    SELECT id, ARRAY(SELECT coalesce((bag ->> term)::float8, 0) FROM dimensions ORDER BY dimension)::vector
    FROM (SELECT id, jsonb_object_agg(term, weight) AS bag FROM weights(which, scheme) GROUP BY id) AS weighed
$$;

CREATE FUNCTION distances(scheme text)
RETURNS TABLE (qid int, id int, cosine float8, l2 float8, negative_product float8, l1 float8)
LANGUAGE sql AS $$
    SELECT qid, id, query <=> document, query <-> document, query <#> document, query <+> document
    FROM vectors('query', scheme) AS queries (qid, query),
         vectors('document', scheme) AS documents (id, document)
$$;
