-- Searching by example: relevance feedback, and documents like a given one.

CREATE OR REPLACE FUNCTION expand(
    query text, relevant KEY_TYPE[] DEFAULT pgir._not_given()::KEY_TYPE[], model ranking DEFAULT pgir.bm25(),
    filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT pgir._not_given()::KEY_TYPE[],
    method text DEFAULT 'rm3', documents int DEFAULT 10, terms int DEFAULT 10, query_weight float8 DEFAULT 0.5
) RETURNS TABLE (term text, weight float8)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan
SET jit = off AS $$
#variable_conflict use_column
DECLARE
    permit @store@._permit := @store@._permit();
    size float8 := (@store@._term_statistics(permit, NULL)).documents;
    request pgir._request := @store@._parse_request(permit, query, NULL, NULL, model, 'any');
    beliefs float8[];  -- how likely each document is to be relevant, up to a constant
BEGIN
    PERFORM pgir._check_search(query, model, 'any'),
        pgir._check_feedback(model, method, documents, terms, query_weight);
    IF pgir._given(relevant) IS NOT NULL THEN
        SELECT array_agg(id), array_agg(1) INTO relevant, beliefs FROM @store@._source_among(relevant);
    ELSE
        SELECT array_agg(id),
               array_agg(CASE WHEN pgir._is_language_model(model) THEN exp(greatest(score - best, -50))
                              ELSE greatest(score, 1e-9) END)
        INTO relevant, beliefs
        FROM (SELECT *, max(score) OVER () AS best
              FROM @store@.search(query, documents, model, 'any', filter, among)) AS top;
    END IF;

    RETURN QUERY
    WITH asked AS MATERIALIZED (SELECT unnest(request.terms) AS term, unnest(request.weights) AS weight),
    entries AS (
        SELECT term COLLATE "C", id, tf, length, df, belief,
               pgir._smart_tf('l', tf, NULL, NULL)
                   / sqrt(sum(pgir._lnc_square(tf)) OVER (PARTITION BY id)) AS unit_weight
        FROM @store@._document_terms(permit, relevant::@store@._key[], with_df => method <> 'rm3')
        JOIN unnest(relevant::@store@._key[], beliefs) AS judged (id, belief) USING (id)
    ),
    -- A term's value is its weight before scaling, and its merit decides whether it is taken.
    valued AS (
        SELECT term, value, value * CASE method WHEN 'rocchio' THEN pgir._smart_df('t', df, size)
                                                WHEN 'rsj' THEN holders ELSE 1 END AS merit, df
        FROM (SELECT term, df, count(*) AS holders,
                     CASE method WHEN 'rm3' THEN sum(belief * tf / length ORDER BY id)
                                 WHEN 'rocchio' THEN sum(unit_weight ORDER BY id)
                                 ELSE pgir._rsj(count(*), cardinality(relevant), df, size) END AS value
              FROM entries GROUP BY term, df) AS summed
    ),
    taken AS (
        SELECT * FROM valued
        WHERE merit > 0 AND (method <> 'rsj' OR term NOT IN (SELECT term FROM asked))
        ORDER BY pgir._rounded(merit) DESC, term LIMIT expand.terms
    ),
    -- RM3 mixes two distributions, and Rocchio two unit vectors.
    mixed AS (
        SELECT term, share * value / CASE method WHEN 'rm3' THEN sum(value) OVER side
                                                 ELSE sqrt(sum(value ^ 2) OVER side) END AS weight
        FROM (SELECT term, weight AS value, query_weight AS share, true AS is_asked FROM asked
              UNION ALL
              SELECT term, value, 1 - query_weight, false FROM taken) AS both_sides
        WHERE method <> 'rsj'
        WINDOW side AS (PARTITION BY is_asked)
        UNION ALL
        -- Dividing by the idf puts the Robertson-Sparck Jones weight in its place.
        SELECT term, share * value / nullif(greatest(pgir._idf(model, df, size), 0), 0)
        FROM (SELECT term, counts.df, 1 AS share,
                     coalesce(value, pgir._rsj(0, coalesce(cardinality(relevant), 0), counts.df, size)) AS value
              FROM (SELECT term, df FROM @store@._term_counts(permit, request.terms) WHERE df > 0) AS counts
              LEFT JOIN valued USING (term)
              UNION ALL
              SELECT term, df, 1 - query_weight, value FROM taken) AS reweighed
        WHERE method = 'rsj'
    )
    SELECT term COLLATE "default", least(sum(weight), 1000000) FROM mixed WHERE weight > 0
    GROUP BY term ORDER BY 2 DESC, term;
END
$$;
COMMENT ON FUNCTION expand IS 'The weighted terms that feedback searches with.';

CREATE OR REPLACE FUNCTION feedback(
    query text, relevant KEY_TYPE[] DEFAULT pgir._not_given()::KEY_TYPE[], k bigint DEFAULT 10,
    model ranking DEFAULT pgir.bm25(), mode text DEFAULT 'any',
    filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT pgir._not_given()::KEY_TYPE[], skip bigint DEFAULT 0,
    method text DEFAULT 'rm3', documents int DEFAULT 10, terms int DEFAULT 10, query_weight float8 DEFAULT 0.5
) RETURNS TABLE (rank bigint, id KEY_TYPE, score float8)
LANGUAGE plpgsql STABLE ROWS 10 AS $$
BEGIN
    IF mode = 'query' THEN
        PERFORM pgir._refuse('feedback takes plain words', 'Pass the matches of such a query as "among".');
    ELSIF mode IS DISTINCT FROM 'any' THEN
        -- Added terms only reorder the documents that have all the query's own.
        among := ARRAY(SELECT @store@.matches(query, mode, among => among));
        -- As plain words, text that is unfinished or mistyped might find no document to learn from.
        IF mode IN ('web', 'instant') THEN
            query := pgir._box_text(query);
            relevant := coalesce(pgir._given(relevant), ARRAY(
                SELECT hit.id FROM @store@.search(query, documents, model, mode, filter, among) AS hit));
        END IF;
    END IF;
    RETURN QUERY
    SELECT hits.*
    FROM (SELECT array_agg(term) AS expanded, array_agg(weight) AS weights
          FROM @store@.expand(query, relevant, model, filter, among, method, documents, terms, query_weight)) AS e,
         @store@.search_terms(expanded, weights, k, model, 'any', filter, among, skip) AS hits;
END
$$;
COMMENT ON FUNCTION feedback IS
    'Searches again with terms from the relevant documents, which by default are the top results.';

CREATE OR REPLACE FUNCTION more_like_this(
    id KEY_TYPE, k bigint DEFAULT 10, model ranking DEFAULT pgir.bm25(),
    filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT pgir._not_given()::KEY_TYPE[], skip bigint DEFAULT 0,
    terms int DEFAULT 25
) RETURNS TABLE (rank bigint, id KEY_TYPE, score float8)
LANGUAGE sql STABLE ROWS 10
BEGIN ATOMIC
    SELECT row_number() OVER (ORDER BY hits.rank), hits.id, hits.score
    FROM (SELECT array_agg(term) AS expanded, array_agg(weight) AS weights
          FROM expand(NULL, ARRAY[more_like_this.id], model, method => 'rocchio', terms => terms,
                      query_weight => 0)
         ) AS e,
         search_terms(expanded, weights, least(k, 1000000000) + least(skip, 1000000000) + 1, model, 'any',
                      filter, among) AS hits
    WHERE hits.id <> more_like_this.id
    ORDER BY hits.rank
    OFFSET skip * _check_search(NULL, model, 'any', k, skip)::int LIMIT k;
END;
COMMENT ON FUNCTION more_like_this IS 'Other documents that share this one''s most telling terms.';
