-- Where terms stand, and how often in each field, as users see them: with no stop words or fillers.

-- Each term's tf and positions in each field, and that field's length, with no weights: of all terms, or only of one.
CREATE OR REPLACE FUNCTION _field_postings(terms text, spellings text, extras text, only_term text)
RETURNS TABLE (term text, field int, tf int, length int, positions int[])
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 1 ROWS 1 SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT term COLLATE "default", field, tf, length, positions
    FROM (SELECT CASE WHEN term = coalesce(only_term, term) THEN term END COLLATE "C" AS term, field,
                 count(*)::int AS tf, (sum(count(place)) OVER (PARTITION BY field))::int AS length,
                 array_agg("position") FILTER (WHERE place IS NOT NULL) AS positions
          FROM _tokens(terms, spellings, extras) WHERE _is_text_term(term) GROUP BY 1, 2) AS counted
    WHERE term IS NOT NULL;
END
$$;

CREATE OR REPLACE FUNCTION tokenize(text text, analyzer text DEFAULT 'english')
RETURNS TABLE ("position" int, term text)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    settings _analyzer_settings := _analyzer_from(_definition_of(analyzer), NULL);
BEGIN
    RETURN QUERY SELECT found."position", found.term COLLATE "default"
                 FROM _stored_terms(ARRAY[text], '{1}', settings), _tokens(terms, spellings, NULL) AS found
                 WHERE _is_text_term(found.term);
END
$$;
COMMENT ON FUNCTION tokenize IS
    'The terms of a text, in order. Positions count from 1, and a stop word leaves a gap.';

CREATE OR REPLACE FUNCTION extra_terms(text text, analyzer text DEFAULT 'english') RETURNS TABLE (term text)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    settings _analyzer_settings := _analyzer_from(_definition_of(analyzer), NULL);
BEGIN
    RETURN QUERY SELECT found.term COLLATE "default"
                 FROM _stored_terms(ARRAY[text], '{1}', settings), _tokens(extras, NULL, NULL) AS found;
END
$$;
COMMENT ON FUNCTION extra_terms IS
    'The terms that find a text beside those of tokenize, such as wifi for Wi-Fi. They add no length.';
