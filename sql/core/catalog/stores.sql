-- Making a store, and letting it serve an index.

-- What marks an index's stores, and the objects that it has put on its table. It is chosen with the
-- first store, and stays when the index is renamed.
CREATE OR REPLACE FUNCTION _prefix_of(index_schema oid) RETURNS text
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    seed text := (SELECT nspname FROM pg_namespace WHERE oid = index_schema);
    prefix text := (SELECT min(substring(store::regnamespace::text FROM '^pgir_[0-9a-f]+_'))
                    FROM _stores WHERE schema = index_schema);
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

-- What every index's own schema holds besides its forwarders.
CREATE OR REPLACE FUNCTION _furnish_index_schema(schema oid) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    -- The stores' tables inherit from _tables, so that no word outlives DROP SCHEMA ... CASCADE. Its
    -- row-level security keeps a grant on it from showing how many rows they have.
    -- _refresh lets an upgrade of pgir act as the index's owner.
    EXECUTE format($sql$
        CREATE TABLE %1$s._tables ();
        ALTER TABLE %1$s._tables ENABLE ROW LEVEL SECURITY;
        CREATE OR REPLACE FUNCTION %1$s._refresh() RETURNS jsonb
            LANGUAGE sql SECURITY DEFINER SET search_path FROM CURRENT
            RETURN _refresh_index(%1$L::regnamespace);
        $sql$, schema::regnamespace);
END
$$;

-- Makes an empty store for an index, and returns its name.
CREATE OR REPLACE FUNCTION _create_store(
    index_schema oid, source regclass, key text, fields text[], weights int[], analyzer text,
    attributes text[], phrases boolean
) RETURNS name
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    prefix text := _prefix_of(index_schema);
    store name := (SELECT prefix || min(number) FROM generate_series(1, 9) AS number
                   WHERE to_regnamespace(prefix || number) IS NULL);
    child regclass;
BEGIN
    EXECUTE format($sql$
        CREATE SCHEMA %1$I;
        COMMENT ON SCHEMA %1$I IS 'The store of a pgir search index';
        CREATE FUNCTION %1$I._index() RETURNS regnamespace LANGUAGE sql IMMUTABLE RETURN %2$L::regnamespace;
        $sql$, store, index_schema::regnamespace);
    PERFORM _bind_source(store, source, key, fields, weights, analyzer);
    PERFORM _run_template(store, with_tables => true);
    FOR child IN SELECT oid FROM pg_class WHERE relnamespace = store::regnamespace AND relkind = 'r' LOOP
        EXECUTE format('ALTER TABLE %s INHERIT %s._tables', child, index_schema::regnamespace);
    END LOOP;
    PERFORM _grant_by_rule(store::regnamespace, settled => '{}');
    RETURN store;
END
$$;

-- Points an index's public functions and views at those of a store.
CREATE OR REPLACE FUNCTION _serve_from(index_schema oid, store name) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    index text := index_schema::regnamespace;
    settled oid[] := _settled(index_schema, index_schema);
    public record;
    forwarder oid;
BEGIN
    EXECUTE format('CREATE OR REPLACE FUNCTION %s._store() RETURNS regnamespace LANGUAGE sql STABLE
                    RETURN %L::regnamespace', index, store);
    FOR public IN SELECT relname AS name, obj_description(oid, 'pg_class') AS comment FROM pg_class
                  WHERE relnamespace = store::regnamespace AND relkind = 'v' AND NOT relname ^@ '_' LOOP
        EXECUTE format('CREATE OR REPLACE VIEW %1$s.%3$I AS TABLE %2$I.%3$I; COMMENT ON VIEW %1$s.%3$I IS %4$L',
                       index, store, public.name, public.comment);
    END LOOP;
    FOR public IN
        SELECT new.oid, new.proname AS name, obj_description(new.oid, 'pg_proc') AS comment,
               (SELECT min(oid) FROM pg_proc WHERE proname = new.proname AND pronamespace = index_schema
                                               AND _signature(oid) <> _signature(new.oid)) AS former
        FROM pg_proc AS new WHERE pronamespace = store::regnamespace AND NOT proname ^@ '_'
    LOOP
        PERFORM _set_aside(public.former) WHERE public.former IS NOT NULL;
        PERFORM _write_forwarder(format('%s.%I', index, public.name), public.oid,
                                 format('%I.%I', store, public.name));
        forwarder := format('%s.%I', index, public.name)::regproc;
        EXECUTE format('COMMENT ON FUNCTION %s IS %L', forwarder::regprocedure, public.comment);
        IF public.former IS NOT NULL THEN
            PERFORM _succeed(public.former, forwarder);
            settled := settled || CASE WHEN public.former = ANY (settled) THEN ARRAY[forwarder] END;
        END IF;
    END LOOP;
    PERFORM _grant_by_rule(index_schema, settled);
END
$$;
