-- nearest and hybrid again, for an embedding that is an array or has one of pgvector's types.
--
-- PostgREST cannot pass an argument of an open type, and refuses a call that two functions could take. It
-- reads a function's first parameters as its arguments. With the results listed first, these fit no call.

CREATE OR REPLACE FUNCTION nearest(
    OUT rank bigint, OUT id KEY_TYPE, OUT distance float8,
    embedding anycompatible, k bigint DEFAULT 10,
    filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT pgir._not_given()::KEY_TYPE[],
    exact boolean DEFAULT false, ef_search int DEFAULT NULL, probes int DEFAULT NULL,
    skip bigint DEFAULT 0, collapse text DEFAULT NULL, max_distance float8 DEFAULT NULL
) RETURNS SETOF record
LANGUAGE sql STABLE ROWS 10 AS $$
    SELECT * FROM @store@.nearest(
        pgir._as_text(embedding), k, filter, among, exact, ef_search, probes, skip, collapse, max_distance)
$$;
COMMENT ON FUNCTION nearest(anycompatible, bigint, jsonb, KEY_TYPE[], boolean, int, int, bigint, text,
                            float8) IS
    'As nearest on text, for an array or a value of any vector type.';

CREATE OR REPLACE FUNCTION hybrid(
    OUT rank bigint, OUT id KEY_TYPE, OUT score float8, OUT lexical_rank bigint, OUT dense_rank bigint,
    query text, embedding anycompatible, k bigint DEFAULT 10,
    model ranking DEFAULT pgir.bm25(), mode text DEFAULT 'any',
    filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT pgir._not_given()::KEY_TYPE[],
    fusion text DEFAULT 'rrf', depth bigint DEFAULT 100,
    lexical_weight float8 DEFAULT 1, dense_weight float8 DEFAULT 1, rrf_k float8 DEFAULT 60,
    exact boolean DEFAULT false, ef_search int DEFAULT NULL, probes int DEFAULT NULL,
    skip bigint DEFAULT 0, collapse text DEFAULT NULL, max_distance float8 DEFAULT NULL
) RETURNS SETOF record
LANGUAGE sql STABLE ROWS 10 AS $$
    SELECT * FROM @store@.hybrid(
        query, pgir._as_text(embedding), k, model, mode, filter, among, fusion, depth,
        lexical_weight, dense_weight, rrf_k, exact, ef_search, probes, skip, collapse, max_distance)
$$;
COMMENT ON FUNCTION hybrid(text, anycompatible, bigint, ranking, text, jsonb, KEY_TYPE[], text, bigint,
                           float8, float8, float8, boolean, int, int, bigint, text, float8) IS
    'As hybrid on text, for an array or a value of any vector type.';
