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
        WHEN _stage_of_rebuild(index.schema) NOT IN ('logging', 'built') THEN 'cleanup'
        WHEN index.source IS NULL THEN NULL
        WHEN coalesce(_noted(index.store, '_format'), '0001') < _index_format() THEN 'rebuild'
        WHEN _uses_former_type(index.store) THEN 'rebuild'
        WHEN _noted(index.store, '_template') <> _template_checksum() THEN 'template'
        WHEN EXISTS (SELECT * FROM _public_objects(index.store) EXCEPT SELECT * FROM _public_objects(index.schema))
            THEN 'template'
        WHEN _ask(index.store, '_is_behind') = 'true' THEN 'changes'
    END;
END
$$;

-- Takes an index's upgrade one transaction further, and returns the error of a rebuild that it has given up. The
-- index's _refresh() calls this as its owner. Checking a function's body compiles it, and the session would keep
-- that for every function of every index.
CREATE OR REPLACE FUNCTION _refresh_index(index_schema oid) RETURNS jsonb
LANGUAGE plpgsql SET search_path FROM CURRENT SET client_min_messages = warning
SET check_function_bodies = off
AS $$
DECLARE
    index _index_schemas := _index_at(index_schema);
    store name := index.store::regnamespace;
    due text := _upgrade_due(index);
    spare oid := _spare_store(index_schema);
    settled oid[] := _objects_in(index.store);
    former jsonb := _stay_on_this_node();
    failure jsonb;
BEGIN
    IF due = 'grants' THEN
        PERFORM _grant_by_rule(schema, settled => '{}')
        FROM (SELECT index_schema
              UNION SELECT own.store FROM _stores AS own WHERE schema = index_schema) AS own (schema);
    ELSIF due = 'template' THEN
        PERFORM _lock_gently(_views_in(index_schema) || _views_in(index.store));
        PERFORM _run_template(store, with_tables => false), _grant_by_rule(index.store, settled);
        PERFORM _serve_from(index_schema, store);
    ELSIF due = 'changes' THEN
        EXECUTE format('SELECT %1$I._lock_source(), %1$I._lock_folding(), %1$I._catch_up()', store);
    ELSIF due = 'rebuild' AND spare IS NULL THEN
        PERFORM _begin_rebuild(index_schema, _definition_of_store(index.store));
    ELSIF due IS NOT NULL THEN
        -- Only a rebuild that an upgrade to this very SQL has begun is carried on.
        PERFORM _give_up_rebuild(index_schema)
        WHERE CASE WHEN due = 'cleanup' THEN false WHEN _noted(spare, '_template') <> _template_checksum() THEN true
                   ELSE to_jsonb(_definition_of_store(spare)) - 'attributes'
                        <> to_jsonb(_definition_of_store(index.store)) - 'attributes' END;
        failure := _advance_rebuild(index_schema);
    END IF;
    former := _swap_settings(former);
    RETURN failure;
END
$$;

-- Takes an index's upgrade as far as it will go, and warns if that is not to the end.
CREATE OR REPLACE PROCEDURE _upgrade_index(index_schema oid, blocking boolean DEFAULT false)
LANGUAGE plpgsql AS $$
DECLARE
    index pgir._index_schemas := pgir._index_at(index_schema);
    due text;
    failure text;
    -- A transaction keeps a lock for each object that it makes or drops, and the server's room is limited.
    obstacle text := CASE
        WHEN blocking AND (SELECT count(*) FROM pg_catalog.pg_locks)
             > current_setting('max_locks_per_transaction')::int * current_setting('max_connections')::int * 0.8
            THEN 'one transaction has no room for more locks' END;
BEGIN
    -- A rebuild has five steps, and clearing up after another two. An index that takes many more is
    -- not what it seems.
    FOR step IN 1 .. 12 LOOP
        CALL pgir._await_step(index_schema, blocking);
        due := pgir._upgrade_due(pgir._index_at(index_schema));
        EXIT WHEN due IS NULL OR obstacle IS NOT NULL OR failure IS NOT NULL AND due <> 'cleanup';
        BEGIN
            IF NOT pgir._can_call_safely(index_schema, '_refresh') THEN
                RAISE 'it belongs to role %', index.owner::regrole;
            END IF;
            EXECUTE pg_catalog.format('SELECT coalesce(%s._refresh() ->> 0, $1)', index_schema::regnamespace)
            INTO failure USING failure;
        EXCEPTION WHEN OTHERS THEN
            obstacle := SQLERRM;
        END;
    END LOOP;
    IF due IS NOT NULL THEN
        RAISE WARNING 'index % was not upgraded: %', index_schema::regnamespace,
                      coalesce(failure, obstacle, 'its function _refresh does nothing')
        USING HINT = CASE WHEN pgir._new_table_owner(index) IS NULL
            THEN 'Once that is mended, run "pgir install" again as the index''s owner.'
            ELSE 'Its table has a new owner. With the rights of both, call pgir.alter_index on it.' END;
    END IF;
END
$$;

CREATE OR REPLACE VIEW _outdated AS
SELECT schema, name FROM _index_schemas AS index WHERE _upgrade_due(index) IS NOT NULL;

-- Removes what the upgrade has superseded, as far as nothing needs it any more. Indexes that are left behind call
-- pgir's old functions by name, and so may the searches that were under way at an upgrade.
CREATE OR REPLACE PROCEDURE _tidy_up(blocking boolean DEFAULT false)
LANGUAGE plpgsql AS $$
DECLARE
    is_upgrading boolean := pg_catalog.obj_description('pgir.alembic_version'::regclass, 'pg_class') LIKE '%to do'
                            AND EXISTS (SELECT FROM pgir._index_schemas);
    schema oid;
BEGIN
    FOREACH schema IN ARRAY ARRAY(
        SELECT oid FROM pg_catalog.pg_namespace
        WHERE pg_catalog.pg_has_role(nspowner, 'USAGE') AND CASE nspname
            WHEN 'pgir' THEN NOT EXISTS (SELECT FROM pgir._outdated)
            ELSE oid IN (SELECT pronamespace FROM pg_catalog.pg_proc WHERE proname ~ '^_former_')
                 AND (pgir._index_at(oid)).name IS NOT NULL AND pgir._spare_store(oid) IS NULL END
        ORDER BY nspname = 'pgir'
    ) LOOP
        CALL pgir._await_step(schema, blocking, always => is_upgrading);
        is_upgrading := false;
        PERFORM pgir._drop_leftovers(schema);
    END LOOP;
    PERFORM pgir._drop_orphaned_stores();
END
$$;
