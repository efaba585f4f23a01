-- The words that describe a set of rows.

CREATE OR REPLACE FUNCTION top_terms(
    k bigint DEFAULT 10, filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT pgir._not_given()::KEY_TYPE[]
) RETURNS TABLE (term text, word text, documents bigint, df bigint, score float8)
LANGUAGE plpgsql STABLE ROWS 10 SET plan_cache_mode = force_generic_plan SET jit = off SET work_mem = '64MB'
AS $$
#variable_conflict use_column
DECLARE
    permit @store@._permit := CASE WHEN pgir._check_search(NULL, pgir.bm25(), 'any', k)
                                   THEN @store@._permit() END;
    whole pgir._statistics := @store@._term_statistics(permit, NULL);
    chosen pgir._rows;
BEGIN
    IF filter IS NOT NULL OR pgir._given(among) IS NOT NULL THEN
        chosen := @store@._found(permit, @store@._matching(permit, @store@._plan(
            permit, NULL, 'any', NULL, filter, pgir._given(among)::@store@._key[])));
    END IF;
    IF @store@._count(permit, chosen) < whole.documents THEN
        RETURN QUERY
        WITH here AS MATERIALIZED (
            SELECT *, cf / sum(cf) OVER ()::float8 AS share FROM @store@._terms_in_rows(permit, chosen)
        )
        SELECT term COLLATE "default", word COLLATE "default", documents, df, score
        -- Each term's part in how far these rows' language is from the collection's.
        FROM (SELECT here.term, here.documents, df, spellings,
                     share * ln(share * whole.tokens / everywhere.cf) AS score
              FROM here FULL JOIN @store@._term_counts(permit, ARRAY(SELECT term FROM here)) AS everywhere
                  ON everywhere.term COLLATE "C" = here.term
              ORDER BY score DESC NULLS LAST, here.term COLLATE "C" LIMIT k) AS best,
             pgir._commonest_spelling(spellings, term)
        ORDER BY score DESC, best.term COLLATE "C";
    ELSE
        -- All the rows differ from nothing, so there it is tf-idf.
        RETURN QUERY
        WITH best AS MATERIALIZED (
            SELECT term, df,
                   cf * pgir._smart_df('t', df, whole.documents) / greatest(whole.tokens, 1) AS score
            FROM @store@.terms ORDER BY score DESC, term LIMIT k
        )
        SELECT term COLLATE "default", word COLLATE "default", df, df, score
        FROM best JOIN (SELECT term, word FROM @store@.terms WHERE term = ANY (ARRAY(SELECT term FROM best)))
            AS spelt USING (term)
        ORDER BY score DESC, best.term;
    END IF;
END
$$;
COMMENT ON FUNCTION top_terms IS 'The terms that set some rows apart from the rest.';
