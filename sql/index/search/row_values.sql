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

-- About "wanted" of some rows: those with the highest values of a column, or the lowest. No other row's value, as a
-- boost, lies beyond "bound". The selection is NULL if it would be all of them.
CREATE OR REPLACE FUNCTION _leading_rows(
    permit _permit, rows _rows, name text, descending boolean, wanted bigint, OUT selection jsonb, OUT bound float8
)
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN;
END
$$;

-- The first k of some matches, once boosted, sorted and collapsed.
CREATE OR REPLACE FUNCTION _reordered(
    ids _key[], scores float8[], k int, boost text, collapse text, sort text,
    OUT best_ids _key[], OUT best_scores float8[]
)
LANGUAGE plpgsql STABLE SET jit = off SET work_mem = '64MB' AS $$
BEGIN
    IF coalesce(boost, collapse, sort) IS NULL THEN
        SELECT array_agg(id), array_agg(score) INTO best_ids, best_scores
        FROM (SELECT * FROM unnest(ids, scores) AS hits (id, score) ORDER BY score DESC, id LIMIT k) AS best;
        RETURN;
    END IF;
    -- Adding 0 turns -0 into 0.
    EXECUTE format($sql$
        SELECT array_agg(id), array_agg(score)
        FROM (SELECT id, score
              FROM (SELECT *, row_number() OVER (PARTITION BY value, CASE WHEN value IS NULL THEN id END ORDER BY place) AS nth
                    FROM (SELECT hit.id, hit.score, %4$s AS value,
                                 row_number() OVER (ORDER BY %5$s hit.score DESC, hit.id) AS place
                          FROM (SELECT DISTINCT * FROM unnest($1, $2)) AS given (id, score) JOIN %2$s AS r ON %1$s = given.id,
                               LATERAL (SELECT given.id, CASE WHEN given.score = '-Infinity' THEN given.score ELSE
                                   given.score * pgir._checked_boost(coalesce(%3$s::float8, 1), $4, given.id::text) + 0 END
                                   AS score) AS hit
                          WHERE %6$s) AS ranked) AS grouped
              WHERE nth = 1 ORDER BY place LIMIT $3) AS best
    $sql$, @store@._key_of('r') || '::@store@._key', @store@._table(),
        coalesce(pgir._boost_operand(@store@._table(), boost), '1'),
        coalesce(pgir._collapse_operand(@store@._table(), collapse), 'NULL::int'),
        (SELECT string_agg(format('%s %s NULLS LAST, ', operand, CASE WHEN is_descending THEN 'DESC' END), '')
         FROM pgir._sort_keys(@store@._table(), sort)),
        @store@._key_among('r', '(SELECT $1)::KEY_TYPE[]'))
    INTO best_ids, best_scores USING ids, scores, k, boost;
END
$$;
