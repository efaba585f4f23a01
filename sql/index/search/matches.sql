-- Listing and counting the matches of a query.

CREATE OR REPLACE FUNCTION _matches(query text, mode text, filter jsonb, among _key[]) RETURNS KEY_TYPE[]
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    permit @store@._permit := CASE WHEN pgir._check_search(query, pgir.bm25(), mode) THEN @store@._permit() END;
BEGIN
    RETURN @store@._matching_keys(permit, @store@._plan(permit, query, mode, NULL, filter, among));
END
$$;

CREATE OR REPLACE FUNCTION matches(
    query text, mode text DEFAULT 'any',
    filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT pgir._not_given()::KEY_TYPE[]
) RETURNS TABLE (id KEY_TYPE)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM unnest(_matches(coalesce(query, ''), mode, filter, _given(among)::_key[]));
END;
COMMENT ON FUNCTION matches IS 'The keys of all the matches, in no order.';

CREATE OR REPLACE FUNCTION keys(filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT pgir._not_given()::KEY_TYPE[])
RETURNS TABLE (id KEY_TYPE)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM unnest(_matches(NULL, 'any', filter, _given(among)::_key[]));
END;
COMMENT ON FUNCTION keys IS 'The keys of all the rows that a filter keeps, in no order.';

-- With this on the search path, a call of the aggregate on a text must say pg_catalog.count. If "query" were
-- plain text, PostgreSQL would take such a call for ours without a word; as it is, it asks.
CREATE OR REPLACE FUNCTION count(
    query pgir.query_text, mode text DEFAULT 'any',
    filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT pgir._not_given()::KEY_TYPE[]
) RETURNS bigint
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    permit @store@._permit := CASE WHEN pgir._check_search(query, pgir.bm25(), mode) THEN @store@._permit() END;
    plan pgir._plan := @store@._plan(permit, query, mode, NULL, filter, pgir._given(among)::@store@._key[]);
BEGIN
    RETURN CASE WHEN plan.filter IS NULL THEN @store@._count(permit, pgir._candidate_rows(plan))
                ELSE cardinality(@store@._matching_keys(permit, plan)) END;
END
$$;
COMMENT ON FUNCTION @store@.count IS 'The exact number of matches. A NULL query matches every row.';
