-- A whole page of results. The query is read once, and its matches are found once.

-- Those of some rows that pass a filter, worked out.
CREATE OR REPLACE FUNCTION _passing_rows(permit _permit, rows _rows, filter jsonb) RETURNS _rows
LANGUAGE plpgsql STABLE AS $$
DECLARE
    plan pgir._plan;
BEGIN
    IF filter = '{}' THEN
        RETURN rows;
    END IF;
    plan.rows := rows;
    RETURN @store@._found(permit, @store@._matching(permit, @store@._with_filter(permit, plan, filter)));
END
$$;

CREATE OR REPLACE FUNCTION _group_count(ids _key[], collapse text, OUT groups bigint)
LANGUAGE plpgsql STABLE SET work_mem = '64MB' AS $$
BEGIN
    EXECUTE format('SELECT pg_catalog.count(*) FROM (SELECT DISTINCT %s FROM %s AS r WHERE %s) AS groups',
                   pgir._group_operand(@store@._table(), collapse, @store@._key_of('r')),
                   @store@._table_for('$1', collapse), @store@._among_keys(ids))
    INTO groups USING ids::KEY_TYPE[];
END
$$;

-- {"facets", "ranges"} for the matches that are "shown". A column that has ticks is counted without its own.
CREATE OR REPLACE FUNCTION _page_tallies(
    permit _permit, matches _rows, shown _rows, ticks jsonb, tallies _tally[], collapse text, k int
) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    alike record;
    answers jsonb[];
    counted jsonb := '{"facets": {}, "ranges": {}}';
BEGIN
    FOR alike IN SELECT pgir._without_ticks(ticks, name) AS ticks, array_agg(tally) AS tallies
                 FROM unnest(tallies) AS tally GROUP BY 1 LOOP
        answers := @store@._tallies(
            permit, CASE WHEN alike.ticks = ticks THEN shown ELSE @store@._passing_rows(permit, matches, alike.ticks) END,
            alike.tallies, collapse, k);
        FOR n IN 1 .. cardinality(answers) LOOP
            counted[CASE WHEN (alike.tallies[n]).edges IS NULL THEN 'facets' ELSE 'ranges' END][(alike.tallies[n]).name]
                := answers[n];
        END LOOP;
    END LOOP;
    RETURN counted;
END
$$;

CREATE OR REPLACE FUNCTION page(
    query text, k bigint DEFAULT 10, model ranking DEFAULT pgir.bm25(), mode text DEFAULT 'any',
    filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT pgir._not_given()::KEY_TYPE[], skip bigint DEFAULT 0,
    boost text DEFAULT NULL, collapse text DEFAULT NULL, sort text DEFAULT NULL,
    facets text[] DEFAULT NULL, facet_k bigint DEFAULT 10, ranges jsonb DEFAULT NULL, selected jsonb DEFAULT NULL,
    columns text[] DEFAULT NULL, highlight text[] DEFAULT NULL, words int DEFAULT 30
) RETURNS jsonb
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET jit = off SET extra_float_digits = 1 AS $$
DECLARE
    permit @store@._permit := CASE WHEN pgir._check_search(query, model, mode, k, skip)
                                    AND pgir._check_page(facet_k, ranges, selected, words) THEN @store@._permit() END;
    ticks jsonb := pgir._as_ticks(coalesce(selected, '{}'));
    tallies pgir._tally[] := pgir._asked_tallies(@store@._table(), pgir._distinct_names(facets, 'facets'), ranges);
    plan pgir._plan := @store@._plan(permit, query, mode, model, filter, pgir._given(among)::@store@._key[]);
    matches pgir._rows := @store@._found(permit, @store@._matching(permit, plan));
    shown pgir._rows := @store@._passing_rows(permit, matches, ticks);
    ids @store@._key[];
    scores float8[];
    rows jsonb[];
    snippets jsonb[];
    numbers jsonb := @store@._fields_named(highlight, 'highlight');
BEGIN
    -- Where the lists alone say what matches, ranking is quicker with no slots to keep to.
    IF ticks <> '{}' OR plan.filter IS NOT NULL OR pgir._text_checks((plan.rows).selection) IS NOT NULL
       OR coalesce(boost, sort) IS NOT NULL THEN
        plan.rows := shown;
        plan.holding := NULL;
        plan.filter := NULL;
        plan.leader_scores := CASE WHEN ticks = '{}' THEN plan.leader_scores END;
    END IF;
    SELECT coalesce(array_agg(id), '{}'), array_agg(score) INTO ids, scores
    FROM (SELECT * FROM @store@._top(permit, plan, pgir._depth(k, skip), boost, collapse, sort) OFFSET skip) AS hits;
    rows := @store@._rows_as_json(ids, pgir._distinct_names(columns, 'columns'));
    snippets := ARRAY(
        SELECT coalesce(jsonb_object_agg(name, passage) FILTER (WHERE name IS NOT NULL), '{}')
        FROM unnest(ids) WITH ORDINALITY AS hits (id, rank)
        LEFT JOIN @store@._passages(permit, plan, ids, numbers, words, '{<mark>, </mark>}', true) USING (id)
        GROUP BY rank ORDER BY rank);

    RETURN @store@._page_tallies(permit, matches, shown, ticks, tallies, collapse, pgir._depth(facet_k, 0))
        || jsonb_build_object(
               'total', CASE WHEN collapse IS NULL THEN @store@._count(permit, shown)
                             ELSE @store@._group_count(@store@._keys_unless_all(permit, shown), collapse) END,
               'hits', ARRAY(SELECT jsonb_build_object('rank', skip + n, 'id', id::KEY_TYPE, 'score', score,
                                                       'row', held, 'snippets', marked)
                             FROM unnest(ids, scores, rows, snippets) WITH ORDINALITY AS hit (id, score, held, marked, n)),
               'corrected', coalesce(plan.corrected, '{}'), 'dropped', coalesce(plan.dropped, '{}'));
END
$$;
COMMENT ON FUNCTION page IS
    'Hits with their rows and snippets, the total, facets and ranges, as JSON. A NULL query matches every row.';
