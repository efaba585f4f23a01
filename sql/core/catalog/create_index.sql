-- Creating an index.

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

-- Makes the index's own schema, as yet with no store.
CREATE OR REPLACE FUNCTION _create_index_schema(name text) RETURNS oid
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM _check_name(name);
    EXECUTE format('CREATE SCHEMA %1$I; COMMENT ON SCHEMA %1$I IS %2$L', name, 'A pgir search index');
    PERFORM _furnish_index_schema(quote_ident(name)::regnamespace);
    PERFORM _grant_by_rule(quote_ident(name)::regnamespace, settled => '{}');
    RETURN quote_ident(name)::regnamespace;
END
$$;

CREATE OR REPLACE FUNCTION create_index(
    source regclass, fields text[], key text DEFAULT NULL, name text DEFAULT NULL,
    analyzer text DEFAULT 'english', weights int[] DEFAULT NULL, if_not_exists boolean DEFAULT false,
    attributes text[] DEFAULT NULL, phrases boolean DEFAULT false
) RETURNS text
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    existing _index_schemas;
    schema oid;
    store name;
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

    schema := _create_index_schema(name);
    store := _create_store(schema, source, key, fields, weights, analyzer, attributes, phrases);
    PERFORM _create_triggers(store, source);
    EXECUTE format('SELECT %I.rebuild()', store);
    PERFORM _serve_from(schema, store);
    RETURN name;
END
$$;
COMMENT ON FUNCTION create_index IS
    'Indexes a table''s rows and follows its writes. Returns the index''s name, which is its schema.';
