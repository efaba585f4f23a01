-- Putting the index's words in the place of wildcards and fuzzy words.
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
           min(term) FILTER (WHERE pgir._plain(word, @store@._analysis()) = replace(typed, '*', ''))
               AS typed_term,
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
                       FROM @store@._term_counts(permit, words.terms)
                       ORDER BY df DESC, term COLLATE "C" LIMIT 1);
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
        PERFORM pgir._refuse_as_too_large('the limit is 50 wildcards and fuzzy words in a query',
                                          'Use fewer.');
    END IF;
    FOREACH step IN ARRAY coalesce(parsed.steps, '{}') LOOP
        steps := steps || CASE WHEN step.word ~ '[*~]' THEN @store@._pattern_steps(permit, step)
                               ELSE ARRAY[step] END;
    END LOOP;
    parsed.steps := steps;
END
$$;
