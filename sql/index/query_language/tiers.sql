-- Modes web and instant rank in tiers. First come the rows with a field that is exactly the query, and then
-- the matches of each reading of it, from the strictest. Each step up adds a bonus that no difference in
-- score can make up, so scores fall with rank.

CREATE OR REPLACE FUNCTION _readings(mode text) RETURNS text[]
LANGUAGE sql IMMUTABLE
RETURN CASE mode WHEN 'instant' THEN ARRAY['whole', 'unfinished', 'corrected'] ELSE ARRAY['whole'] END;

-- The term for a field that is exactly the query. An exclusion is not text to be found.
CREATE OR REPLACE FUNCTION _exact_term(query text, mode text) RETURNS text
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    analyzer _analyzer_settings := _analysis();
BEGIN
    IF mode = 'web' AND strpos(query, '-') > 0
       AND EXISTS (SELECT FROM unnest(_web_tokens(_box_text(query))) AS token WHERE _is_exclusion(token)) THEN
        RETURN NULL;
    END IF;
    analyzer.html := false;
    RETURN _whole_field_term(query, analyzer);
END
$$;

-- More than any two documents' scores can differ by: each word at its rarest, and repeated without end.
CREATE OR REPLACE FUNCTION _tier_bonus(query text, request _request, model ranking, statistics _statistics)
RETURNS float8
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    documents float8 := greatest(statistics.documents, 2);
    tokens float8 := greatest(statistics.tokens, 2);
    words int := cardinality(_query_words(_box_text(query), _analysis()));
BEGIN
    RETURN CASE WHEN model.name IN ('tfidf', 'in_expb2') THEN 1e6 ELSE (
        SELECT ceil(1 + greatest((SELECT sum(weight) FROM unnest(request.weights) AS weight), words, 0)
                        * (abs(most.share) + 2 * abs(fewest.share) + abs(common.share)))
        FROM _term_share(model, 1, 1, 1, documents, tokens, 1e9, 1) AS most,
             _term_share(model, 1, 1, 1, documents, tokens, NULL, 1e9) AS fewest,
             _term_share(model, 1, documents, tokens, documents, tokens, 1, 1) AS common) END;
END
$$;

CREATE OR REPLACE FUNCTION _instant_request(permit _permit, query text, reading text, model ranking)
RETURNS _request
LANGUAGE sql STABLE
RETURN _request_for(_parsed_query(permit, query, 'instant', reading), model, _uses_pairs());

-- A request for the matches of all the tiers together.
CREATE OR REPLACE FUNCTION _all_tiers(permit _permit, query text, mode text) RETURNS _request
LANGUAGE plpgsql STABLE AS $$
DECLARE
    exact jsonb := to_jsonb(array_remove(ARRAY[@store@._exact_term(query, mode)], NULL));
    request pgir._request := CASE mode
        WHEN 'instant' THEN @store@._instant_request(permit, query, 'corrected', pgir.bm25())
        ELSE @store@._query_request(permit, query, mode, pgir.bm25()) END;
BEGIN
    request.possible := pgir._connected('or', ARRAY[exact, pgir._match_selection(request, request.possible)]);
    request.certain := pgir._connected('or', ARRAY[exact, pgir._match_selection(request, request.certain)]);
    request.allows_no_term := true;
    RETURN request;
END
$$;

CREATE OR REPLACE FUNCTION _top_of_tier(permit _permit, request _request, model ranking, among _key[], k int)
RETURNS TABLE (id _key, score float8)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM _rank_and_check(permit, request, model, among, k) WHERE ((request).to_rescore).tree IS NULL
    UNION ALL
    SELECT * FROM _rank_and_rescore(permit, request, model, among, k)
    WHERE ((request).to_rescore).tree IS NOT NULL;
END;

-- A lower tier is searched only if the higher ones gave fewer than k, and so all that they have.
CREATE OR REPLACE FUNCTION _rank_by_tiers(
    permit _permit, request _request, model ranking, among _key[], k int
)
RETURNS TABLE (id _key, score float8)
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
DECLARE
    exact_term text := @store@._exact_term(request.box_query, request.box_mode);
    statistics pgir._statistics := @store@._term_statistics(permit, ARRAY[coalesce(exact_term, '')]);
    bonus float8 := CASE WHEN statistics.dfs[1] > 0 OR request.box_mode = 'instant'
                         THEN @store@._tier_bonus(request.box_query, request, model, statistics) ELSE 0 END;
    readings text[] := @store@._readings(request.box_mode);
    lowest int := cardinality(readings);
    asked pgir._request;
    ids @store@._key[] := '{}';
    scores float8[] := '{}';
BEGIN
    FOR tier IN CASE WHEN statistics.dfs[1] > 0 THEN 0 ELSE 1 END .. lowest LOOP
        EXIT WHEN cardinality(ids) >= k;
        asked := CASE WHEN tier <= 1 THEN request
                      ELSE @store@._instant_request(permit, request.box_query, readings[tier], model) END;
        IF tier = 0 THEN
            asked.possible := jsonb_build_array(exact_term);
            asked.certain := asked.possible;
            asked.parsed := NULL;
            asked.allows_no_term := true;
        END IF;
        IF tier <> 1 AND request.box_selection IS NOT NULL THEN
            asked.possible := pgir._both(asked.possible, request.box_selection);
        END IF;
        IF tier <> 1 AND request.box_filter IS NOT NULL THEN
            asked := @store@._with_filter(permit, asked, request.box_filter, k < pgir._every_hit());
        END IF;
        SELECT ids || array_agg(id), scores || array_agg(score + (lowest - tier) * bonus) INTO ids, scores
        FROM @store@._top_of_tier(permit, asked, model, among, k) WHERE id NOT IN (SELECT unnest(ids));
    END LOOP;
    RETURN QUERY SELECT * FROM unnest(ids, scores) AS hits (id, score) ORDER BY score DESC, id LIMIT k;
END
$$;

-- The exact top k of any request.
CREATE OR REPLACE FUNCTION _exact_top(permit _permit, request _request, model ranking, among _key[], k int)
RETURNS TABLE (id _key, score float8)
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF request.box_mode IS NOT NULL THEN
        RETURN QUERY SELECT * FROM @store@._rank_by_tiers(permit, request, model, among, k);
    ELSIF k > 0 THEN
        RETURN QUERY SELECT * FROM @store@._top_of_tier(permit, request, model, among, k);
    END IF;
END
$$;
