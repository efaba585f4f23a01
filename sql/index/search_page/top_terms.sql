-- The words that describe a set of rows.

CREATE OR REPLACE FUNCTION top_terms(
    k bigint DEFAULT 10, filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT '[-1:-1]={NULL}'
) RETURNS TABLE (term text, word text, documents bigint, df bigint, score float8)
LANGUAGE plpgsql STABLE ROWS 10 SET jit = off SET work_mem = '64MB' AS $$
#variable_conflict use_column
DECLARE
    whole _reader_stats := (SELECT s FROM _reader_stats AS s
                            WHERE _check_search(NULL, pgir.bm25(), 'any', k));
    restricted boolean := row_security_active(_table());
    chosen KEY_TYPE[];
    is_everything boolean;
BEGIN
    IF filter IS NOT NULL OR _is_given(among) THEN
        chosen := _passing(coalesce(filter, '{}'), CASE WHEN _is_given(among) THEN coalesce(among, '{}') END);
    END IF;
    is_everything := chosen IS NULL OR cardinality(chosen) >= whole.documents;
    RETURN QUERY
    -- Each distinct chunk of the chosen rows is analysed once.
    WITH chunks AS (
        SELECT chunk COLLATE "C", array_agg(doc) AS docs, sum(weight) AS weight
        FROM (SELECT doc, weight, unnest(_chunks(field, _analysis())) AS chunk
              FROM (SELECT doc, unnest(fields) AS field, unnest(_weights()) AS weight
                    FROM (SELECT row_number() OVER ()::int AS doc, fields FROM _source
                          WHERE id = ANY (chosen) AND NOT is_everything) AS numbered) AS fields) AS cut
        GROUP BY 1
    ),
    here AS MATERIALIZED (
        SELECT term COLLATE "C", cardinality(_distinct(_sorted(_union(docs))))::bigint AS documents,
               sum(weight)::bigint AS cf
        FROM (SELECT _indexed_term(word, _analysis()) AS term, docs, weight
              FROM (SELECT unnest(_indexed_words(chunk, _analysis())) AS word, docs, weight FROM chunks)
                  AS words
              OFFSET 0) AS analysed
        WHERE term IS NOT NULL GROUP BY 1
    ),
    logged AS MATERIALIZED (SELECT DISTINCT jsonb_object_keys(terms) COLLATE "C" AS term FROM _entries),
    -- The stored counts are exact for the terms that are not in the log.
    contenders AS (
        SELECT term, df, cf FROM _reader_terms
        WHERE NOT restricted AND term = ANY (ARRAY(
            (SELECT term FROM _stored_df WHERE df > 0 AND term NOT IN (TABLE logged)
             ORDER BY cf * _smart_df('t', df, whole.documents) / whole.tokens DESC, term LIMIT k)
            UNION ALL
            TABLE logged))
        UNION ALL
        SELECT term, df, cf FROM _reader_terms WHERE restricted
    ),
    best AS MATERIALIZED (
        -- Each term's part in how far these rows' language is from the collection's.
        SELECT term, documents, df, share * ln(share * whole.tokens / everywhere.cf) AS score
        FROM (SELECT *, cf / sum(cf) OVER ()::float8 AS share FROM here) AS shares
        JOIN (SELECT term, df, cf FROM _reader_terms WHERE term = ANY (ARRAY(SELECT term FROM here)))
            AS everywhere
        USING (term)
        UNION ALL
        -- All the rows differ from nothing, so there it is tf-idf.
        SELECT term, df, df, cf * _smart_df('t', df, whole.documents) / whole.tokens FROM contenders
        WHERE is_everything
        ORDER BY score DESC, term LIMIT k
    )
    SELECT term COLLATE "default", word COLLATE "default", documents, df, score
    FROM best JOIN (SELECT term, word FROM _reader_terms WHERE term = ANY (ARRAY(SELECT term FROM best)))
        AS w USING (term)
    ORDER BY score DESC, best.term;
END
$$;
COMMENT ON FUNCTION top_terms IS 'The terms that set some rows apart from the rest.';
