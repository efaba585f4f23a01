-- The formulas by which hybrid and fuse add up rankings.

CREATE OR REPLACE FUNCTION _check_fusion(fusion text, weights float8[], rrf_k float8) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE
    WHEN (fusion = 'rrf' OR fusion = 'weighted') IS NOT TRUE
        THEN _refuse(format('unknown fusion %L', fusion), 'Choose one of: rrf, weighted.')
    WHEN weights IS NOT NULL AND (0 <= ALL (weights) AND 1000000 >= ALL (weights) AND 0 < ANY (weights)) IS NOT TRUE
        THEN _refuse(format('the weights must be between 0 and 1000000 and not %s 0, but are %s',
                            CASE cardinality(weights) WHEN 2 THEN 'both' ELSE 'all' END, weights))
    WHEN (rrf_k BETWEEN 0 AND 1000000) IS NOT TRUE
        THEN _refuse(format('rrf_k must be between 0 and 1000000, not %L', rrf_k))
    ELSE true
END;

-- What one ranking gives a document, before its weight. Scores and distances are not comparable, so
-- "weighted" stretches each list to run from 1 at its best to 0 at its worst.
CREATE OR REPLACE FUNCTION _fusion_share(
    fusion text, rrf_k float8, rank bigint, value float8, best float8, worst float8
) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN fusion = 'rrf' THEN 1 / (rrf_k + rank)
            WHEN best = worst THEN 1
            ELSE abs((value - worst) / (best - worst)) END;

CREATE OR REPLACE FUNCTION fuse(
    rankings jsonb[], weights float8[] DEFAULT NULL, fusion text DEFAULT 'rrf', rrf_k float8 DEFAULT 60
) RETURNS TABLE (rank bigint, id text, score float8)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
#variable_conflict use_column
BEGIN
    PERFORM _check_fusion(fusion, weights, rrf_k);
    IF cardinality(weights) <> cardinality(rankings) THEN
        PERFORM _refuse(format('weights must have one number for each ranking: %s for %s',
                               cardinality(weights), cardinality(rankings)));
    END IF;
    RETURN QUERY
    WITH hits AS (
        SELECT list, coalesce(weight, 1) AS weight, hit.id, hit.score, hit.place
        FROM unnest(rankings, weights) WITH ORDINALITY AS given (results, weight, list),
             ROWS FROM (jsonb_to_recordset(results) AS (id text, score float8))
                 WITH ORDINALITY AS hit (id, score, place)
        WHERE hit.id IS NOT NULL AND hit.score IS NOT NULL
              OR _refuse('each result to fuse needs an id and a score')
    ),
    -- A ranking that repeats an id counts its best result.
    shares AS (
        SELECT id, weight * _fusion_share(fusion, rrf_k, row_number() OVER (ranked ORDER BY max(score) DESC, min(place)),
                                          max(score), max(max(score)) OVER ranked, min(max(score)) OVER ranked) AS share
        FROM hits GROUP BY list, weight, id
        WINDOW ranked AS (PARTITION BY list)
    ),
    fused AS (SELECT id, sum(share ORDER BY share) AS score FROM shares GROUP BY id)
    -- Ties order by id, as in every ranking: whole numbers by their value.
    SELECT row_number() OVER (ORDER BY score DESC, CASE WHEN id ~ '^-?[0-9]{1,19}$' THEN id::numeric END,
                                       id COLLATE "C"), id, score
    FROM fused ORDER BY 1;
END
$$;
COMMENT ON FUNCTION fuse IS 'One ranking from several, each a JSON array of objects with an id and a score.';
