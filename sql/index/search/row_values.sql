-- Reading the columns named by "boost" and "collapse", from the user's table and with the reader's rights.

-- Each row's boost, and a number that the rows with equal values of "collapse" share. A NULL there equals
-- nothing.
CREATE OR REPLACE FUNCTION _row_values(ids _key[], boost text, collapse text)
RETURNS TABLE (id _key, factor float8, group_number bigint)
LANGUAGE plpgsql STABLE SET jit = off SET work_mem = '64MB' AS $$
BEGIN
    -- The subquery keeps the planner from weighing the keys one by one.
    RETURN QUERY EXECUTE format($sql$
        SELECT id::@store@._key, coalesce(factor::float8, 1), %5$s
        FROM (SELECT %1$s AS id, %3$s AS factor, %4$s AS value FROM %2$s AS r WHERE %6$s) AS found
        $sql$, @store@._key_of('r'), @store@._table(),
        coalesce(pgir._boost_operand(@store@._table(), boost), '1'),
        coalesce(pgir._collapse_operand(@store@._table(), collapse), 'NULL'),
        CASE WHEN collapse IS NULL THEN 'row_number() OVER ()'
             ELSE 'dense_rank() OVER (ORDER BY value, CASE WHEN value IS NULL THEN id END)' END,
        @store@._key_among('r', '(SELECT $1)::KEY_TYPE[]'))
    USING ids::KEY_TYPE[];
END
$$;

-- Where in a ranking each value of "collapse" first stands, in order.
CREATE OR REPLACE FUNCTION _first_of_each(ranking _key[], collapse text) RETURNS int[]
LANGUAGE plpgsql STABLE SET jit = off AS $$
BEGIN
    RETURN ARRAY(
        SELECT min(place) FROM unnest(ranking) WITH ORDINALITY AS ranked (id, place)
        JOIN @store@._row_values(ranking, NULL, collapse) USING (id) GROUP BY group_number ORDER BY 1);
END
$$;

-- So many rows with the highest boosts, or the lowest. No other row's boost lies beyond "bound". Negative
-- boosts count as the most extreme of all, so that none goes unnoticed.
CREATE OR REPLACE FUNCTION _extreme_boosts(
    boost text, highest boolean, wanted bigint, has_btree boolean, OUT ids _key[], OUT bound float8
)
LANGUAGE plpgsql STABLE SET jit = off SET work_mem = '64MB' AS $$
DECLARE
    rows text := format('SELECT %s AS id, %s AS value FROM %s AS r', @store@._key_of('r'),
                        pgir._boost_operand(@store@._table(), boost), @store@._table());
BEGIN
    IF has_btree THEN
        rows := format($sql$
            WITH boosts AS NOT MATERIALIZED (%s)
            (SELECT * FROM boosts WHERE value >= 0 ORDER BY value %s LIMIT $1) UNION ALL
            (SELECT * FROM boosts WHERE value IS NULL ORDER BY value LIMIT $1) UNION ALL
            (SELECT * FROM boosts WHERE value < 0 ORDER BY value LIMIT $1)
            $sql$, rows, CASE WHEN highest THEN 'DESC' END);
    END IF;
    EXECUTE format($sql$
        SELECT coalesce(array_agg(id), '{}')::@store@._key[], $2 * min(extent)
        FROM (SELECT id, CASE WHEN value < 0 THEN 'NaN' ELSE $2 * coalesce(value::float8, 1) END AS extent
              FROM (%s) AS rows ORDER BY 2 DESC LIMIT $1) AS extremes
        $sql$, rows)
    INTO ids, bound USING wanted, CASE WHEN highest THEN 1 ELSE -1 END::float8;
END
$$;
