-- The words that describe a set of rows.

CREATE OR REPLACE FUNCTION top_terms(
    k bigint DEFAULT 10, filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT '[-1:-1]={NULL}'
) RETURNS TABLE (term text, word text, documents bigint, df bigint, score float8)
LANGUAGE plpgsql STABLE ROWS 10 SET jit = off SET work_mem = '64MB' AS $$
#variable_conflict use_column
DECLARE
    whole _reader_stats := (SELECT s FROM _reader_stats AS s
                            WHERE _check_search(NULL, pgir.bm25(), 'any', k));
    chosen KEY_TYPE[];
BEGIN
    IF filter IS NOT NULL OR _is_given(among) THEN
        chosen := _passing(coalesce(filter, '{}'), CASE WHEN _is_given(among) THEN coalesce(among, '{}') END);
    END IF;
    RETURN QUERY
    WITH here AS MATERIALIZED (
        SELECT key COLLATE "C" AS term, count(*) AS documents, sum(value::int) AS cf
        FROM _source, _analysed(fields), jsonb_each(terms)
        WHERE id = ANY (chosen) AND cardinality(chosen) < whole.documents GROUP BY 1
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
        SELECT term, df, df, cf * _smart_df('t', df, whole.documents) / whole.tokens FROM _reader_terms
        WHERE chosen IS NULL OR cardinality(chosen) >= whole.documents
        ORDER BY score DESC, term LIMIT k
    )
    SELECT term COLLATE "default", word COLLATE "default", documents, df, score
    FROM best JOIN (SELECT term, word FROM _reader_terms WHERE term = ANY (ARRAY(SELECT term FROM best)))
        AS w USING (term)
    ORDER BY score DESC, best.term;
END
$$;
COMMENT ON FUNCTION top_terms IS 'The terms that set some rows apart from the rest.';
