-- Compiles a jsonb filter into a SQL condition. Names are checked against the catalog, operators
-- against a list, and values are quoted.

CREATE OR REPLACE FUNCTION _base_type(type regtype) RETURNS regtype
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    underlying regtype := (SELECT typbasetype FROM pg_type WHERE oid = type);
BEGIN
    RETURN CASE WHEN underlying = 0 THEN type ELSE _base_type(underlying) END;
END
$$;

-- A type from an extension, such as citext, has its operators off our search path.
CREATE OR REPLACE FUNCTION _operator(name text, type regtype) RETURNS text
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN format('OPERATOR(%s.%s)', coalesce(
        (SELECT oprnamespace::regnamespace::text FROM pg_operator JOIN pg_type ON pg_type.oid = type
         WHERE oprname = name::name AND oprleft = type AND oprright = type AND oprnamespace = typnamespace),
        'pg_catalog'), name);
END
$$;

-- A value as an untyped literal, which PostgreSQL then reads as the column's type.
CREATE OR REPLACE FUNCTION _literal(value jsonb, type regtype) RETURNS text
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN CASE
        WHEN type = 'jsonb'::regtype THEN quote_literal(value::text)
        WHEN jsonb_typeof(value) = 'array' THEN quote_literal(ARRAY(SELECT jsonb_array_elements_text(value)))
        -- Bare, so that 2.5 or 10^10 can be compared with an integer column.
        WHEN jsonb_typeof(value) = 'number' AND type IN ('int2'::regtype, 'int4'::regtype, 'int8'::regtype)
            THEN value::text
        ELSE quote_literal(value #>> '{}')
    END;
END
$$;

CREATE OR REPLACE FUNCTION _comparison(operand text, type regtype, operator text, value jsonb) RETURNS text
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    kind text := jsonb_typeof(value);
    is_json boolean := type = 'jsonb'::regtype;
    is_array boolean := type::text LIKE '%[]';
    is_integer boolean := type = ANY ('{int2, int4, int8}'::regtype[]);
    listed jsonb := CASE WHEN kind = 'array' THEN value ELSE jsonb_build_array(value) END;
BEGIN
    IF operator IN ('!=', '<>', 'not in') THEN
        RETURN format('(%s) IS NOT TRUE',
                      _comparison(operand, type, CASE operator WHEN 'not in' THEN 'in' ELSE '=' END, value));
    ELSIF operator = '=' AND kind = 'null' THEN
        RETURN format(CASE WHEN is_json THEN 'nullif(%s, ''null'') IS NULL' ELSE '%s IS NULL' END, operand);
    ELSIF operator IN ('=', '<', '<=', '>', '>=') THEN
        IF kind = 'null' OR NOT is_json AND (kind = 'object' OR (kind = 'array') <> is_array) THEN
            PERFORM _refuse(format('filter: cannot compare %s, of type %s, with %s', operand, type, value),
                            'For a list of values use "in"; for an array column, "contains" or "overlaps".');
        END IF;
        IF kind = 'number' AND operator <> '=' AND (SELECT typcategory = 'S' FROM pg_type WHERE oid = type) THEN
            PERFORM _refuse(format('filter: %s is text, so it cannot be above or below the number %s',
                                   operand, value),
                            'Give the column a numeric type, or quote the value to compare as text.');
        END IF;
        -- jsonb would order every number above every string.
        RETURN concat_ws(' AND ',
                         format('%s %s %s', operand, _operator(operator, type), _literal(value, type)),
                         CASE WHEN is_json THEN format('jsonb_typeof(%s) = %L', operand, kind) END);
    ELSIF operator = 'in' THEN
        RETURN concat_ws(' OR ',
            format('%s %s ANY (%L%s)', operand, _operator('=', type), ARRAY(
                SELECT CASE WHEN is_json THEN item::text
                            WHEN is_integer AND jsonb_typeof(item) = 'number'
                                THEN trim_scale(item::numeric)::text
                            ELSE item #>> '{}' END
                FROM jsonb_array_elements(listed) AS item WHERE item <> 'null'),
                CASE WHEN is_integer THEN '::bigint[]' END),
            CASE WHEN listed @> '[null]' THEN _comparison(operand, type, '=', 'null') END);
    ELSIF operator IN ('like', 'ilike') THEN
        IF kind <> 'string' THEN
            PERFORM _refuse(format('filter: "%s" needs a pattern in a string, not %s', operator, value));
        END IF;
        RETURN format(CASE WHEN is_json THEN '(%s #>> ''{}'') %s %L' ELSE '%s::text %s %L' END,
                      operand, operator, value #>> '{}');
    ELSIF operator IN ('contains', '@>', 'overlaps', '&&') THEN
        IF is_array THEN
            -- intarray has operators of these names, which refuse a NULL element.
            RETURN format('%s OPERATOR(pg_catalog.%s) %s', operand,
                          CASE WHEN operator IN ('contains', '@>') THEN '@>' ELSE '&&' END,
                          _literal(listed, type));
        ELSIF NOT is_json THEN
            PERFORM _refuse(format('filter: "%s" needs an array or jsonb, but %s is %s', operator, operand,
                                   type));
        ELSIF operator IN ('contains', '@>') THEN
            RETURN format('%s @> %L', operand, value);
        END IF;
        RETURN format('%s @> ANY (%L)', operand,
                      ARRAY(SELECT jsonb_build_array(item) FROM jsonb_array_elements(listed) AS item));
    END IF;
    PERFORM _refuse(format('filter: unknown operator %L', operator),
                    'Choose one of: =, !=, <, <=, >, >=, in, not in, contains, overlaps, like, ilike. '
                    'A path into a jsonb column is written "column.key".');
END
$$;

-- What a name such as "year" or "meta.author.age" stands for. "operand" is the SQL that reads it, with the
-- column as the argument of a format.
CREATE OR REPLACE FUNCTION _column_path(
    source regclass, name text, purpose text, OUT column_name text, OUT type regtype, OUT operand text
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    path text;
    whole text;
    step text;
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
        operand := operand || '::jsonb';
        type := 'jsonb';
    END IF;
    whole := operand;
    path := replace(substr(name, length(column_name) + 2), '%', '%%');
    FOREACH step IN ARRAY string_to_array(path, '.') LOOP
        operand := format(CASE WHEN step ~ '^[0-9]+$' THEN '(%s #> ARRAY[%L])' ELSE '(%s -> %L)' END,
                          operand, step);
    END LOOP;
    -- A key may have a dot in it, as in {"dc.title": …}.
    IF path LIKE '%.%' THEN
        operand := format('coalesce(%s, %s -> %L)', operand, whole, path);
    END IF;
END
$$;

-- One column, or one path into a jsonb column, against a value or an object of comparisons.
CREATE OR REPLACE FUNCTION _column_condition(source regclass, name text, test jsonb) RETURNS text
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    path record := _column_path(source, name, 'filter');
    type regtype := path.type;
    operand text := format(path.operand, quote_ident(path.column_name));
BEGIN
    IF jsonb_typeof(test) = 'array' AND type <> 'jsonb'::regtype AND type::text NOT LIKE '%[]' THEN
        RETURN _comparison(operand, type, 'in', test);
    ELSIF jsonb_typeof(test) <> 'object' OR test = '{}' THEN
        RETURN _comparison(operand, type, '=', test);
    END IF;
    RETURN (SELECT string_agg('(' || _comparison(operand, type, lower(key), value) || ')', ' AND ')
            FROM jsonb_each(test));
END
$$;

-- True, or an error. Each level of a filter copies what is inside it, so depth and size multiply.
CREATE OR REPLACE FUNCTION _check_filter_size(filter jsonb) RETURNS boolean
LANGUAGE plpgsql STABLE STRICT SET search_path FROM CURRENT AS $$
DECLARE
    size int := octet_length(filter::text);
    hint text := 'For a long list of rows, pass their keys as "among".';
BEGIN
    RETURN CASE
        WHEN size < 100 THEN true
        WHEN size > 4 * 2 ^ 20
            THEN _refuse_as_too_large(format('the filter has %s bytes; the limit is 4 MB', size), hint)
        WHEN jsonb_path_exists(filter, 'strict $.**{41}')
            THEN _refuse_as_too_large('the filter is nested too deeply; the limit is 40 levels', hint)
        WHEN size < 20000 THEN true
        WHEN jsonb_array_length(jsonb_path_query_array(filter, 'strict $.** ? (@.type() == "object").type()'))
             > 10000 THEN _refuse_as_too_large('the filter has too many parts; the limit is 10,000', hint)
        ELSE true
    END;
END
$$;

CREATE OR REPLACE FUNCTION _condition(source regclass, filter jsonb) RETURNS text
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    IF jsonb_typeof(filter) <> 'object' THEN
        PERFORM _refuse(format('a filter must be a JSON object, not %s', filter),
                        'For example: {"tenant": 7, "year": {">=": 2020}}.');
    END IF;
    RETURN (
        SELECT coalesce(string_agg('(' || CASE
            WHEN key = 'not' AND jsonb_typeof(value) = 'object'
                THEN '(' || _condition(source, value) || ') IS NOT TRUE'
            WHEN key IN ('and', 'or') AND jsonb_typeof(value) = 'array'
                THEN (SELECT coalesce(string_agg('(' || _condition(source, item) || ')', ' ' || key || ' '),
                                      (key = 'and')::text)
                      FROM jsonb_array_elements(value) AS item)
            ELSE _column_condition(source, key, value)
        END || ')', ' AND '), 'true')
        FROM jsonb_each(filter));
END
$$;

-- The planner's guess, which only chooses between exact plans. VOLATILE because EXPLAIN demands it,
-- and under the caller's search path because it plans the table's policies.
CREATE OR REPLACE FUNCTION _estimate(source regclass, filter jsonb, OUT passing_rows float8,
                                     OUT all_rows float8)
LANGUAGE plpgsql AS $$
DECLARE
    plan json;
BEGIN
    EXECUTE format('EXPLAIN (FORMAT JSON) SELECT FROM %s WHERE %s', source,
                   pgir._condition(source, filter))
    INTO plan;
    passing_rows := greatest((plan #>> '{0, Plan, Plan Rows}')::float8, 1);
    all_rows := greatest((SELECT reltuples FROM pg_catalog.pg_class WHERE oid = source), passing_rows);
END
$$;
