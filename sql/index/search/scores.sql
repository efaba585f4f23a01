-- Scoring every match, with no pruning.

-- Every match's score, summed over its postings. Under tf-idf that serves the schemes in which a term's
-- weight needs nothing else from its document, and "lnc", whose vector lengths are stored.
CREATE OR REPLACE FUNCTION _summed_scores(
    wanted text[], weights float8[], is_weighted boolean, model ranking, mode text, among KEY_TYPE[],
    candidates int[] DEFAULT NULL  -- documents outside these slots, or outside "among", may be passed over
) RETURNS TABLE (id KEY_TYPE, score float8)
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET jit = off SET max_parallel_workers_per_gather = 0
SET enable_seqscan = on SET enable_bitmapscan = on SET enable_mergejoin = off SET work_mem = '64MB'
AS $$
#variable_conflict use_column
DECLARE
    restricted boolean := row_security_active(_table());
    is_tfidf boolean := model.name = 'tfidf';
    tf_letter text := left(model.variant, 1);
    is_cosine boolean := is_tfidf AND model.variant ^@ 'lnc';
    -- Finding the slots of many keys would cost more than it saves.
    kept int[] := CASE WHEN NOT restricted THEN _kept_slots(
        wanted, mode, CASE WHEN cardinality(among) <= 1000 THEN among ELSE '[-1:-1]={NULL}' END) END;
BEGIN
    RETURN QUERY
    WITH loose AS MATERIALIZED (SELECT * FROM _loose_postings WHERE term = ANY (wanted)),
    counts AS MATERIALIZED (
        SELECT *, weights[array_position(wanted, term)] AS emphasis
        FROM (SELECT term, df, cf, documents, tokens FROM _reader_terms, _collection
              WHERE term = ANY (wanted) AND NOT restricted
              UNION ALL
              SELECT term, count(*), sum(tf), min(documents), min(tokens) FROM loose
              WHERE restricted GROUP BY term) AS counted
    ),
    query_terms AS MATERIALIZED (
        SELECT term, weight, rarity, _slope(model, documents, tokens) AS slope
        FROM counts, _coefficients(model, emphasis, df, cf, documents, tokens)
        WHERE NOT is_tfidf
        UNION ALL
        SELECT term, weight, _smart_df(substr(model.variant, 2, 1), df, documents), NULL
        FROM (SELECT array_agg(term) AS known, array_agg(emphasis) AS given, array_agg(df) AS dfs,
                     min(documents) AS size FROM counts) AS gathered,
             _query_vector(model, known, given, is_weighted, dfs, size) JOIN counts USING (term)
        WHERE is_tfidf
    ),
    -- Slicing reads a list into memory once, and not at each use.
    lists AS MATERIALIZED (
        SELECT weight, rarity, slope, min_tf, _slice(slots, 1, 0) AS slots, _slice(tfs, 1, 0) AS tfs,
               _edited(_within(slots, coalesce(candidates, kept)), stale, NULL) AS live
        FROM query_terms, LATERAL (SELECT * FROM _lists WHERE term = query_terms.term OFFSET 0) AS stored
    ),
    postings AS (
        SELECT *
        FROM (SELECT ids[slot % 128 + 1] AS id, tf, length, _square(slot, squares, square_of) AS square,
                     weight, rarity, slope
              FROM (SELECT slot, weight, rarity, slope,
                           CASE WHEN tfs IS NULL THEN min_tf ELSE tfs[width_bucket(slot, slots)] END AS tf
                    FROM (SELECT *, unnest(live) AS slot FROM lists) AS unpacked) AS stored
              FULL JOIN _blocks_of((SELECT _concatenation(live) FROM lists), is_cosine) ON block = slot / 128
              OFFSET 0) AS placed
        WHERE id IS NOT NULL AND id NOT IN (TABLE _overridden)
        UNION ALL
        SELECT id, tf, length, square, weight, rarity, slope FROM loose JOIN query_terms USING (term)
    )
    SELECT id::KEY_TYPE, _score(points + _length_points(length_weight, length, model.smoothing) + background)
    FROM (SELECT sum(_length_weight(model, weight)) AS length_weight,
                 sum(_background_points(model, weight, rarity)) AS background FROM query_terms) AS whole,
         (SELECT id, min(length) AS length,
                 sum(CASE WHEN is_tfidf
                          THEN _to_points(_smart_tf(tf_letter, tf, NULL, NULL) * rarity
                                          / CASE WHEN is_cosine THEN sqrt(square) ELSE 1 END * weight)
                          ELSE _points(weight, rarity, _thinness(tf, length, model.base, slope), model.gain,
                                       model.bonus) END) AS points
          FROM postings
          GROUP BY id HAVING mode = 'any' OR count(*) = cardinality(wanted)) AS summed;
END
$$;

-- Takes either a query, or terms and weights.
CREATE OR REPLACE FUNCTION _scores(
    query text, given_terms text[], given_weights float8[],
    model ranking, mode text, filter jsonb, among KEY_TYPE[]
) RETURNS TABLE (id KEY_TYPE, score float8)
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET jit = off SET max_parallel_workers_per_gather = 0
SET enable_seqscan = on SET enable_bitmapscan = on SET work_mem = '64MB'
AS $$
#variable_conflict use_column
DECLARE
    plain_query text := query;
    is_weighted boolean := given_weights IS NOT NULL;
    wanted text[];
    weights float8[];
    ids KEY_TYPE[];
    sums float8[];
BEGIN
    IF _check_search(query, model, mode) AND mode = 'query' THEN
        RETURN QUERY SELECT id, score
            FROM _search(query, NULL, NULL, 1000000000, model, mode, filter, among, 0);
        RETURN;
    END IF;
    SELECT array_agg(term), array_agg(emphasis) INTO wanted, weights
    FROM _query_terms(plain_query, _analysis(), model, given_terms, given_weights, mode);

    IF model.name = 'tfidf' AND model.variant !~ '^([nlb].n|lnc)' THEN
        ids := _allowed(ARRAY(SELECT id FROM _holders(wanted, mode)), filter, among);
        RETURN QUERY SELECT id, _score(sum(points))
                     FROM _tfidf_points(wanted, weights, is_weighted, model, ids) GROUP BY id;
    ELSIF filter IS NULL AND NOT _is_given(among) THEN
        RETURN QUERY SELECT * FROM _summed_scores(wanted, weights, is_weighted, model, mode, among);
    ELSE
        SELECT coalesce(array_agg(id), '{}'), array_agg(score) INTO ids, sums
        FROM _summed_scores(wanted, weights, is_weighted, model, mode, among);
        among := _allowed(ids, filter, among);
        RETURN QUERY SELECT * FROM unnest(ids, sums) AS scored (id, score)
                     WHERE (id IN (SELECT unnest(among))) IS TRUE;  -- hashed, whatever the planner expects
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION scores(
    query text, model ranking DEFAULT pgir.bm25(), mode text DEFAULT 'any',
    filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT '[-1:-1]={NULL}'
) RETURNS TABLE (id KEY_TYPE, score float8)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM _scores(query, NULL, NULL, model, mode, filter, among);
END;
COMMENT ON FUNCTION scores IS 'Every match and its score, in no order: for joins and aggregates.';
