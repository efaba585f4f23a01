-- Rebuilding an index beside the store that serves it. Each step is a short transaction of its own, but
-- for the build, which blocks nobody. A store notes how far it has come, so any call can take over.
--
--   logging   The new store is empty, and the table's triggers log to it as well as to the old.
--   built     It holds the table's rows. Once no snapshot is older than that, the forwarders turn to it.
--   retired   The old store is kept exact until the searches that were under way have ended.
--   detached  Its triggers are gone, and it is dropped.
--   given up  A new store that will not be finished goes the way of a retired one, without the wait.

-- The store of an index that does not serve it, if there is one.
CREATE OR REPLACE FUNCTION _spare_store(index_schema oid) RETURNS oid
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN (SELECT min(store) FROM _stores
            WHERE schema = index_schema
              AND store <> coalesce(_named_by(index_schema, '_store'), index_schema));
END
$$;

CREATE OR REPLACE FUNCTION _stage_of_rebuild(index_schema oid) RETURNS text
LANGUAGE sql STABLE
RETURN _noted(_spare_store(index_schema), '_stage');

-- A rebuild takes the old store's objects with it, and with a key of another type the public ones too.
CREATE OR REPLACE FUNCTION _refuse_dependents(index _index_schemas, new_store oid) RETURNS void
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    has_new_key boolean := _key_shape(index.store) <> _key_shape(new_store);
    dependents text := _dependents(ARRAY[index.schema, index.store, new_store],
                                   spared => CASE WHEN has_new_key IS NOT TRUE THEN index.schema END);
BEGIN
    IF dependents IS NULL THEN
        RETURN;
    ELSIF has_new_key THEN
        RAISE dependent_objects_still_exist USING
            MESSAGE = format('cannot change the type of the key of index %L: it is used by %s',
                             index.name, dependents),
            HINT = 'Drop those first, and make them again afterwards.';
    END IF;
    RAISE dependent_objects_still_exist USING
        MESSAGE = format('cannot rebuild index %L: its private objects are used by %s', index.name, dependents),
        HINT = 'Drop those first, or have them use the index''s public functions and views.';
END
$$;

CREATE OR REPLACE FUNCTION _begin_rebuild(index_schema oid, definition _index_definition) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    index _index_schemas := _index_at(index_schema);
    store name;
    former jsonb := _stay_on_this_node();
BEGIN
    PERFORM _check_source(definition.source), _check_fields(definition.fields, definition.weights);
    PERFORM _furnish_index_schema(index_schema);
    store := _create_store(index_schema, definition);
    PERFORM _refuse_dependents(index, store::regnamespace);
    PERFORM _hand_over(store::regnamespace, index.owner);
    -- Last, so that writers wait only for the commit. Every write after it fires the new triggers.
    PERFORM _watch(store);
    former := _swap_settings(former);
END
$$;

-- Under a new analyzer or format, each session would otherwise work out the rules for itself.
CREATE OR REPLACE FUNCTION _renew_synonyms(name text) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM set_synonyms(name, given) FROM synonyms(name) AS given WHERE given <> '[]';
EXCEPTION WHEN invalid_parameter_value THEN
    RETURN;  -- one of them has no word in it now, which only set_synonyms minds
END
$$;

CREATE OR REPLACE FUNCTION _give_up_rebuild(index_schema oid) RETURNS void
LANGUAGE sql
BEGIN ATOMIC
    SELECT _note(_spare_store(index_schema), '_stage', 'given up')
    WHERE _stage_of_rebuild(index_schema) IN ('logging', 'built');
END;

-- Takes the next step, if there is one. A rebuild that fails is given up, and its error is returned.
CREATE OR REPLACE FUNCTION _advance_rebuild(index_schema oid) RETURNS jsonb
LANGUAGE plpgsql SET search_path FROM CURRENT SET client_min_messages = warning AS $$
DECLARE
    index _index_schemas := _index_at(index_schema);
    spare regnamespace := _spare_store(index_schema);
    stage text := _noted(spare, '_stage');
    old _index_definition;
    new _index_definition;
    former jsonb;
    hint text;
BEGIN
    former := _stay_on_this_node();
    IF stage = 'logging' THEN
        old := _definition_of_store(index.store);
        new := _definition_of_store(spare);
        PERFORM _fill_store_beside_traffic(
            spare::name, has_new_text => (new.source, new.fields) IS DISTINCT FROM (old.source, old.fields));
        PERFORM _note(spare, '_stage', 'built');
    ELSIF stage = 'built' THEN
        -- It may have missed a change that maintain() has since mended in the old store alone.
        PERFORM _lock_gently(ARRAY[_named_by(spare, '_table')::regclass], 'SHARE UPDATE EXCLUSIVE');
        EXECUTE format('SELECT %1$s._lock_folding(), %1$s._catch_up()', spare);
        PERFORM _note(index.store, '_stage', 'retired') FROM _stores WHERE store = index.store;
        PERFORM _serve_from(index_schema, spare::name);
        PERFORM _move_attachment(_index_at(index_schema));
    ELSIF stage IN ('retired', 'given up') THEN
        -- The trigger that clears embeddings moves on to the store that now serves.
        PERFORM _unwatch(spare, kept => '{}');
        PERFORM _follow_text_changes(index) WHERE index.source IS NOT NULL;
        PERFORM _note(spare, '_stage', 'detached');
    ELSIF stage = 'detached' THEN
        PERFORM CASE spare WHEN index_schema THEN _drop_first_format(spare) ELSE _drop_schemas(ARRAY[spare]) END;
        PERFORM _drop_leftovers(index_schema);
        PERFORM _renew_synonyms(index.name) WHERE index.source IS NOT NULL;
    END IF;
    PERFORM _hand_over(index_schema, index.owner);
    former := _swap_settings(former);
    RETURN NULL;
EXCEPTION WHEN OTHERS THEN
    -- Clearing up would wait for the same lock, or fail in the same way.
    IF SQLSTATE = '55P03' /* lock_not_available */ OR stage NOT IN ('logging', 'built') THEN
        RAISE;
    END IF;
    GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
    PERFORM _give_up_rebuild(index_schema);
    RETURN jsonb_build_array(SQLERRM, SQLSTATE, nullif(hint, ''));
END
$$;
