-- The columns that reorder a ranking: SQL that reads them from a table that the query calls "r".

-- A boost in its own type, so that a B-tree can order it. A path into JSON must hold numbers.
CREATE OR REPLACE FUNCTION _boost_operand(source regclass, name text) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path FROM CURRENT AS $$
DECLARE
    path record := _column_path(source, name, 'boost');
    operand text := format(path.operand, format('r.%I', path.column_name));
BEGIN
    IF path.type = 'jsonb'::regtype THEN
        RETURN format('nullif(%s, ''null'')::float8', operand);
    ELSIF path.type <> ALL ('{int2, int4, int8, numeric, float4, float8}'::regtype[]) THEN
        PERFORM _refuse(format('boost: column %L has type %s, which is not a number', name, path.type));
    END IF;
    RETURN operand;
END
$$;

CREATE OR REPLACE FUNCTION _collapse_operand(source regclass, name text) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path FROM CURRENT AS $$
DECLARE
    path record := _column_path(source, name, 'collapse');
BEGIN
    RETURN format(CASE WHEN path.type = 'jsonb'::regtype THEN 'nullif(%s, ''null'')' ELSE '%s' END,
                  format(path.operand, format('r.%I', path.column_name)));
END
$$;

-- The value, or an error.
CREATE OR REPLACE FUNCTION _checked_boost(value float8, name text, id text) RETURNS float8
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN value >= 0 AND value < 'Infinity' OR _refuse(
    format('boost: %I is %s in the row with key %s', name, value, id),
    'A boost must be finite and not negative. NULL counts as 1.') THEN value END;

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

-- The parts of a sort such as 'price desc, name'.
CREATE OR REPLACE FUNCTION _sort_keys(source regclass, sort text)
RETURNS TABLE (name text, is_descending boolean, operand text)
LANGUAGE plpgsql STABLE STRICT SET search_path FROM CURRENT AS $$
DECLARE
    part text;
    path record;
BEGIN
    FOREACH part IN ARRAY regexp_split_to_array(btrim(sort), ' *, *') LOOP
        name := regexp_replace(part, ' +(asc|desc)$', '', 'i');
        is_descending := part ~* ' desc$';
        path := _column_path(source, name, 'sort');
        operand := format(CASE WHEN path.type = 'jsonb'::regtype THEN 'nullif(%s, ''null'')' ELSE '%s' END,
                          format(path.operand, format('r.%I', path.column_name)));
        RETURN NEXT;
    END LOOP;
END
$$;
