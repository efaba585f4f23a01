-- A query's terms, and the checks on a search's arguments.

-- Takes the query already in lower case, so that the call stays cheap enough to inline.
CREATE OR REPLACE FUNCTION _query_terms(lowered text, analyzer _analyzer) RETURNS TABLE (terms text[])
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT array_remove(coalesce(array_agg(DISTINCT _term(word, analyzer) COLLATE "C"), '{}'), NULL)
    FROM (SELECT unnest(_words(lowered, analyzer)) AS word) AS words;
END;

CREATE OR REPLACE FUNCTION _refuse(message text, hint text DEFAULT NULL) RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF hint IS NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = message;
    END IF;
    RAISE invalid_parameter_value USING MESSAGE = message, HINT = hint;
END
$$;

-- True, or an error. One expression, because every search runs it.
CREATE OR REPLACE FUNCTION _check_search(
    query text, model ranking, mode text, k bigint DEFAULT 0, skip bigint DEFAULT 0
) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE
    WHEN (k >= 0) IS NOT TRUE THEN _refuse(format('k must be 0 or more, not %L', k))
    WHEN (skip >= 0) IS NOT TRUE THEN _refuse(format('skip must be 0 or more, not %L', skip))
    WHEN (mode = 'any' OR mode = 'all') IS NOT TRUE
        THEN _refuse(format('unknown mode %L', mode), 'Choose one of: any, all.')
    WHEN (model).name IS NULL THEN _refuse('model must not be NULL', 'Leave it out for BM25.')
    WHEN octet_length(query) > 1048576
        THEN _refuse(format('the query has %s bytes; the limit is 1 MB', octet_length(query)))
    ELSE true
END;

-- "among" has to tell an omitted argument from NULL, which keeps nothing. So its default is this
-- array, whose odd bounds no list of keys has.
CREATE OR REPLACE FUNCTION _is_given(among anyarray) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$ SELECT pg_catalog.array_lower(among, 1) IS DISTINCT FROM -1 $$;
