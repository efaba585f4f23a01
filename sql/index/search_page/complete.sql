-- Completion for a search box. A first word is finished from the vocabulary. A later one is finished from the
-- rows that have the words before it, since the lists do not know what stands together.

CREATE OR REPLACE FUNCTION _first_words(
    permit _permit, selection jsonb, among _key[], lent jsonb, begun text, k bigint
) RETURNS TABLE (word text, df bigint)
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 10 SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off
AS $$
#variable_conflict use_column
DECLARE
    chosen _chosen_rows[] := _choose_rows(permit, selection, among, lent);
    best _spelling[] := _commonest_words(chosen, _letters(begun), k);
    terms text[] := ARRAY(SELECT DISTINCT term FROM unnest(best));
    dfs jsonb;
BEGIN
    IF _is_every_row(chosen) THEN
        SELECT jsonb_object_agg(term, df) INTO dfs FROM _term_counts(permit, terms) WHERE term IS NOT NULL;
    ELSE
        SELECT jsonb_object_agg(term, df) INTO dfs
        FROM (SELECT term, sum(cardinality(postings.slots)) AS df
              FROM unnest(chosen) AS each, _chosen_postings(each, terms) AS postings
              GROUP BY term) AS counted;
    END IF;
    RETURN QUERY SELECT word COLLATE "default", (dfs -> term)::bigint FROM unnest(best);
END
$$;

-- The words that follow a pattern in some rows, without their accents: in how many rows, and one of those.
CREATE OR REPLACE FUNCTION _continuations(ids _key[], pattern text)
RETURNS TABLE (letters text, df bigint, example text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT letters, count(*), min(example)
    FROM (SELECT number, (regexp_matches(letters, pattern, 'g'))[1] AS letters,
                 min(CASE WHEN NOT _is_ascii(word_text) THEN word_text END) AS example
          FROM (SELECT number, word_text COLLATE "C", _letters(word_text) COLLATE "C" AS letters
                FROM (SELECT number, _word_text(shown, _analysis()) AS word_text
                      FROM (SELECT number, _typewritten(_visible_text(unnest(fields), _analysis())) AS shown
                            FROM unnest(ids) WITH ORDINALITY AS given (key, number),
                                 LATERAL (SELECT fields FROM _source_at(key) LIMIT 1) AS found
                            OFFSET 0) AS fields
                      OFFSET 0) AS lowered
                OFFSET 0) AS texts
          GROUP BY 1, 2) AS by_row
    GROUP BY letters;
END;

-- The same with each word as it is written, commonest first.
CREATE OR REPLACE FUNCTION _commonest_continuations(ids _key[], pattern text, k bigint)
RETURNS TABLE (word text, df bigint)
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT coalesce((SELECT word FROM unnest(pgir._words(example, @store@._analysis())) AS word
                     WHERE @store@._letters(word) = letters LIMIT 1), letters) COLLATE "default", df
    FROM (SELECT * FROM @store@._continuations(ids, pattern) ORDER BY df DESC, letters LIMIT k) AS best;
END
$$;

-- The words that follow some typed ones, and in how many rows they do.
--
-- Where many rows have the typed words, a sample picks the commonest continuations, and the rows that have
-- those too are then counted. A sample that shows too few is followed by a larger one.
CREATE OR REPLACE FUNCTION _next_words(
    permit _permit, selection jsonb, among _key[], before text, begun text, k bigint
) RETURNS TABLE (word text, df bigint)
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
DECLARE
    analyzer pgir._analyzer_settings := @store@._analysis(@store@._pins(permit, ARRAY[before || begun]));
    pattern text := pgir._continuation_pattern(
        pgir._typed_words(@store@._letters(before), analyzer), @store@._letters(begun), analyzer);
    is_unspaced boolean := begun COLLATE "C" ~ ('[' || pgir._unspaced() || ']')
                           AND pgir._makes_bigrams(analyzer);
    terms text[] := pgir._sure_terms(before || CASE WHEN is_unspaced THEN begun ELSE '' END, analyzer);
    holders jsonb := pgir._both(selection, CASE WHEN terms <> '{}' THEN pgir._holding_all(terms) END);
    with_spares bigint := least(k, 1000000) + 200;  -- for the stop words that may be left out
    sample_size bigint := 1000;
    is_narrowed boolean := false;  -- to the rows with a word that starts so, which no stop word is
    ids @store@._key[];
    words text[];
    next_terms text[];
BEGIN
    LOOP
        ids := @store@._sampled_keys(permit, holders, among, sample_size);
        IF cardinality(ids) < sample_size THEN
            RETURN QUERY SELECT * FROM @store@._commonest_continuations(ids, pattern, with_spares)
                         WHERE NOT is_narrowed OR pgir._term(word, analyzer) IS NOT NULL LIMIT k;
            RETURN;
        END IF;
        -- Stop words alone would take every row to count, and find nothing.
        words := ARRAY(SELECT word FROM @store@._commonest_continuations(ids, pattern, with_spares)
                       WHERE terms <> '{}' AND NOT is_narrowed OR pgir._term(word, analyzer) IS NOT NULL
                       LIMIT k);
        EXIT WHEN cardinality(words) = k;
        IF NOT is_narrowed AND NOT is_unspaced AND length(begun) >= (CASE WHEN terms = '{}' THEN 1 ELSE 2 END)
           AND NOT EXISTS (SELECT FROM unnest(words) AS word WHERE pgir._term(word, analyzer) IS NULL) THEN
            holders := pgir._both(holders, to_jsonb(ARRAY(
                SELECT DISTINCT term FROM @store@._wildcard_words(permit, begun || '*', NULL, false))));
            is_narrowed := true;
        END IF;
        sample_size := 8 * sample_size;
    END LOOP;

    words := ARRAY(SELECT @store@._letters(word) FROM unnest(words) AS word);
    analyzer := @store@._analysis(@store@._pins(permit, words));
    next_terms := ARRAY(SELECT (pgir._sure_terms(word, analyzer))[1] FROM unnest(words) AS word);
    IF array_position(next_terms, NULL) IS NULL THEN
        holders := pgir._both(holders, to_jsonb(next_terms));
    END IF;
    RETURN QUERY
    SELECT *
    FROM @store@._commonest_continuations(@store@._keys(permit, pgir._within(ROW(holders, NULL), pgir._holding_keys(among))), pattern, NULL)
    WHERE @store@._letters(word) = ANY (words);
END
$$;

CREATE OR REPLACE FUNCTION complete(
    prefix text, k bigint DEFAULT 10,
    filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT pgir._not_given()::KEY_TYPE[]
) RETURNS TABLE (suggestion text, df bigint)
LANGUAGE plpgsql STABLE ROWS 10 SET plan_cache_mode = force_generic_plan SET jit = off AS $$
#variable_conflict use_column
DECLARE
    permit @store@._permit := CASE WHEN pgir._check_search(prefix, pgir.bm25(), 'any', k)
                              THEN @store@._permit() END;
    kept record := @store@._narrowing(permit, filter, pgir._given(among)::@store@._key[]);
    typed text COLLATE "C" := pgir._word_text(prefix, @store@._analysis());
    words text[] := pgir._typed_words(typed, @store@._analysis());
    last_word text := words[cardinality(words)];
    begun text := CASE WHEN right(typed, length(last_word)) = last_word THEN last_word ELSE '' END;
    before text := left(typed, length(typed) - length(begun));
BEGIN
    IF cardinality(words) > 100 OR octet_length(typed) > 2000 THEN
        RETURN;  -- nobody types so much, and its pattern would be slow to compile
    ELSIF cardinality(words) = 1 AND begun <> '' THEN
        RETURN QUERY SELECT before COLLATE "default" || word, df
                     FROM @store@._first_words(
                         permit, kept.selection, kept.among,
                         @store@._lent_texts(permit, kept.selection, kept.among), begun, k);
    ELSIF cardinality(words) > 0 THEN
        -- After a hyphen or the like, the next word follows at once.
        before := before || CASE WHEN begun = '' AND before !~ '[-[:space:]_/.''@]$' THEN ' ' ELSE '' END;
        RETURN QUERY SELECT before COLLATE "default" || word, df
                     FROM @store@._next_words(permit, kept.selection, kept.among, before, begun, k);
    END IF;
END
$$;
COMMENT ON FUNCTION complete IS
    'The text with its last word finished or the next one added, as some rows have it, commonest first.';
