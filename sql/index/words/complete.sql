-- Completion for a search box. A first word is finished from the vocabulary. A later one is finished from the
-- stored terms of the rows that have the words before it, since the lists do not know what stands together.

-- The words of some terms that start with some letters.
CREATE OR REPLACE FUNCTION _words_starting(chosen _scope[], terms text[], start text)
RETURNS TABLE (word text, term text, occurrences bigint)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT word, term, occurrences FROM _spellings_of(chosen, terms)
    WHERE is_word AND _letters(word) COLLATE "C" ^@ start AND NOT _is_stop_term(term);
END;

-- No word is commoner than its term. So the words of the terms with the highest bounds give a threshold, and only
-- the terms that reach it can have better ones.
CREATE OR REPLACE FUNCTION _first_words(chosen _scope[], start text, k bigint) RETURNS TABLE (word text, df bigint)
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH bounds AS (SELECT term, cf FROM _term_bounds(chosen, start, 0)),
    leaders AS (SELECT ARRAY(SELECT term FROM bounds ORDER BY cf DESC LIMIT k) || _stray_terms(chosen, start) AS terms),
    first AS (SELECT found.* FROM leaders, _words_starting(chosen, terms, start) AS found),
    threshold AS (SELECT coalesce((SELECT occurrences FROM first ORDER BY 1 DESC OFFSET k - 1 LIMIT 1), 1)),
    possible AS MATERIALIZED (
        SELECT array_agg(term) AS terms FROM bounds
        WHERE cf >= (TABLE threshold) AND term NOT IN (SELECT unnest(terms) FROM leaders)
    ),
    rivals AS MATERIALIZED (
        SELECT array_agg(term) AS terms FROM possible, _chosen_counts(chosen, terms) WHERE cf >= (TABLE threshold)
    )
    SELECT word COLLATE "default", (_statistics_in(chosen, ARRAY[term])).dfs[1]
    FROM (TABLE first UNION ALL SELECT found.* FROM rivals, _words_starting(chosen, terms, start) AS found
          ORDER BY occurrences DESC, word LIMIT k) AS best;
END;

-- The words that follow a phrase and start with some letters, accents aside, and in how many rows they do. Of very
-- many rows, those with the lowest keys stand for all.
CREATE OR REPLACE FUNCTION _next_words(chosen _scope[], phrase _word[], start text)
RETURNS TABLE (word text, df bigint)
LANGUAGE plpgsql STABLE ROWS 10 SET search_path FROM CURRENT AS $$
#variable_conflict use_column
DECLARE
    wanted text[] := ARRAY(SELECT _letters(written) FROM unnest(phrase));
    size int := cardinality(wanted);
    strays text[] := CASE WHEN start = '' THEN '{}' ELSE _stray_terms(chosen, start) END;
    next _word := _word_of(start, strays, _term_starts(start));
    -- Where accents change a stem, a row may have another term for a word, but its lists have the plain one too.
    before text := CASE WHEN NOT _stems_with_accents(_analysis()) THEN (_literals(ARRAY[_phrase_of(phrase)]))[1] END;
    holding jsonb := _joined('and', ARRAY(
        SELECT to_jsonb(ARRAY(SELECT unnest(terms) UNION SELECT _token_term(_letters(written), _analysis())))
        FROM unnest(phrase) WHERE kind <> 'filler' AND terms IS NOT NULL
        UNION ALL
        SELECT _word_selection(next) WHERE start <> ''));
    patterns text[] := ARRAY(SELECT '%' || _like_literal(concat(rtrim(before), literal)) || '%'
                             FROM unnest(_literals(ARRAY[_phrase_of(ARRAY[next])])) AS literal);
    holders _chosen_rows[] := ARRAY(
        SELECT ROW(scope, _listed(ROW(scope, slots, is_complement)), false)::_chosen_rows
        FROM (SELECT unnest(chosen) AS scope) AS each, _selected(scope, holding, (scope).visible));
    held bigint := _row_count(holders);
    sample_size bigint := CASE WHEN held > 25000 THEN 5000 ELSE held END;
BEGIN
    RETURN QUERY
    SELECT mode() WITHIN GROUP (ORDER BY words[at + 1]) COLLATE "default",
           pg_catalog.count(DISTINCT id) * held / sample_size  -- a key of text would fit the index's count too
    FROM (SELECT id, string_to_array(written, ' ') AS words, string_to_array(_letters(written), ' ') AS plain
          FROM (SELECT id, terms, spellings FROM unnest(holders), _documents_at((scope).part, slots)
                ORDER BY id LIMIT sample_size) AS sample, _stored_lines(terms, spellings, NULL),
               LATERAL (SELECT string_agg(_spelt(token, entry), ' ') COLLATE "C" AS written
                        FROM (SELECT unnest(tokens), unnest(entries)) AS pairs (token, entry)) AS spelt
          WHERE terms LIKE ANY (patterns) OFFSET 0) AS lines,
         unnest(array_positions(plain, wanted[size])) AS at
    WHERE plain[at - size + 1:at] = wanted AND plain[at + 1] ^@ start
      AND plain[at + 1] > ' ' AND strpos(words[at + 1], '#') = 0
    GROUP BY plain[at + 1] ORDER BY 2 DESC, plain[at + 1];
END
$$;

CREATE OR REPLACE FUNCTION _completions_of(permit _permit, rows _rows, prefix text, k bigint)
RETURNS TABLE (suggestion text, df bigint)
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 10 SET search_path FROM CURRENT FIXED_PLANS AS $$
#variable_conflict use_column
DECLARE
    chosen _scope[] := _chosen_scopes(permit, rows);
    typed text COLLATE "C" := _normalised(prefix, _analysis());
    words _word[] := _literal_words(prefix, _analysis());
    last_word text := words[cardinality(words)].written;
    begun text := CASE WHEN right(typed, length(last_word)) = last_word THEN last_word ELSE '' END;
    before text := left(typed, length(typed) - length(begun));
BEGIN
    IF cardinality(words) NOT BETWEEN 1 AND 100 THEN
        RETURN;
    ELSIF begun <> '' THEN
        words := trim_array(words, 1);
    ELSIF before !~ '[-[:space:]_/.''@]$' THEN
        before := before || ' ';  -- after a hyphen or the like, the next word follows at once
    END IF;
    IF cardinality(words) = 0 THEN
        RETURN QUERY SELECT before COLLATE "default" || word, df FROM _first_words(chosen, _letters(begun), k);
    ELSE
        RETURN QUERY SELECT before COLLATE "default" || word, df
                     FROM _next_words(chosen, words, _letters(begun)) LIMIT k;
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION complete(
    prefix text, k bigint DEFAULT 10,
    filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT pgir._not_given()::KEY_TYPE[]
) RETURNS TABLE (suggestion text, df bigint)
LANGUAGE plpgsql STABLE ROWS 10 SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    permit @store@._permit := CASE WHEN pgir._check_search(prefix, pgir.bm25(), 'any', k)
                              THEN @store@._permit() END;
    kept pgir._rows := @store@._matching(
        permit, @store@._plan(permit, NULL, 'any', NULL, filter, pgir._given(among)::@store@._key[]));
BEGIN
    IF k > 0 AND octet_length(prefix) <= 2000 THEN  -- nobody types more
        RETURN QUERY SELECT * FROM @store@._completions_of(permit, kept, prefix, k);
    END IF;
END
$$;
COMMENT ON FUNCTION complete IS
    'The text with its last word finished or the next one added, as some rows have it, commonest first.';
