-- Checking a search's arguments.

-- True, or an error. One expression, because every search runs it.
CREATE OR REPLACE FUNCTION _check_search(
    query text, model ranking, mode text, k bigint DEFAULT 0, skip bigint DEFAULT 0
) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE
    WHEN (k >= 0) IS NOT TRUE THEN _refuse(format('k must be 0 or more, not %L', k))
    WHEN (skip >= 0) IS NOT TRUE THEN _refuse(format('skip must be 0 or more, not %L', skip))
    WHEN (mode = 'any' OR mode = 'all' OR mode IN ('query', 'web', 'instant')) IS NOT TRUE
        THEN _refuse(format('unknown mode %L', mode), 'Choose one of: any, all, query, web, instant.')
    WHEN (model).name IS NULL THEN _refuse('model must not be NULL', 'Leave it out for BM25.')
    WHEN octet_length(query) > 1048576 AND mode NOT IN ('web', 'instant')
        THEN _refuse(format('the query has %s bytes; the limit is 1 MB', octet_length(query)))
    ELSE true
END;

-- The weights of search_terms, or an error.
CREATE OR REPLACE FUNCTION _checked_weights(terms text[], weights float8[]) RETURNS float8[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF cardinality(weights) <> cardinality(terms) THEN
        PERFORM _refuse(format('weights must have one number for each term: %s for %s',
                               cardinality(weights), cardinality(terms)));
    ELSIF weights IS NOT NULL AND (0 <= ALL (weights) AND 1000000 >= ALL (weights)) IS NOT TRUE THEN
        PERFORM _refuse(format('weights must be between 0 and 1000000, not %s', weights));
    END IF;
    RETURN weights;
END
$$;

CREATE OR REPLACE FUNCTION _check_feedback(
    model ranking, method text, documents int, terms int, query_weight float8
) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE
    WHEN (method IN ('rm3', 'rocchio', 'rsj')) IS NOT TRUE
        THEN _refuse(format('unknown feedback method %L', method), 'Choose one of: rm3, rocchio, rsj.')
    WHEN method = 'rsj' AND (model).name NOT IN ('bm25', 'bim')
        THEN _refuse(format('method rsj replaces the idf of bm25 or bim, and cannot serve %s', (model).name))
    WHEN (documents >= 0) IS NOT TRUE THEN _refuse(format('documents must be 0 or more, not %L', documents))
    WHEN (terms >= 0) IS NOT TRUE THEN _refuse(format('terms must be 0 or more, not %L', terms))
    WHEN (query_weight BETWEEN 0 AND 1) IS NOT TRUE
        THEN _refuse(format('query_weight must be between 0 and 1, not %L', query_weight))
    ELSE true
END;

-- "relevant" and "non_relevant" count the documents that were given as such.
CREATE OR REPLACE FUNCTION _check_judgments(
    method text, relevant int, scores float8[], non_relevant int, non_relevant_weight float8
) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE
    WHEN cardinality(scores) <> coalesce(relevant, 0)
        THEN _refuse(format('scores must have one number for each relevant document: %s for %s',
                            cardinality(scores), coalesce(relevant, 0)))
    WHEN scores IS NOT NULL AND (-1e300 <= ALL (scores) AND 1e300 >= ALL (scores)) IS NOT TRUE
        THEN _refuse(format('scores must be finite numbers, not %s', scores))
    WHEN non_relevant > 0 AND method <> 'rocchio'
        THEN _refuse(format('method %s cannot use non_relevant', method), 'Choose the method rocchio.')
    WHEN (non_relevant_weight BETWEEN 0 AND 1000000) IS NOT TRUE
        THEN _refuse(format('non_relevant_weight must be between 0 and 1000000, not %L', non_relevant_weight))
    ELSE true
END;

-- An argument such as "among" has to tell being left out from NULL, which keeps nothing. So its default is
-- this array, whose odd bounds no list of keys has.
CREATE OR REPLACE FUNCTION _not_given() RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN '[-1:-1]={NULL}'::text[];

-- Such an argument as the engine takes it: NULL if it was left out, and never otherwise.
CREATE OR REPLACE FUNCTION _given(keys anyarray) RETURNS anyarray
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$ SELECT CASE WHEN pg_catalog.array_lower(keys, 1) IS DISTINCT FROM -1 THEN coalesce(keys, '{}') END $$;

-- How many hits a page needs. The greatest stands for all of them.
CREATE OR REPLACE FUNCTION _depth(k bigint, skip bigint) RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN least(least(k, 1000000000) + least(skip, 1000000000), 1000000000);

CREATE OR REPLACE FUNCTION _every_hit() RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN _depth(2000000000, 0);
