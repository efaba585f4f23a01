-- Compiles a jsonb filter into a SQL condition. Names are checked against the catalog, operators
-- against a list, and values are quoted.

CREATE OR REPLACE FUNCTION _is_scalar(value jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN jsonb_typeof(value) NOT IN ('object', 'array');

CREATE OR REPLACE FUNCTION _as_list(value jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE jsonb_typeof(value) WHEN 'array' THEN value ELSE jsonb_build_array(value) END;

CREATE OR REPLACE FUNCTION _is_bound(operator text, value jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN operator IN ('<', '<=', '>', '>=') AND jsonb_typeof(value) IN ('number', 'string', 'boolean');

-- Whether this is a string that a facet could give for a JSON number, boolean, array or object.
CREATE OR REPLACE FUNCTION _may_be_json_text(value jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN value::text COLLATE "C" ~ '^"(-?[0-9.]+|true|false|[[{].*)"$';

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

-- Whether any element of an array or of a JSON array meets a condition on "element".
CREATE OR REPLACE FUNCTION _any_element(operand text, type regtype, condition text) RETURNS text
LANGUAGE sql STABLE
RETURN format(CASE WHEN type = 'jsonb'::regtype
                   THEN 'CASE jsonb_typeof(%1$s) WHEN ''array'''
                        ' THEN EXISTS (SELECT FROM jsonb_array_elements(%1$s) AS element WHERE %2$s) END'
                   ELSE 'EXISTS (SELECT FROM unnest(%1$s) AS each (element) WHERE %2$s)' END,
              operand, condition);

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

-- A value, or any one of its elements, against all of some operators, as in {">=": 10, "<": 20}.
CREATE OR REPLACE FUNCTION _element_comparison(operand text, type regtype, tests jsonb) RETURNS text
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    element regtype := CASE WHEN type = 'jsonb'::regtype THEN type ELSE _element_type(type) END;
    on_whole text;
    on_element text;
BEGIN
    SELECT string_agg(_whole_comparison(operand, type, key, value), ' AND ')
               FILTER (WHERE element IS NULL OR element = type),
           string_agg(_whole_comparison('element', element, key, value), ' AND ')
               FILTER (WHERE element IS NOT NULL)
    INTO on_whole, on_element FROM jsonb_each(tests);
    RETURN concat_ws(' OR ', on_whole, CASE WHEN element IS NOT NULL THEN _any_element(operand, type, on_element) END);
END
$$;

-- A column or a path against one operator. An array passes if an element does, unless it is compared with a list.
CREATE OR REPLACE FUNCTION _comparison(operand text, type regtype, operator text, value jsonb) RETURNS text
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    is_json boolean := type = 'jsonb'::regtype;
    is_array boolean := type::text LIKE '%[]';
BEGIN
    IF operator IN ('!=', '<>', 'not in') THEN
        RETURN format('(%s) IS NOT TRUE',
                      _comparison(operand, type, CASE operator WHEN 'not in' THEN 'in' ELSE '=' END, value));
    ELSIF operator = '=' AND value = 'null' THEN
        RETURN format(CASE WHEN is_json THEN 'nullif(%s, ''null'') IS NULL' ELSE '%s IS NULL' END, operand);
    ELSIF operator = 'in' THEN
        RETURN concat_ws(' OR ',
            CASE WHEN is_array AND NOT jsonb_path_exists(_as_list(value), 'strict $[*] ? (@.type() == "array")')
                     THEN _whole_comparison(operand, type, 'overlaps', value)
                 WHEN is_array THEN (SELECT string_agg(_comparison(operand, type, '=', item), ' OR ')
                                     FROM jsonb_array_elements(value) AS item)
                 ELSE _element_comparison(operand, type, jsonb_build_object('in', value)) END,
            CASE WHEN _as_list(value) @> '[null]' THEN _comparison(operand, type, '=', 'null') END);
    ELSIF operator = '=' AND _is_scalar(value) AND (is_json OR is_array) THEN
        RETURN _whole_comparison(operand, type, 'contains', value);
    ELSIF operator IN ('like', 'ilike') THEN
        RETURN _element_comparison(operand, type, jsonb_build_object(operator, value));
    END IF;
    RETURN _whole_comparison(operand, type, operator, value);
END
$$;

-- One column, or one path into JSON, against a value, a list of values or an object of comparisons.
CREATE OR REPLACE FUNCTION _column_condition(source regclass, name text, test jsonb) RETURNS text
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    path record := _column_path(source, name, 'filter');
    type regtype := path.type;
    operand text := format(path.operand, quote_ident(path.column_name));
BEGIN
    IF jsonb_typeof(test) = 'array' THEN
        -- A facet gives every value as text, so here "5" also stands for the JSON number.
        RETURN concat_ws(' OR ', _comparison(operand, type, 'in', test), (
            SELECT format('EXISTS (SELECT FROM pgir._json_values(%s) AS facet (value) WHERE value = ANY (%L))',
                          operand, array_agg(item #>> '{}'))
            FROM jsonb_array_elements(test) AS item
            WHERE type = 'jsonb'::regtype AND _may_be_json_text(item) HAVING count(*) > 0));
    ELSIF jsonb_typeof(test) <> 'object' OR test = '{}' THEN
        RETURN _comparison(operand, type, '=', test);
    END IF;
    -- One and the same element must lie within all the bounds.
    RETURN (SELECT string_agg('(' || condition || ')', ' AND ')
            FROM (SELECT _comparison(operand, type, lower(key), value) FROM jsonb_each(test)
                  WHERE NOT _is_bound(key, value)
                  UNION ALL
                  SELECT _element_comparison(operand, type, jsonb_object_agg(key, value)) FROM jsonb_each(test)
                  WHERE _is_bound(key, value) HAVING count(*) > 0) AS parts (condition));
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
