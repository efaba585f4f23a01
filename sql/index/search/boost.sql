-- The exact top k by score times a column, or of the best row for each value of a column, or both.
--
-- This is Fagin's threshold algorithm over two rankings: the best matches by score, and the rows with the
-- highest boosts. A match in neither has at most the last score times the last boost. Once k rows beat that
-- upper bound, no other can. Where the last score is negative, it is the lowest boosts that matter.

-- How many rows to take by boost at first, or NULL if it costs less to score every match. Under a heavy tail,
-- those rows must hold some multiple of k matches. This affects only speed.
CREATE OR REPLACE FUNCTION _boosts_to_read(permit _permit, request _request, among _key[], k int, has_btree boolean)
RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
DECLARE
    statistics pgir._statistics := @store@._term_statistics(permit, request.terms);
    matches float8 := CASE
        WHEN request.possible IS NULL AND among IS NULL THEN (SELECT sum(df) FROM unnest(statistics.dfs) AS df)
        ELSE @store@._selected_count(permit, pgir._match_selection(request, request.possible), among) END;
    wanted float8 := (20 + 4.0 * k) * statistics.documents / greatest(matches, 1);
BEGIN
    IF NOT has_btree THEN
        -- A scan costs as much as scoring one row in 30, whatever it keeps, so a second one is worth avoiding.
        RETURN CASE WHEN matches > 4 * wanted + statistics.documents / 30 THEN 4 * wanted END;
    END IF;
    RETURN CASE WHEN matches > wanted THEN wanted END;
END
$$;

-- The top k of some matches, once boosted and collapsed.
CREATE OR REPLACE FUNCTION _reordered(
    ids _key[], scores float8[], k int, boost text, collapse text, OUT best_ids _key[], OUT best_scores float8[]
)
LANGUAGE plpgsql STABLE SET enable_nestloop = off SET jit = off SET work_mem = '64MB' AS $$
BEGIN
    SELECT array_agg(id), array_agg(score) INTO best_ids, best_scores
    FROM (SELECT id, score
          FROM (SELECT DISTINCT ON (group_number) id, CASE
                           WHEN pgir._is_valid_boost(factor) OR pgir._refuse_boost(boost, id::text, factor)
                           THEN hits.score * factor + 0 END AS score  -- adding 0 turns -0 into 0
                FROM unnest(ids, scores) AS hits (id, score)
                JOIN @store@._row_values(ids, boost, collapse) USING (id)
                ORDER BY group_number, 2 DESC, id) AS best_of_each
          ORDER BY score DESC, id LIMIT k) AS best;
END
$$;

CREATE OR REPLACE FUNCTION _rank_by_columns(
    permit _permit, request _request, model ranking, among _key[], k int, boost text, collapse text
) RETURNS TABLE (id _key, score float8)
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
DECLARE
    has_btree boolean := boost IS NOT NULL AND pgir._has_btree(@store@._table(), boost);
    -- A match without a term has a score only in relation to all the others.
    by_boost bigint := CASE WHEN boost IS NOT NULL AND request.allows_no_term IS NOT TRUE
                            THEN @store@._boosts_to_read(permit, request, among, k, has_btree) END;
    by_score bigint := 10 + 3::bigint * k;
    ids @store@._key[];
    scores float8[];
    last_score float8;
    extremes record;
    upper_bound float8;
    best record;
BEGIN
    LOOP
        IF boost IS NOT NULL AND by_boost IS NULL THEN
            by_score := pgir._every_hit();
        END IF;
        SELECT coalesce(array_agg(id), '{}'), array_agg(score) INTO ids, scores
        FROM @store@._exact_top(permit, request, model, among, least(by_score, pgir._every_hit())::int);
        last_score := scores[least(by_score, pgir._every_hit())];  -- NULL if these are all the matches

        IF last_score IS NOT NULL AND boost IS NOT NULL THEN
            extremes := @store@._extreme_boosts(boost, last_score >= 0, by_boost, has_btree);
            upper_bound := CASE WHEN cardinality(extremes.ids) < by_boost THEN '-Infinity'
                                ELSE last_score * extremes.bound END;
            IF among IS NOT NULL THEN
                extremes.ids := ARRAY(SELECT unnest(extremes.ids) INTERSECT SELECT unnest(among));
            END IF;
            SELECT ids || array_agg(id), scores || array_agg(score) INTO ids, scores
            FROM @store@._exact_top(permit, request, model, extremes.ids, pgir._every_hit());
        END IF;

        best := @store@._reordered(ids, scores, k, boost, collapse);
        -- A row that only ties with the bound could lose to an unseen one by its key.
        EXIT WHEN k = 0 OR last_score IS NULL OR upper_bound = '-Infinity' OR best.best_scores[k] > upper_bound
                  OR boost IS NULL AND cardinality(best.best_ids) = k;
        by_score := 8 * by_score;
        by_boost := 3 * by_boost;
    END LOOP;
    RETURN QUERY SELECT unnest(best.best_ids), unnest(best.best_scores);
END
$$;
