-- What create_index accepts as a table and a field.

-- Whether the current role can read every row of a table by its name.
CREATE OR REPLACE FUNCTION _is_readable(source regclass) RETURNS boolean
LANGUAGE sql STABLE
RETURN has_table_privilege(source, 'SELECT') AND NOT row_security_active(source)
       AND has_schema_privilege((SELECT relnamespace FROM pg_class WHERE oid = source), 'USAGE');

CREATE OR REPLACE FUNCTION _check_source(source regclass) RETURNS void
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    relation pg_class := (SELECT c FROM pg_class AS c WHERE oid = source);
    objection text := CASE
        WHEN (relation.relkind IN ('r', 'p')) IS NOT TRUE THEN 'it is not an ordinary table'
        WHEN _citus_method(source) = 'n' THEN 'Citus holds it, but not in hashed shards with one copy each'
        WHEN EXISTS (SELECT FROM pg_partition_tree(source) JOIN pg_class ON oid = relid
                     WHERE relpersistence = 'u')
            THEN 'a partition is unlogged, so a crash would empty it but not its index'
        WHEN relation.relpersistence = 't' THEN 'it is temporary, so it would vanish without its index'
        ELSE (SELECT min(cause) FROM _objections_to(source))
    END;
BEGIN
    IF objection IS NOT NULL THEN
        RAISE wrong_object_type USING
            MESSAGE = format('cannot index %s: %s', coalesce(source::text, 'NULL'), objection);
    ELSIF NOT pg_has_role(relation.relowner, 'USAGE') THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('only the owner of table %s can index it', source);
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION _column(source regclass, name text) RETURNS pg_attribute
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    attribute pg_attribute := (SELECT a FROM pg_attribute AS a
                               WHERE attrelid = source AND attname::text = name AND attnum > 0);
BEGIN
    IF attribute.attname IS NULL THEN
        RAISE undefined_column USING
            MESSAGE = format('table %s has no column %L', source, name),
            HINT = (SELECT format('Its columns are: %s.', string_agg(attname, ', ' ORDER BY attnum))
                    FROM pg_attribute WHERE attrelid = source AND attnum > 0 AND NOT attisdropped);
    ELSIF attribute.attgenerated = 'v' THEN
        RAISE feature_not_supported USING
            MESSAGE = format('column %L is virtual, so a trigger cannot read it', name),
            HINT = 'Make it STORED, or index the columns that it is computed from.';
    END IF;
    RETURN attribute;
END
$$;

-- The strings and numbers anywhere in a JSON value.
CREATE OR REPLACE FUNCTION _json_elements(value jsonb) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (SELECT string_agg(leaf #>> '{}', _element_break())
        FROM jsonb_path_query(value, 'strict $.** ? (@.type() == "string" || @.type() == "number")') AS leaf);

-- How to read a column as text: a format string that takes the column.
CREATE OR REPLACE FUNCTION _field_reader(source regclass, field text) RETURNS text
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    type pg_type := (SELECT t FROM pg_type AS t WHERE oid = _base_type((_column(source, field)).atttypid));
BEGIN
    IF type.typcategory = 'S' THEN
        RETURN '%s::text';
    ELSIF type.typcategory = 'A' AND (SELECT typcategory = 'S' FROM pg_type WHERE oid = type.typelem) THEN
        RETURN 'array_to_string(%s::text[], _element_break())';
    ELSIF type.oid = 'jsonb'::regtype THEN
        RETURN '_json_elements(%s::jsonb)';
    ELSIF type.oid = 'json'::regtype THEN
        RETURN '_json_elements(_as_jsonb(%s::json))';
    ELSIF type.typcategory IN ('D', 'T', 'B', 'I')
          OR type.oid = ANY ('{int2, int4, int8, float4, float8, numeric, uuid}'::regtype[]) THEN
        RETURN '_as_text(%s)';
    END IF;
    RAISE datatype_mismatch USING
        MESSAGE = format('cannot index column %L of type %s', field, type.oid::regtype),
        HINT = 'A field can be text, an array of text, JSON, a number, a date or a uuid.';
END
$$;
