-- Scoring every match, with no pruning.

-- What each term adds to each document under tf-idf. The stored lengths serve "lnc". Other weights
-- that depend on a document's other terms take a pass over all the postings.
CREATE OR REPLACE FUNCTION _tfidf_shares(terms text[], emphasis float8[], is_weighted boolean, scheme text)
RETURNS TABLE (id KEY_TYPE, term text, points float8)
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
DECLARE
    letters text := left(scheme, 3);
    needs_all boolean := letters !~ '^([nlb].n|lnc)$';
BEGIN
    RETURN QUERY
    WITH found AS MATERIALIZED (SELECT * FROM _postings_by_term WHERE term = ANY (terms)),
    counted AS (SELECT term, count(*) AS df, min(documents) AS documents FROM found GROUP BY term),
    query_vector AS MATERIALIZED (
        SELECT term, weight, _smart_df(substr(letters, 2, 1), df, documents) AS idf
        FROM (SELECT array_agg(term) AS known, array_agg(given::int) AS tfs, array_agg(df) AS dfs,
                     min(documents) AS size, array_agg(given) FILTER (WHERE is_weighted) AS weights
              FROM counted JOIN unnest(terms, emphasis) AS wanted (term, given) USING (term)) AS gathered,
             _smart_vector(right(scheme, 3), known, tfs, dfs, size, weights) JOIN counted USING (term)
    ),
    vectors AS (
        SELECT id, term, _smart_tf(left(letters, 1), tf, NULL, NULL) * idf
                         / CASE WHEN letters = 'lnc' THEN sqrt(square) ELSE 1 END AS weight
        FROM found JOIN query_vector USING (term)
        WHERE NOT needs_all
        UNION ALL
        SELECT id, term, weight
        FROM (SELECT id, array_agg(term) AS its_terms, array_agg(tf) AS tfs, array_agg(df) AS dfs,
                     min(documents) AS size
              FROM (SELECT id, term, tf, documents, count(*) OVER (PARTITION BY term) AS df
                    FROM _postings_by_term WHERE needs_all) AS everything
              WHERE id IN (SELECT id FROM found)
              GROUP BY id) AS matched,
             _smart_vector(letters, its_terms, tfs, dfs, size)
        WHERE term = ANY (terms)
    )
    SELECT id, term COLLATE "default", _to_points(vectors.weight * query_vector.weight)
    FROM vectors JOIN query_vector USING (term);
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
    lowered text := _lower(query);
    wanted text[];
    weights float8[];
BEGIN
    IF _check_search(query, model, mode) AND mode = 'query' THEN
        RETURN QUERY SELECT id, score
            FROM _search(query, NULL, NULL, 1000000000, model, mode, filter, among, 0);
        RETURN;
    END IF;
    SELECT array_agg(term), array_agg(emphasis) INTO wanted, weights
    FROM _query_terms(lowered, _analysis(), model, given_terms, given_weights);
    RETURN QUERY
    WITH found AS MATERIALIZED (
        SELECT term, id, tf, length, documents, tokens FROM _postings_by_term
        WHERE term = ANY (wanted) AND model.name <> 'tfidf'
    ),
    query_terms AS MATERIALIZED (
        SELECT term, coefficients.*, _slope(model, documents, tokens) AS slope
        FROM (SELECT term, count(*) AS df, sum(tf) AS cf, min(documents) AS documents, min(tokens) AS tokens
              FROM found GROUP BY term) AS counted,
             _coefficients(model, weights[array_position(wanted, term)], df, cf, documents, tokens)
                 AS coefficients
    ),
    scored AS (
        SELECT id, count(*) AS matched,
               sum(_points(weight, rarity, _thinness(tf, length, model.base, slope), model.gain, model.bonus))
               + _length_points((SELECT sum(_length_weight(model, weight)) FROM query_terms), length,
                                model.smoothing)
               + (SELECT sum(_background_points(model, weight, rarity)) FROM query_terms) AS points
        FROM found JOIN query_terms USING (term)
        GROUP BY id, length
        UNION ALL
        SELECT id, count(*), sum(points)
        FROM _tfidf_shares(wanted, weights, given_weights IS NOT NULL, model.variant)
        WHERE model.name = 'tfidf'
        GROUP BY id
    )
    SELECT id, _score(points) FROM scored
    WHERE (mode = 'any' OR matched = cardinality(wanted))
      AND (NOT _is_given(among) OR id IN (SELECT unnest(among)))
      AND (filter IS NULL OR id IN (SELECT unnest(_passing(filter, ARRAY(SELECT id FROM scored)))));
    -- A bad filter is an error even when nothing matches.
    IF NOT FOUND AND filter IS NOT NULL THEN
        PERFORM _passing(filter, '{}');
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

CREATE OR REPLACE FUNCTION matches(
    query text, mode text DEFAULT 'any',
    filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT '[-1:-1]={NULL}'
) RETURNS TABLE (id KEY_TYPE)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT id FROM scores(query, mode => mode, filter => filter, among => among);
END;
COMMENT ON FUNCTION matches IS 'The keys of all the matches, in no order.';
