-- One document's score, word by word.

CREATE OR REPLACE FUNCTION explain(
    query text, id KEY_TYPE, model ranking DEFAULT pgir.bm25(), mode text DEFAULT 'any'
) RETURNS TABLE (word text, term text, tf int, df bigint, length int, idf float8, score float8)
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET jit = off SET max_parallel_workers_per_gather = 0
AS $$
#variable_conflict use_column
DECLARE
    permit @store@._permit := CASE WHEN pgir._check_search(query, model, mode) THEN @store@._permit() END;
    request pgir._request := @store@._make_request(permit, query, NULL, NULL, model, mode, NULL, false);
    statistics pgir._statistics := coalesce(request.statistics, @store@._term_statistics(permit, request.terms));
    ids @store@._key[] := ARRAY[explain.id];
    is_match boolean := request.possible IS NULL
                        OR cardinality(@store@._matching_keys(permit, request, ids)) > 0;
    pinned pgir._analyzer_settings := @store@._pins(permit, ARRAY[query]);
    steps pgir._step[];
BEGIN
    IF mode = 'query' THEN
        steps := (@store@._read_query(permit, query)).steps;
        query := NULL;
    END IF;
    RETURN QUERY
    WITH words AS (
        SELECT place, ltrim(word) AS word, pgir._indexed_term(word, @store@._analysis(pinned)) COLLATE "C" AS term
        FROM unnest(array_remove(pgir._query_words(query, @store@._analysis(pinned)), ''))
            WITH ORDINALITY AS w (word, place)
        UNION ALL
        SELECT place, ltrim(coalesce(pgir._step_key(word, term), term)), term
        FROM unnest(steps) WITH ORDINALITY AS steps (clause, side, step, size, term, word, weight, place)
        WHERE weight IS NOT NULL AND coalesce(pgir._step_key(word, term), term) IS NOT NULL
    ),
    document AS MATERIALIZED (
        SELECT length, bag
        FROM @store@._source_at(explain.id), @store@._analysed(fields, NULL, @store@._pins(permit, fields))
    ),
    under_tfidf AS MATERIALIZED (
        SELECT term COLLATE "C", share FROM @store@._tfidf_shares(permit, request, model, ids)
        WHERE model.name = 'tfidf'
    ),
    shares AS (
        SELECT term, df,
               CASE WHEN model.name = 'tfidf' THEN pgir._smart_df('t', df, statistics.documents)
                    ELSE pgir._idf(model, df, statistics.documents) END AS idf,
               CASE WHEN model.name = 'tfidf' THEN under_tfidf.share ELSE (
                   SELECT share FROM pgir._term_share(model, weight, df, cf, statistics.documents,
                                                      statistics.tokens, pgir._tf_in(bag ->> term), length))
               END AS share
        FROM document,
             unnest(request.terms, request.weights, statistics.dfs, statistics.cfs) AS asked (term, weight, df, cf)
             LEFT JOIN under_tfidf USING (term)
        WHERE df > 0
    )
    SELECT word, term, coalesce(pgir._tf_in(bag ->> term), 0), coalesce(df, 0), length, idf,
           CASE WHEN is_match AND place = min(place) OVER (PARTITION BY term) THEN coalesce(share, 0) ELSE 0 END
    FROM document, words LEFT JOIN shares USING (term)
    ORDER BY place;
END
$$;
COMMENT ON FUNCTION explain IS
    'Why a document has its score: a row for each word of the query. A term''s share is in its first row.';
