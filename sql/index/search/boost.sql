-- The exact top k by score times a column, or of the best row for each value of a column, or both.
--
-- This is Fagin's threshold algorithm over two rankings: the best matches by score, and the rows with the
-- highest boosts. A match in neither has at most the last score times the last boost. Once k rows beat that
-- upper bound, no other can. Where the last score is negative, it is the lowest boosts that matter.

-- What to know before choosing how to boost. "wanted" rows, taken by boost, hold a few times k matches, which
-- is enough under a heavy tail. This affects only speed.
CREATE OR REPLACE FUNCTION _survey_for_boost(
    permit _permit, request _request, among _key[], k int, boost text,
    OUT documents float8, OUT matches float8, OUT wanted float8,
    OUT attribute jsonb, OUT magnitudes bigint[]  -- how many rows have each, if the index keeps them
)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    terms int := coalesce(cardinality(request.terms), 0);
    statistics pgir._statistics;
BEGIN
    attribute := @store@._readable_attributes(permit) -> boost;
    statistics := @store@._term_statistics(permit, request.terms || pgir._magnitude_terms(attribute));
    magnitudes := nullif(statistics.dfs[terms + 1:], '{}');
    documents := statistics.documents;
    matches := CASE
        WHEN request.possible IS NULL AND among IS NULL
            THEN (SELECT sum(df) FROM unnest(statistics.dfs[:terms]) AS df)
        ELSE @store@._selected_count(permit, pgir._match_selection(request, request.possible), among) END;
    -- The more terms a query has, the further its best scores stand above the usual one.
    wanted := (10 + 2.0 * k) * (1 + least(terms, 20) / 3.0)
              * documents / greatest(least(matches, documents), 1);
END
$$;

-- Every match among the rows with the highest boosts, or the lowest, and the bound on all other rows' boosts.
-- That is NULL if there are no others.
CREATE OR REPLACE FUNCTION _matches_by_table(
    permit _permit, request _request, model ranking, among _key[], boost text, highest boolean, wanted bigint,
    has_btree boolean, OUT ids _key[], OUT scores float8[], OUT bound float8
)
LANGUAGE plpgsql STABLE AS $$
BEGIN
    SELECT extremes.ids, CASE WHEN cardinality(extremes.ids) = wanted THEN extremes.bound END INTO ids, bound
    FROM @store@._extreme_boosts(boost, highest, wanted, has_btree) AS extremes;
    IF among IS NOT NULL THEN
        ids := ARRAY(SELECT unnest(ids) INTERSECT SELECT unnest(among));
    END IF;
    SELECT array_agg(id), array_agg(score) INTO ids, scores
    FROM @store@._exact_top(permit, request, model, ids, pgir._every_hit());
END
$$;

CREATE OR REPLACE FUNCTION _matches_by_magnitude(
    permit _permit, request _request, model ranking, among _key[], selection jsonb,
    OUT ids _key[], OUT scores float8[]
)
LANGUAGE plpgsql STABLE AS $$
BEGIN
    request.possible := pgir._both(request.possible, selection);
    request.box_selection := selection;
    SELECT array_agg(id), array_agg(score) INTO ids, scores
    FROM @store@._exact_top(permit, request, model, among, pgir._every_hit());
END
$$;

-- The top k of some matches, once boosted and collapsed.
CREATE OR REPLACE FUNCTION _reordered(
    ids _key[], scores float8[], k int, boost text, collapse text,
    OUT best_ids _key[], OUT best_scores float8[]
)
LANGUAGE plpgsql STABLE SET jit = off SET work_mem = '64MB' AS $$
BEGIN
    SELECT array_agg(id), array_agg(score) INTO best_ids, best_scores
    FROM (SELECT id, score
          FROM (SELECT DISTINCT ON (group_number) id,
                       -- Adding 0 turns -0 into 0.
                       hits.score * pgir._checked_boost(factor, boost, id::text) + 0 AS score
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
    depth bigint := CASE WHEN collapse IS NULL THEN 10 + k ELSE 10 + 3::bigint * k END;
    survey record;
    highest record;
    has_btree boolean;
    ids @store@._key[];
    scores float8[];
    last_score float8;
    more_ids @store@._key[];
    more_scores float8[];
    last_boost float8;
    best record;
BEGIN
    IF boost IS NOT NULL THEN
        survey := @store@._survey_for_boost(permit, request, among, k, boost);
    END IF;
    LOOP
        IF boost IS NOT NULL THEN
            highest := pgir._highest_magnitudes(survey.attribute, survey.magnitudes, 1.2 * survey.wanted);
            IF highest.selection IS NULL OR pgir._is_language_model(model) THEN
                has_btree := pgir._has_btree(@store@._table(), boost);
            END IF;
            -- Scoring every match is quicker if they are few. It is also the only way to place a match that
            -- holds no term, since that takes the lowest score of all.
            IF request.allows_no_term OR survey.matches <= 3 * depth + (CASE
                WHEN has_btree IS NULL THEN 1.2 * survey.wanted * survey.matches / (survey.documents + 1)
                WHEN has_btree THEN survey.wanted
                ELSE survey.wanted + survey.documents / 30 END)
            THEN
                depth := pgir._every_hit();
            END IF;
        END IF;
        depth := least(depth, pgir._every_hit());
        SELECT coalesce(array_agg(id), '{}'), array_agg(score) INTO ids, scores
        FROM @store@._exact_top(permit, request, model, among, depth::int);
        last_score := scores[depth];  -- NULL if these are all the matches

        IF boost IS NOT NULL AND last_score IS NOT NULL THEN
            IF highest.selection IS NOT NULL AND last_score >= 0 THEN
                SELECT *, highest.bound INTO more_ids, more_scores, last_boost
                FROM @store@._matches_by_magnitude(permit, request, model, among, highest.selection);
            ELSE
                -- A scan costs the same whatever it keeps, so a second one is worth avoiding.
                SELECT * INTO more_ids, more_scores, last_boost FROM @store@._matches_by_table(
                    permit, request, model, among, boost, last_score >= 0,
                    ceil(survey.wanted * CASE WHEN has_btree THEN 1 ELSE 3 END)::bigint + 1, has_btree);
            END IF;
            ids := ids || more_ids;
            scores := scores || more_scores;
        END IF;

        best := @store@._reordered(ids, scores, k, boost, collapse);
        -- A row that only ties with the upper bound could lose to an unseen one by its key.
        EXIT WHEN k = 0 OR last_score IS NULL OR CASE
            WHEN boost IS NULL THEN cardinality(best.best_ids) = k
            ELSE last_boost IS NULL OR best.best_scores[k] > last_score * last_boost END;
        depth := 6 * depth;
        IF boost IS NOT NULL THEN
            survey.wanted := 3 * survey.wanted;
        END IF;
    END LOOP;
    RETURN QUERY SELECT unnest(best.best_ids), unnest(best.best_scores);
END
$$;
