-- Finding indexes. There is no registry to share between roles or to drift: what belongs to what is
-- recorded in PostgreSQL's own dependencies, which follow renames and come back from a dump.
--
-- An index has two schemas. The one that bears its name holds only forwarders. They lead to its store,
-- which holds the tables and the code, and so can be replaced while users' views and grants stay.

-- The table or the schema that a function without arguments names in its body.
CREATE OR REPLACE FUNCTION _named_by(schema oid, function name) RETURNS oid
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN (SELECT refobjid FROM pg_proc
            JOIN pg_depend ON classid = 'pg_proc'::regclass AND objid = pg_proc.oid
            WHERE proname = function AND proargtypes = '' AND pronamespace = schema
              AND (refclassid = 'pg_class'::regclass
                   OR refclassid = 'pg_namespace'::regclass AND refobjid <> schema));
END
$$;

-- The present name of the column that one of an index's functions reads.
CREATE OR REPLACE FUNCTION _column_read_by(schema oid, function name) RETURNS text
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN (SELECT attname FROM pg_proc
            JOIN pg_depend ON classid = 'pg_proc'::regclass AND objid = pg_proc.oid
                          AND refclassid = 'pg_class'::regclass
            JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid
            WHERE proname = function AND pronamespace = schema);
END
$$;

CREATE OR REPLACE VIEW _index_schemas AS
SELECT namespace.oid AS schema, nspname::text COLLATE "default" AS name, nspowner AS owner,
       -- NULL once DROP ... CASCADE has taken the table or an indexed column.
       CASE WHEN EXISTS (SELECT FROM pg_class WHERE relname = '_source_rows' AND relnamespace = store)
            THEN _named_by(store, '_table')::regclass END AS source,
       store
FROM pg_namespace AS namespace,
     -- An index of format 0001, which an upgrade has yet to reach, is its own store.
     LATERAL (SELECT coalesce(_named_by(namespace.oid, '_store'), namespace.oid) AS store) AS serving
WHERE EXISTS (SELECT FROM pg_proc
              WHERE proname = '_refresh' AND proargtypes = '' AND pronamespace = namespace.oid)
  AND EXISTS (SELECT FROM pg_class
              WHERE relname IN ('_tables', '_folding_transaction') AND relnamespace = namespace.oid);

CREATE OR REPLACE FUNCTION _index_at(schema oid) RETURNS _index_schemas
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN (SELECT index FROM _index_schemas AS index WHERE index.schema = _index_at.schema);
END
$$;

CREATE OR REPLACE FUNCTION _index_named(name text) RETURNS _index_schemas
LANGUAGE sql STABLE
RETURN _index_at((SELECT oid FROM pg_namespace WHERE nspname = name));

-- Each index's stores: the one that serves it and, during a rebuild, the next or the last.
CREATE OR REPLACE VIEW _stores AS
SELECT parent.relnamespace AS schema, child.relnamespace AS store
FROM pg_class AS parent
JOIN pg_inherits ON inhparent = parent.oid
JOIN pg_class AS child ON child.oid = inhrelid
WHERE parent.relname = '_tables' AND child.relname = '_log'
UNION ALL
SELECT relnamespace, relnamespace FROM pg_class
WHERE relname = '_folding_transaction' AND _named_by(relnamespace, '_index') IS NULL;

-- A store's note to itself, such as its format. It is the text of a function, so that a dump carries it
-- along, and it can be read without running anything.
CREATE OR REPLACE FUNCTION _noted(store oid, function name) RETURNS text
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN (SELECT split_part(prosrc, '''', 2) FROM pg_proc
            WHERE proname = function AND proargtypes = '' AND pronamespace = store);
END
$$;

CREATE OR REPLACE FUNCTION _note(store oid, function name, value text) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    EXECUTE format('CREATE OR REPLACE FUNCTION %s.%I() RETURNS text LANGUAGE sql STABLE AS %L',
                   store::regnamespace, function, format('SELECT %L', value));
END
$$;

CREATE OR REPLACE FUNCTION _bytes_in(store oid) RETURNS bigint
LANGUAGE sql STABLE
RETURN (SELECT sum(pg_total_relation_size(oid)) FROM pg_class
        WHERE oid = ANY (_members(store, 'pg_class')) AND relkind = 'r');

-- Any role can make a schema that looks like an index. Calling only SECURITY DEFINER functions there
-- means that its code never runs with our caller's rights.
CREATE OR REPLACE FUNCTION _can_call_safely(schema oid, function name) RETURNS boolean
LANGUAGE sql STABLE
RETURN has_schema_privilege(schema, 'USAGE') AND coalesce(
    (SELECT every(prosecdef AND pronargs = 0 AND has_function_privilege(oid, 'EXECUTE')
                  AND prorettype = 'jsonb'::regtype)
     FROM pg_proc WHERE proname = function AND pronamespace = schema), false);

-- What such a function returns; NULL if the caller may not run it.
CREATE OR REPLACE FUNCTION _ask(schema oid, function name) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    answer jsonb;
BEGIN
    IF _can_call_safely(schema, function) THEN
        EXECUTE format('SELECT %s.%I()', schema::regnamespace, function) INTO answer;
    END IF;
    RETURN answer;
END
$$;

-- What marks an index's stores, and the objects that it has put on its table. It is chosen with the
-- first store, and stays when the index is renamed.
CREATE OR REPLACE FUNCTION _prefix_of(index_schema oid) RETURNS text
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    seed text := (SELECT nspname FROM pg_namespace WHERE oid = index_schema);
    prefix text := (SELECT min(substring(store::regnamespace::text FROM '^pgir_[0-9a-f]+_'))
                    FROM _stores WHERE schema = index_schema AND store <> schema);
BEGIN
    WHILE prefix IS NULL LOOP
        prefix := 'pgir_' || left(to_hex(_digest(seed)), 8) || '_';
        IF EXISTS (SELECT FROM pg_namespace WHERE nspname ^@ prefix) THEN
            seed := prefix;
            prefix := NULL;
        END IF;
    END LOOP;
    RETURN prefix;
END
$$;
