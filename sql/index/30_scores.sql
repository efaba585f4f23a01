-- Scoring every match, with no pruning.

CREATE OR REPLACE FUNCTION scores(
    query text, model ranking DEFAULT pgir.bm25(), mode text DEFAULT 'any',
    filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT '[-1:-1]={NULL}'
) RETURNS TABLE (id KEY_TYPE, score float8)
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off SET max_parallel_workers_per_gather = 0
SET enable_seqscan = on SET enable_bitmapscan = on SET work_mem = '64MB'
AS $$
#variable_conflict use_column
DECLARE
    lowered text := _lower(query);
    wanted text[];
BEGIN
    SELECT terms INTO wanted FROM _query_terms(lowered, _analysis()) WHERE _check_search(query, model, mode);
    RETURN QUERY
    WITH found AS MATERIALIZED (SELECT * FROM _postings_by_term WHERE term = ANY (wanted)),
    query_terms AS MATERIALIZED (
        SELECT term, _idf(model, df, documents) AS idf, curve.*
        FROM (SELECT term, count(*) AS df, min(documents) AS documents, min(tokens) AS tokens
              FROM found GROUP BY term) AS counted,
             _curve(model, tokens::float8 / documents) AS curve
    ),
    scored AS (
        SELECT id, _score(sum(_points(idf, tf, length, gain, base, slope, bonus))) AS score
        FROM found JOIN query_terms USING (term)
        GROUP BY id
        HAVING mode = 'any' OR count(*) = cardinality(wanted)
    )
    SELECT id, score FROM scored
    WHERE (NOT _is_given(among) OR id IN (SELECT unnest(among)))
      AND (filter IS NULL OR id IN (SELECT unnest(_passing(filter, ARRAY(SELECT id FROM scored)))));
    -- A bad filter is an error even when nothing matches.
    IF NOT FOUND AND filter IS NOT NULL THEN
        PERFORM _passing(filter, '{}');
    END IF;
END
$$;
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

CREATE OR REPLACE FUNCTION explain(
    query text, id KEY_TYPE, model ranking DEFAULT pgir.bm25(), mode text DEFAULT 'any'
) RETURNS TABLE (word text, term text, tf int, df bigint, length int, idf float8, score float8)
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off SET max_parallel_workers_per_gather = 0
AS $$
#variable_conflict use_column
DECLARE
    lowered text := _lower(query);
BEGIN
    PERFORM _check_search(query, model, mode);
    RETURN QUERY
    WITH words AS MATERIALIZED (
        SELECT place, word, _term(word, _analysis()) COLLATE "C" AS term
        FROM unnest(array_remove(_words(lowered, _analysis()), '')) WITH ORDINALITY AS w (word, place)
    ),
    frequencies AS MATERIALIZED (
        SELECT term, df FROM terms WHERE term = ANY (ARRAY(SELECT term FROM words))
    ),
    document AS MATERIALIZED (
        SELECT bag.*, documents, curve.*
        FROM _source, _analysed(fields) AS bag, stats, _curve(model, avg_length) AS curve
        WHERE _source.id = explain.id
    ),
    shares AS (
        SELECT place, word, term, (terms ->> term)::int AS tf, df, length, gain, base, slope, bonus,
               _idf(model, df, documents) AS idf,
               place = min(place) OVER (PARTITION BY term) AS is_first
        FROM document, words LEFT JOIN frequencies USING (term)
    )
    SELECT word, term, coalesce(tf, 0), coalesce(df, 0), length, CASE WHEN df > 0 THEN idf END,
           CASE WHEN tf > 0 AND is_first
                     AND (mode = 'any' OR every(tf IS NOT NULL OR term IS NULL) OVER ())
                THEN _score(_points(idf, tf, length, gain, base, slope, bonus)) ELSE 0 END
    FROM shares
    ORDER BY place;
END
$$;
COMMENT ON FUNCTION explain IS
    'Why a document has its score: a row for each word of the query. A repeated term counts once.';
