-- Binding a store to its table.

-- The attributes that were asked for, and then the columns that the table's policies read. Each is
-- described as in filters/attributes.sql, with its column and the rest of its name.
CREATE OR REPLACE FUNCTION _choose_attributes(source regclass, asked text[], key text, fields text[])
RETURNS TABLE (column_name text, operand text, attribute jsonb)
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    most CONSTANT int := 32;
    in_policies text[] := ARRAY(SELECT DISTINCT name FROM _policy_columns AS p
                                WHERE p.source = _choose_attributes.source ORDER BY 1);
    number int := 0;
    name text;
    path record;
    element regtype;
    kind text;
BEGIN
    IF cardinality(asked) > most
       OR cardinality(asked) <> (SELECT count(DISTINCT a) FROM unnest(asked) AS a) THEN
        PERFORM _refuse(format('attributes must name at most %s columns, each once, not %s', most, asked));
    END IF;
    FOREACH name IN ARRAY asked || ARRAY(
        SELECT unnest(in_policies) EXCEPT SELECT unnest(asked || fields || key) ORDER BY 1 LIMIT 8
    ) LOOP
        path := _column_path(source, name, 'attributes');
        element := _element_type(path.type);
        kind := _attribute_kind(coalesce(element, path.type), (
            SELECT attcollation FROM pg_attribute
            WHERE attrelid = source AND attname = path.column_name AND attgenerated <> 'v'));
        kind := CASE WHEN element IS DISTINCT FROM 'jsonb'::regtype THEN kind END;
        IF name = ANY (asked) THEN
            PERFORM _column(source, path.column_name);
            IF kind IS NULL THEN
                RAISE NOTICE 'attribute "%" has type %, so its filters will read the table', name, path.type;
            END IF;
        ELSIF coalesce(kind, 'jsonb') = 'jsonb' OR (SELECT attgenerated = 'v' FROM pg_attribute
                                                    WHERE attrelid = source AND attname = name) THEN
            CONTINUE;
        END IF;
        number := number + 1;
        RETURN QUERY SELECT path.column_name, path.operand, jsonb_build_object(
            'prefix', _attribute_prefix(number), 'kind', kind, 'is_array', element IS NOT NULL,
            -- A policy and an array need a list for each value.
            'is_binned', name <> ALL (in_policies) AND element IS NULL OR kind NOT IN ('int8', 'date'),
            'path', substr(name, length(path.column_name) + 1));
    END LOOP;
END
$$;

-- Writes a function for each column, such as _field_2, which is there only to depend on it. Naming _index()
-- makes DROP SCHEMA ... CASCADE on the index take along what is bound to the table, so that nothing is left to
-- stand in the way of a change to it.
CREATE OR REPLACE FUNCTION _mark_columns(store name, source regclass, role text, columns text[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    FOR number IN 1 .. coalesce(cardinality(columns), 0) LOOP
        EXECUTE format('CREATE OR REPLACE FUNCTION %1$I._%s_%s() RETURNS boolean LANGUAGE sql
                        RETURN EXISTS (SELECT r.%I FROM %s AS r WHERE %1$I._index() IS NULL)',
                       store, role, number, columns[number], source);
    END LOOP;
END
$$;

-- Writes the only per-index code that names the user's columns. These bodies are bound when created, so
-- they follow renames, and PostgreSQL refuses a change of type that would go unnoticed. Returns the
-- descriptions of the attributes.
CREATE OR REPLACE FUNCTION _bind_columns(store name, definition _index_definition) RETURNS jsonb
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    source regclass := definition.source;
    a_row text := store || '._no_row()';  -- see row_readers.sql
    chosen record := _choose_key(source, definition.key);
    key record := _bind_key(store, source, chosen.columns, a_row);
    fields text := (
        SELECT format('ARRAY[%s]', string_agg(
            format(_field_reader(source, name), format('(%s).%I', a_row, name)) || ' COLLATE "C"', ', '))
        FROM unnest(definition.fields) AS name);
    attributes record;
BEGIN
    PERFORM _enter_schema(store);
    SELECT array_agg(column_name) AS columns, coalesce(jsonb_agg(attribute), '[]') AS described,
           coalesce('concat_ws(chr(10), ' || string_agg(format('(%s) COLLATE "C"', _attribute_reader(
               format(operand, format('(%s).%I', a_row, column_name)), attribute)), ', ') || ')',
               $sql$''::text$sql$) AS reader
    INTO attributes
    FROM _choose_attributes(source, definition.attributes, _key_text(chosen.columns), definition.fields)
             WITH ORDINALITY AS listed (column_name, operand, own, number),
         coalesce(definition.described -> number::int - 1, own) AS attribute;
    PERFORM _mark_columns(store, source, 'key', chosen.columns),
            _mark_columns(store, source, 'field', definition.fields),
            _mark_columns(store, source, 'attribute', attributes.columns);
    -- Citus takes a call to _table() or _no_row() here for a circle of dependencies, and refuses to alter the table.
    EXECUTE replace(format($sql$
        CREATE OR REPLACE VIEW _source WITH (security_invoker) AS
            SELECT %2$s AS id, %3$s AS fields %5$s
            FROM %1$s AS r WHERE _index() IS NOT NULL AND _check_schema_usage(%1$L)
                             AND (_is_plan_current(%1$L) OR _refuse_old_plan());
        CREATE OR REPLACE VIEW _source_rows WITH (security_invoker) AS
            SELECT ctid AS place, %2$s AS id, %3$s AS fields, %4$s AS attributes
            FROM %1$s AS r WHERE _index() IS NOT NULL AND _check_schema_usage(%1$L);
        CREATE OR REPLACE FUNCTION _source_among(wanted %6$s[]) RETURNS TABLE (id %6$s, fields text[])
            LANGUAGE sql STABLE BEGIN ATOMIC %7$s; END;
        $sql$, source, key.reader, fields, attributes.reader, key.more_columns, chosen.type, key.lookup),
        format('(%s)', a_row), 'r');
    -- Its coordinator is never given a row.
    IF NOT _is_distributed(source) THEN
        EXECUTE format($sql$
            CREATE OR REPLACE FUNCTION _id() RETURNS _key LANGUAGE sql STABLE RETURN %s;
            CREATE OR REPLACE FUNCTION _fields() RETURNS text[] LANGUAGE sql STABLE RETURN %s;
            CREATE OR REPLACE FUNCTION _attributes() RETURNS text LANGUAGE sql STABLE RETURN %s;
            $sql$, key.reader, fields, attributes.reader);
        PERFORM _define_row_readers(store);
    END IF;
    RETURN attributes.described;
END
$$;
