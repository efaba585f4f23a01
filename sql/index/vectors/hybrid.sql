-- One ranking from two: the best of search and the best of nearest.

CREATE OR REPLACE FUNCTION hybrid(
    query text, embedding anycompatible, k bigint DEFAULT 10,
    model ranking DEFAULT pgir.bm25(), mode text DEFAULT 'any',
    filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT pgir._not_given()::KEY_TYPE[],
    fusion text DEFAULT 'rrf', depth bigint DEFAULT 100,
    lexical_weight float8 DEFAULT 1, dense_weight float8 DEFAULT 1, rrf_k float8 DEFAULT 60,
    exact boolean DEFAULT false, ef_search int DEFAULT NULL, probes int DEFAULT NULL
) RETURNS TABLE (rank bigint, id KEY_TYPE, score float8, lexical_rank bigint, dense_rank bigint)
LANGUAGE plpgsql STABLE ROWS 10
SET plan_cache_mode = force_generic_plan SET jit = off
AS $$
#variable_conflict use_column
BEGIN
    PERFORM pgir._check_search(query, model, mode, k),
            pgir._check_fusion(fusion, depth, lexical_weight, dense_weight, rrf_k);
    depth := CASE WHEN k = 0 THEN 0 ELSE greatest(depth, k) END;
    RETURN QUERY
    WITH lexical AS (
        SELECT id, rank, pgir._fusion_share(fusion, rrf_k, rank, score, max(score) OVER (), min(score) OVER ())
        FROM @store@.search(query, depth, model, mode, filter, among)
    ),
    dense AS (
        SELECT id, rank,
               pgir._fusion_share(fusion, rrf_k, rank, distance, min(distance) OVER (), max(distance) OVER ())
        FROM @store@.nearest(embedding, depth, filter, among, exact, ef_search, probes)
    ),
    fused AS (
        SELECT id, l.rank AS lexical_rank, d.rank AS dense_rank,
               lexical_weight * coalesce(l.share, 0) + dense_weight * coalesce(d.share, 0) AS score
        FROM lexical AS l (id, rank, share) FULL JOIN dense AS d (id, rank, share) USING (id)
    )
    SELECT row_number() OVER (ORDER BY score DESC, id::@store@._key ROWS UNBOUNDED PRECEDING), id, score,
           lexical_rank, dense_rank
    FROM fused
    ORDER BY score DESC, id::@store@._key LIMIT k;
END
$$;
COMMENT ON FUNCTION hybrid IS
    'The top k of search and nearest together, fused by reciprocal rank or by weighted scores.';
