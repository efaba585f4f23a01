-- Making a store, and letting it serve an index.

-- What every index's own schema holds besides its forwarders.
CREATE OR REPLACE FUNCTION _furnish_index_schema(schema oid) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    settled oid[] := _objects_in(schema);
BEGIN
    IF EXISTS (SELECT FROM pg_class WHERE relname = '_tables' AND relnamespace = schema) THEN
        RETURN;
    END IF;
    -- The stores' tables inherit from _tables, so that no word outlives DROP SCHEMA ... CASCADE. Its
    -- row-level security keeps a grant on it from showing how many rows they have.
    -- The two functions let an upgrade of pgir, and the table's owner, act as the index's owner.
    EXECUTE format($sql$
        CREATE TABLE %1$s._tables ();
        ALTER TABLE %1$s._tables ENABLE ROW LEVEL SECURITY;
        CREATE OR REPLACE FUNCTION %1$s._refresh() RETURNS jsonb
            LANGUAGE sql SECURITY DEFINER SET search_path FROM CURRENT
            RETURN _refresh_index(%1$L::regnamespace);
        CREATE FUNCTION %1$s._give_up() RETURNS jsonb
            LANGUAGE sql SECURITY DEFINER SET search_path FROM CURRENT
            RETURN _drop_for_table_owner(%1$L::regnamespace);
        $sql$, schema::regnamespace);
    PERFORM _grant_by_rule(schema, settled);
END
$$;

-- Makes an empty store for an index, and returns its name. It keeps its definition as functions.
CREATE OR REPLACE FUNCTION _create_store(index_schema oid, definition _index_definition) RETURNS name
LANGUAGE plpgsql SET search_path FROM CURRENT SET standard_conforming_strings = on AS $$
DECLARE
    prefix text := _prefix_of(index_schema);
    store name := prefix || CASE WHEN to_regnamespace(prefix || 1) IS NULL THEN 1 ELSE 2 END;
    relation pg_class := (SELECT c FROM pg_class AS c WHERE oid = definition.source);
    key_type regtype := (_choose_key(definition.source, definition.key)).type;
BEGIN
    EXECUTE format('CREATE SCHEMA %1$I; COMMENT ON SCHEMA %1$I IS %2$L', store, 'The store of a pgir search index');
    PERFORM _enter_schema(store);
    -- The calls to _index() tie these to the index.
    EXECUTE format($sql$
        CREATE FUNCTION _index() RETURNS regnamespace LANGUAGE sql IMMUTABLE RETURN %L::regnamespace;
        CREATE DOMAIN _key AS %s %s;
        CREATE FUNCTION _no_row(index regnamespace DEFAULT _index()) RETURNS %s
            LANGUAGE plpgsql STABLE AS 'BEGIN RETURN NULL; END';
        CREATE FUNCTION _table() RETURNS regclass LANGUAGE sql IMMUTABLE
            RETURN CASE WHEN _index() IS NOT NULL THEN %4$L::regclass END;
        $sql$, index_schema::regnamespace, key_type, CASE WHEN key_type = 'text'::regtype THEN 'COLLATE "C"' END,
        format('%s.%I', relation.relnamespace::regnamespace, relation.relname));
    EXECUTE format($sql$
        CREATE FUNCTION _is_partitioned() RETURNS boolean LANGUAGE sql IMMUTABLE RETURN %L::boolean;
        CREATE FUNCTION _weights() RETURNS int[] LANGUAGE sql IMMUTABLE RETURN %L::int[];
        CREATE FUNCTION _analyzer_name() RETURNS text LANGUAGE sql IMMUTABLE RETURN %L;
        CREATE FUNCTION _analyzer_definition() RETURNS jsonb LANGUAGE sql IMMUTABLE RETURN %L::jsonb;
        CREATE FUNCTION _attribute_list() RETURNS jsonb LANGUAGE sql IMMUTABLE RETURN %L::jsonb;
        $sql$, relation.relkind = 'p', ARRAY(SELECT unnest(definition.weights)), definition.analyzer,
        definition.analysis, _bind_columns(store, definition));
    PERFORM _note(store::regnamespace, '_format', _index_format()),
            _note(store::regnamespace, '_stage', 'logging');
    PERFORM _run_template(store, with_tables => true);
    EXECUTE format('SELECT %I._hold_folding()', store);
    EXECUTE (SELECT string_agg(format('ALTER TABLE %s INHERIT %s._tables;' || CASE relpersistence WHEN 'p' THEN $sql$
                 CREATE TRIGGER guard_inserts BEFORE INSERT ON %1$s FOR EACH ROW
                     WHEN (current_schema IS DISTINCT FROM %3$L) EXECUTE FUNCTION _discard();
                 CREATE TRIGGER guard_changes BEFORE UPDATE OR DELETE ON %1$s FOR EACH ROW
                     WHEN (current_schema IS DISTINCT FROM %3$L) EXECUTE FUNCTION _discard();
                 $sql$ ELSE '' END, oid::regclass, index_schema::regnamespace, store), '')
             FROM pg_class WHERE oid = ANY (_members(store::regnamespace, 'pg_class')) AND relkind = 'r');
    PERFORM _grant_by_rule(store::regnamespace, settled => '{}');
    RETURN store;
END
$$;

-- Text that an index has held before is taken whatever its size, so that a rebuild cannot fail on it.
CREATE OR REPLACE FUNCTION _fill_store(store name, has_new_text boolean) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    source regclass := _named_by(store::regnamespace, '_table');
    forced boolean := row_security_active(source) AND NOT _is_distributed(source);
    began timestamptz;
BEGIN
    PERFORM _lock_gently(ARRAY[source]) WHERE forced;
    PERFORM _lift_forced_row_security(source) WHERE forced;
    IF has_new_text THEN
        EXECUTE format('SELECT %I._check_documents()', store);
    END IF;
    EXECUTE format('SELECT %I._stamp_every_leaf()', store);
    EXECUTE format('SELECT %I._build()', store);
    -- What was written meanwhile would otherwise all be left for the next writer to fold. Each round has
    -- only the writes made during the last.
    FOR round IN 1 .. 20 LOOP
        began := clock_timestamp();
        EXECUTE format('SELECT %I._fold()', store);
        EXIT WHEN clock_timestamp() - began < '0.2 s';
    END LOOP;
    PERFORM _force_row_security(source) WHERE forced;
END
$$;

-- What a store was made from, under today's names, less the columns that have been dropped since.
CREATE OR REPLACE FUNCTION _definition_of_store(store oid) RETURNS _index_definition
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    made _index_definition;
BEGIN
    made.source := _named_by(store, '_table');
    IF made.source IS NULL THEN
        RETURN made;
    END IF;
    made.key := _key_text(_key_columns_of(store));
    EXECUTE format('SELECT %1$s._weights(), %1$s._analyzer_name(), %1$s._analyzer_definition()',
                   store::regnamespace)
    INTO made.weights, made.analyzer, made.analysis;
    SELECT coalesce(array_agg(field), '{}'), coalesce(array_agg(weight), '{}') INTO made.fields, made.weights
    FROM unnest(made.weights) WITH ORDINALITY AS listed (weight, number),
         _column_read_by(store, '_field_' || number) AS field
    WHERE field IS NOT NULL;
    made.attributes := '{}';
    IF _noted(store, '_format') IS NOT NULL THEN
        EXECUTE format('SELECT %s._attribute_names()', store::regnamespace) INTO made.attributes;
    END IF;
    RETURN made;
END
$$;

-- Points an index's public functions and views at those of a store.
CREATE OR REPLACE FUNCTION _serve_from(index_schema oid, store name) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    index text := index_schema::regnamespace;
    settled oid[] := _objects_in(index_schema);
    public record;
    -- The public functions that the store has too, but with other arguments or results.
    formers oid[] := ARRAY(
        SELECT old.oid FROM pg_proc AS old JOIN pg_proc AS new USING (proname)
        WHERE old.oid = ANY (_members(index_schema, 'pg_proc')) AND NOT proname ^@ '_'
          AND new.oid = ANY (_members(store::regnamespace, 'pg_proc'))
        GROUP BY old.oid HAVING every(_call_signature(old.oid) <> _call_signature(new.oid)));
    -- Nothing of the user's is then bound to the index: see _begin_rebuild.
    has_new_key boolean := _key_shape((_index_at(index_schema)).store) <> _key_shape(store::regnamespace);
BEGIN
    PERFORM _note(store::regnamespace, '_stage', 'serving');
    EXECUTE format('CREATE OR REPLACE FUNCTION %s._store() RETURNS regnamespace LANGUAGE sql STABLE
                    RETURN %L::regnamespace', index, store);
    PERFORM _set_aside(former) FROM unnest(formers) AS former;
    FOR public IN SELECT oid, proname AS name, obj_description(oid, 'pg_proc') AS comment FROM pg_proc
                  WHERE oid = ANY (_members(store::regnamespace, 'pg_proc')) AND NOT proname ^@ '_' LOOP
        PERFORM _write_forwarder(format('%s.%I', index, public.name), public.oid, public.oid);
        EXECUTE format('COMMENT ON FUNCTION %s.%I(%s) IS %L', index, public.name,
                       pg_get_function_identity_arguments(public.oid), public.comment);
    END LOOP;
    settled := settled || ARRAY(SELECT unnest(_hand_down(unnest(formers), forwards => has_new_key IS NOT TRUE)));
    -- The views come last, since their readers wait from here on.
    PERFORM _lock_gently(ARRAY(SELECT view FROM unnest(_views_in(index_schema)) AS view
                               JOIN pg_class ON oid = view WHERE NOT relname ^@ '_'));
    FOR public IN SELECT relname AS name, obj_description(oid, 'pg_class') AS comment FROM pg_class
                  WHERE oid = ANY (_views_in(store::regnamespace)) AND NOT relname ^@ '_' LOOP
        IF has_new_key THEN
            EXECUTE format('DROP VIEW IF EXISTS %s.%I', index, public.name);
        END IF;
        EXECUTE format('CREATE OR REPLACE VIEW %1$s.%3$I AS TABLE %2$I.%3$I;
                        COMMENT ON VIEW %1$s.%3$I IS %4$L',
                       index, store, public.name, public.comment);
    END LOOP;
    PERFORM _grant_by_rule(index_schema, settled);
END
$$;
