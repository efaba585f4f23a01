-- The words that describe a set of rows.

CREATE OR REPLACE FUNCTION top_terms(
    k bigint DEFAULT 10, filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT pgir._not_given()::KEY_TYPE[]
) RETURNS TABLE (term text, word text, documents bigint, df bigint, score float8)
LANGUAGE plpgsql STABLE ROWS 10 SET jit = off SET work_mem = '64MB' AS $$
#variable_conflict use_column
DECLARE
    permit @store@._permit := CASE WHEN pgir._check_search(NULL, pgir.bm25(), 'any', k) THEN @store@._permit() END;
    whole pgir._statistics := @store@._term_statistics(permit, NULL);
    chosen KEY_TYPE[] := CASE WHEN filter IS NOT NULL OR pgir._given(among) IS NOT NULL
                              THEN ARRAY(SELECT @store@.keys(filter, among)) END;
    is_everything boolean := chosen IS NULL OR cardinality(chosen) >= whole.documents;
BEGIN
    RETURN QUERY
    -- Each distinct chunk of the chosen rows is analysed once.
    WITH chunks AS (
        SELECT chunk COLLATE "C", array_agg(doc) AS docs, sum(weight) AS weight
        FROM (SELECT doc, weight, unnest(pgir._chunks(field, @store@._analysis())) AS chunk
              FROM (SELECT doc, unnest(fields) AS field, unnest(@store@._weights()) AS weight
                    FROM (SELECT row_number() OVER ()::int AS doc, fields FROM @store@._source_among(chosen)
                          WHERE NOT is_everything) AS numbered) AS fields) AS cut
        GROUP BY 1
    ),
    here AS MATERIALIZED (
        SELECT term COLLATE "C", sum(weight)::bigint AS cf,
               cardinality(pgir._distinct(pgir._sorted(pgir._union(docs))))::bigint AS documents
        FROM (SELECT pgir._indexed_term(word, @store@._analysis(pinned)) AS term, docs, weight
              FROM (SELECT unnest(pgir._indexed_words(chunk, @store@._analysis())) AS word, docs, weight
                    FROM chunks) AS words,
                   (SELECT @store@._pins(permit, array_agg(chunk)) AS pinned FROM chunks) AS analyzer
              OFFSET 0) AS analysed
        WHERE term IS NOT NULL GROUP BY 1
    ),
    best AS MATERIALIZED (
        -- Each term's part in how far these rows' language is from the collection's.
        SELECT term, here.documents, df, share * ln(share * whole.tokens / everywhere.cf) AS score
        FROM (SELECT *, cf / sum(cf) OVER ()::float8 AS share FROM here) AS here
        JOIN @store@._term_counts(permit, ARRAY(SELECT term FROM here)) AS everywhere USING (term)
        UNION ALL
        -- All the rows differ from nothing, so there it is tf-idf.
        SELECT term, df, df, cf * pgir._smart_df('t', df, whole.documents) / greatest(whole.tokens, 1)
        FROM @store@.terms WHERE is_everything
        ORDER BY score DESC, term LIMIT k
    )
    SELECT term COLLATE "default", word COLLATE "default", documents, df, score
    FROM best JOIN (SELECT term, word FROM @store@.terms WHERE term = ANY (ARRAY(SELECT term FROM best)))
        AS w USING (term)
    ORDER BY score DESC, best.term;
END
$$;
COMMENT ON FUNCTION top_terms IS 'The terms that set some rows apart from the rest.';
