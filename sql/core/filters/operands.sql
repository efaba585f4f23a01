-- SQL that reads the columns of a boost, a collapse, a sort, a facet or a range, from a table called "r".

-- As _column_path, for values that are grouped or put in order. JSON's null is NULL.
CREATE OR REPLACE FUNCTION _row_operand(source regclass, name text, purpose text, OUT type regtype, OUT operand text)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    path record := _column_path(source, name, purpose);
BEGIN
    type := path.type;
    operand := format(path.operand, format('r.%I', path.column_name));
    IF type = 'jsonb'::regtype THEN
        operand := format('nullif(%s, ''null'')', operand);
    ELSIF type <> ALL ('{text, int4, int8, numeric, float8, date, timestamptz}'::regtype[]) THEN
        BEGIN
            EXECUTE format('SELECT NULL::%s ORDER BY 1', type);
        EXCEPTION
            WHEN undefined_function THEN
                PERFORM _refuse(format('%s: column %L has type %s, which has no order', purpose, name, type));
            WHEN insufficient_privilege THEN NULL;  -- a reader can use a type that they cannot name
        END;
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION _is_numeric(type regtype) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN type = ANY ('{int2, int4, int8, numeric, float4, float8}'::regtype[]);

-- A boost in its own type, so that a B-tree can order it. A path into JSON must hold numbers.
CREATE OR REPLACE FUNCTION _boost_operand(source regclass, name text) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path FROM CURRENT AS $$
DECLARE
    path record := _row_operand(source, name, 'boost');
BEGIN
    IF path.type = 'jsonb'::regtype THEN
        RETURN path.operand || '::float8';
    ELSIF NOT _is_numeric(path.type) THEN
        PERFORM _refuse(format('boost: column %L has type %s, which is not a number', name, path.type));
    END IF;
    RETURN path.operand;
END
$$;

-- The value, or an error.
CREATE OR REPLACE FUNCTION _checked_boost(value float8, name text, id text) RETURNS float8
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN value >= 0 AND value < 'Infinity' OR _refuse(
    format('boost: %I is %s in the row with key %s', name, value, id),
    'A boost must be finite and not negative. NULL counts as 1.') THEN value END;

-- What the rows of a group share: the value of "collapse" or, since NULL equals nothing, the row's own key.
CREATE OR REPLACE FUNCTION _group_operand(source regclass, collapse text, key text) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path FROM CURRENT AS $$
BEGIN
    RETURN format('ROW(%1$s, CASE WHEN %1$s IS NULL THEN %2$s END)',
                  (_row_operand(source, collapse, 'collapse')).operand, key);
END
$$;

SELECT _define_type('_sort_key', 'name text, is_descending boolean, operand text');

-- The parts of a sort such as 'price desc, name'. An array stands where the first of its elements would.
CREATE OR REPLACE FUNCTION _sort_keys(source regclass, sort text) RETURNS _sort_key[]
LANGUAGE plpgsql STABLE STRICT SET search_path FROM CURRENT AS $$
DECLARE
    part text;
    path record;
    key _sort_key;
    keys _sort_key[];
BEGIN
    FOREACH part IN ARRAY regexp_split_to_array(sort, ',') LOOP
        key.name := regexp_replace(part, '^\s+|\s+(asc|desc)?\s*$', '', 'gi');
        key.is_descending := part ~* '\S\s+desc\s*$';
        path := _row_operand(source, key.name, 'sort');
        key.operand := CASE WHEN path.type = 'jsonb'::regtype OR path.type::text LIKE '%[]'
            THEN format('(%s ORDER BY 1 %s NULLS LAST LIMIT 1)', _elements_query(path.operand, path.type),
                        CASE WHEN key.is_descending THEN 'DESC' END)
            ELSE path.operand END;
        keys := array_append(keys, key);
    END LOOP;
    RETURN keys;
END
$$;

-- Whether a B-tree holds all of a table's rows in the order of a column.
CREATE OR REPLACE FUNCTION _has_btree(source regclass, name text) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0]
        WHERE indrelid = source AND attname::text = name AND indisvalid AND indpred IS NULL
          AND pg_index_column_has_property(indexrelid, 1, 'orderable'));
END
$$;

-- The type in which a range compares a column's values with its edges, or an error. In JSON the edges say whether
-- that is numbers, or dates as strings.
CREATE OR REPLACE FUNCTION _range_type(type regtype, name text, edges jsonb) RETURNS regtype
LANGUAGE plpgsql STABLE STRICT SET search_path FROM CURRENT AS $$
DECLARE
    compared regtype := CASE WHEN type <> 'jsonb'::regtype THEN coalesce(_element_type(type), type)
                             WHEN jsonb_typeof(edges -> 0) = 'string' THEN 'text' ELSE 'numeric' END;
    is_time boolean := compared = ANY ('{date, timestamp, timestamptz}'::regtype[]);
    edge jsonb;
    place numeric;
    last_place numeric;
BEGIN
    IF NOT (_is_numeric(compared) OR is_time OR type = 'jsonb'::regtype) THEN
        PERFORM _refuse(format('ranges: column %L has type %s, which is not a number or a date', name, type));
    ELSIF jsonb_typeof(edges) <> 'array' OR edges -> 1000 IS NOT NULL THEN
        PERFORM _refuse(format('ranges: %L needs a list of at most 1,000 edges', name),
                        'For example: {"price": [50, 100]}.');
    END IF;
    FOR edge IN SELECT jsonb_array_elements(edges) LOOP
        BEGIN
            place := CASE WHEN _is_numeric(compared) THEN (edge #>> '{}')::numeric
                          WHEN jsonb_typeof(edge) = 'string' THEN _parsed_number(edge #>> '{}', 'timestamptz') END;
        EXCEPTION WHEN data_exception THEN
            place := NULL;
        END;
        IF place IS NULL OR place = 'NaN' THEN
            PERFORM _refuse(format('ranges: the edge %s of %L is not a %s', edge, name,
                                   CASE WHEN _is_numeric(compared) THEN 'number' ELSE 'date' END));
        ELSIF place <= last_place THEN
            PERFORM _refuse(format('ranges: the edges of %L must rise, and %s do not', name, edges));
        END IF;
        last_place := place;
    END LOOP;
    RETURN CASE WHEN compared = ANY ('{int2, int4, int8}'::regtype[]) THEN 'numeric' ELSE compared END;  -- for 2.5
END
$$;

-- The names that an argument lists, each once, or an error.
CREATE OR REPLACE FUNCTION _distinct_names(names text[], argument text) RETURNS text[]
LANGUAGE plpgsql STABLE STRICT SET search_path FROM CURRENT AS $$
DECLARE
    name text;
    kept text[] := '{}';
BEGIN
    IF num_nulls(VARIADIC names) > 0 OR cardinality(names) > 2000 THEN
        PERFORM _refuse(format('%s must name the columns to use, at most 2,000', argument),
                        'For example: ''{brand,tags}''.');
    END IF;
    FOREACH name IN ARRAY names LOOP
        kept := CASE WHEN name = ANY (kept) THEN kept ELSE array_append(kept, name) END;
    END LOOP;
    RETURN kept;
END
$$;
