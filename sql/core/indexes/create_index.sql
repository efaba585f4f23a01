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
    ELSIF (_index_named(name)).schema IS NOT NULL THEN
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

-- The name and the definition that create_index's arguments ask for. The definition is NULL if that index is there
-- and is to be kept, although it may not be the one that was asked for.
CREATE OR REPLACE FUNCTION _asked_index(
    source regclass, fields text[], key text, INOUT name text, analyzer text, weights int[], if_not_exists boolean,
    attributes text[], OUT definition _index_definition
)
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    differences text;
BEGIN
    weights := coalesce(weights, array_fill(1, ARRAY[coalesce(cardinality(fields), 0)]));
    PERFORM _check_source(source), _check_fields(fields, weights);
    definition := ROW(source, key, fields, weights, analyzer, _definition_of(analyzer), coalesce(attributes, '{}'), NULL);
    name := coalesce(name, (SELECT (CASE WHEN nspname <> 'public' THEN nspname || '_' ELSE '' END || relname)::name
                            FROM pg_class JOIN pg_namespace AS n ON n.oid = relnamespace WHERE pg_class.oid = source));
    IF if_not_exists AND (_index_named(name)).source = source THEN
        definition := NULL;
        SELECT string_agg(format('%s %s, not %s', part, has, wanted), '; ') INTO differences
        FROM indexes AS index, LATERAL (VALUES
            ('key', index.key, _key_text(_named_key_columns(source, coalesce(key, index.key)))),
            ('fields', index.fields::text, fields::text),
            ('weights', index.weights::text, weights::text),
            ('analyzer', index.analyzer, analyzer),
            ('attributes', index.attributes::text, CASE WHEN NOT index.attributes @> attributes THEN attributes::text END)
        ) AS parts (part, has, wanted)
        WHERE index.name = name AND has <> wanted COLLATE "C";
    END IF;
    IF differences IS NOT NULL THEN
        RAISE WARNING 'index "%" already exists, with %', name, differences
            USING HINT = 'It was left as it is. pgir.alter_index changes it.';
    END IF;
END
$$;

-- Makes the index's own schema, as yet with no store.
CREATE OR REPLACE FUNCTION _create_index_schema(name text) RETURNS oid
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    existing _index_schemas := _index_named(name);
    schema oid;
    former jsonb;
BEGIN
    IF existing.schema IS NOT NULL AND existing.source IS NULL THEN
        PERFORM drop_index(name);  -- what DROP ... CASCADE or an interrupted build left behind
    END IF;
    former := _stay_on_this_node();
    PERFORM _check_name(name), _drop_orphaned_stores();
    EXECUTE format('CREATE SCHEMA %1$I; COMMENT ON SCHEMA %1$I IS %2$L', name, 'A pgir search index');
    schema := quote_ident(name)::regnamespace;
    PERFORM _furnish_index_schema(schema);
    PERFORM _grant_by_rule(schema, settled => '{}'), _claim_index(schema);
    former := _swap_settings(former);
    RETURN schema;
END
$$;

-- Writers wait from its first trigger on, so no row can slip between that and the scan.
CREATE OR REPLACE FUNCTION _build_index(name text, definition _index_definition) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    schema oid := _create_index_schema(name);
    former jsonb := _stay_on_this_node();
    store name := _create_store(schema, definition);
BEGIN
    PERFORM _watch(store);
    PERFORM _fill_store(store, has_new_text => true);
    PERFORM _serve_from(schema, store);
    former := _swap_settings(former);
END
$$;

CREATE OR REPLACE FUNCTION create_index(
    source regclass, fields text[], key text DEFAULT NULL, name text DEFAULT NULL,
    analyzer text DEFAULT 'english', weights int[] DEFAULT NULL, if_not_exists boolean DEFAULT false,
    attributes text[] DEFAULT NULL
) RETURNS text
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    asked record;
BEGIN
    PERFORM _require_read_committed('create_index'), _check_source(source);
    -- Two callers take turns, so the second finds the first one's index.
    EXECUTE format('LOCK ONLY %s IN SHARE ROW EXCLUSIVE MODE', source);
    asked := _asked_index(source, fields, key, name, analyzer, weights, if_not_exists, attributes);
    PERFORM _build_index(asked.name, asked.definition) WHERE NOT asked.definition IS NULL;
    RETURN asked.name;
END
$$;
COMMENT ON FUNCTION create_index IS
    'Indexes a table''s rows and follows its writes. Returns the index''s name, which is its schema.';
