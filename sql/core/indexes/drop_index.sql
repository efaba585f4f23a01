-- Dropping an index.

CREATE OR REPLACE FUNCTION _is_private(catalog oid, object oid) RETURNS boolean
LANGUAGE sql STABLE
RETURN (SELECT substr(identity, length(schema) + 2) ~ '^_(?!former_)'
        FROM pg_identify_object(catalog, object, 0));

-- The user's own objects that dropping these schemas would take along, as a list to show them. If one of
-- them is "spared", its public functions and views stay, and so do the user's tables in it.
CREATE OR REPLACE FUNCTION _dependents(schemas oid[], spared oid) RETURNS text
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH named AS (
        SELECT classid, objid, refobjid AS schema FROM pg_depend
        WHERE refclassid = 'pg_namespace'::regclass AND refobjid = ANY (schemas)
    ),
    members AS (
        SELECT * FROM named
        UNION ALL
        SELECT 'pg_type'::regclass, unnest(ARRAY[pg_type.oid, typarray]), schema
        FROM named JOIN pg_class ON pg_class.oid = objid JOIN pg_type ON pg_type.oid = reltype
        WHERE classid = 'pg_class'::regclass
    ),
    doomed AS (
        SELECT classid, objid FROM members
        WHERE schema IS DISTINCT FROM spared OR _is_private(classid, objid)
    ),
    -- A view depends on things through its rule.
    users AS (
        SELECT CASE WHEN ev_class IS NULL THEN d.classid ELSE 'pg_class'::regclass END AS classid,
               coalesce(ev_class, d.objid) AS objid
        FROM doomed
        JOIN pg_depend AS d ON (refclassid, refobjid) = (doomed.classid, doomed.objid) AND deptype = 'n'
        LEFT JOIN pg_rewrite ON d.classid = 'pg_rewrite'::regclass AND pg_rewrite.oid = d.objid
        WHERE d.classid <> 'pg_trigger'::regclass
          -- A default or a constraint of one of their own tables is not the user's.
          AND NOT EXISTS (SELECT FROM pg_depend AS whole JOIN pg_class ON pg_class.oid = whole.refobjid
                          WHERE (whole.classid, whole.objid) = (d.classid, d.objid) AND whole.deptype = 'a'
                            AND whole.refclassid = 'pg_class'::regclass AND relnamespace = ANY (schemas))
    )
    SELECT string_agg(pg_describe_object(classid, objid, 0), ', ')
    FROM ((SELECT * FROM users EXCEPT SELECT classid, objid FROM members)
          UNION
          SELECT classid, objid FROM named JOIN pg_class ON oid = objid AND classid = 'pg_class'::regclass
          WHERE relkind IN ('r', 'p', 'm') AND NOT relname ^@ '_'
            AND schema IS DISTINCT FROM spared) AS theirs
    WHERE classid <> 'pg_class'::regclass
       OR NOT EXISTS (SELECT FROM pg_class
                      WHERE oid = objid AND relnamespace = ANY (schemas) AND relkind = 'c');
END;

-- DROP SCHEMA ... CASCADE on an index takes its store's tables and triggers, but leaves the store's schema.
CREATE OR REPLACE FUNCTION _drop_orphaned_stores() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET client_min_messages = warning AS $$
DECLARE
    store regnamespace;
BEGIN
    FOR store IN
        SELECT oid FROM pg_namespace
        WHERE CASE WHEN nspname ~ '^pgir_[0-9a-f]+_[12]$' AND pg_has_role(nspowner, 'USAGE')
                        AND NOT EXISTS (SELECT FROM pg_class
                                        WHERE relname = '_log' AND relnamespace = pg_namespace.oid)
                   THEN _noted(oid, '_format') IS NOT NULL AND _dependents(ARRAY[oid], NULL) IS NULL END
    LOOP
        EXECUTE format('DROP SCHEMA IF EXISTS %s CASCADE', store);
    END LOOP;
END
$$;

CREATE OR REPLACE FUNCTION _drop_schemas(schemas oid[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET client_min_messages = warning AS $$
DECLARE
    store regnamespace;
BEGIN
    -- A store cannot be dropped while this transaction still owes it a fold. Format 0002 says so in the second.
    FOR store IN SELECT oid FROM pg_namespace, unnest('{pgir.%s_requested, pgir.folds_for_%s}'::text[]) AS setting
                 WHERE oid = ANY (schemas) AND current_setting(format(setting, nspname), true) NOT IN ('', '0')
    LOOP
        EXECUTE format('SELECT %s._cancel_fold_requests()', store);
    END LOOP;
    EXECUTE format('DROP SCHEMA %s CASCADE', array_to_string(schemas::regnamespace[], ', '));
END
$$;

CREATE OR REPLACE FUNCTION _drop_unless_used(index _index_schemas) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    schemas oid[] := ARRAY(SELECT index.schema UNION SELECT store FROM _stores WHERE schema = index.schema);
    dependents text := _dependents(schemas, spared => NULL);
BEGIN
    IF dependents IS NOT NULL THEN
        RAISE dependent_objects_still_exist USING
            MESSAGE = format('cannot drop index %L: it would take with it %s', index.name, dependents),
            HINT = 'Drop or move those first.';
    END IF;
    IF to_regclass(format('%I._shards', index.name)) IS NOT NULL THEN
        EXECUTE format('SELECT %s._drop_shard_indexes()', index.store::regnamespace);
    END IF;
    PERFORM _drop_schemas(schemas);
END
$$;

-- The index's _give_up() calls this as the index's owner, for a session that owns the table.
CREATE OR REPLACE FUNCTION _drop_for_table_owner(index_schema oid) RETURNS jsonb
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    index _index_schemas := _index_at(index_schema);
BEGIN
    IF pg_has_role(_session_role(), _table_owner(index), 'USAGE') IS NOT TRUE THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('only the owner of index %L can drop it', index.name);
    END IF;
    PERFORM _drop_unless_used(index);
    RETURN NULL;
END
$$;

CREATE OR REPLACE FUNCTION drop_index(name text, if_exists boolean DEFAULT false) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    index _index_schemas := _index_named(name);
    is_for_table_owner boolean := NOT pg_has_role(index.owner, 'USAGE')
        AND pg_has_role(_table_owner(index), 'USAGE') AND _can_call_safely(index.schema, '_give_up');
BEGIN
    PERFORM _drop_orphaned_stores();
    IF if_exists AND index.schema IS NULL THEN
        RETURN;
    END IF;
    PERFORM _own_index(name, 'drop') WHERE is_for_table_owner IS NOT TRUE;
    PERFORM _claim_index(index.schema);
    -- Searches and writes lock the table before the store, and so must this.
    IF has_table_privilege(index.source, 'UPDATE, DELETE, TRUNCATE') THEN
        EXECUTE format('LOCK ONLY %s', index.source);
    END IF;
    IF is_for_table_owner THEN
        EXECUTE format('SELECT %I._give_up()', name);
    ELSE
        PERFORM _drop_unless_used(index);
    END IF;
END
$$;
COMMENT ON FUNCTION drop_index IS 'Removes an index and its triggers, never the table''s rows.';
