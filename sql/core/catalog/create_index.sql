-- Creating and dropping an index.

CREATE OR REPLACE FUNCTION _check_fields(fields text[], weights int[]) RETURNS boolean
LANGUAGE sql STABLE
RETURN CASE
    WHEN coalesce(cardinality(fields), 0) = 0
        THEN _refuse('fields must name at least one column', 'For example: fields => ''{title,body}''.')
    WHEN cardinality(fields) <> (SELECT count(DISTINCT field) FROM unnest(fields) AS field)
        THEN _refuse(format('fields must name each column once, not %s', fields))
    WHEN cardinality(weights) <> cardinality(fields)
        THEN _refuse(format('weights must have one number for each field of %s, not %s', fields, weights))
    WHEN (1 <= ALL (weights) AND 1000 >= ALL (weights)) IS NOT TRUE
        THEN _refuse(format('weights must be whole numbers from 1 to 1000, not %s', weights))
    ELSE true
END;

CREATE OR REPLACE FUNCTION _check_name(name text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    hint text := 'An index is a schema of its own. Choose another name with "name =>".';
BEGIN
    IF octet_length(name) NOT BETWEEN 1 AND 63 THEN
        RAISE invalid_name USING MESSAGE = format('index name %L must have 1 to 63 bytes', name), HINT = hint;
    ELSIF name ^@ 'pg_' OR name = '$user' THEN
        RAISE reserved_name USING MESSAGE = format('the name %L is reserved', name), HINT = hint;
    ELSIF EXISTS (SELECT FROM _index_schemas AS existing WHERE existing.name = _check_name.name) THEN
        RAISE duplicate_schema USING
            MESSAGE = format('index %L already exists', name),
            HINT = 'Drop it with pgir.drop_index, or choose another name with "name =>".';
    ELSIF EXISTS (SELECT FROM pg_namespace WHERE nspname = name) THEN
        RAISE duplicate_schema USING MESSAGE = format('the name %L is in use by a schema', name), HINT = hint;
    ELSIF EXISTS (SELECT FROM pg_roles WHERE rolname = name) THEN
        -- "$user" on the default search path would put that role's new tables into the index.
        RAISE duplicate_object USING MESSAGE = format('the name %L is in use by a role', name), HINT = hint;
    END IF;
END
$$;

-- Writes the only per-index code that names the user's table and columns. These bodies are bound when
-- created, so they follow renames, and PostgreSQL refuses a change of type that would go unnoticed.
CREATE OR REPLACE FUNCTION _bind_source(
    schema name, source regclass, key text, fields text[], weights int[], analyzer text
) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    chosen record := _choose_key(source, key);
    table_name text := (SELECT format('%s.%I', relnamespace::regnamespace, relname) FROM pg_class
                        WHERE oid = source);
    field record;
    calls text[];
    columns text[];
BEGIN
    PERFORM _enter_schema(schema);
    FOR field IN SELECT number, name, _field_reader(source, name) || ' COLLATE "C"' AS reader
                 FROM unnest(fields) WITH ORDINALITY AS listed (name, number) LOOP
        EXECUTE format('CREATE FUNCTION _field_%s(r %s) RETURNS text LANGUAGE sql STABLE RETURN %s',
                       field.number, table_name, format(field.reader, format('($1).%I', field.name)));
        calls := calls || format('_field_%s($1)', field.number);
        columns := columns || format(field.reader, quote_ident(field.name));
    END LOOP;
    EXECUTE format($sql$
        CREATE DOMAIN _key AS %3$s %4$s;
        CREATE FUNCTION _id(r %1$s) RETURNS _key LANGUAGE sql STABLE RETURN ($1).%2$I;
        CREATE FUNCTION _fields(r %1$s) RETURNS text[] LANGUAGE sql STABLE RETURN ARRAY[%5$s];
        CREATE VIEW _source WITH (security_invoker) AS
            SELECT %2$I::%3$s AS id, ARRAY[%6$s] AS fields FROM ONLY %1$s;
        CREATE VIEW _source_rows WITH (security_invoker) AS
            SELECT ctid AS place, %2$I::%3$s AS id, ARRAY[%6$s] AS fields FROM ONLY %1$s;
        CREATE FUNCTION _table() RETURNS regclass LANGUAGE sql IMMUTABLE RETURN %1$L::regclass;
        CREATE FUNCTION _weights() RETURNS int[] LANGUAGE sql IMMUTABLE RETURN %7$L::int[];
        CREATE FUNCTION _analyzer_name() RETURNS text LANGUAGE sql IMMUTABLE RETURN %8$L;
        CREATE FUNCTION _analyzer_definition() RETURNS jsonb LANGUAGE sql IMMUTABLE RETURN %9$L::jsonb;
        $sql$,
        table_name, chosen.key, chosen.type, CASE WHEN chosen.type = 'text'::regtype THEN 'COLLATE "C"' END,
        array_to_string(calls, ', '), array_to_string(columns, ', '), ARRAY(SELECT unnest(weights)),
        analyzer, _definition_of(analyzer));
END
$$;

CREATE OR REPLACE FUNCTION _create_triggers(schema name, source regclass) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    -- UPDATE OF would miss what a BEFORE trigger changes. The other conditions are always true: they
    -- make DROP COLUMN ... CASCADE take the triggers along, rather than leave them to fail.
    EXECUTE format($sql$
        CREATE TRIGGER %3$supdate AFTER UPDATE ON %2$s FOR EACH ROW
            WHEN (%1$I._id(OLD) <> %1$I._id(NEW) OR %1$I._fields(OLD) COLLATE "C" <> %1$I._fields(NEW))
            EXECUTE FUNCTION %1$I._after_row();
        CREATE TRIGGER %3$swrite AFTER INSERT OR DELETE ON %2$s FOR EACH ROW
            WHEN (%4$L::regclass IS NOT NULL) EXECUTE FUNCTION %1$I._after_row();
        CREATE TRIGGER %3$sstatement AFTER INSERT OR UPDATE OR DELETE ON %2$s
            WHEN (%4$L::regclass IS NOT NULL) EXECUTE FUNCTION %1$I._after_statement();
        CREATE TRIGGER %3$struncate AFTER TRUNCATE ON %2$s
            WHEN (%4$L::regclass IS NOT NULL) EXECUTE FUNCTION %1$I._after_truncate();
        $sql$, schema, source, _name_prefix(schema), format('%I._source', schema));
END
$$;

CREATE OR REPLACE FUNCTION drop_index(name text, if_exists boolean DEFAULT false) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET client_min_messages = warning AS $$
DECLARE
    index _index_schemas := (SELECT i FROM _index_schemas AS i WHERE i.name = drop_index.name);
    dependents text;
BEGIN
    IF index.schema IS NULL THEN
        IF if_exists THEN
            RETURN;
        END IF;
        RAISE undefined_object USING
            MESSAGE = format('index %L does not exist', name), HINT = 'pgir.indexes lists them.';
    ELSIF NOT pg_has_role(index.owner, 'USAGE') THEN
        RAISE insufficient_privilege USING MESSAGE = format('only the owner of index %L can drop it', name);
    END IF;
    IF index.source IS NOT NULL THEN
        EXECUTE format('LOCK ONLY %s', index.source);
    END IF;
    dependents := _dependents(index.schema);
    IF dependents IS NOT NULL THEN
        RAISE dependent_objects_still_exist USING
            MESSAGE = format('cannot drop index %L: it would take with it %s', name, dependents),
            HINT = 'Drop or move those first.';
    END IF;
    EXECUTE format('DROP SCHEMA %I CASCADE', name);
END
$$;
COMMENT ON FUNCTION drop_index IS 'Removes an index and its triggers, never the table''s rows.';

CREATE OR REPLACE FUNCTION create_index(
    source regclass, fields text[], key text DEFAULT NULL, name text DEFAULT NULL,
    analyzer text DEFAULT 'english', weights int[] DEFAULT NULL, if_not_exists boolean DEFAULT false
) RETURNS text
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    existing _index_schemas;
BEGIN
    weights := coalesce(weights, array_fill(1, ARRAY[coalesce(cardinality(fields), 0)]));
    PERFORM _require_read_committed('create_index'), _check_source(source),
            _check_fields(fields, weights), _definition_of(analyzer);
    -- Writers wait from here on, so no row can slip between the scan and the triggers.
    EXECUTE format('LOCK ONLY %s IN SHARE ROW EXCLUSIVE MODE', source);

    name := coalesce(name,
                     (SELECT (CASE WHEN nspname <> 'public' THEN nspname || '_' ELSE '' END || relname)::name
                            FROM pg_class JOIN pg_namespace AS n ON n.oid = relnamespace
                            WHERE pg_class.oid = source));
    existing := (SELECT i FROM _index_schemas AS i WHERE i.name = create_index.name);
    IF existing.schema IS NOT NULL AND existing.source IS NULL THEN
        PERFORM drop_index(name);  -- what DROP ... CASCADE left behind
    ELSIF if_not_exists AND existing.source = source THEN
        RETURN name;
    END IF;
    PERFORM _check_name(name);

    EXECUTE format('CREATE SCHEMA %I', name);
    EXECUTE format('COMMENT ON SCHEMA %I IS %L', name, 'A pgir search index');
    PERFORM _bind_source(name, source, key, fields, weights, analyzer);
    PERFORM _run_index_files(name, with_tables => true);
    PERFORM _create_triggers(name, source);
    EXECUTE format('SELECT %I.rebuild()', name);
    RETURN name;
END
$$;
COMMENT ON FUNCTION create_index IS
    'Indexes a table''s rows and follows its writes. Returns the index''s name, which is its schema.';
