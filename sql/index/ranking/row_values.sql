-- Reading columns from the user's table, with the reader's rights.

-- The condition that row "r" has one of some keys, which a query takes as $1. NULL stands for all. The subquery keeps
-- the planner from weighing them one by one.
CREATE OR REPLACE FUNCTION _among_keys(ids _key[]) RETURNS text
LANGUAGE sql
RETURN CASE WHEN ids IS NULL THEN 'true' ELSE _key_among('r', '(SELECT $1)::KEY_TYPE[]') END;

-- The first k of some matches, once boosted, sorted and collapsed. A match may be given twice.
CREATE OR REPLACE FUNCTION _reordered(
    ids _key[], scores float8[], k int, boost text, collapse text, sort _sort_key[],
    OUT best_ids _key[], OUT best_scores float8[]
)
LANGUAGE plpgsql STABLE SET jit = off SET work_mem = '64MB' AS $$
DECLARE
    sort_values text := '';
    sort_order text := '';
BEGIN
    IF num_nonnulls(boost, collapse, sort) = 0 THEN
        SELECT array_agg(id), array_agg(score) INTO best_ids, best_scores
        FROM (SELECT * FROM unnest(ids, scores) AS hits (id, score)
              ORDER BY score DESC, @store@._tie_order(id) LIMIT k) AS best;
        RETURN;
    END IF;
    FOR n IN 1 .. coalesce(cardinality(sort), 0) LOOP
        sort_values := sort_values || format(', %s AS value_%s', sort[n].operand, n);
        sort_order := sort_order || format('value_%s %s NULLS LAST, ', n, CASE WHEN sort[n].is_descending THEN 'DESC' END);
    END LOOP;
    EXECUTE format($sql$
        SELECT array_agg(id), array_agg(score)
        FROM (SELECT id, score
              FROM (SELECT DISTINCT ON (grouped) given.id::@store@._key, found.*
                    FROM unnest($1, $2) AS given (id, listed_score),
                         LATERAL (SELECT %s AS score, %s AS grouped %s FROM %s AS r WHERE %s OFFSET 0) AS found
                    ORDER BY grouped, %6$s score DESC, @store@._tie_order(given.id)) AS best_of_each
              ORDER BY %6$s score DESC, @store@._tie_order(id) LIMIT $3) AS best
        $sql$,
        -- A match that holds no term stays last. Adding 0 turns -0 into 0.
        CASE WHEN boost IS NULL THEN 'given.listed_score' ELSE format(
            'coalesce(nullif(given.listed_score, ''-Infinity'')'
            ' * pgir._checked_boost(coalesce(%s::float8, 1), $4, given.id::text) + 0, ''-Infinity'')',
            pgir._boost_operand(@store@._table(), boost)) END,
        coalesce(pgir._group_operand(@store@._table(), collapse, 'given.id'), 'given.id'),
        sort_values,
        @store@._table_for('ARRAY[given.id]', VARIADIC ARRAY[boost, collapse] || ARRAY(SELECT name FROM unnest(sort))),
        @store@._key_among('r', 'ARRAY[given.id]'), sort_order)
    INTO best_ids, best_scores USING ids::KEY_TYPE[], scores, k, boost;
END
$$;

-- Where in a ranking each value of "collapse" first stands, in order.
CREATE OR REPLACE FUNCTION _first_of_each(ranking _key[], collapse text) RETURNS int[]
LANGUAGE sql STABLE
RETURN ARRAY(SELECT -unnest(best_scores)::int FROM _reordered(
    ranking, ARRAY(SELECT -generate_subscripts(ranking, 1)::float8), _every_hit(), NULL, collapse, NULL));

-- Every column that the reader may select, but for vectors: one is often larger than the rest of its row.
CREATE OR REPLACE FUNCTION _default_columns() RETURNS text[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN ARRAY(
        SELECT attname FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
        WHERE attrelid = _table() AND attnum > 0 AND NOT attisdropped
          AND has_column_privilege(attrelid, attnum, 'SELECT') AND typname NOT IN ('vector', 'halfvec', 'sparsevec')
          AND (typname <> 'bit' OR attname IS DISTINCT FROM _column_read_by(_index(), '_attached_vectors')));
END
$$;

-- Some columns or paths of the rows with these keys, as an object for each, in the same order.
CREATE OR REPLACE FUNCTION _rows_as_json(ids _key[], columns text[]) RETURNS jsonb[]
LANGUAGE plpgsql STABLE SET jit = off AS $$
DECLARE
    name text;
    path record;
    object text := '''{}''::jsonb';
    objects jsonb[];
BEGIN
    IF columns = '{}' THEN
        RETURN array_fill('{}'::jsonb, ARRAY[cardinality(ids)]);
    END IF;
    columns := coalesce(columns, @store@._default_columns());
    FOREACH name IN ARRAY columns LOOP
        path := pgir._column_path(@store@._table(), name, 'columns');
        object := object || format(' || jsonb_build_object(%L, %s)', name,
                                   format(path.operand, format('r.%I', path.column_name)));
    END LOOP;
    EXECUTE format('SELECT ARRAY(SELECT (SELECT %s FROM %s AS r WHERE %s LIMIT 1) FROM unnest($1) AS given (id))',
                   object, @store@._table_for('ARRAY[given.id]', VARIADIC columns), @store@._key_among('r', 'ARRAY[given.id]'))
    INTO objects USING ids::KEY_TYPE[];
    RETURN objects;
END
$$;
