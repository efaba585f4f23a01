-- One document's score, word by word.

CREATE OR REPLACE FUNCTION explain(
    query text, id KEY_TYPE, model ranking DEFAULT pgir.bm25(), mode text DEFAULT 'any'
) RETURNS TABLE (word text, term text, tf int, df bigint, length int, idf float8, score float8)
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET jit = off SET max_parallel_workers_per_gather = 0
AS $$
#variable_conflict use_column
DECLARE
    plain_query text := query;
    parsed _parsed;
    given text[];
    weights float8[];
BEGIN
    IF _check_search(query, model, mode) AND mode = 'query' THEN
        parsed := _read_query(query);
        SELECT * INTO given, weights FROM _scoring_terms(parsed);
        plain_query := NULL;
    END IF;
    RETURN QUERY
    WITH words AS (
        SELECT place, ltrim(word) AS word, _term(word, _analysis()) COLLATE "C" AS term
        FROM unnest(array_remove(_query_words(plain_query, _analysis()), '')) WITH ORDINALITY AS w (word, place)
        WHERE mode <> 'all' OR NOT _is_extra(word)
        UNION ALL
        SELECT place, ltrim(coalesce(_step_key(word, term), term)), term
        FROM unnest(parsed.steps) WITH ORDINALITY
            AS steps (clause, side, step, size, term, word, weight, place)
        WHERE weight IS NOT NULL AND coalesce(_step_key(word, term), term) IS NOT NULL
    ),
    query_terms AS MATERIALIZED (SELECT * FROM _query_terms(plain_query, _analysis(), model, given, weights, mode)),
    counts AS MATERIALIZED (
        SELECT term, df, cf FROM _reader_terms WHERE term = ANY (ARRAY(SELECT term FROM query_terms))
    ),
    document AS MATERIALIZED (
        SELECT bag.*, documents, tokens, _slope(model, documents, tokens) AS slope
        FROM _source, _analysed(fields) AS bag, _reader_stats
        WHERE _source.id = explain.id
    ),
    under_tfidf AS MATERIALIZED (
        SELECT term, points
        FROM _tfidf_points(ARRAY(SELECT term FROM query_terms), ARRAY(SELECT emphasis FROM query_terms),
                           given IS NOT NULL, model, ARRAY[explain.id])
        WHERE model.name = 'tfidf'
    ),
    shares AS (
        SELECT term, df, CASE WHEN model.name = 'tfidf' THEN _smart_df('t', df, documents)
                              ELSE _idf(model, df, documents) END AS idf,
               CASE WHEN model.name = 'tfidf' THEN under_tfidf.points ELSE
                   coalesce(_points(weight, rarity,
                                    _thinness((terms -> term)::float8, length, model.base, slope),
                                    model.gain, model.bonus), 0)
                   + _background_points(model, weight, rarity)
                   + _length_points(_length_weight(model, weight), length, model.base)
               END AS points
        FROM document, query_terms JOIN counts USING (term) LEFT JOIN under_tfidf USING (term),
             _coefficients(model, emphasis, df, cf, documents, tokens)
    )
    SELECT word, term, coalesce((terms -> term)::int, 0), coalesce(df, 0), length, idf,
           CASE WHEN place = min(place) OVER (PARTITION BY term)
                     AND CASE mode WHEN 'all' THEN every(terms ? term) OVER ()
                                   WHEN 'query' THEN (SELECT _satisfying(parsed, ARRAY[explain.id]) <> '{}')
                                   ELSE true END
                THEN coalesce(_score(points), 0) ELSE 0 END
    FROM document, words LEFT JOIN shares USING (term)
    ORDER BY place;
END
$$;
COMMENT ON FUNCTION explain IS
    'Why a document has its score: a row for each word of the query. A term''s share is in its first row.';
