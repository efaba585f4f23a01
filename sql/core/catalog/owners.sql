-- Who owns an index, and what happens when its table changes hands.

CREATE OR REPLACE FUNCTION _own_index(name text, action text) RETURNS _index_schemas
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    index _index_schemas := _index_named(name);
BEGIN
    IF index.schema IS NULL THEN
        RAISE undefined_object USING
            MESSAGE = format('index %L does not exist', name), HINT = 'pgir.indexes lists them.';
    ELSIF NOT pg_has_role(index.owner, 'USAGE') THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('only the owner of index %L can %s it', name, action),
            HINT = format('That is role %s.', index.owner::regrole)
                   || CASE WHEN pg_has_role(_table_owner(index), 'USAGE')
                           THEN ' As the table''s owner, you can drop the index and create it again.'
                           ELSE '' END;
    END IF;
    RETURN index;
END
$$;

-- Makes a role the owner of a schema's objects, and of the schema too unless it is pgir's own.
CREATE OR REPLACE FUNCTION _hand_over(schema oid, owner oid) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    object record;
BEGIN
    FOR object IN
        SELECT replace(type, 'statistics object', 'statistics') AS type, identity
        FROM (SELECT 1, tableoid, oid, nspowner FROM pg_namespace WHERE oid = schema AND nspname <> 'pgir'
              UNION ALL
              -- A table takes its own sequences along, so it goes first.
              SELECT CASE relkind WHEN 'S' THEN 3 ELSE 2 END, tableoid, oid, relowner FROM pg_class
              WHERE oid = ANY (_members(schema, 'pg_class'))
              UNION ALL
              SELECT 3, tableoid, oid, proowner FROM pg_proc WHERE oid = ANY (_members(schema, 'pg_proc'))
              UNION ALL
              SELECT 3, tableoid, oid, typowner FROM pg_type WHERE oid = ANY (_members(schema, 'pg_type'))
              UNION ALL
              SELECT 3, tableoid, oid, stxowner FROM pg_statistic_ext WHERE stxnamespace = schema
             ) AS members (turn, catalog, member, present_owner),
             pg_identify_object(catalog, member, 0)
        WHERE present_owner <> owner ORDER BY turn
    LOOP
        EXECUTE format('ALTER %s %s OWNER TO %s', object.type, object.identity, owner::regrole);
    END LOOP;
END
$$;

CREATE OR REPLACE FUNCTION _table_owner(index _index_schemas) RETURNS oid
LANGUAGE sql STABLE
RETURN (SELECT relowner FROM pg_class WHERE oid = (SELECT _named_by(index.store, '_table')));

-- The same, if the index's owner lacks that role's rights.
CREATE OR REPLACE FUNCTION _new_table_owner(index _index_schemas) RETURNS oid
LANGUAGE sql STABLE
RETURN (SELECT owner FROM _table_owner(index) AS owner WHERE NOT pg_has_role(index.owner, owner, 'USAGE'));

CREATE OR REPLACE FUNCTION _follow_table_owner(index _index_schemas) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    owner oid := _new_table_owner(index);
    schemas oid[] := index.schema || ARRAY(SELECT store FROM _stores WHERE schema = index.schema);
BEGIN
    IF owner IS NULL THEN
        RETURN;
    END IF;
    PERFORM _check_source(_named_by(index.store, '_table'));
    PERFORM _lock_gently(_named_by(index.store, '_table')::regclass
                         || ARRAY(SELECT unnest(_views_in(schema)) FROM unnest(schemas) AS schema));
    PERFORM _hand_over(schema, owner) FROM unnest(schemas) AS schema;
END
$$;

CREATE OR REPLACE FUNCTION _owns(source regclass) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN pg_has_role((SELECT relowner FROM pg_class WHERE oid = source), 'USAGE');
END
$$;

-- The role that the session acts as, which a SECURITY DEFINER function does not change.
CREATE OR REPLACE FUNCTION _session_role() RETURNS name
LANGUAGE sql STABLE PARALLEL RESTRICTED
RETURN coalesce(nullif(current_setting('role'), 'none'), session_user);

CREATE OR REPLACE FUNCTION _sees_every_row(role name, source regclass) RETURNS boolean
LANGUAGE sql STABLE
RETURN (SELECT has_any_column_privilege(role, source, 'SELECT') AND has_schema_privilege(role, relnamespace, 'USAGE')
               AND (NOT relrowsecurity OR rolsuper OR rolbypassrls
                    OR pg_has_role(role, relowner, 'USAGE') AND NOT relforcerowsecurity)
        FROM pg_class, pg_roles WHERE pg_class.oid = source AND rolname = role);

-- True, or an error for a session that has a store's owner's rights but may no longer read its table.
CREATE OR REPLACE FUNCTION _admits_session(store oid) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    source regclass := _named_by(store, '_table');
BEGIN
    IF pg_trigger_depth() = 0
       AND pg_has_role(_session_role(), (SELECT nspowner FROM pg_namespace WHERE oid = store), 'USAGE')
       AND NOT pg_has_role(_session_role(), (SELECT relowner FROM pg_class WHERE oid = source), 'USAGE')
       AND NOT (has_table_privilege(_session_role(), source, 'SELECT')
                AND _sees_every_row(_session_role(), source)) THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('permission denied for index %s, since table %s has a new owner',
                             _named_by(store, '_index')::regnamespace, source),
            HINT = 'A role with the rights of both owners moves the index too, with pgir.alter_index.';
    END IF;
    RETURN true;
END
$$;

-- Gives a store's tables a policy that refuses everyone but their owner. Showing no rows instead would let a dump
-- hold an empty index. With "binds_owner", it refuses an owner who may not read the user's table too.
CREATE OR REPLACE FUNCTION _close_tables(store oid, binds_owner boolean) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET client_min_messages = warning AS $$
DECLARE
    closed regclass;
BEGIN
    FOR closed IN SELECT oid FROM pg_class
                  WHERE oid = ANY (_members(store, 'pg_class')) AND relkind = 'r' AND relpersistence = 'p'
                    AND (relforcerowsecurity <> binds_owner OR NOT relrowsecurity) LOOP
        EXECUTE format('ALTER TABLE %1$s ENABLE ROW LEVEL SECURITY, %2$s FORCE ROW LEVEL SECURITY;
                        DROP POLICY IF EXISTS only_for_owner ON %1$s; CREATE POLICY only_for_owner ON %1$s USING ('
                       || CASE WHEN binds_owner
                               THEN '(SELECT _admits_session(%3$L::regnamespace) AND %3$s._check_direct_reader()))'
                               ELSE '%3$s._refuse_reader())' END,
                       closed, CASE WHEN NOT binds_owner THEN 'NO' END, store::regnamespace);
    END LOOP;
END
$$;

-- ALTER TABLE ... OWNER TO leaves the store with the former owner, whose rights its triggers still need.
-- So the policy comes to bind that role too. If the tables are in use, a later write tries again.
CREATE OR REPLACE FUNCTION _close_to_former_owner(store oid) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET lock_timeout = '100ms' AS $$
DECLARE
    definer regprocedure;
BEGIN
    PERFORM _close_tables(store, binds_owner => true);
    FOR definer IN SELECT oid FROM pg_proc WHERE oid = ANY (_members(store, 'pg_proc')) AND prosecdef LOOP
        EXECUTE format('ALTER FUNCTION %s SET row_security = on', definer);
    END LOOP;
EXCEPTION WHEN lock_not_available OR deadlock_detected OR object_in_use THEN
    RETURN;
END
$$;
