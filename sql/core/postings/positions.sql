-- Where terms stand, and how often in each field, as users see them: with no stop words or fillers.

-- Each term's position among its field's words: of all terms, or only of one.
CREATE OR REPLACE FUNCTION _positions(terms text, spellings text, only_term text)
RETURNS TABLE (term text, field int, "position" int)
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 1 ROWS 1 SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT term COLLATE "default", field, number + 99 * width_bucket(number, breaks) - width_bucket(number, fillers)
    FROM (SELECT field, breaks, fillers, generate_series(0, cardinality(tokens) - 1) AS number,
                 unnest(tokens) AS term
          FROM (SELECT *, array_positions(tokens[2:], chr(31)) AS breaks,
                       coalesce(array_positions(entries[2:], '!'), '{}') AS fillers
                FROM (SELECT * FROM _stored_lines(terms, spellings, NULL) OFFSET 0) AS lines
                OFFSET 0) AS measured) AS numbered
    WHERE term = coalesce(only_term, term) AND _is_text_term(term);
END
$$;

-- Each term's tf in each field, and that field's length, with no weights: of all terms, or only of one.
CREATE OR REPLACE FUNCTION _field_postings(terms text, extras text, only_term text)
RETURNS TABLE (term text, field int, tf int, length int)
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 1 ROWS 1 SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT term COLLATE "default", field, tf, length
    FROM (SELECT CASE WHEN term = coalesce(only_term, term) THEN term END AS term, field, count(*)::int AS tf,
                 (sum(count(*) FILTER (WHERE NOT is_extra)) OVER (PARTITION BY field))::int AS length
          FROM (SELECT field, is_extra, unnest(tokens) COLLATE "C" AS term
                FROM _stored_lines(terms, NULL, extras)) AS occurrences
          WHERE _is_text_term(term) GROUP BY 1, 2) AS counted
    WHERE term IS NOT NULL;
END
$$;

CREATE OR REPLACE FUNCTION tokenize(text text, analyzer text DEFAULT 'english')
RETURNS TABLE ("position" int, term text)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    settings _analyzer_settings := _analyzer_from(_definition_of(analyzer), NULL);
BEGIN
    RETURN QUERY SELECT found."position", found.term
                 FROM _stored_terms(ARRAY[text], '{1}', settings), _positions(terms, spellings, NULL) AS found;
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
                 FROM _analysed_words(_chunks(text, settings), settings) AS found WHERE is_extra;
END
$$;
COMMENT ON FUNCTION extra_terms IS
    'The terms that find a text beside those of tokenize, such as wifi for Wi-Fi. They add no length.';
