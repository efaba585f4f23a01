-- Binding a store to its table's key.

-- A time must read the same whatever the writer's zone.
CREATE OR REPLACE FUNCTION _json_in_utc(moment timestamptz) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET TimeZone = 'UTC'
RETURN to_jsonb(moment);

-- The SQL for the key of a row, and for the query that finds rows by their keys, with what else the view _source
-- must show so that it can use the table's own index. A composite key also gets the functions that put it
-- together and take it apart.
CREATE OR REPLACE FUNCTION _bind_key(
    store name, source regclass, columns text[], a_row text, OUT reader text, OUT more_columns text, OUT lookup text
)
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    code record;
BEGIN
    PERFORM _enter_schema(store);
    SELECT string_agg(format('(%s).%I::%s', a_row, name, type), ', ') AS cast_columns,
           string_agg(format('%I %s', name, type), ', ') AS declared,
           string_agg(format(CASE oid WHEN 'timestamptz'::regtype THEN '_json_in_utc($%s)'
                                      WHEN 'bpchar'::regtype THEN '$%s::text' ELSE '$%s' END, number), ', ') AS joined,
           string_agg(format('($1 ->> %s)::%s', number - 1, type), ', ') AS split,
           string_agg(format(', %I%s AS key_%s', name, CASE type WHEN 'text' THEN '::text' END, number), '') AS shown,
           string_agg('key_' || number, ', ') AS numbered
    INTO code
    FROM unnest(columns) WITH ORDINALITY AS listed (name, number), _key_column_type(source, name) AS oid,
         format_type(oid, -1) AS type;
    IF cardinality(columns) = 1 THEN
        reader := code.cast_columns;
        lookup := 'SELECT id, fields FROM _source WHERE id = ANY ($1)';
        RETURN;
    END IF;
    EXECUTE format($sql$
        CREATE OR REPLACE FUNCTION make_key(%1$s) RETURNS jsonb LANGUAGE sql STABLE PARALLEL SAFE
            RETURN jsonb_build_array(%2$s);
        CREATE OR REPLACE FUNCTION split_key(id jsonb) RETURNS TABLE (%1$s)
            LANGUAGE sql STABLE PARALLEL SAFE ROWS 1 BEGIN ATOMIC SELECT %3$s; END;
        COMMENT ON FUNCTION make_key IS 'The id of the row that has these values in its key''s columns.';
        COMMENT ON FUNCTION split_key IS 'An id as the key''s columns: for joining results to the table.';
        $sql$, code.declared, code.joined, code.split);
    reader := format('make_key(%s)', code.cast_columns);
    more_columns := code.shown;
    -- Casts are not leakproof, so under a policy they must be done before the lookup.
    lookup := format('SELECT id, fields FROM (SELECT DISTINCT * FROM unnest($1) AS key, split_key(key)) AS split (key, %1$s)
                      JOIN _source USING (%1$s) WHERE id = key', code.numbered);
END
$$;
