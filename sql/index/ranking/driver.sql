-- The driver: rank by the lists, check and rescore the hits, collect the best, and go deeper until no match that
-- has not been seen could be among those.

-- The matches among a plan's first "depth" hits, with their scores. No other match scores more than "bound", nor
-- as much with a key before "last_id". The bound is NULL if there are no others.
CREATE OR REPLACE FUNCTION _round(
    permit _permit, plan _plan, depth int, OUT ids _key[], OUT scores float8[], OUT bound float8, OUT last_id _key
)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    listed pgir._plan := plan;
    passing @store@._key[];
    -- A term that counts against a document gives no bound, and neither do most schemes of tf-idf.
    has_bounds boolean := NOT plan.rescores OR (plan.model).name <> 'bim'
                          AND pgir._is_beyond_lists(plan.model, plan.scoring) IS NOT TRUE;
BEGIN
    IF NOT has_bounds THEN
        listed.model := pgir.bm25();
        depth := pgir._every_hit();
    END IF;
    SELECT coalesce(array_agg(id) FILTER (WHERE is_match), '{}'), array_agg(score) FILTER (WHERE is_match),
           min(score) FILTER (WHERE ordinality = depth), (array_agg(id) FILTER (WHERE ordinality = depth))[1]
    INTO ids, scores, bound, last_id
    FROM @store@._rank(permit, listed, depth) WITH ORDINALITY;

    IF plan.filter IS NOT NULL THEN
        passing := @store@._passing(plan.filter, ids);
        SELECT coalesce(array_agg(id), '{}'), array_agg(score) INTO ids, scores
        FROM unnest(ids, scores) AS hits (id, score)
        WHERE (id IN (SELECT unnest(passing))) IS TRUE;  -- hashed, whatever the estimate
    END IF;
    IF plan.rescores AND ids <> '{}' THEN
        -- The two ways of adding up can round differently.
        SELECT array_agg(id), array_agg(CASE WHEN adds THEN least(total, CASE WHEN has_bounds THEN listed_score END)
                                             ELSE '-Infinity' END)
        INTO ids, scores
        FROM unnest(ids, scores) AS hits (id, listed_score)
        JOIN (SELECT id::KEY_TYPE::@store@._key, sum(score) AS total, bool_or(adds) AS adds
              FROM generate_series(0, cardinality(ids) - 1, 2000) AS done,
                   @store@._shares(permit, plan, ids[done + 1:done + 2000])
              GROUP BY id) AS rescored USING (id);
    END IF;
    IF plan.is_browsing THEN
        scores := array_fill(1::float8, ARRAY[cardinality(ids)]);
        bound := CASE WHEN bound IS NOT NULL THEN 1 END;
    ELSIF plan.bonuses IS NOT NULL THEN
        scores := ARRAY(SELECT coalesce(pgir._scored(score, 0) + plan.bonuses[array_position(plan.leaders, id::text)], score)
                        FROM unnest(ids, scores) AS hits (id, score));
    END IF;
END
$$;

-- A filter that the table must check can instead be run first, to list the keys to search among. Both ways cost
-- about the same for each row. The planner's estimate picks one, and how deep to rank; if it was wrong, they take
-- turns at growing sizes.
CREATE OR REPLACE FUNCTION _with_filter_planned(INOUT plan _plan, INOUT depth bigint, k int)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    estimate record;
    listed @store@._key[];
BEGIN
    SELECT * INTO estimate FROM pgir._estimate(@store@._table(), plan.filter);
    depth := greatest(depth, least(pgir._every_hit(), (k + 2 * sqrt(k)) * estimate.all_rows / estimate.passing_rows));
    IF estimate.passing_rows <= depth THEN
        listed := @store@._passing(plan.filter, NULL, 2 * depth + 1);
        IF cardinality(listed) <= 2 * depth THEN
            plan.rows := pgir._within(plan.rows, pgir._holding_keys(listed));
            plan.filter := NULL;
            depth := k;
        END IF;
    END IF;
END
$$;

-- The exact first k matches of a plan: by score, by score times "boost", or by "sort", and with "collapse" only the
-- first of each value.
--
-- For a boost this is Fagin's threshold algorithm over two rankings: the best matches by score, and those with the
-- highest boosts. A match in neither has at most the last score times the last boost. Where the last score is
-- negative, it is the lowest boosts that matter. A sort needs only the second ranking.
CREATE OR REPLACE FUNCTION _top(permit _permit, plan _plan, k int, boost text, collapse text, sort text)
RETURNS TABLE (id _key, score float8)
LANGUAGE plpgsql STABLE ROWS 10 SET plan_cache_mode = force_generic_plan SET jit = off SET work_mem = '64MB' AS $$
#variable_conflict use_column
DECLARE
    columns pgir._order := ROW(boost, collapse, sort);
    checks jsonb := pgir._text_checks((plan.rows).selection);
    depth bigint := k * CASE WHEN pgir._are_costly(checks) THEN 1.5
                             WHEN columns IS NULL AND NOT plan.rescores AND checks IS NULL THEN 1 ELSE 3 END;
    is_first boolean := true;
    sort_keys pgir._sort_key[] := pgir._sort_keys(@store@._table(), sort);
    matches pgir._rows;
    by_score record;
    extremes record;
    narrowed pgir._plan;
    by_column record;
    ids @store@._key[];
    scores float8[];
    best record;
BEGIN
    IF columns IS NULL AND plan.leader_scores IS NOT NULL AND (k <= cardinality(plan.leaders) OR plan.has_only_leaders) THEN
        RETURN QUERY SELECT unnest(plan.leaders::KEY_TYPE[]::@store@._key[]), unnest(plan.leader_scores) LIMIT k;
        RETURN;
    ELSIF plan.rescores THEN
        plan := @store@._with_statistics(permit, plan);
    END IF;

    LOOP
        -- Where the lists or the partitions have done part of the filter's work, most hits pass at the first try.
        IF plan.filter IS NOT NULL AND k < pgir._every_hit()
           AND NOT (is_first AND (NOT plan.rows IS NULL OR plan.skipped_parts IS NOT NULL)) THEN
            best := @store@._with_filter_planned(plan, depth, k);
            plan := best.plan;
            depth := best.depth;
            matches := NULL;
        END IF;
        depth := least(greatest(depth, cardinality(plan.leaders)), pgir._every_hit());
        by_score := @store@._round(permit, plan, CASE WHEN sort IS NULL THEN depth ELSE 0 END::int);
        ids := by_score.ids;
        scores := by_score.scores;

        IF k > 0 AND (sort IS NOT NULL OR boost IS NOT NULL AND by_score.bound > '-Infinity') THEN
            matches := CASE WHEN matches IS NULL THEN @store@._found(permit, pgir._candidate_rows(plan)) ELSE matches END;
            extremes := @store@._leading_rows(
                permit, matches, coalesce(sort_keys[1], ROW(boost, by_score.bound >= 0, NULL)::pgir._sort_key),
                CASE WHEN sort IS NULL THEN 3 * depth ELSE depth / 3 END, is_boost => sort IS NULL);
            narrowed := plan;
            narrowed.rows := extremes.leaders;
            by_column := @store@._round(permit, narrowed, pgir._every_hit());
            ids := ids || by_column.ids;
            scores := scores || by_column.scores;
        ELSE
            SELECT true AS has_others, 1::float8 AS bound INTO extremes;
        END IF;

        best := @store@._reordered(ids, scores, k, boost, collapse, sort_keys);
        EXIT WHEN k = 0 OR NOT extremes.has_others OR CASE
            WHEN sort IS NOT NULL THEN cardinality(best.best_ids) = k
            WHEN by_score.bound IS NULL THEN true
            -- The bound leaves out the leaders' bonuses, and hits that fail a check can push them past the depth.
            WHEN coalesce(checks, plan.filter) IS NOT NULL AND NOT plan.leaders <@ ids::text[] THEN false
            -- A row that only ties with a boosted bound could lose to an unseen one by its key.
            WHEN boost IS NOT NULL AND by_score.bound > '-Infinity' THEN best.best_scores[k] > by_score.bound * extremes.bound
            ELSE (best.best_scores[k], @store@._tie_order(by_score.last_id))
                 >= (by_score.bound, @store@._tie_order(best.best_ids[k])) END;
        -- The fewer that have passed, the deeper the rest will be.
        depth := depth * least(64, 4 * (k + 1) / (coalesce(cardinality(best.best_ids), 0) + 1));
        is_first := false;
    END LOOP;

    RETURN QUERY
    SELECT id, pgir._scored(score, least(0, min(score) FILTER (WHERE score > '-Infinity') OVER ()))
    FROM unnest(best.best_ids, best.best_scores) AS hits (id, score);
END
$$;
