-- The one way through a search: get a permit, make a plan, and drive it.

CREATE OR REPLACE FUNCTION _search(
    question _question, k bigint, model ranking, filter jsonb, among _key[], skip bigint, columns _order
) RETURNS TABLE (rank bigint, id KEY_TYPE, score float8)
LANGUAGE plpgsql STABLE ROWS 10 SET plan_cache_mode = force_generic_plan SET jit = off AS $$
#variable_conflict use_column
DECLARE
    permit @store@._permit := CASE WHEN pgir._check_search(question.query, model, question.mode, k, skip)
                                   THEN @store@._permit() END;
    depth int := pgir._depth(k, skip);
    plan pgir._plan;
BEGIN
    IF question.terms IS NOT NULL THEN
        plan := @store@._restricted(permit, @store@._terms_plan(permit, question, model), filter, among, true);
    ELSE
        -- With no query, only a sort has anything to rank by.
        plan := @store@._plan(permit, coalesce(question.query, CASE WHEN columns.sort IS NULL THEN '' END),
                              question.mode, model, filter, among, for_top_k => columns IS NULL AND depth < pgir._every_hit());
    END IF;
    IF columns IS NULL AND pgir._is_ranked_by_lists(plan) THEN
        RETURN QUERY SELECT ordinality, id::KEY_TYPE, score
                     FROM @store@._rank(permit, plan, depth) WITH ORDINALITY OFFSET skip LIMIT k;
    ELSE
        RETURN QUERY SELECT ordinality, id::KEY_TYPE, score
                     FROM @store@._top(permit, plan, depth, columns.boost, columns.collapse, columns.sort)
                         WITH ORDINALITY OFFSET skip LIMIT k;
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION search(
    query text, k bigint DEFAULT 10, model ranking DEFAULT pgir.bm25(), mode text DEFAULT 'any',
    filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT pgir._not_given()::KEY_TYPE[], skip bigint DEFAULT 0,
    boost text DEFAULT NULL, collapse text DEFAULT NULL, sort text DEFAULT NULL
) RETURNS TABLE (rank bigint, id KEY_TYPE, score float8)
LANGUAGE sql STABLE ROWS 10
BEGIN ATOMIC
    SELECT * FROM _search(ROW(query, NULL, NULL, mode), k, model, filter, _given(among)::_key[], skip,
                          ROW(boost, collapse, sort));
END;
COMMENT ON FUNCTION search IS 'The exact top k for a query, best first. Equal scores order by id.';

CREATE OR REPLACE FUNCTION search_terms(
    terms text[], weights float8[] DEFAULT NULL, k bigint DEFAULT 10,
    model ranking DEFAULT pgir.bm25(), mode text DEFAULT 'any',
    filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT pgir._not_given()::KEY_TYPE[], skip bigint DEFAULT 0
) RETURNS TABLE (rank bigint, id KEY_TYPE, score float8)
LANGUAGE sql STABLE ROWS 10
BEGIN ATOMIC
    SELECT * FROM _search(ROW(NULL, coalesce(terms, '{}'), _checked_weights(terms, weights), mode), k, model, filter,
                          _given(among)::_key[], skip, NULL);
END;
COMMENT ON FUNCTION search_terms IS 'As search, from terms that are already analysed, each with a weight.';

-- Not inlined, so that the planner expects many rows where _search promises ten.
CREATE OR REPLACE FUNCTION scores(
    query text, model ranking DEFAULT pgir.bm25(), mode text DEFAULT 'any',
    filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT pgir._not_given()::KEY_TYPE[]
) RETURNS TABLE (id KEY_TYPE, score float8)
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY SELECT hit.id, hit.score
                 FROM @store@.search(query, pgir._every_hit(), model, mode, filter, among) AS hit;
END
$$;
COMMENT ON FUNCTION scores IS 'Every match and its score, in no order: for joins and aggregates.';
