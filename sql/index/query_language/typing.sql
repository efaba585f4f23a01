-- Mode instant: the term sets for words that may be unfinished or mistyped.

-- Whether so many terms have a start that listing its words would be slow. Where stemming changes only a
-- word's end, the terms with that start can then stand for them.
CREATE OR REPLACE FUNCTION _is_wide_start(permit _permit, start text) RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off
AS $$
BEGIN
    RETURN _check_permit(permit, NULL, NULL) AND NOT _is_restricted(permit)
       AND _word_start(start, _analysis()) IS NOT NULL
       AND EXISTS (SELECT FROM _segments WHERE term >= start AND term < start || chr(1114111) OFFSET 400);
END
$$;

-- A compound as one word, as it is, with a letter dropped, or with two swapped. These meet a slip at a
-- hyphen, which breaks the words on both sides.
CREATE OR REPLACE FUNCTION _slips_of(compound text) RETURNS text[]
LANGUAGE sql IMMUTABLE
RETURN ARRAY(
    SELECT DISTINCT unnest(ARRAY[compound, overlay(compound PLACING '' FROM at FOR 1),
                                 overlay(compound PLACING reverse(substr(compound, at, 2)) FROM at FOR 2)])
    FROM generate_series(1, length(compound)) AS at WHERE length(compound) BETWEEN 5 AND 80);

-- The steps for a word in mode instant, which goes by terms alone and so reads no text. "compound" is the
-- token that the word is a part of, and "is_last_token" whether that may be unfinished.
CREATE OR REPLACE FUNCTION _typing_steps(
    permit _permit, step _step, is_unfinished boolean, corrects boolean, compound text, is_last_token boolean
) RETURNS _step[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    typed text := pgir._plain(step.word, @store@._analysis());
    edits int := CASE WHEN NOT corrects OR length(typed) NOT BETWEEN 3 AND 50 OR typed !~ '[^0-9]' THEN 0
                      WHEN length(typed) < 9 THEN 1 ELSE 2 END;
    slips text[] := CASE WHEN corrects AND (edits > 0 OR compound IS NOT NULL)
                         THEN @store@._slips_of(coalesce(compound, typed)) END;
    lists_words boolean := is_unfinished AND NOT @store@._is_wide_start(permit, typed);
    words record;
BEGIN
    IF edits = 0 AND NOT is_unfinished AND slips IS NULL OR length(typed) NOT BETWEEN 1 AND 200 THEN
        step.word := NULL;
        step.term := coalesce(step.term, '');
        RETURN ARRAY[step];
    END IF;
    SELECT array_agg(DISTINCT term) AS terms,
           (max(ARRAY[lpad(occurrences::text, 19), term]) FILTER (WHERE occurrences > 0))[2] AS commonest_term
    INTO words
    FROM (SELECT term COLLATE "C", occurrences
          FROM @store@._wildcard_words(permit, typed || '*', every_spelling => false) WHERE lists_words
          UNION ALL
          SELECT term, occurrences FROM @store@._fuzzy_words(permit, typed, edits, every_spelling => false)
          WHERE edits > CASE WHEN is_unfinished AND length(typed) > 3 THEN 1 ELSE 0 END
          UNION ALL
          SELECT term, occurrences
          FROM @store@._fuzzy_words(permit, typed, 1, is_prefix => true, every_spelling => false)
          WHERE edits > 0 AND is_unfinished AND length(typed) > 3
          UNION ALL
          SELECT step.term, 0 WHERE step.term IS NOT NULL) AS found;
    RETURN @store@._spelling_steps(
        step,
        pgir._term_set(CASE WHEN is_unfinished THEN ARRAY[typed] END
                       || CASE WHEN is_last_token THEN slips END,
                       words.terms || CASE WHEN NOT is_last_token THEN slips END),
        NULL, CASE WHEN corrects THEN 0.5 ELSE 1 END, CASE WHEN corrects THEN step.term END,
        CASE WHEN cardinality(words.terms) > 1 THEN words.commonest_term END);
END
$$;

-- The rows that have all the words before the last, or NULL if there are more than "most".
CREATE OR REPLACE FUNCTION _few_candidates(permit _permit, parsed _parsed, before jsonb[], most int)
RETURNS _key[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    clauses record := pgir._clause_selections(parsed, false);
    selection jsonb := pgir._tree_selection(pgir._combined('and', before), clauses.possible, clauses.certain);
BEGIN
    RETURN CASE WHEN @store@._selected_count(permit, selection, NULL) <= most
                THEN @store@._selected_keys(permit, selection, NULL) END;
END
$$;

-- A start such as "d" has thousands of terms. If few rows can match, only theirs need be merged.
CREATE OR REPLACE FUNCTION _narrowing_start(permit _permit, INOUT parsed _parsed, last _step, before jsonb[])
LANGUAGE plpgsql STABLE AS $$
DECLARE
    start text := pgir._plain(last.word, @store@._analysis());
    most_to_read int := CASE WHEN length(start) = 1 THEN 50 ELSE 12 END;  -- about the cost of the merge
    ids @store@._key[] := CASE WHEN @store@._is_wide_start(permit, start)
                               THEN @store@._few_candidates(permit, parsed, before, most_to_read) END;
    step pgir._step;
BEGIN
    FOR number IN 1 .. CASE WHEN ids IS NULL THEN 0 ELSE cardinality(parsed.steps) END LOOP
        step := parsed.steps[number];
        CONTINUE WHEN step.clause <> last.clause OR pgir._is_term_set(step.term) IS NOT TRUE;
        step.term := pgir._term_set(
            array_remove(pgir._set_prefixes(step.term), start),
            pgir._set_members(step.term) || ARRAY(
                SELECT DISTINCT term FROM @store@._document_terms(permit, ids, false) WHERE term ^@ start));
        parsed.steps[number] := step;
    END LOOP;
END
$$;

-- The last word may be, or be about to be, a stop word, which no list holds.
CREATE OR REPLACE FUNCTION _allowing_stop_word(
    permit _permit, INOUT parsed _parsed, last _step, before jsonb[], corrects boolean
)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    most_to_read CONSTANT int := 200;
    stop_words pgir._step[];
BEGIN
    IF last.term IS NULL AND length(last.word) > 1 THEN
        parsed.tree := jsonb_set(parsed.tree, ARRAY['and', cardinality(before)::text],
                                 pgir._wrapped('maybe', to_jsonb(last.clause)));
    ELSIF corrects THEN
        stop_words := ARRAY(SELECT ROW(last.clause, 1, 1, 1, NULL, word, 1)::pgir._step
                            FROM pgir._stop_words_from(last.word, @store@._analysis()));
        IF cardinality(stop_words) > 0
           AND @store@._few_candidates(permit, parsed, before, most_to_read) IS NOT NULL THEN
            parsed.steps := parsed.steps || stop_words;
        END IF;
    END IF;
END
$$;

-- "reading" is how freely the words are read: 'whole', 'unfinished' or 'corrected'.
CREATE OR REPLACE FUNCTION _with_typing(permit _permit, INOUT parsed _parsed, query text, reading text)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    most_corrected CONSTANT int := 12;
    step pgir._step;
    last pgir._step;
    compounds text[];  -- by clause
    steps pgir._step[] := '{}';
    is_last boolean;
    before jsonb[];
BEGIN
    FOREACH step IN ARRAY coalesce(parsed.steps, '{}') LOOP
        IF pgir._is_typed(step.word) AND query !~ '\s$' AND reading <> 'whole' THEN
            last := step;
        ELSIF step.weight IS NULL THEN
            compounds[step.clause] := step.term;
        END IF;
    END LOOP;
    FOREACH step IN ARRAY coalesce(parsed.steps, '{}') LOOP
        IF pgir._is_typed(step.word) THEN
            step.word := substr(step.word, 2);
            is_last := (step.clause = last.clause) IS TRUE;
            steps := steps || @store@._typing_steps(
                permit, step, is_last, reading = 'corrected' AND step.clause <= most_corrected,
                compounds[step.clause], is_last OR (compounds[step.clause] = compounds[last.clause]) IS TRUE);
        ELSE
            steps := steps || step;
        END IF;
    END LOOP;
    parsed.steps := steps;
    before := CASE WHEN parsed.tree ? 'and' THEN pgir._children(parsed.tree) END;
    before := before[:array_position(before, to_jsonb(last.clause)) - 1];
    IF cardinality(before) > 0 THEN
        last.word := substr(last.word, 2);
        parsed := @store@._narrowing_start(permit, parsed, last, before);
        parsed := @store@._allowing_stop_word(permit, parsed, last, before, reading = 'corrected');
    END IF;
END
$$;
