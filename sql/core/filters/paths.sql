-- What a name such as "year" or "meta.author.age" stands for in a filter, a facet or a sort.

CREATE OR REPLACE FUNCTION _base_type(type regtype) RETURNS regtype
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    underlying regtype := (SELECT typbasetype FROM pg_type WHERE oid = type);
BEGIN
    RETURN CASE WHEN underlying = 0 THEN type ELSE _base_type(underlying) END;
END
$$;

-- NULL unless the type is an array.
CREATE OR REPLACE FUNCTION _element_type(type regtype) RETURNS regtype
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN (SELECT _base_type(typelem) FROM pg_type WHERE oid = type AND typcategory = 'A');
END
$$;

-- SQL for what lies at a path such as "author.age" in a JSON value. Where the path leads through arrays of
-- objects, that is an array of all that it finds. Both texts are formats.
CREATE OR REPLACE FUNCTION _json_operand(whole text, path text) RETURNS text
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    direct text := whole;
    last_indexed text := whole;
    keys text := '';  -- the steps since then, as a jsonpath
    step text;
BEGIN
    FOREACH step IN ARRAY string_to_array(path, '.') LOOP
        IF step ~ '^[0-9]+$' THEN
            direct := format('(%s #> ARRAY[%L])', direct, step);
            last_indexed := direct;
            keys := '';
        ELSE
            direct := format('(%s -> %L)', direct, step);
            keys := keys || '.' || to_json(step);
        END IF;
    END LOOP;
    RETURN format('coalesce(%s)', concat_ws(', ', direct,
        -- A key may have a dot in it, as in {"dc.title": …}.
        CASE WHEN path LIKE '%.%' THEN format('%s -> %L', whole, path) END,
        CASE WHEN keys <> '' THEN format('nullif(jsonb_path_query_array(%s, %L), ''[]'')', last_indexed,
                                         'lax $' || keys || '[*] ? (@.type() != "null")') END));
END
$$;

-- "operand" is the SQL that reads a name, with the column as the argument of a format.
CREATE OR REPLACE FUNCTION _column_path(
    source regclass, name text, purpose text, OUT column_name text, OUT type regtype, OUT operand text
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    SELECT attname, _base_type(atttypid) INTO column_name, type
    FROM pg_attribute
    WHERE attrelid = source AND attnum > 0 AND NOT attisdropped
      AND (attname::text = name
           OR name ^@ (attname || '.') AND _base_type(atttypid) IN ('json'::regtype, 'jsonb'::regtype))
    ORDER BY length(attname) DESC LIMIT 1;
    IF NOT FOUND THEN
        RAISE undefined_column USING MESSAGE = format('%s: table %s has no column %L', purpose, source, name);
    END IF;

    operand := '%1$s';
    IF type = 'json'::regtype THEN
        operand := 'pgir._as_jsonb(%1$s)';
        type := 'jsonb';
    END IF;
    IF name <> column_name THEN
        operand := _json_operand(operand, replace(substr(name, length(column_name) + 2), '%', '%%'));
    END IF;
END
$$;

-- As JSON, with 1.0 and 1 alike.
CREATE OR REPLACE FUNCTION _canonical(value jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE jsonb_typeof(value) WHEN 'number' THEN to_jsonb(trim_scale(value::numeric)) ELSE value END;

-- What a JSON value counts for in a facet: its text or, if it is an array, each distinct text of an element.
CREATE OR REPLACE FUNCTION _json_values(value jsonb) RETURNS SETOF text
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT DISTINCT _canonical(element) #>> '{}' FROM jsonb_path_query(value, 'lax $[*]') AS element;
END;

-- A query for the elements of an array or of a JSON array, or else for the one value.
CREATE OR REPLACE FUNCTION _elements_query(operand text, type regtype) RETURNS text
LANGUAGE sql STABLE
RETURN format(CASE WHEN type = 'jsonb'::regtype
                       THEN 'SELECT jsonb_path_query(%s, ''lax $[*] ? (@.type() != "null")'')'
                   WHEN type::text LIKE '%[]' THEN 'SELECT unnest(%s)'
                   ELSE 'SELECT %s' END, operand);
