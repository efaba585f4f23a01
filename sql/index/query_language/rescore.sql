-- A clause adds to a score only where it matches. Where the lists cannot tell that, their scores are upper
-- bounds, and the best documents are scored again from their text.

-- For each of some documents and each term of a request: the member that the document has most often, what
-- that gains at a weight of 1, and the share that a language model gives whether or not it is there.
CREATE OR REPLACE FUNCTION _term_gains(
    permit _permit, request _request, model ranking, statistics _statistics, ids _key[]
) RETURNS TABLE (id _key, number int, member text, tf int, length int, gain float8, background float8)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET jit = off AS $$
#variable_conflict use_column
DECLARE
    numbered pgir._request := request;
    query_vector float8[];
BEGIN
    IF model.name = 'tfidf' THEN
        -- The vector is made by term, and these may repeat.
        numbered.terms := ARRAY(SELECT generate_series(1, cardinality(request.terms))::text);
        query_vector := pgir._tfidf_query_weights(numbered, model, statistics);
    END IF;
    RETURN QUERY
    WITH documents AS MATERIALIZED (
        SELECT id::@store@._key, length, bag
        FROM @store@._source_among(ids::KEY_TYPE[]),
             @store@._analysed(fields, NULL, @store@._pins(permit, fields))
    ),
    vectors AS MATERIALIZED (
        SELECT id, (SELECT jsonb_object_agg(term, weight)
                    FROM pgir._smart_vector(left(model.variant, 3), terms, tfs, dfs, statistics.documents))
                        AS vector
        FROM (SELECT id, array_agg(term) AS terms, array_agg(tf) AS tfs, array_agg(df) AS dfs
              FROM @store@._document_terms(permit, ids, with_df => substr(model.variant, 2, 1) <> 'n')
              WHERE model.name = 'tfidf' GROUP BY id) AS bags
    )
    SELECT id, number::int, member COLLATE "default", tf, length,
           CASE WHEN tf IS NULL THEN NULL
                WHEN model.name = 'tfidf' THEN coalesce(
                    (vector -> member)::float8 * query_vector[number] / nullif(weight, 0), 0)
                ELSE (SELECT held.share - lacking.share
                      FROM pgir._term_share(model, 1, df, cf, statistics.documents, statistics.tokens, tf,
                                            length) AS held,
                           pgir._term_share(model, 1, df, cf, statistics.documents, statistics.tokens, NULL,
                                            length) AS lacking) END,
           CASE WHEN pgir._is_language_model(model) THEN (
               SELECT share FROM pgir._term_share(model, weight, df, cf, statistics.documents,
                                                  statistics.tokens, NULL, length)) ELSE 0 END
    FROM documents LEFT JOIN vectors USING (id),
         unnest(request.terms, request.weights, statistics.dfs, statistics.cfs) WITH ORDINALITY
             AS asked (term, weight, df, cf, number),
         LATERAL (SELECT CASE WHEN pgir._is_term_set(term) THEN (
                             SELECT key FROM jsonb_each_text(bag) WHERE pgir._is_in_set(key, term)
                             ORDER BY pgir._tf_in(value) DESC, key COLLATE "C" LIMIT 1)
                                 ELSE term END AS member
                  OFFSET 0) AS best,
         pgir._tf_in(bag ->> member) AS tf
    WHERE df > 0;
END
$$;

-- What each scoring step adds to each of some documents. A row with no step says whether one matches.
CREATE OR REPLACE FUNCTION _step_shares(
    permit _permit, request _request, parsed _parsed, model ranking, statistics _statistics, ids _key[]
) RETURNS TABLE (id _key, step int, word_number int, number int, member text, tf int, is_best boolean,
                 share float8)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET jit = off AS $$
#variable_conflict use_column
DECLARE
    clause_count int := cardinality(parsed.clauses);
    matched_ids @store@._key[] := ids;
    matched jsonb[];
BEGIN
    IF (request.to_rescore).tree IS NOT NULL THEN
        SELECT array_agg(id), array_agg(to_jsonb(clauses)) INTO matched_ids, matched
        FROM @store@._matched_clauses(permit, parsed, ids)
        WHERE (request.parsed).tree IS NULL OR (pgir._verdict(parsed.tree, clauses, NULL)).is_match;
    END IF;
    RETURN QUERY
    WITH gains AS MATERIALIZED (
        SELECT id, step, clause, word_number, number, member, tf, weight, gain,
               CASE WHEN step = min(step) OVER (PARTITION BY id, number) THEN background
                   ELSE 0 END AS background,
               row_number() OVER (PARTITION BY id, word_number
                                  ORDER BY weight * gain DESC NULLS LAST, step) = 1
                   AS is_best
        FROM @store@._term_gains(permit, request, model, statistics, matched_ids)
        FULL JOIN pgir._scoring_steps(parsed) USING (number)
        WHERE id IS NOT NULL
    ),
    verdicts AS MATERIALIZED (
        SELECT id, CASE WHEN clauses IS NOT NULL THEN (pgir._verdict(
                   parsed.tree, ARRAY(SELECT jsonb_array_elements(clauses)::int),
                   ARRAY(SELECT (scores -> clause::text)::float8
                         FROM generate_series(1, clause_count) AS clause)
               )).adding END AS adding
        FROM unnest(matched_ids, matched) AS documents (id, clauses)
        FULL JOIN (SELECT id, jsonb_object_agg(clause, score) AS scores
                   FROM (SELECT id, clause, coalesce(sum(weight * gain), 0) AS score FROM gains WHERE is_best
                         GROUP BY id, clause) AS by_clause
                   GROUP BY id) AS by_document USING (id)
    )
    SELECT id, step, word_number, number, member, tf, is_best, coalesce(background, 0) + CASE WHEN adds THEN
               pgir._rounded(weight * gain * pgir._repeat_share(
                   model, row_number() OVER (PARTITION BY id, number, adds ORDER BY weight DESC, step)))
                       ELSE 0 END
    FROM (SELECT *, is_best AND gain IS NOT NULL AND (clause = ANY (adding)) IS NOT FALSE AS adds
          FROM verdicts FULL JOIN gains USING (id)) AS judged;
END
$$;

-- Scores the hits of the lists in order, until the k-th true score is ahead of every bound that is left.
CREATE OR REPLACE FUNCTION _rank_and_rescore(
    permit _permit, request _request, model ranking, among _key[], k int
)
RETURNS TABLE (id _key, score float8)
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
DECLARE
    statistics pgir._statistics := @store@._request_statistics(permit, request);
    -- A term that counts against a document gives no bound, and neither do alternatives under tf-idf.
    has_bounds boolean := NOT pgir._needs_text_for_alternatives(request, model) AND NOT EXISTS (
        SELECT FROM unnest(statistics.dfs) AS df
        WHERE pgir._idf(model, nullif(df, 0), statistics.documents) < 0);
    bounding pgir._request := request;
    depth bigint := CASE WHEN has_bounds THEN 8::bigint * k ELSE pgir._every_hit() END;
    hits @store@._key[];
    bounds float8[];
    done int := 0;
    batch int := k;
    ids @store@._key[];
    scores float8[];
BEGIN
    bounding.parsed := NULL;
    bounding.allows_no_term := false;
    bounding.statistics := statistics;
    <<deepening>>
    LOOP
        SELECT coalesce(array_agg(id), '{}'), array_agg(score) INTO hits, bounds
        FROM @store@._rank_and_check(permit, bounding, CASE WHEN has_bounds THEN model ELSE pgir.bm25() END,
                                     among, least(depth, pgir._every_hit())::int);
        WHILE done < cardinality(hits) LOOP
            batch := least(batch, 1000, cardinality(hits) - done);
            SELECT array_agg(id), array_agg(score) INTO ids, scores
            FROM (SELECT * FROM unnest(ids, scores) AS earlier (id, score)
                  UNION ALL
                  -- The two ways of adding up round differently, which must not break a tie.
                  SELECT id, CASE WHEN has_bounds AND total > bound - 1e-11 * (1 + abs(bound)) THEN bound
                      ELSE total END
                  FROM (SELECT id, sum(share) AS total
                        FROM @store@._step_shares(permit, request, request.to_rescore, model, statistics,
                                                  hits[done + 1:done + batch])
                        GROUP BY id) AS rescored
                  JOIN unnest(hits[done + 1:done + batch], bounds[done + 1:done + batch]) AS hit (id, bound)
                      USING (id)
                  ORDER BY score DESC, id LIMIT k) AS best;
            done := done + batch;
            EXIT deepening WHEN has_bounds AND (scores[k], hits[done]) >= (bounds[done], ids[k]);
            batch := batch + batch / 2 + 1;
        END LOOP;
        EXIT WHEN cardinality(hits) < depth OR cardinality(hits) = 0;
        depth := 16 * depth;
    END LOOP;
    RETURN QUERY
    SELECT * FROM unnest(ids, scores) AS scored (id, score)
    UNION ALL
    SELECT unnest(@store@._unscored_matches(permit, request, among, k)), least(0, scores[cardinality(scores)])
    WHERE request.allows_no_term AND (scores[k] > 0) IS NOT TRUE
    ORDER BY score DESC, id LIMIT k;
END
$$;
