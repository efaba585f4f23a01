-- The top k: the best of the stored documents, and of those still in the log.

-- Takes either a query, or terms and weights.
CREATE OR REPLACE FUNCTION _search(
    query text, given_terms text[], given_weights float8[],
    k bigint, model ranking, mode text, filter jsonb, among KEY_TYPE[], skip bigint,
    candidates int[] DEFAULT NULL  -- slots outside these may be passed over
) RETURNS TABLE (rank bigint, id KEY_TYPE, score float8)
LANGUAGE plpgsql STABLE ROWS 10
SET plan_cache_mode = force_generic_plan SET jit = off SET max_parallel_workers_per_gather = 0
SET enable_seqscan = off SET enable_bitmapscan = off
AS $$
#variable_conflict use_column
DECLARE
    plain_query text := query;
    wanted int := least(k, 1000000000) + least(skip, 1000000000);
    word text;
    terms text[];
    q _query;
    logged_df int[];
    logged_cf bigint[];
    dropped int[];
    keyed_ids _key[];  -- the hits whose keys are known, as those in the log are
    keyed_points float8[];
    background float8;
    length_weight float8;
    best record;
    untied int;
BEGIN
    IF _check_search(query, model, mode, k, skip) AND (
        filter IS NOT NULL OR mode = 'query' OR k = 0 OR model.name = 'tfidf' OR row_security_active(_table())
    ) THEN
        RETURN QUERY SELECT * FROM _restricted_search(
            query, given_terms, given_weights, k, model, mode, filter, among, skip, candidates);
        RETURN;
    END IF;

    -- The plainest searches need neither the log nor a count of each term's repeats.
    IF model.k1 IS NOT NULL AND mode = 'any' AND plain_query IS NOT NULL THEN
        FOREACH word IN ARRAY _query_words(plain_query, _analysis()) LOOP
            terms := array_append(terms, _term(word, _analysis()));
        END LOOP;
        SELECT terms, NULL::float8[], documents::float8, tokens::float8, _slice(first_slots, 1, 0),
               _slice(lengths, 1, 0), _slice(shortest, 1, 0), _slice(longest, 1, 0), 0::bigint
        INTO q FROM _collection_at_rest;
    END IF;
    IF q.documents IS NULL THEN
        SELECT counted.*, documents, tokens, _slice(first_slots, 1, 0),
               _slice(lengths, 1, 0), _slice(shortest, 1, 0), _slice(longest, 1, 0), entries
        INTO q
        FROM (SELECT array_agg(term), array_agg(emphasis)
              FROM (SELECT * FROM _query_terms(plain_query, _analysis(), model, given_terms, given_weights, mode)
                    ORDER BY term COLLATE "C") AS in_order) AS counted,
             _collection;
        IF q.logged > 0 OR model.smoothing IS NOT NULL THEN
            SELECT * INTO logged_df, logged_cf, dropped, keyed_ids, keyed_points, background, length_weight
            FROM _beyond_lists(q, model, mode, among);
        END IF;
    END IF;
    IF mode = 'all' OR _is_given(among) THEN
        candidates := coalesce(_within(_kept_slots(q.terms, mode, among), candidates), candidates);
    END IF;
    best := _best_slots(q, model, wanted, logged_df, logged_cf, length_weight, dropped, candidates);
    IF cardinality(best.best_slots) > wanted + 500 THEN
        untied := array_position(best.best_points, best.best_points[wanted]) - 1;
        best.best_slots := best.best_slots[:untied]
            || _first_by_key(best.best_slots[untied + 1:], wanted - untied);
        best.best_points := best.best_points[:cardinality(best.best_slots)];
    END IF;
    IF cardinality(best.best_slots) > 30 THEN
        -- So many keys are sooner read in one pass.
        SELECT keyed_ids || array_agg(ids[slot % 128 + 1]), keyed_points || array_agg(points)
        INTO keyed_ids, keyed_points
        FROM (SELECT unnest(best.best_slots) AS slot, unnest(best.best_points) AS points) AS stored
        FULL JOIN _blocks_of(best.best_slots) ON block = slot / 128;
        best.best_slots := NULL;
        best.best_points := NULL;
    END IF;

    RETURN QUERY
    SELECT row_number() OVER (ORDER BY points DESC, id ROWS UNBOUNDED PRECEDING), id::KEY_TYPE,
           _score(points + coalesce(background, 0))
    FROM (SELECT (SELECT ids[slot % 128 + 1] FROM _blocks WHERE block = slot / 128) AS id, points
          FROM (SELECT unnest(best.best_slots) AS slot, unnest(best.best_points) AS points) AS stored
          UNION ALL
          SELECT unnest(keyed_ids), unnest(keyed_points)
          OFFSET 0) AS found
    WHERE id IS NOT NULL
    OFFSET skip LIMIT k;
END
$$;

CREATE OR REPLACE FUNCTION search(
    query text, k bigint DEFAULT 10, model ranking DEFAULT pgir.bm25(), mode text DEFAULT 'any',
    filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT '[-1:-1]={NULL}', skip bigint DEFAULT 0
) RETURNS TABLE (rank bigint, id KEY_TYPE, score float8)
LANGUAGE sql STABLE ROWS 10
BEGIN ATOMIC
    SELECT * FROM _search(query, NULL, NULL, k, model, mode, filter, among, skip);
END;
COMMENT ON FUNCTION search IS 'The exact top k for a query, best first. Equal scores order by id.';

CREATE OR REPLACE FUNCTION search_terms(
    terms text[], weights float8[] DEFAULT NULL, k bigint DEFAULT 10,
    model ranking DEFAULT pgir.bm25(), mode text DEFAULT 'any',
    filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT '[-1:-1]={NULL}', skip bigint DEFAULT 0
) RETURNS TABLE (rank bigint, id KEY_TYPE, score float8)
LANGUAGE sql STABLE ROWS 10
BEGIN ATOMIC
    SELECT * FROM _search(NULL, terms, _checked_weights(terms, weights), k, model, mode, filter, among, skip);
END;
COMMENT ON FUNCTION search_terms IS 'As search, from terms that are already analysed, each with a weight.';
