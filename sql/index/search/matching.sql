-- Finding every match, with no scoring.

-- The keys of a selection.
CREATE OR REPLACE FUNCTION _selected_keys(permit _permit, selection jsonb, among _key[]) RETURNS _key[]
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off
SET work_mem = '64MB'
AS $$
DECLARE
    of_part int;
    scope _scope;
    selected _slot_set;
    ids _key[] := '{}';
BEGIN
    PERFORM _check_permit(permit, NULL, selection);
    FOREACH of_part IN ARRAY _parts() LOOP
        scope := _open_part(permit, of_part);
        selected := _selected_among(scope, selection, among);
        ids := ids || CASE WHEN selected.is_complement
            THEN ARRAY(SELECT id FROM _current_documents
                       WHERE part = of_part AND slot NOT IN (SELECT unnest(selected.slots)))
            ELSE ARRAY(SELECT id FROM _documents_at(of_part, selected.slots)) END;
    END LOOP;
    RETURN ids;
END
$$;

-- The first few of them, in order. In a dense selection, walking the keys finds those soonest.
CREATE OR REPLACE FUNCTION _first_selected_keys(permit _permit, selection jsonb, among _key[], wanted int)
RETURNS _key[]
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off
SET work_mem = '64MB'
AS $$
DECLARE
    of_part int;
    scope _scope;
    selected _slot_set;
    ids _key[] := '{}';
BEGIN
    PERFORM _check_permit(permit, NULL, selection);
    FOREACH of_part IN ARRAY _parts() LOOP
        scope := _open_part(permit, of_part);
        selected := _selected_among(scope, selection, among);
        IF selected.is_complement THEN
            ids := ids || ARRAY(
                WITH logged AS MATERIALIZED (SELECT slot, sign, id FROM _pending(of_part, NULL))
                (SELECT id FROM _documents
                 WHERE part + 0 = of_part AND NOT _holds((SELECT _in_memory(selected.slots)), slot)
                   AND slot NOT IN (SELECT slot FROM logged WHERE sign < 0)
                 ORDER BY id LIMIT wanted)
                UNION ALL
                SELECT id FROM logged WHERE sign > 0 AND slot NOT IN (SELECT unnest(selected.slots)));
        ELSE
            IF cardinality(selected.slots)::float8 ^ 2 > wanted::float8 * scope.documents THEN
                selected.slots := _sorted(_first_by_key(of_part, selected.slots, wanted));
            END IF;
            ids := ids || ARRAY(SELECT id FROM _documents_at(of_part, selected.slots));
        END IF;
    END LOOP;
    RETURN ARRAY(SELECT unnest(ids) ORDER BY 1 LIMIT wanted);
END
$$;

-- Their number, for which no key is read.
CREATE OR REPLACE FUNCTION _selected_count(permit _permit, selection jsonb, among _key[]) RETURNS bigint
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off
AS $$
DECLARE
    part int;
    scope _scope;
    selected _slot_set;
    total bigint := CASE WHEN _check_permit(permit, NULL, selection) THEN 0 END;
BEGIN
    FOREACH part IN ARRAY _parts() LOOP
        scope := _open_part(permit, part);
        selected := _selected_among(scope, selection, among);
        total := total + CASE WHEN selected.is_complement THEN scope.documents - cardinality(selected.slots)
                              ELSE cardinality(selected.slots) END;
    END LOOP;
    RETURN total;
END
$$;

-- The keys that pass a filter on the user's table, with the reader's rights and the table's own indexes:
-- out of "candidates" unless that is NULL, and no more than "most".
CREATE OR REPLACE FUNCTION _passing(filter jsonb, candidates _key[], most bigint DEFAULT NULL) RETURNS _key[]
LANGUAGE plpgsql STABLE
SET enable_seqscan = on SET enable_bitmapscan = on
AS $$
DECLARE
    passing KEY_TYPE[];
BEGIN
    EXECUTE format(
        'SELECT ARRAY(SELECT %s FROM %s AS r WHERE %s AND %s LIMIT $2)',
        @store@._key_of('r'), @store@._table(),
        CASE WHEN candidates IS NULL THEN 'true' ELSE @store@._key_among('r', '$1') END,
        pgir._condition(@store@._table(), filter))
    INTO passing USING candidates::KEY_TYPE[], most;
    RETURN passing;
END
$$;

-- Those of some keys that pass the checks that a request has left, on the table and on the text.
CREATE OR REPLACE FUNCTION _checked(permit _permit, request _request, ids _key[]) RETURNS _key[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    certain @store@._key[];
BEGIN
    -- Asking the lists costs less than reading a few texts.
    IF (request.parsed).tree IS NOT NULL AND request.certain <> '[]' AND cardinality(ids) > 2 THEN
        certain := @store@._selected_keys(permit, request.certain, ids);
        ids := ARRAY(SELECT unnest(ids) EXCEPT SELECT unnest(certain));
    END IF;
    IF request.filter IS NOT NULL THEN
        ids := @store@._passing(request.filter, ids);
    END IF;
    IF (request.parsed).tree IS NOT NULL AND cardinality(ids) > 0 THEN
        ids := @store@._satisfying(permit, request.parsed, ids);
    END IF;
    RETURN ids || certain;
END
$$;

-- The matches that are not in the request's certain selection.
CREATE OR REPLACE FUNCTION _uncertain_matches(permit _permit, request _request, among _key[]) RETURNS _key[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    doubtful jsonb;
BEGIN
    IF pgir._is_decided_by_lists(request) THEN
        RETURN '{}';
    END IF;
    doubtful := pgir._match_selection(request, pgir._both(request.possible, pgir._complement(request.certain)));
    request.certain := '[]';
    RETURN @store@._checked(permit, request, CASE
        WHEN doubtful = 'true' AND request.filter IS NOT NULL THEN among  -- the table lists them itself
        ELSE @store@._selected_keys(permit, doubtful, among) END);
END
$$;

CREATE OR REPLACE FUNCTION _matching_keys(permit _permit, request _request, among _key[]) RETURNS _key[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN @store@._selected_keys(permit, pgir._match_selection(request, request.certain), among)
           || @store@._uncertain_matches(permit, request, among);
END
$$;

-- A request that only asks what matches. If "null_is_all", a NULL query matches every row.
CREATE OR REPLACE FUNCTION _match_request(permit _permit, query text, mode text, filter jsonb, null_is_all boolean)
RETURNS _request
LANGUAGE plpgsql STABLE AS $$
DECLARE
    is_all boolean := pgir._check_search(query, pgir.bm25(), mode) AND query IS NULL AND null_is_all;
    request pgir._request;
BEGIN
    IF mode IN ('web', 'instant') AND NOT is_all THEN
        request := @store@._all_tiers(permit, query, mode);
        RETURN CASE WHEN filter IS NULL THEN request ELSE @store@._with_filter(permit, request, filter, false) END;
    END IF;
    request := @store@._make_request(
        permit, query, NULL, NULL, pgir.bm25(), CASE WHEN is_all THEN 'any' ELSE mode END, filter, false);
    request.allows_no_term := request.allows_no_term OR is_all;
    RETURN request;
END
$$;

CREATE OR REPLACE FUNCTION _matches(query text, mode text, filter jsonb, among _key[], null_is_all boolean)
RETURNS KEY_TYPE[]
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    permit @store@._permit := @store@._permit();
BEGIN
    RETURN @store@._matching_keys(
        permit, @store@._match_request(permit, query, mode, filter, null_is_all), among);
END
$$;

CREATE OR REPLACE FUNCTION matches(
    query text, mode text DEFAULT 'any',
    filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT pgir._not_given()::KEY_TYPE[]
) RETURNS TABLE (id KEY_TYPE)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM unnest(_matches(query, mode, filter, _given(among)::_key[], false));
END;
COMMENT ON FUNCTION matches IS 'The keys of all the matches, in no order.';

CREATE OR REPLACE FUNCTION keys(filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT pgir._not_given()::KEY_TYPE[])
RETURNS TABLE (id KEY_TYPE)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM unnest(_matches(NULL, 'any', filter, _given(among)::_key[], true));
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
    permit @store@._permit := @store@._permit();
    request pgir._request := @store@._match_request(permit, query, mode, filter, true);
    ids @store@._key[] := pgir._given(among);
BEGIN
    RETURN @store@._selected_count(permit, pgir._match_selection(request, request.certain), ids)
           + cardinality(@store@._uncertain_matches(permit, request, ids));
END
$$;
COMMENT ON FUNCTION @store@.count IS 'The exact number of matches. A NULL query matches every row.';
