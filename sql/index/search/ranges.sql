-- The least and greatest value of a column among some rows, and a count for each interval between some edges:
-- {"min", "max", "counts"}. With "collapse" it counts groups.

-- NULL if the index cannot tell: a row has several values, or a float stands for more than one.
CREATE OR REPLACE FUNCTION _range_from_index(permit _permit, rows _rows, name text, edges jsonb, collapse text)
RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off
SET work_mem = '64MB'
AS $$
DECLARE
    attributes jsonb := CASE WHEN _check_permit(permit, NULL, rows.selection) THEN _readable_attributes(permit) END;
    prefix text := attributes -> name ->> 'prefix';
    kind text := attributes -> name ->> 'kind';
    group_prefix text := attributes -> collapse ->> 'prefix';
    thresholds float8[];
    parts _part_slots[];
    buckets _bucket[];
BEGIN
    thresholds := CASE WHEN _has_numbers(attributes -> name) THEN _exact_floats(edges, kind) END;
    IF thresholds IS NULL OR collapse IS NOT NULL AND _is_single_valued(attributes -> collapse) IS NOT TRUE THEN
        RETURN NULL;
    END IF;
    parts := _slots_by_part(_open_parts(permit), rows);
    IF collapse IS NULL THEN
        buckets := ARRAY(
            SELECT ROW(width_bucket(number, thresholds), count(*), min(number), max(number), bool_or(is_rounded))::_bucket
            FROM _values_at(parts, prefix, kind) GROUP BY width_bucket(number, thresholds));
    ELSE
        buckets := ARRAY(
            SELECT ROW(width_bucket(number, thresholds), count(DISTINCT group_identity), min(number), max(number),
                       bool_or(is_rounded))::_bucket
            FROM _grouped_values_at(parts, prefix, kind, group_prefix) GROUP BY width_bucket(number, thresholds));
    END IF;
    RETURN _range_of(buckets, cardinality(thresholds), kind);
END
$$;

-- A row counts once in each interval that holds one of its elements.
CREATE OR REPLACE FUNCTION _range_from_table(ids _key[], name text, edges jsonb, collapse text) RETURNS jsonb
LANGUAGE plpgsql STABLE SET jit = off SET work_mem = '64MB' SET extra_float_digits = 1 AS $$
DECLARE
    path record := pgir._row_operand(@store@._table(), name, 'ranges');
    compared regtype := pgir._range_type(path.type, name, edges);
    elements text := pgir._elements_query(path.operand, path.type);
    range jsonb;
BEGIN
    IF path.type = 'jsonb'::regtype THEN
        elements := format('SELECT (element #>> ''{}'')::%s FROM (%s) AS each (element) WHERE jsonb_typeof(element) = %L',
                           compared, elements, CASE WHEN compared = 'text'::regtype THEN 'string' ELSE 'number' END);
    END IF;
    -- An integer is compared with an edge such as 2.5 as a fraction.
    EXECUTE format($sql$
        WITH buckets AS (
            SELECT width_bucket(each.value::%1$s, %2$L::%1$s[]) AS bucket, %3$s AS count,
                   min(each.value) AS lowest, max(each.value) AS highest
            FROM %4$s AS r, LATERAL (%5$s) AS each (value) WHERE %6$s GROUP BY 1
        )
        SELECT jsonb_build_object('min', min(lowest), 'max', max(highest),
                                  'counts', jsonb_agg(coalesce(count, 0) ORDER BY bucket))
        FROM generate_series(0, $2) AS bucket LEFT JOIN buckets USING (bucket)
        $sql$, CASE WHEN compared = ANY ('{int2, int4, int8}'::regtype[]) THEN 'numeric' ELSE compared END,
        pgir._strings(edges), @store@._row_counter(path.type, collapse), @store@._table(), elements,
        @store@._among_keys(ids))
    INTO range USING ids::KEY_TYPE[], jsonb_array_length(edges);
    RETURN range;
END
$$;

CREATE OR REPLACE FUNCTION _range(permit _permit, rows _rows, name text, edges jsonb, collapse text) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM pgir._range_type((pgir._column_path(@store@._table(), name, 'ranges')).type, name, edges);
    RETURN coalesce(@store@._range_from_index(permit, rows, name, edges, collapse),
                    @store@._range_from_table(@store@._keys_unless_all(permit, rows), name, edges, collapse));
END
$$;
