-- Reading the index by document, from the stored terms.

-- The terms of some visible documents. Their df costs more than the rest, and is NULL unless wanted.
CREATE OR REPLACE FUNCTION _document_terms(permit _permit, ids _key[], with_df boolean)
RETURNS TABLE (id _key, term text, tf int, length int, df bigint)
LANGUAGE plpgsql STABLE COST 1 ROWS 10 SET plan_cache_mode = force_generic_plan SET jit = off AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    WITH entries AS MATERIALIZED (
        SELECT id::@store@._key, term COLLATE "C", tf, length
        FROM unnest(@store@._stored_documents(permit, ids)), pgir._term_frequencies(terms, extras, @store@._weights())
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

-- The terms of some visible rows: in how many, how often, and their packed spellings there.
CREATE OR REPLACE FUNCTION _terms_in_rows(permit _permit, rows _rows)
RETURNS TABLE (term text, documents bigint, cf bigint, spellings text)
LANGUAGE plpgsql STABLE SECURITY DEFINER COST 1 SET search_path FROM CURRENT FIXED_PLANS AS $$
#variable_conflict use_column
DECLARE
    batch_bytes CONSTANT int := 16 << 20;
BEGIN
    RETURN QUERY
    WITH chosen AS MATERIALIZED (
        SELECT (scope).part, _listed(each) AS slots FROM unnest(_choose_rows(permit, rows)) AS each
    ),
    batches AS (
        SELECT array_agg(ROW(slot, 1, length, terms, spellings, extras, NULL)::_change) AS changes
        FROM (SELECT part, document.*,
                     sum(octet_length(terms) + 100) OVER (ROWS UNBOUNDED PRECEDING) / batch_bytes AS number
              FROM chosen, _documents_at(part, slots) AS document) AS numbered
        GROUP BY part, number
    )
    SELECT term COLLATE "default", sum(df), sum(cf ORDER BY term)::bigint, string_agg(spellings, '') COLLATE "default"
    FROM batches, _inverted(changes, _weights(), NULL)
    WHERE _is_text_term(term) GROUP BY term;
END
$$;
