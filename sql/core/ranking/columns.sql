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

CREATE OR REPLACE FUNCTION _is_valid_boost(value float8) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN value >= 0 AND value < 'Infinity';

CREATE OR REPLACE FUNCTION _refuse_boost(name text, id text, value float8) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN _refuse(format('boost: %I is %s in the row with key %s', name, value, id),
               'A boost must be finite and not negative. NULL counts as 1.');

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
