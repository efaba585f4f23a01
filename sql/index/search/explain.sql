-- One document's score, word by word.

CREATE OR REPLACE FUNCTION _shown_idf(model ranking, df float8, documents float8) RETURNS float8
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN (model).name = 'tfidf' THEN _smart_df('t', df, documents)
            ELSE _idf(model, df, documents) END;

CREATE OR REPLACE FUNCTION _explain_words(
    permit _permit, request _request, query text, key _key, model ranking
)
RETURNS TABLE (word text, term text, tf int, df bigint, length int, idf float8, score float8)
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET jit = off SET max_parallel_workers_per_gather = 0
AS $$
#variable_conflict use_column
DECLARE
    statistics pgir._statistics := @store@._request_statistics(permit, request);
    ids @store@._key[] := ARRAY[key];
    is_match boolean := request.possible IS NULL
                        OR cardinality(@store@._matching_keys(permit, request, ids)) > 0;
    pinned pgir._analyzer_settings := @store@._pins(permit, ARRAY[query]);
BEGIN
    RETURN QUERY
    WITH words AS (
        SELECT place, ltrim(word) AS word,
               pgir._indexed_term(word, @store@._analysis(pinned)) COLLATE "C" AS term
        FROM unnest(array_remove(pgir._query_words(query, @store@._analysis(pinned)), ''))
            WITH ORDINALITY AS w (word, place)
    ),
    document AS MATERIALIZED (
        SELECT length, bag
        FROM @store@._source_at(key), @store@._analysed(fields, NULL, @store@._pins(permit, fields))
    ),
    under_tfidf AS MATERIALIZED (
        SELECT term COLLATE "C", share FROM @store@._tfidf_shares(permit, request, model, ids)
        WHERE model.name = 'tfidf'
    ),
    shares AS (
        SELECT term, df,
               @store@._shown_idf(model, df, statistics.documents) AS idf,
               CASE WHEN model.name = 'tfidf' THEN under_tfidf.share ELSE (
                   SELECT share FROM pgir._term_share(model, weight, df, cf, statistics.documents,
                                                      statistics.tokens, pgir._tf_in(bag ->> term), length))
               END AS share
        FROM document,
             unnest(request.terms, request.weights, statistics.dfs, statistics.cfs)
                 AS asked (term, weight, df, cf)
             LEFT JOIN under_tfidf USING (term)
        WHERE df > 0
    )
    SELECT word, term, coalesce(pgir._tf_in(bag ->> term), 0), coalesce(df, 0), length, idf,
           CASE WHEN is_match AND place = min(place) OVER (PARTITION BY term) THEN coalesce(share, 0)
               ELSE 0 END
    FROM document, words LEFT JOIN shares USING (term)
    ORDER BY place;
END
$$;

-- A row for each place of each clause that can score. Of a word's alternatives, it shows the document's best.
CREATE OR REPLACE FUNCTION _explain_clauses(
    permit _permit, request _request, parsed _parsed, is_match boolean, key _key, model ranking
) RETURNS TABLE (word text, term text, tf int, df bigint, length int, idf float8, score float8)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET jit = off AS $$
#variable_conflict use_column
DECLARE
    statistics pgir._statistics := @store@._request_statistics(permit, request);
BEGIN
    request.parsed := NULL;
    RETURN QUERY
    WITH shares AS MATERIALIZED (
        SELECT word_number, sum(share) AS share, min(member) FILTER (WHERE is_best AND tf > 0) AS member,
               min(tf) FILTER (WHERE is_best) AS tf, statistics.dfs[min(number) FILTER (WHERE is_best)] AS df
        FROM @store@._step_shares(permit, request, parsed, model, statistics, ARRAY[key]) GROUP BY word_number
    ),
    places AS (
        SELECT min(ordinality) AS word_number,
               (array_agg(CASE WHEN strpos(word, '*') > 0 OR term IS NULL THEN word
                               WHEN pgir._is_term_set(term) THEN (pgir._set_prefixes(term))[1] || '*' END
                          ORDER BY ordinality))[1] AS written,
               coalesce((array_agg(term ORDER BY weight DESC, ordinality)
                             FILTER (WHERE NOT pgir._is_term_set(term)))[1],
                        (pgir._set_members(min(term) FILTER (WHERE pgir._is_term_set(term))))[1])
                            AS first_term
        FROM unnest(parsed.steps) WITH ORDINALITY WHERE weight IS NOT NULL GROUP BY clause, side, place
    )
    SELECT coalesce(written, first_term, '') COLLATE "default",
           coalesce(member COLLATE "C", first_term) COLLATE "default",
           coalesce(tf, 0), coalesce(df, 0), length, @store@._shown_idf(model, df, statistics.documents),
           CASE WHEN is_match THEN coalesce(share, 0) ELSE 0 END
    FROM @store@._source_at(key), @store@._analysed(fields, NULL, @store@._pins(permit, fields)),
         places LEFT JOIN shares USING (word_number)
    ORDER BY word_number;
END
$$;

CREATE OR REPLACE FUNCTION _explain_text(query text, id KEY_TYPE, model ranking, mode text)
RETURNS TABLE (word text, term text, tf int, df bigint, length int, idf float8, score float8)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET jit = off AS $$
#variable_conflict use_column
DECLARE
    permit @store@._permit := CASE WHEN pgir._check_search(query, model, mode) THEN @store@._permit() END;
    ids @store@._key[] := ARRAY[id];
    exact_term text := CASE WHEN mode IN ('web', 'instant') THEN @store@._exact_term(query, mode) END;
    is_exact boolean := exact_term IS NOT NULL
                        AND @store@._selected_count(permit, jsonb_build_array(exact_term), ids) > 0;
    parsed pgir._parsed;
    request pgir._request;
    is_match boolean;
    readings text[] := @store@._readings(mode);
    reached int;
    bonus float8;
BEGIN
    IF mode IN ('any', 'all') THEN
        request := @store@._parse_request(permit, query, NULL, NULL, model, mode);
        IF @store@._may_have_synonyms(request.terms) IS NOT TRUE THEN
            RETURN QUERY SELECT * FROM @store@._explain_words(permit, request, query, ids[1], model);
            RETURN;
        END IF;
    END IF;
    FOR tier IN 1 .. cardinality(readings) LOOP
        parsed := @store@._parsed_query(permit, query, mode, readings[tier]);
        request := pgir._request_for(parsed, model, @store@._uses_pairs());
        IF tier = 1 AND (is_exact OR mode = 'instant') THEN
            bonus := @store@._tier_bonus(query, request, model, @store@._term_statistics(permit, ARRAY['']));
        END IF;
        is_match := is_exact OR cardinality(@store@._matching_keys(permit, request, ids)) > 0;
        reached := tier;
        EXIT WHEN is_match;
    END LOOP;
    RETURN QUERY
    SELECT * FROM @store@._explain_clauses(permit, request, parsed, is_match, ids[1], model)
    UNION ALL
    SELECT reason, NULL, 0, 0, length, NULL, bonus
    FROM (VALUES ('(as typed)', reached <= 2 AND mode = 'instant'),
                 ('(whole words)', reached = 1 AND mode = 'instant'),
                 ('(exact field)', is_exact)) AS tiers (reason, holds),
         @store@._source_at(_explain_text.id), @store@._analysed(fields, NULL, NULL)
    WHERE holds AND bonus IS NOT NULL;
END
$$;

CREATE OR REPLACE FUNCTION explain(
    query text, id KEY_TYPE, model ranking DEFAULT pgir.bm25(), mode text DEFAULT 'any',
    boost text DEFAULT NULL
) RETURNS TABLE (word text, term text, tf int, df bigint, length int, idf float8, score float8)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET jit = off AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    WITH words AS MATERIALIZED (SELECT * FROM @store@._explain_text(query, explain.id, model, mode))
    SELECT * FROM words
    UNION ALL
    SELECT '(boost)', boost, 0, 0, length, factor, total * (pgir._checked_boost(factor, boost, id::text) - 1)
    FROM (SELECT min(length) AS length, sum(score) AS total FROM words) AS unboosted,
         @store@._row_values(ARRAY[explain.id], boost, NULL)
    WHERE boost IS NOT NULL AND total IS NOT NULL;
END
$$;
COMMENT ON FUNCTION explain IS
    'Why a document has its score: a row for each word of the query. A term''s share is in its first row.';
