-- A document's terms. The lists cannot be searched by document, so it is read and analysed again, with
-- the reader's rights.

-- The terms of some visible documents. Their df costs more than the rest, and is NULL unless wanted.
CREATE OR REPLACE FUNCTION _document_terms(permit _permit, ids _key[], with_df boolean)
RETURNS TABLE (id _key, term text, tf int, length int, df bigint)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET jit = off AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    WITH entries AS MATERIALIZED (
        SELECT id::@store@._key, term COLLATE "C", tf, length
        FROM @store@._source_among(ids), @store@._analysed(fields, NULL, @store@._pins(permit, fields)),
             pgir._bag_entries(bag)
        WHERE pgir._is_text_term(term)
    ),
    counts AS (
        SELECT term COLLATE "C", df
        FROM (SELECT array_agg(DISTINCT term) AS terms FROM entries HAVING with_df) AS used,
             @store@._term_counts(permit, terms)
    )
    SELECT id, term COLLATE "default", tf, length, df FROM entries FULL JOIN counts USING (term);
END
$$;

CREATE OR REPLACE FUNCTION _visible_texts() RETURNS SETOF text[]
LANGUAGE plpgsql STABLE ROWS 1 SET jit = off AS $$
BEGIN
    RETURN QUERY SELECT fields FROM @store@._source;
END
$$;
