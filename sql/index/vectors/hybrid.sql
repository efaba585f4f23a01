-- One ranking from two: the best of search and the best of nearest.
--
-- The first "depth" rows of each are fused. A page beyond those reads both rankings further, and there a row
-- counts only by its rank in one of them. That cannot lift it over any row of an earlier page.

CREATE OR REPLACE FUNCTION hybrid(
    query text, embedding text, k bigint DEFAULT 10,
    model ranking DEFAULT pgir.bm25(), mode text DEFAULT 'any',
    filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT pgir._not_given()::KEY_TYPE[],
    fusion text DEFAULT 'rrf', depth bigint DEFAULT 100,
    lexical_weight float8 DEFAULT 1, dense_weight float8 DEFAULT 1, rrf_k float8 DEFAULT 60,
    exact boolean DEFAULT false, ef_search int DEFAULT NULL, probes int DEFAULT NULL,
    skip bigint DEFAULT 0, collapse text DEFAULT NULL, max_distance float8 DEFAULT NULL
) RETURNS TABLE (rank bigint, id KEY_TYPE, score float8, lexical_rank bigint, dense_rank bigint)
LANGUAGE plpgsql STABLE ROWS 10
SET plan_cache_mode = force_generic_plan SET jit = off
AS $$
#variable_conflict use_column
DECLARE
    permit @store@._permit := CASE WHEN pgir._check_search(query, model, mode, k, skip)
                                    AND pgir._check_fusion(fusion, ARRAY[lexical_weight, dense_weight], rrf_k)
                                   THEN @store@._permit() END;
    plan pgir._plan := @store@._plan(permit, coalesce(query, ''), mode, model, filter, pgir._given(among), true);
    last int := CASE WHEN k = 0 THEN 0 ELSE pgir._depth(k, skip) END;
    reach int;  -- how far both rankings are read, and so how far the fused one is right
    -- Weighted shares cannot be compared with the scores beyond the depth, which are moved below them all.
    handicap float8 := CASE WHEN fusion = 'rrf' THEN 0 ELSE lexical_weight + dense_weight END;
    fused record;
    places int[];
BEGIN
    PERFORM pgir._refuse(format('depth must be 1 or more, not %L', depth)) WHERE (depth >= 1) IS NOT TRUE;
    depth := CASE WHEN k = 0 THEN 0 ELSE pgir._depth(greatest(depth, k), 0) END;
    reach := greatest(depth, last);
    LOOP
        WITH hits AS (
            SELECT true AS is_lexical, lexical_weight AS weight, ordinality AS rank, id::@store@._key, score AS value
            FROM @store@._top(permit, plan, reach, NULL, NULL, NULL) WITH ORDINALITY
            UNION ALL
            -- The neighbours must not bring back what the query rules out.
            SELECT false, dense_weight, rank, id, -distance
            FROM @store@._neighbours(ROW(embedding, filter, exact, ef_search, probes, max_distance), pgir._given(among),
                                     depth, reach, NULL, permit, plan.exclusion)
        ),
        shares AS (
            SELECT *, CASE WHEN rank <= depth THEN weight * pgir._fusion_share(
                          fusion, rrf_k, rank, value, max(value) FILTER (WHERE rank <= depth) OVER ranking,
                          min(value) FILTER (WHERE rank <= depth) OVER ranking) END AS share
            FROM hits WHERE rank <= depth OR weight > 0
            WINDOW ranking AS (PARTITION BY is_lexical)
        )
        SELECT coalesce(array_agg(id), '{}') AS ids, array_agg(score) AS scores,
               array_agg(lexical_rank) AS lexical_ranks, array_agg(dense_rank) AS dense_ranks INTO fused
        FROM (SELECT id, greatest(sum(share), max(weight * (1 / (rrf_k + rank)) - handicap)) AS score,
                     min(rank) FILTER (WHERE is_lexical) AS lexical_rank,
                     min(rank) FILTER (WHERE NOT is_lexical) AS dense_rank
              FROM shares GROUP BY id ORDER BY 2 DESC, @store@._tie_order(id) LIMIT reach) AS best;
        EXIT WHEN collapse IS NULL;
        places := @store@._first_of_each(fused.ids, collapse);
        EXIT WHEN cardinality(places) >= last OR cardinality(fused.ids) < reach;
        reach := pgir._depth(4::bigint * reach, 0);
    END LOOP;
    RETURN QUERY
    SELECT number, fused.ids[place]::KEY_TYPE, fused.scores[place], fused.lexical_ranks[place],
           fused.dense_ranks[place]
    FROM generate_series(least(skip, last) + 1,
                         least(last, coalesce(cardinality(places), cardinality(fused.ids)))) AS number,
         coalesce(places[number], number) AS place;
END
$$;
COMMENT ON FUNCTION hybrid(text, text, bigint, ranking, text, jsonb, KEY_TYPE[], text, bigint, float8, float8,
                           float8, boolean, int, int, bigint, text, float8) IS
    'The top k of search and nearest together, fused by reciprocal rank or by weighted scores.';
