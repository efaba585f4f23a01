-- The one way through a search: get a permit, parse, restrict, and rank by the strategy that fits.

-- The top k among the documents that the request's selection allows and that hold one of its terms.
CREATE OR REPLACE FUNCTION _best(permit _permit, request _request, model ranking, among _key[], k int)
RETURNS TABLE (id _key, score float8)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM _rank(permit, request, model, among, k) WHERE NOT _needs_whole_vectors(model)
    UNION ALL
    (SELECT id, sum(share) FROM _tfidf_shares(permit, request, model, _selected_keys(
                permit, _both(coalesce(to_jsonb((request).terms), '[]'), (request).possible), among))
     WHERE _needs_whole_vectors(model)
     GROUP BY id ORDER BY 2 DESC, id::_key LIMIT k);
END;

-- The first few matches, by key, that hold none of the terms that score: as under NOT, or for a phrase of
-- stop words.
CREATE OR REPLACE FUNCTION _unscored_matches(permit _permit, request _request, among _key[], wanted int)
RETURNS _key[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    unscored jsonb := pgir._both(request.possible, pgir._complement(coalesce(to_jsonb(request.terms), '[]')));
    depth bigint := CASE WHEN pgir._is_decided_by_lists(request) THEN wanted ELSE 3::bigint * wanted END;
    first @store@._key[];
    found @store@._key[] := '{}';
    checked int := 0;
    batch int := least(wanted, 2000);
BEGIN
    LOOP
        first := @store@._first_selected_keys(permit, unscored, among, least(depth, pgir._every_hit())::int);
        -- Batches grow, since the first few rows often do.
        WHILE checked < cardinality(first) AND cardinality(found) < wanted LOOP
            found := found || @store@._checked(permit, request, first[checked + 1:checked + batch]);
            checked := least(checked + batch, cardinality(first));
            batch := least(2 * batch, 2000);
        END LOOP;
        EXIT WHEN (cardinality(found) < wanted AND cardinality(first) = depth) IS NOT TRUE;
        depth := 16 * depth;
    END LOOP;
    RETURN ARRAY(SELECT unnest(found) ORDER BY 1 LIMIT wanted);
END
$$;

-- For what the lists cannot decide: rank, check the best hits, and go deeper until k have passed.
--
-- A filter can instead be run first, to list the keys to search among. Both ways cost about the same for each
-- row. The planner's estimate picks the first try; if it was wrong, they take turns at growing sizes.
CREATE OR REPLACE FUNCTION _rank_and_check(permit _permit, request _request, model ranking, among _key[], k int)
RETURNS TABLE (id _key, score float8)
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
DECLARE
    checks pgir._request := request;
    depth bigint := CASE WHEN pgir._is_decided_by_lists(request) THEN k ELSE 3::bigint * k END;
    estimate record;
    listed @store@._key[];
    ids @store@._key[];
    scores float8[];
    checked int := 0;
    batch int;
    passing @store@._key[] := '{}';
    unscored @store@._key[];
BEGIN
    LOOP
        -- Where the lists or the partitions have done part of the filter's work, most hits pass, and the
        -- first try needs no estimate.
        IF checks.filter IS NOT NULL AND k < pgir._every_hit()
           AND (request.possible IS NULL AND request.skipped_parts IS NULL OR checked > 0) THEN
            SELECT * INTO estimate FROM pgir._estimate(@store@._table(), checks.filter);
            depth := greatest(CASE WHEN checked > 0 THEN depth END, least(
                pgir._every_hit(), (k + 2 * sqrt(k)) * estimate.all_rows / estimate.passing_rows));
            IF least(estimate.passing_rows, cardinality(among)) <= depth THEN
                listed := @store@._passing(checks.filter, among, 2 * depth + 1);
                IF cardinality(listed) <= 2 * depth THEN
                    among := listed;
                    checks.filter := NULL;
                    checked := 0;
                    passing := '{}';
                    depth := CASE WHEN pgir._is_decided_by_lists(checks) THEN k ELSE 3::bigint * k END;
                END IF;
            END IF;
        END IF;

        SELECT coalesce(array_agg(id), '{}'), array_agg(score) INTO ids, scores
        FROM @store@._best(permit, request, model, among, least(depth, pgir._every_hit())::int);
        LOOP
            -- Reading text is dear, so only as many are read as the rate so far says are still needed.
            batch := least(cardinality(ids) - checked, CASE WHEN (checks.parsed).tree IS NOT NULL THEN least(
                2000, ceil((k - cardinality(passing)) * (checked + 1.0) / (cardinality(passing) + 1))) END);
            passing := passing || @store@._checked(permit, checks, ids[checked + 1:checked + batch]);
            checked := checked + batch;
            EXIT WHEN checked = cardinality(ids) OR cardinality(passing) >= k;
        END LOOP;
        EXIT WHEN cardinality(passing) >= k OR cardinality(ids) < depth;
        depth := depth * CASE WHEN checks.filter IS NULL THEN 16 ELSE 4 END;
    END LOOP;

    IF request.allows_no_term AND cardinality(passing) < k THEN
        unscored := @store@._unscored_matches(permit, request, among, k - cardinality(passing));
    END IF;
    RETURN QUERY
    SELECT id, score FROM unnest(ids, scores) AS hits (id, score)
    WHERE (id IN (SELECT unnest(passing))) IS TRUE  -- hashed, whatever the planner expects
    UNION ALL
    SELECT unnest(unscored), least(0, scores[cardinality(ids)])
    LIMIT k;
END
$$;

-- Takes either a query, or terms and weights.
CREATE OR REPLACE FUNCTION _search(
    query text, given_terms text[], given_weights float8[],
    k bigint, model ranking, mode text, filter jsonb, among _key[], skip bigint,
    boost text DEFAULT NULL, collapse text DEFAULT NULL
) RETURNS TABLE (rank bigint, id KEY_TYPE, score float8)
LANGUAGE plpgsql STABLE ROWS 10 SET plan_cache_mode = force_generic_plan SET jit = off AS $$
#variable_conflict use_column
DECLARE
    permit @store@._permit := CASE WHEN pgir._check_search(query, model, mode, k, skip)
                                   THEN @store@._permit() END;
    depth int := pgir._depth(k, skip);
    request pgir._request := @store@._make_request(
        permit, query, given_terms, given_weights, model, mode, filter, depth < pgir._every_hit());
BEGIN
    IF coalesce(boost, collapse) IS NOT NULL THEN
        RETURN QUERY SELECT ordinality, id::KEY_TYPE, score
                     FROM @store@._rank_by_columns(permit, request, model, among, depth, boost, collapse)
                     WITH ORDINALITY OFFSET skip LIMIT k;
    ELSIF pgir._is_ranked_by_lists(request) AND request.allows_no_term IS NOT TRUE
       AND NOT pgir._needs_whole_vectors(model) THEN
        RETURN QUERY SELECT ordinality, id::KEY_TYPE, score
                     FROM @store@._rank(permit, request, model, among, depth) WITH ORDINALITY OFFSET skip LIMIT k;
    ELSE
        RETURN QUERY SELECT ordinality, id::KEY_TYPE, score
                     FROM @store@._exact_top(permit, request, model, among, depth) WITH ORDINALITY
                     OFFSET skip LIMIT k;
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION search(
    query text, k bigint DEFAULT 10, model ranking DEFAULT pgir.bm25(), mode text DEFAULT 'any',
    filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT pgir._not_given()::KEY_TYPE[], skip bigint DEFAULT 0,
    boost text DEFAULT NULL, collapse text DEFAULT NULL
) RETURNS TABLE (rank bigint, id KEY_TYPE, score float8)
LANGUAGE sql STABLE ROWS 10
BEGIN ATOMIC
    SELECT * FROM _search(query, NULL, NULL, k, model, mode, filter, _given(among)::_key[], skip,
                          boost, collapse);
END;
COMMENT ON FUNCTION search IS 'The exact top k for a query, best first. Equal scores order by id.';

CREATE OR REPLACE FUNCTION search_terms(
    terms text[], weights float8[] DEFAULT NULL, k bigint DEFAULT 10,
    model ranking DEFAULT pgir.bm25(), mode text DEFAULT 'any',
    filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT pgir._not_given()::KEY_TYPE[], skip bigint DEFAULT 0
) RETURNS TABLE (rank bigint, id KEY_TYPE, score float8)
LANGUAGE sql STABLE ROWS 10
BEGIN ATOMIC
    SELECT * FROM _search(NULL, terms, _checked_weights(terms, weights), k, model, mode, filter,
                          _given(among)::_key[], skip);
END;
COMMENT ON FUNCTION search_terms IS 'As search, from terms that are already analysed, each with a weight.';

-- Not inlined, so that the planner expects many rows where _search promises ten.
CREATE OR REPLACE FUNCTION scores(
    query text, model ranking DEFAULT pgir.bm25(), mode text DEFAULT 'any',
    filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT pgir._not_given()::KEY_TYPE[]
) RETURNS TABLE (id KEY_TYPE, score float8)
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY SELECT hit.id, hit.score
                 FROM @store@.search(query, pgir._every_hit(), model, mode, filter, among) AS hit;
END
$$;
COMMENT ON FUNCTION scores IS 'Every match and its score, in no order: for joins and aggregates.';
