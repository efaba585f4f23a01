-- The formulas by which hybrid adds up two rankings.

CREATE OR REPLACE FUNCTION _check_fusion(
    fusion text, depth bigint, lexical_weight float8, dense_weight float8, rrf_k float8
) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE
    WHEN (fusion = 'rrf' OR fusion = 'weighted') IS NOT TRUE
        THEN _refuse(format('unknown fusion %L', fusion), 'Choose one of: rrf, weighted.')
    WHEN (depth >= 1) IS NOT TRUE THEN _refuse(format('depth must be 1 or more, not %L', depth))
    WHEN (lexical_weight BETWEEN 0 AND 1000000 AND dense_weight BETWEEN 0 AND 1000000
          AND lexical_weight + dense_weight > 0) IS NOT TRUE
        THEN _refuse(format('the weights must be between 0 and 1000000 and not both 0, but are %L and %L',
                            lexical_weight, dense_weight))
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

-- The least that one ranking gives a row, however far down. It falls with the rank, and is below every
-- weighted sum of shares, since those cannot be compared with it.
CREATE OR REPLACE FUNCTION _score_beyond_depth(
    fusion text, rrf_k float8, rank bigint, weight float8, both_weights float8
) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN weight * (1 / (rrf_k + rank)) - CASE WHEN fusion = 'rrf' THEN 0 ELSE both_weights END;
