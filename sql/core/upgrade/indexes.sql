-- Bringing indexes up to date after an install, one at a time. Unless "blocking", each step commits, so the
-- upgrade can be interrupted and run again.
--
-- A store of an older format is rebuilt from its table. One of the present format only has its functions
-- and views replaced.

CREATE OR REPLACE FUNCTION _public_objects(schema oid) RETURNS TABLE (name name, comment text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT proname, obj_description(oid, 'pg_proc') FROM pg_proc
    WHERE oid = ANY (_members(schema, 'pg_proc')) AND NOT proname ^@ '_'
    UNION ALL
    SELECT relname, obj_description(oid, 'pg_class') FROM pg_class
    WHERE oid = ANY (_views_in(schema)) AND NOT relname ^@ '_';
END;

-- What an upgrade has yet to do for an index; NULL if nothing.
CREATE OR REPLACE FUNCTION _upgrade_due(index _index_schemas) RETURNS text
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN CASE
        WHEN _has_lost_grants(index) THEN 'grants'
        WHEN _stage_of_rebuild(index.schema) IN ('retired', 'detached') THEN 'cleanup'
        WHEN index.source IS NULL THEN NULL
        WHEN coalesce(_noted(index.store, '_format'), '0001') < _index_format() THEN 'rebuild'
        WHEN _uses_former_type(index.store) THEN 'rebuild'
        WHEN _noted(index.store, '_template') <> _template_checksum() THEN 'template'
        WHEN EXISTS (SELECT * FROM _public_objects(index.store)
                     EXCEPT SELECT * FROM _public_objects(index.schema))
            THEN 'forwarders'
        WHEN _ask(index.store, '_is_behind') = 'true' THEN 'changes'
        WHEN _has_renamed_columns(index.store) THEN 'names'
    END;
END
$$;

CREATE OR REPLACE FUNCTION _replace_template(index _index_schemas) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    store name := index.store::regnamespace;
    settled oid[] := _objects_in(index.store);
BEGIN
    PERFORM _lock_gently(_views_in(index.schema) || _views_in(index.store));
    PERFORM _run_template(store, with_tables => false);
    PERFORM _grant_by_rule(index.store, settled);
    PERFORM _serve_from(index.schema, store);
END
$$;

-- Takes an index's upgrade one transaction further. The index's _refresh() calls this as its owner.
-- A rebuild that fails is given up, and its error is returned. Checking a function's body compiles it, and
-- the session would keep that for every function of every index.
CREATE OR REPLACE FUNCTION _refresh_index(index_schema oid) RETURNS jsonb
LANGUAGE plpgsql SET search_path FROM CURRENT SET client_min_messages = warning
SET check_function_bodies = off
AS $$
DECLARE
    index _index_schemas := _index_at(index_schema);
    spare oid := _spare_store(index_schema);
    wanted _index_definition := _definition_of_store(index.store);
    begun _index_definition := _definition_of_store(spare);
BEGIN
    CASE _upgrade_due(index)
    WHEN 'grants' THEN
        PERFORM _grant_by_rule(schema, settled => '{}')
        FROM (SELECT index_schema
              UNION SELECT store FROM _stores WHERE schema = index_schema) AS own (schema);
    WHEN 'cleanup' THEN
        PERFORM _advance_rebuild(index_schema);
    WHEN 'template' THEN
        PERFORM _replace_template(index);
    WHEN 'forwarders' THEN
        PERFORM _serve_from(index_schema, index.store::regnamespace::name);
    WHEN 'changes' THEN
        EXECUTE format('SELECT %1$s._lock_source(), %1$s._lock_folding(), %1$s._catch_up()',
                       index.store::regnamespace);
    WHEN 'names' THEN
        PERFORM _write_row_readers(index.store::regnamespace::name);
    WHEN 'rebuild' THEN
        IF spare IS NULL THEN
            PERFORM _begin_rebuild(index_schema, wanted);
        ELSIF _noted(spare, '_template') = _template_checksum()
              AND (begun.fields, begun.weights, begun.analysis)
                  = (wanted.fields, wanted.weights, wanted.analysis)
        THEN
            BEGIN
                PERFORM _advance_rebuild(index_schema);
            EXCEPTION WHEN lock_not_available THEN
                RAISE;
            WHEN OTHERS THEN
                PERFORM _abandon_rebuild(index_schema);
                RETURN to_jsonb(SQLERRM);
            END;
        ELSE
            PERFORM _abandon_rebuild(index_schema);
        END IF;
    ELSE
        NULL;
    END CASE;
    RETURN NULL;
END
$$;

-- Takes an index's upgrade one step further, and returns why it cannot.
CREATE OR REPLACE FUNCTION _try_refresh(index_schema oid) RETURNS text
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    obstacle text;
    former jsonb;
BEGIN
    IF NOT _can_call_safely(index_schema, '_refresh') THEN
        RETURN format('it belongs to role %s', (_index_at(index_schema)).owner::regrole);
    END IF;
    former := _stay_on_this_node();
    EXECUTE format('SELECT %s._refresh() ->> 0', index_schema::regnamespace) INTO obstacle;
    former := _swap_settings(former);
    RETURN obstacle;
EXCEPTION WHEN OTHERS THEN
    RETURN SQLERRM;
END
$$;

-- A transaction keeps a lock for each object that it makes or drops, and the server's room is limited.
CREATE OR REPLACE FUNCTION _is_short_of_locks() RETURNS boolean
LANGUAGE sql
RETURN (SELECT count(*) FROM pg_locks)
       > current_setting('max_locks_per_transaction')::int * current_setting('max_connections')::int * 0.8;

CREATE OR REPLACE PROCEDURE _upgrade_index(index_schema oid, blocking boolean, INOUT obstacle text)
LANGUAGE plpgsql AS $$
BEGIN
    -- A rebuild has four steps, and clearing up after another as many. An index that takes more is
    -- not what it seems.
    FOR step IN 1 .. 12 LOOP
        CALL pgir._await_next_step(index_schema, blocking);
        IF pgir._upgrade_due(pgir._index_at(index_schema)) IS NULL THEN
            RETURN;
        END IF;
        obstacle := pgir._try_refresh(index_schema);
        IF obstacle IS NOT NULL THEN
            CALL pgir._await_next_step(index_schema, blocking);
            PERFORM pgir._try_refresh(index_schema) WHERE pgir._stage_of_rebuild(index_schema) = 'detached';
            RETURN;
        END IF;
    END LOOP;
    obstacle := 'its function _refresh does nothing';
END
$$;

-- Whether the caller can be rid of what the upgrade superseded in a schema.
CREATE OR REPLACE FUNCTION _can_tidy(schema oid) RETURNS boolean
LANGUAGE sql STABLE
RETURN (SELECT pg_has_role(nspowner, 'USAGE') FROM pg_namespace WHERE oid = schema)
       AND CASE WHEN schema = 'pgir'::regnamespace
                THEN NOT EXISTS (SELECT FROM _index_schemas AS index WHERE _upgrade_due(index) IS NOT NULL)
                ELSE _spare_store(schema) IS NULL END;

-- Upgrades the next few indexes, in the order of their schemas' numbers. A session keeps the plans of each
-- index that it has built, and every change to the catalog goes through them all. So a client that can
-- takes a new session for each batch.
CREATE OR REPLACE PROCEDURE _upgrade_batch(
    INOUT after oid, INOUT more boolean DEFAULT NULL, most int DEFAULT 10, blocking boolean DEFAULT false
) LANGUAGE plpgsql AS $$
DECLARE
    schemas oid[] := ARRAY(
        SELECT index.schema
        FROM (SELECT i.schema FROM pgir._index_schemas AS i
              WHERE i.schema > after ORDER BY 1 OFFSET 0) AS index
        WHERE pgir._upgrade_due(pgir._index_at(index.schema)) IS NOT NULL
        LIMIT most);
    schema oid;
    obstacle text;
BEGIN
    more := coalesce(pg_catalog.cardinality(schemas) = most, false);
    FOREACH schema IN ARRAY schemas LOOP
        after := schema;
        obstacle := CASE WHEN blocking AND pgir._is_short_of_locks()
                         THEN 'one transaction has no room for more locks' END;
        IF obstacle IS NULL THEN
            CALL pgir._upgrade_index(schema, blocking, obstacle);
        END IF;
        IF obstacle IS NOT NULL THEN
            RAISE WARNING 'index % was not upgraded: %', schema::regnamespace, obstacle
            USING HINT = CASE WHEN pgir._new_table_owner(pgir._index_at(schema)) IS NULL
                THEN 'Once that is mended, run "pgir install" again as the index''s owner.'
                ELSE 'Its table has a new owner. With the rights of both, call pgir.alter_index on it.' END;
        END IF;
    END LOOP;
END
$$;

-- Removes what the upgrade has superseded, as far as nothing needs it any more.
CREATE OR REPLACE PROCEDURE _tidy_up(blocking boolean DEFAULT false)
LANGUAGE plpgsql AS $$
DECLARE
    schema oid;
BEGIN
    FOREACH schema IN ARRAY ARRAY(
        SELECT pronamespace FROM pg_catalog.pg_proc
        WHERE proname ~ '^_former_' AND (pgir._index_at(pronamespace)).name IS NOT NULL
        UNION
        SELECT 'pgir'::regnamespace FROM pgir._leftovers('pgir'::regnamespace) ORDER BY 1 DESC
    ) LOOP
        CALL pgir._await_next_step(schema, blocking);
        PERFORM pgir._bind_to_successors(schema);
        IF pgir._can_tidy(schema) AND EXISTS (SELECT FROM pgir._unused_leftovers(schema)) THEN
            CALL pgir._await_older_transactions(blocking);
            CALL pgir._await_next_step(schema, blocking);
            PERFORM pgir._drop_leftovers(schema);
        END IF;
    END LOOP;
    PERFORM pgir._drop_orphaned_stores();
END
$$;
