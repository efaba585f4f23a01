-- Completion for a search box. A first word is finished from the vocabulary. A later one is finished from the
-- stored terms of the rows that have the words before it, since the lists do not know what stands together.

-- The k commonest words of some terms that start with some letters.
CREATE OR REPLACE FUNCTION _commonest_words(chosen _chosen_rows[], terms text[], start text, k bigint)
RETURNS _spelling[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN ARRAY(SELECT ROW(word, term, occurrences)::_spelling FROM _spellings_of(chosen, terms)
                 WHERE is_word AND _letters(word) COLLATE "C" ^@ start AND NOT _is_stop_term(term)
                 ORDER BY occurrences DESC, word LIMIT k);
END
$$;

-- No word is commoner than its term. So the words of the terms with the highest bounds give a threshold, and only
-- the terms that reach it can have better ones.
CREATE OR REPLACE FUNCTION _first_words(chosen _chosen_rows[], start text, k bigint)
RETURNS TABLE (word text, df bigint)
LANGUAGE plpgsql STABLE ROWS 10 SET search_path FROM CURRENT AS $$
#variable_conflict use_column
DECLARE
    wanted int := least(k, 1000000);
    terms text[];
    negated_bounds bigint[];  -- rising, for width_bucket
    best _spelling[];
    threshold bigint;
BEGIN
    SELECT array_agg(term), array_agg(-cf) INTO terms, negated_bounds
    FROM (SELECT term, cf FROM _term_bounds(chosen, start, 0) ORDER BY cf DESC) AS ordered;
    best := _commonest_words(chosen, terms[:wanted] || _stray_terms(chosen, start), start, k);
    threshold := coalesce(best[wanted].occurrences, 1);
    terms := ARRAY(SELECT term FROM _chosen_counts(chosen, terms[wanted + 1:width_bucket(-threshold, negated_bounds)])
                   WHERE cf >= threshold);
    best := ARRAY(SELECT spelling FROM unnest(best || _commonest_words(chosen, terms, start, k)) AS spelling
                  ORDER BY occurrences DESC, word LIMIT k);
    RETURN QUERY
    SELECT word COLLATE "default", df
    FROM ROWS FROM (unnest(best), _chosen_counts(chosen, ARRAY(SELECT term FROM unnest(best))));
END
$$;

-- What a typed word can be in a row, accents aside: the selection of the rows that may have it, a regular
-- expression for the word as it is written there, and a pattern for LIKE that its token matches.
CREATE OR REPLACE FUNCTION _forms_of(
    chosen _chosen_rows[], typed text, OUT selection jsonb, OUT written text, OUT token text
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    alike text[] := typed || _words_like(_letters(typed));
    terms text[] := _terms_of(ARRAY[typed]);
BEGIN
    -- In a script without spaces, a character stands for any token that starts with it.
    IF _makes_bigrams(_analysis()) AND typed COLLATE "C" ~ ('^[' || _unspaced() || ']$') THEN
        selection := _word_selection(_word_of(typed, '{}', _term_starts(typed)));
        written := typed || '[^ ]?';
        token := '%';
        RETURN;
    ELSIF NOT _terms_of(alike) <@ terms THEN
        terms := ARRAY(SELECT unnest(terms) UNION SELECT term FROM _written_words(chosen, alike));
    END IF;
    selection := to_jsonb(terms);
    written := '(?:' || array_to_string(alike, '|') || ')';
    token := CASE WHEN cardinality(terms) = 1 THEN _like_literal(terms[1]) ELSE '%' END;
END
$$;

-- The k words that a regular expression captures in the most rows, accents aside, if they start with some letters.
-- It is tried on each field as it was written, where the stored terms are LIKE "tokens".
CREATE OR REPLACE FUNCTION _continuations(holders _chosen_rows[], tokens text, pattern text, start text, k bigint)
RETURNS TABLE (word text, df bigint)
LANGUAGE plpgsql STABLE ROWS 10 SET search_path FROM CURRENT AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT mode() WITHIN GROUP (ORDER BY word) COLLATE "default", count(DISTINCT (part::bigint << 32) + slot)
    FROM (SELECT (scope).part, slot, (regexp_matches(written, pattern, 'g'))[1] AS word
          FROM unnest(holders), _documents_at((scope).part, slots), _stored_lines(terms, spellings, NULL) AS line,
               LATERAL (SELECT string_agg(_spelt(token, entry), ' ') COLLATE "C" AS written
                        FROM (SELECT unnest(line.tokens), unnest(entries)) AS pairs (token, entry)) AS spelt
          WHERE terms LIKE _continuations.tokens OFFSET 0) AS captured
    WHERE _letters(word) ^@ start AND strpos(word, '#') = 0
    GROUP BY _letters(word) ORDER BY 2 DESC, _letters(word) LIMIT k;
END
$$;

-- So many of some rows: those with the lowest keys. Where the rows are many, the keys' index finds them soonest.
CREATE OR REPLACE FUNCTION _lowest_keys(holders _chosen_rows[], size int) RETURNS _chosen_rows[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    documents float8 := (SELECT sum((scope).documents) FROM unnest(holders));
BEGIN
    RETURN ARRAY(
        SELECT ROW(holders[number].scope, _sorted(array_agg(slot)), false)::_chosen_rows
        FROM (SELECT number, slot
              FROM (SELECT number::int, (scope).part AS of_part, _in_memory(slots) AS listed,
                           cardinality(slots) ^ 2 > size * documents AS are_many
                    FROM unnest(holders) WITH ORDINALITY AS each (scope, slots, is_complement, number)
                    OFFSET 0) AS parts,
                   LATERAL ((SELECT slot, id FROM _documents
                             WHERE are_many AND part + 0 = of_part AND (slot >= 0) IS TRUE AND _holds(listed, slot)
                             ORDER BY id LIMIT size)
                            UNION ALL
                            SELECT slot, id
                            FROM (SELECT CASE WHEN are_many THEN listed[:width_bucket(-1, listed)] ELSE listed END
                                  OFFSET 0) AS others (slots),
                                 _documents_at(of_part, slots)) AS keyed
              ORDER BY id LIMIT size) AS lowest
        GROUP BY number);
END
$$;

-- The words that follow some typed ones and start with some letters, and in how many rows they do.
--
-- Where many rows have the typed words, a sample picks the commonest continuations, and grows while it shows too
-- few. Then the rows that have those too are counted, unless they are so many that the sample must stand for them.
CREATE OR REPLACE FUNCTION _next_words(chosen _chosen_rows[], typed text[], start text, k bigint)
RETURNS TABLE (word text, df bigint)
LANGUAGE plpgsql STABLE ROWS 10 SET search_path FROM CURRENT AS $$
#variable_conflict use_column
DECLARE
    most_rows CONSTANT int := 25000;
    sample_size int := 1000;
    selections jsonb[];
    tokens text;
    pattern text;
    holders _chosen_rows[];
    held bigint;
    picked text[];
    sampled_dfs bigint[];
BEGIN
    SELECT array_agg(selection), '% ' || string_agg(token, ' ') || ' %',
           '(?<= ' || string_agg(written, ' ') || E' )[^ \\x1F]+'
    INTO selections, tokens, pattern FROM unnest(typed) AS each, _forms_of(chosen, each);
    IF start <> '' THEN
        selections := selections || _word_selection(_word_of(start, _stray_terms(chosen, start), _term_starts(start)));
    END IF;
    holders := _chosen_within(chosen, _joined('and', selections));
    held := _row_count(holders);
    WHILE held > sample_size LOOP
        SELECT array_agg(word), array_agg(df) INTO picked, sampled_dfs
        FROM _continuations(_lowest_keys(holders, sample_size), tokens, pattern, start, k);
        EXIT WHEN cardinality(picked) = k OR sample_size >= most_rows;
        sample_size := 5 * sample_size;
    END LOOP;
    IF held <= sample_size THEN
        RETURN QUERY SELECT * FROM _continuations(holders, tokens, pattern, start, k);
        RETURN;
    END IF;

    holders := _chosen_within(holders, _joined('or', ARRAY(
        SELECT selection FROM unnest(picked) AS each, _forms_of(chosen, each))));
    IF _row_count(holders) > most_rows THEN
        RETURN QUERY SELECT unnest(picked), unnest(sampled_dfs) * held / sample_size;
    ELSE
        RETURN QUERY SELECT * FROM _continuations(holders, tokens, pattern, start, NULL)
                     WHERE _letters(word) IN (SELECT _letters(unnest(picked)));
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION _completions_of(permit _permit, rows _rows, prefix text, k bigint)
RETURNS TABLE (suggestion text, df bigint)
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 10 SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off
SET work_mem = '64MB'
AS $$
#variable_conflict use_column
DECLARE
    chosen _chosen_rows[] := _choose_rows(permit, rows);
    typed text COLLATE "C" := _normalised(prefix, _analysis());
    words text[] := ARRAY(SELECT word FROM _placed_terms(prefix, _analysis()));
    last_word text := words[cardinality(words)];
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
    IF words = '{}' THEN
        RETURN QUERY SELECT before COLLATE "default" || word, df FROM _first_words(chosen, _letters(begun), k);
    ELSE
        RETURN QUERY SELECT before COLLATE "default" || word, df FROM _next_words(chosen, words, _letters(begun), k);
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
    -- Nobody types more, and its pattern would be slow to compile.
    IF k > 0 AND octet_length(prefix) <= 2000 THEN
        RETURN QUERY SELECT * FROM @store@._completions_of(permit, kept, prefix, k);
    END IF;
END
$$;
COMMENT ON FUNCTION complete IS
    'The text with its last word finished or the next one added, as some rows have it, commonest first.';
