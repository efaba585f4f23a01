-- A document's terms. The lists cannot be searched by document, so it is analysed again.

-- The terms of some visible documents. Their df costs more than the rest, and is NULL unless wanted.
CREATE OR REPLACE FUNCTION _document_terms(ids KEY_TYPE[], with_df boolean)
RETURNS TABLE (id KEY_TYPE, term text, tf int, length int, df bigint)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET jit = off AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    WITH entries AS MATERIALIZED (
        SELECT id, key AS term, value::int AS tf, length
        FROM _source, _analysed(fields), jsonb_each(terms) WHERE id = ANY (ids)
    )
    SELECT id, term, tf, length,
           CASE WHEN with_df THEN (SELECT _frequencies(jsonb_object_agg(term, 0))
                                   FROM (SELECT DISTINCT term FROM entries) AS terms) -> term END::bigint
    FROM entries;
END
$$;
