-- Searching by example: relevance feedback, and documents like a given one.

CREATE OR REPLACE FUNCTION expand(
    query text, relevant KEY_TYPE[] DEFAULT pgir._not_given()::KEY_TYPE[], model ranking DEFAULT pgir.bm25(),
    filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT pgir._not_given()::KEY_TYPE[],
    method text DEFAULT 'rm3', documents int DEFAULT 10, terms int DEFAULT 20, query_weight float8 DEFAULT 0.7,
    non_relevant KEY_TYPE[] DEFAULT NULL, non_relevant_weight float8 DEFAULT 0.2, scores float8[] DEFAULT NULL
) RETURNS TABLE (term text, weight float8)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan
SET jit = off AS $$
#variable_conflict use_column
DECLARE
    permit @store@._permit := @store@._permit();
    size float8 := (@store@._term_statistics(permit, NULL)).documents;
    scoring pgir._scoring := (@store@._plan(permit, query, 'any', model, NULL, NULL, for_top_k => true)).scoring;
    beliefs float8[];  -- how likely each document is to be relevant, up to a constant
BEGIN
    PERFORM pgir._check_search(query, model, 'any'),
        pgir._check_feedback(model, method, documents, terms, query_weight),
        pgir._check_judgments(method, cardinality(pgir._given(relevant)), scores, cardinality(non_relevant),
                              non_relevant_weight);
    IF pgir._given(relevant) IS NULL THEN
        SELECT array_agg(id), array_agg(score) INTO relevant, scores
        FROM @store@.search(query, documents, model, 'any', filter, among);
    END IF;
    -- A score is read as the logarithm of a likelihood, so a clear winner has nearly all the say.
    SELECT array_agg(id), array_agg(exp(greatest(score - best, -50))) INTO relevant, beliefs
    FROM (SELECT id, coalesce(max(score), 0) AS score, coalesce(max(max(score)) OVER (), 0) AS best
          FROM (SELECT relevant[place]::@store@._key AS id, scores[place] AS score
                FROM generate_subscripts(relevant, 1) AS place) AS given
          WHERE id IN (SELECT id::@store@._key FROM @store@._source_among(relevant))
            AND (id = ANY (non_relevant::@store@._key[])) IS NOT TRUE
          GROUP BY id) AS visible;

    RETURN QUERY
    WITH asked AS MATERIALIZED (
        SELECT term, max(weight) AS weight FROM unnest(scoring.terms, scoring.weights) AS listed (term, weight)
        WHERE pgir._is_text_term(term) GROUP BY term
    ),
    entries AS (
        SELECT term COLLATE "C", id, tf, length, df, belief,
               pgir._smart_tf('l', tf, NULL, NULL)
                   / sqrt(sum(pgir._lnc_square(tf)) OVER (PARTITION BY id)) AS unit_weight
        FROM @store@._document_terms(permit, (relevant || non_relevant)::@store@._key[], with_df => method <> 'rm3')
        LEFT JOIN unnest(relevant::@store@._key[], beliefs) AS judged (id, belief) USING (id)
    ),
    -- A term's value is its weight before scaling, and its merit decides whether it is taken.
    valued AS (
        SELECT term, value, value * CASE method WHEN 'rocchio' THEN pgir._smart_df('t', df, size)
                                                WHEN 'rsj' THEN holders ELSE 1 END AS merit, df
        FROM (SELECT term, df, count(*) AS holders,
                     CASE method WHEN 'rm3' THEN sum(belief * tf / greatest(length, 1) ORDER BY id)
                                 WHEN 'rocchio' THEN sum(unit_weight ORDER BY id)
                                 ELSE pgir._rsj(count(*), cardinality(relevant), df, size) END AS value
              FROM entries WHERE belief IS NOT NULL GROUP BY term, df) AS summed
    ),
    taken AS (
        SELECT * FROM valued
        WHERE merit > 0 AND (method <> 'rsj' OR term NOT IN (SELECT term FROM asked))
        ORDER BY pgir._rounded(merit) DESC, term LIMIT expand.terms
    ),
    rejected AS (
        SELECT term, sum(unit_weight ORDER BY id) AS value FROM entries WHERE belief IS NULL GROUP BY term
    ),
    -- RM3 mixes two distributions. Rocchio adds two unit vectors, and takes a third away.
    mixed AS (
        SELECT term, share * value / CASE method WHEN 'rm3' THEN sum(value) OVER side
                                                 ELSE sqrt(sum(value ^ 2) OVER side) END AS weight
        FROM (SELECT term, weight AS value, query_weight AS share, 'query' AS source FROM asked
              UNION ALL
              SELECT term, value, 1 - query_weight, 'relevant' FROM taken
              UNION ALL
              SELECT term, value, (query_weight - 1) * non_relevant_weight, 'non-relevant' FROM rejected) AS sides
        WHERE method <> 'rsj'
        WINDOW side AS (PARTITION BY source)
        UNION ALL
        -- Dividing by the idf puts the Robertson-Sparck Jones weight in its place.
        SELECT term, share * value / nullif(greatest(pgir._idf(model, df, size), 0), 0)
        FROM (SELECT term, counts.df, 1 AS share,
                     coalesce(value, pgir._rsj(0, coalesce(cardinality(relevant), 0), counts.df, size)) AS value
              FROM (SELECT term, df FROM @store@._term_counts(permit, ARRAY(SELECT term FROM asked)) WHERE df > 0) AS counts
              LEFT JOIN valued USING (term)
              UNION ALL
              SELECT term, df, 1 - query_weight, value FROM taken) AS reweighed
        WHERE method = 'rsj'
    )
    SELECT term COLLATE "default", least(sum(weight ORDER BY weight), 1000000) FROM mixed
    GROUP BY term HAVING sum(weight) > 0 ORDER BY 2 DESC, term;
END
$$;
COMMENT ON FUNCTION expand IS 'The weighted terms that feedback searches with.';

CREATE OR REPLACE FUNCTION feedback(
    query text, relevant KEY_TYPE[] DEFAULT pgir._not_given()::KEY_TYPE[], k bigint DEFAULT 10,
    model ranking DEFAULT pgir.bm25(), mode text DEFAULT 'any',
    filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT pgir._not_given()::KEY_TYPE[], skip bigint DEFAULT 0,
    method text DEFAULT 'rm3', documents int DEFAULT 10, terms int DEFAULT 20, query_weight float8 DEFAULT 0.7,
    non_relevant KEY_TYPE[] DEFAULT NULL, non_relevant_weight float8 DEFAULT 0.2, scores float8[] DEFAULT NULL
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
            IF pgir._given(relevant) IS NULL THEN
                SELECT array_agg(hit.id), array_agg(hit.score) INTO relevant, scores
                FROM @store@.search(query, documents, model, mode, filter, among) AS hit;
            END IF;
        END IF;
    END IF;
    RETURN QUERY
    SELECT hits.*
    FROM (SELECT array_agg(term) AS expanded, array_agg(weight) AS weights
          FROM @store@.expand(query, relevant, model, filter, among, method, documents, terms, query_weight,
                              non_relevant, non_relevant_weight, scores)) AS e,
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
