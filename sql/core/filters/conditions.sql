-- Compiles a jsonb filter into a SQL condition. Names are checked against the catalog, operators
-- against a list, and values are quoted.

CREATE OR REPLACE FUNCTION _as_list(value jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE jsonb_typeof(value) WHEN 'array' THEN value ELSE jsonb_build_array(value) END;

-- A column's part of a filter, as tests that must all hold, with one name for each operator. A bare list is the test
-- LIST. The bounds together are the test BOUNDS, since one and the same element must lie within them all.
CREATE OR REPLACE FUNCTION _tests(part jsonb) RETURNS TABLE (operator text, value jsonb, is_negated boolean)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT CASE jsonb_typeof(part) WHEN 'array' THEN 'LIST' ELSE '=' END, part, false
    WHERE jsonb_typeof(part) <> 'object' OR part = '{}'
    UNION ALL
    SELECT coalesce('{"!=": "=", "<>": "=", "not in": "in", "@>": "contains", "&&": "overlaps"}'::jsonb ->> lower(key),
                    lower(key)), value, lower(key) IN ('!=', '<>', 'not in')
    FROM jsonb_each(CASE jsonb_typeof(part) WHEN 'object' THEN part END)
    WHERE key NOT IN ('<', '<=', '>', '>=') OR jsonb_typeof(value) IN ('object', 'array', 'null')
    UNION ALL
    SELECT 'BOUNDS', jsonb_object_agg(key, value), false
    FROM jsonb_each(CASE jsonb_typeof(part) WHEN 'object' THEN part END)
    WHERE key IN ('<', '<=', '>', '>=') AND jsonb_typeof(value) NOT IN ('object', 'array', 'null') HAVING count(*) > 0;
END;

-- Whether this is a string that a facet could give for a JSON number, boolean, array or object.
CREATE OR REPLACE FUNCTION _may_be_json_text(value jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN value::text COLLATE "C" ~ '^"(0|-?[1-9][0-9]*|-?(0|[1-9][0-9]*)[.][0-9]*[1-9]|true|false|[[{].*)"$';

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

-- A value as a whole against one operator.
CREATE OR REPLACE FUNCTION _whole_comparison(operand text, type regtype, operator text, value jsonb) RETURNS text
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    kind text := jsonb_typeof(value);
    is_json boolean := type = 'jsonb'::regtype;
    is_array boolean := type::text LIKE '%[]';
    is_integer boolean := type = ANY ('{int2, int4, int8}'::regtype[]);
    listed jsonb := _as_list(value);
BEGIN
    IF operator IN ('=', '<', '<=', '>', '>=') THEN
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
        RETURN format('%s %s ANY (%L%s)', operand, _operator('=', type), ARRAY(
            SELECT CASE WHEN is_json THEN item::text
                        WHEN is_integer AND jsonb_typeof(item) = 'number' THEN trim_scale(item::numeric)::text
                        ELSE item #>> '{}' END
            FROM jsonb_array_elements(listed) AS item WHERE item <> 'null'),
            CASE WHEN is_integer THEN '::bigint[]' END);
    ELSIF operator IN ('like', 'ilike') THEN
        IF kind <> 'string' THEN
            PERFORM _refuse(format('filter: "%s" needs a pattern in a string, not %s', operator, value));
        END IF;
        RETURN format(CASE WHEN is_json THEN '(%s #>> ''{}'') %s %L' ELSE '%s::text %s %L' END,
                      operand, operator, value #>> '{}');
    ELSIF operator IN ('contains', 'overlaps') THEN
        IF is_array THEN
            -- intarray has operators of these names, which refuse a NULL element.
            RETURN format('%s OPERATOR(pg_catalog.%s) %s', operand,
                          CASE operator WHEN 'contains' THEN '@>' ELSE '&&' END, _literal(listed, type));
        ELSIF NOT is_json THEN
            PERFORM _refuse(format('filter: "%s" needs an array or jsonb, but %s is %s', operator, operand, type));
        ELSIF operator = 'contains' THEN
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

-- A value, or any one of its elements, against all of some operators, as in {">=": 10, "<": 20}.
CREATE OR REPLACE FUNCTION _element_comparison(operand text, type regtype, tests jsonb) RETURNS text
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    element regtype := CASE WHEN type = 'jsonb'::regtype THEN type ELSE _element_type(type) END;
    condition text := (
        SELECT string_agg(_whole_comparison(CASE WHEN element IS NULL THEN operand ELSE 'element' END,
                                            coalesce(element, type), key, value), ' AND ')
        FROM jsonb_each(tests));
BEGIN
    RETURN CASE WHEN element IS NULL THEN condition
                ELSE format('EXISTS (SELECT FROM (%s) AS each (element) WHERE %s)',
                            _elements_query(operand, type), condition) END;
END
$$;

-- A column or a path against one test. An array passes if an element does, unless it is compared with a list.
CREATE OR REPLACE FUNCTION _comparison(operand text, type regtype, operator text, value jsonb) RETURNS text
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    is_json boolean := type = 'jsonb'::regtype;
    is_array boolean := type::text LIKE '%[]';
    listed jsonb := _as_list(value);
BEGIN
    IF operator = '=' AND value = 'null' THEN
        RETURN format(CASE WHEN is_json THEN 'nullif(%s, ''null'') IS NULL' ELSE '%s IS NULL' END, operand);
    ELSIF operator = '=' AND (is_json OR is_array) AND jsonb_typeof(value) NOT IN ('object', 'array') THEN
        RETURN _whole_comparison(operand, type, 'contains', value);
    ELSIF operator IN ('in', 'LIST') THEN
        RETURN concat_ws(' OR ',
            CASE WHEN NOT is_array THEN _whole_comparison(operand, type, 'in', value)
                 WHEN NOT listed @? 'strict $[*] ? (@.type() == "array")'
                     THEN _whole_comparison(operand, type, 'overlaps', value)
                 ELSE (SELECT string_agg(_comparison(operand, type, '=', item), ' OR ')
                       FROM jsonb_array_elements(listed) AS item) END,
            CASE WHEN is_json THEN _element_comparison(operand, type, jsonb_build_object('in', value)) END,
            CASE WHEN listed @> '[null]' THEN _comparison(operand, type, '=', 'null') END,
            -- A facet gives every value as text, so in a bare list "5" also stands for the JSON number.
            (SELECT format('EXISTS (SELECT FROM pgir._json_values(%s) AS facet (value) WHERE value = ANY (%L))',
                           operand, array_agg(item #>> '{}'))
             FROM jsonb_array_elements(listed) AS item
             WHERE is_json AND operator = 'LIST' AND _may_be_json_text(item) HAVING count(*) > 0));
    ELSIF operator IN ('like', 'ilike') THEN
        RETURN _element_comparison(operand, type, jsonb_build_object(operator, value));
    ELSIF operator = 'BOUNDS' THEN
        RETURN _element_comparison(operand, type, value);
    END IF;
    RETURN _whole_comparison(operand, type, operator, value);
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
            ELSE (SELECT string_agg(format(CASE WHEN is_negated THEN '(%s) IS NOT TRUE' ELSE '(%s)' END, _comparison(
                             format(operand, quote_ident(column_name)), type, operator, test.value)), ' AND ')
                  FROM _column_path(source, key, 'filter'), _tests(part.value) AS test)
        END || ')', ' AND '), 'true')
        FROM jsonb_each(filter) AS part);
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
