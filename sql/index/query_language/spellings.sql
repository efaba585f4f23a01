-- Putting the index's words in the place of wildcards, fuzzy words and what is still being typed.
--
-- All the spellings of one query word become one term set, and so share one rarity. The word as it was
-- typed counts in full, and beside it the others count half.

-- The steps for a set and its favourites. The commonest spelling gets just enough more to win a tie.
CREATE OR REPLACE FUNCTION _spelling_steps(
    step _step, term_set text, spelling text, share float8, typed_term text, commonest_term text
) RETURNS _step[]
LANGUAGE sql STABLE
RETURN ARRAY(
    SELECT ROW((step).clause, (step).side, (step).place, (step).size, term, word, (step).weight * part)::_step
    FROM (VALUES (term_set, spelling, share), (typed_term, _favourite(), 1),
                 (nullif(commonest_term, typed_term), _favourite(), share * (1 + 1e-9)))
        AS steps (term, word, part)
    WHERE term IS NOT NULL);

-- The steps for a word with * or ~. Where a term has other spellings too, the text must decide.
CREATE OR REPLACE FUNCTION _pattern_steps(permit _permit, step _step) RETURNS _step[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    typed text := pgir._plain(split_part(step.word, '~', 1), @store@._analysis());
    is_wildcard boolean := strpos(typed, '*') > 0;
    edits int := CASE WHEN length(typed) > 100 THEN 0
                      WHEN step.word ~ '~[0-2]$' THEN right(step.word, 1)::int
                      WHEN length(typed) > 5 THEN 2 WHEN length(typed) > 2 THEN 1 ELSE 0 END;
    words record;
    steps pgir._step[];
BEGIN
    IF btrim(typed, '*') = '' THEN
        step.word := '*';
        RETURN ARRAY[step];
    END IF;
    SELECT coalesce(array_agg(DISTINCT term), '{}') AS terms,
           array_agg(DISTINCT term) FILTER (WHERE is_whole) AS whole_terms,
           string_agg(word, ' ') FILTER (WHERE NOT is_wildcard) AS spellings,
           min(term) FILTER (WHERE pgir._plain(word, @store@._analysis()) = replace(typed, '*', '')) AS typed_term,
           (max(ARRAY[lpad(occurrences::text, 19), term]))[2] AS commonest_term
    INTO words
    FROM (SELECT word COLLATE "C", term COLLATE "C", occurrences, is_whole
          FROM @store@._wildcard_words(permit, typed, every_spelling => false) WHERE is_wildcard
          UNION ALL
          SELECT word, term, occurrences, is_whole FROM @store@._fuzzy_words(permit, typed, edits)
          WHERE NOT is_wildcard) AS found;
    IF NOT is_wildcard AND cardinality(words.terms) > 1 THEN
        -- A fuzzy word is as rare as its commonest spelling, and a wildcard as all its words together.
        steps := ARRAY(SELECT ROW(step.clause, step.side, step.place, step.size, term, pgir._favourite(),
                                  step.weight / 2)::pgir._step
                       FROM @store@._term_counts(permit, words.terms) ORDER BY df DESC, term COLLATE "C" LIMIT 1);
    END IF;
    steps := steps || @store@._spelling_steps(
        step, pgir._term_set(NULL, words.terms), coalesce(words.spellings, typed),
        CASE WHEN is_wildcard AND words.typed_term IS NULL THEN 1 ELSE 0.5 END, words.typed_term,
        CASE WHEN is_wildcard AND cardinality(words.terms) > 1 THEN words.commonest_term END);
    IF step.size = 1 AND (words.whole_terms IS NOT NULL OR words.terms = '{}') THEN
        step.term := pgir._term_set(NULL, words.whole_terms);
        steps := steps || ROW(step.clause, step.side, 1, 1, step.term, NULL, NULL)::pgir._step;
    END IF;
    RETURN steps;
END
$$;

CREATE OR REPLACE FUNCTION _with_patterns(permit _permit, INOUT parsed _parsed)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    step pgir._step;
    steps pgir._step[] := '{}';
BEGIN
    IF (SELECT count(*) FROM unnest(parsed.steps) WHERE word ~ '[*~]') > 50 THEN
        PERFORM pgir._refuse_as_too_large('the limit is 50 wildcards and fuzzy words in a query', 'Use fewer.');
    END IF;
    FOREACH step IN ARRAY coalesce(parsed.steps, '{}') LOOP
        steps := steps || CASE WHEN step.word ~ '[*~]' THEN @store@._pattern_steps(permit, step)
                               ELSE ARRAY[step] END;
    END LOOP;
    parsed.steps := steps;
END
$$;

-- The steps for a word in mode instant, which goes by terms alone and so never reads a text.
CREATE OR REPLACE FUNCTION _typing_steps(permit _permit, step _step, is_unfinished boolean, corrects boolean)
RETURNS _step[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    -- A start's other words have terms that begin with it, but for a few that stemming has cut shorter.
    most_completions CONSTANT int := 50;
    typed text := pgir._plain(step.word, @store@._analysis());
    edits int := CASE WHEN NOT corrects OR length(typed) NOT BETWEEN 3 AND 50 OR typed !~ '[^0-9]' THEN 0
                      WHEN length(typed) < 9 THEN 1 ELSE 2 END;
    words record;
BEGIN
    IF edits = 0 AND NOT is_unfinished OR length(typed) NOT BETWEEN 1 AND 200 THEN
        step.word := NULL;
        step.term := coalesce(step.term, '');
        RETURN ARRAY[step];
    END IF;
    SELECT array_agg(DISTINCT term) AS terms,
           (max(ARRAY[lpad(occurrences::text, 19), term]))[2] AS commonest_term
    INTO words
    FROM (SELECT term COLLATE "C", occurrences
          FROM @store@._wildcard_words(permit, typed || '*', most_completions, every_spelling => false)
          WHERE is_unfinished
          UNION ALL
          SELECT term, occurrences FROM @store@._fuzzy_words(permit, typed, edits, every_spelling => false)
          WHERE edits > CASE WHEN is_unfinished AND length(typed) > 3 THEN 1 ELSE 0 END
          UNION ALL
          SELECT term, occurrences
          FROM @store@._fuzzy_words(permit, typed, 1, is_prefix => true, every_spelling => false)
          WHERE edits > 0 AND is_unfinished AND length(typed) > 3
          UNION ALL
          SELECT step.term, 0 WHERE step.term IS NOT NULL) AS found;
    RETURN @store@._spelling_steps(step, pgir._term_set(CASE WHEN is_unfinished THEN typed END, words.terms), NULL,
                                   0.5, step.term, words.commonest_term);
END
$$;

-- The last word of typing may be, or be about to be, a stop word, which no list holds.
CREATE OR REPLACE FUNCTION _allowing_stop_word(permit _permit, INOUT parsed _parsed, last _step, corrects boolean)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    most_to_read CONSTANT int := 200;
    trees jsonb[] := CASE WHEN parsed.tree ? 'and' THEN pgir._children(parsed.tree) END;
    at int := array_position(trees, to_jsonb(last.clause));
    others pgir._parsed := parsed;
    request pgir._request;
    stop_word text;
BEGIN
    IF (at > 1) IS NOT TRUE THEN
        RETURN;
    ELSIF last.term IS NULL AND length(last.word) > 1 THEN
        trees[at] := pgir._wrapped('maybe', trees[at]);
    ELSIF corrects THEN
        others.tree := pgir._combined('and', trees[:at - 1]);
        FOR stop_word IN SELECT word FROM pgir._stop_words_from(last.word, @store@._analysis()) LOOP
            IF request.terms IS NULL THEN
                request := pgir._request_for(others, pgir.bm25(), false);
                EXIT WHEN @store@._selected_count(permit, pgir._match_selection(request, request.possible), NULL)
                          > most_to_read;
            END IF;
            parsed.steps := parsed.steps || ROW(last.clause, 1, 1, 1, NULL, stop_word, 1)::pgir._step;
        END LOOP;
    END IF;
    parsed.tree := pgir._combined('and', trees);
END
$$;

CREATE OR REPLACE FUNCTION _with_typing(permit _permit, INOUT parsed _parsed, query text, corrects boolean)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    most_corrected CONSTANT int := 12;
    step pgir._step;
    last pgir._step;
    steps pgir._step[] := '{}';
BEGIN
    FOREACH step IN ARRAY coalesce(parsed.steps, '{}') LOOP
        last := CASE WHEN pgir._is_typed(step.word) AND query !~ '\s$' THEN step ELSE last END;
    END LOOP;
    FOREACH step IN ARRAY coalesce(parsed.steps, '{}') LOOP
        IF pgir._is_typed(step.word) THEN
            step.word := substr(step.word, 2);
            steps := steps || @store@._typing_steps(permit, step, (step.clause = last.clause) IS TRUE,
                                                    corrects AND step.clause <= most_corrected);
        ELSE
            steps := steps || step;
        END IF;
    END LOOP;
    parsed.steps := steps;
    IF last.clause IS NOT NULL THEN
        last.word := substr(last.word, 2);
        parsed := @store@._allowing_stop_word(permit, parsed, last, corrects);
    END IF;
END
$$;
