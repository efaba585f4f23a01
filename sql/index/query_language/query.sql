-- From the query language to a request. The posting lists narrow the documents down; where they cannot
-- decide (a phrase, a field, a spelling), the request keeps the parsed query to check on the text.

CREATE OR REPLACE FUNCTION _query_request(permit _permit, query text) RETURNS _request
LANGUAGE plpgsql STABLE AS $$
DECLARE
    parsed pgir._parsed := pgir._without_repeats(
        @store@._read_query(permit, query));
    request pgir._request;
    clauses record;
BEGIN
    SELECT * INTO request.terms, request.weights FROM pgir._scoring_terms(parsed);
    SELECT * INTO clauses FROM pgir._clause_selections(parsed);
    request.is_weighted := true;
    request.allows_no_term := pgir._may_match_unscored(parsed);
    request.possible := pgir._tree_selection(parsed.tree, clauses.possible, clauses.certain);
    request.certain := pgir._tree_selection(parsed.tree, clauses.certain, clauses.possible);
    request.parsed := CASE WHEN request.possible <> request.certain THEN parsed END;
    RETURN request;
END
$$;
