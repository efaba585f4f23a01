-- The words that a wildcard or a fuzzy word stands for. The vocabulary and the log give candidates, some of which
-- are gone or are in other rows, and _written_words keeps the rest.

-- The words that are LIKE one of some patterns: those that are listed under some grams, in about these sizes, and
-- all the log's. A row is unpacked only if it may have one.
CREATE OR REPLACE FUNCTION _listed_words(grams int[], shortest int, longest int, patterns text[])
RETURNS TABLE (word text, letters text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT word, coalesce(letters, word)
    FROM (SELECT unnest(string_to_array(words, ' ')), unnest(string_to_array(letters, ' '))
          FROM (SELECT words, letters FROM _words
                WHERE gram = ANY (grams) AND size BETWEEN _size_class(shortest) AND _size_class(longest)
                UNION ALL
                SELECT words, letters FROM _log WHERE part = ANY ((SELECT _parts())::int[])) AS lists
          WHERE ' ' || coalesce(letters, words) || ' ' LIKE ANY (ARRAY(SELECT '% ' || unnest(patterns) || ' %'))
         ) AS listed (word, letters)
    WHERE coalesce(letters, word) LIKE ANY (patterns);
END;

-- The candidates for a pattern with * in it.
CREATE OR REPLACE FUNCTION _words_like(pattern text) RETURNS text[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    prefix text := split_part(pattern, '*', 1);
    suffix text := split_part(pattern, '*', -1);
    grams int[] := CASE WHEN prefix = '' OR least(length(suffix), 3) > length(prefix) THEN _suffix_grams(suffix)
                        ELSE _prefix_grams(prefix) END;
    patterns text[] := ARRAY[replace(_like_literal(pattern), '*', '%')];
    shortest int := length(replace(pattern, '*', ''));
BEGIN
    RETURN ARRAY(SELECT DISTINCT word FROM _listed_words(grams, shortest, 1000, patterns));
END
$$;

-- The candidates at most so many edits from some letters, or with "is_prefix" those that start so.
CREATE OR REPLACE FUNCTION _words_near(typed text, edits int, is_prefix boolean) RETURNS text[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    grams int[] := _grams_within(typed, edits, is_prefix);
    typed_set int := _letter_set(left(typed, CASE WHEN is_prefix THEN 9 ELSE 10 END));
    shortest int := _size_class(length(typed) - edits);
    longest int := _size_class(CASE WHEN is_prefix THEN 1000 ELSE length(typed) + edits END);
    starts text[] := CASE WHEN is_prefix THEN _slipped_starts(typed) END;
    pieces text[] := _intact_pieces(typed, edits);
    near text[];
    their_letters text[];
BEGIN
    pieces[2] := pieces[2] || CASE WHEN is_prefix THEN '%' ELSE '' END;
    SELECT array_agg(word), array_agg(letters) INTO near, their_letters
    FROM (SELECT word, coalesce(letters, word) AS letters
          FROM (SELECT unnest(letter_sets), unnest(string_to_array(words, ' ')), unnest(string_to_array(letters, ' '))
                FROM _words WHERE gram = ANY (grams) AND size BETWEEN shortest AND longest
               ) AS listed (letter_set, word, letters)
          WHERE _letter_sets_allow(typed_set, letter_set, edits, is_prefix)
          UNION ALL
          SELECT * FROM _listed_words('{}', 0, 0, pieces)
          OFFSET 0) AS candidates
    WHERE letters LIKE ANY (pieces)
      AND CASE WHEN is_prefix THEN letters LIKE ANY (starts) ELSE _may_be_within(typed, letters, edits) END;
    IF is_prefix OR near IS NULL THEN
        RETURN near;
    END IF;
    RETURN ARRAY(SELECT unnest FROM ROWS FROM (unnest(near), _distances(typed, their_letters, edits))
                 WHERE distance <= edits);
END
$$;

-- The words that fit a pattern with * in it, in the rows that a permit shows. The columns are those of
-- _written_words.
CREATE OR REPLACE FUNCTION _wildcard_words(permit _permit, pattern text)
RETURNS TABLE (word text, term text, occurrences bigint, is_whole boolean)
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 20 SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off
SET work_mem = '64MB'
AS $$
DECLARE
    chosen _chosen_rows[] := _choose_rows(permit, NULL);
BEGIN
    RETURN QUERY SELECT * FROM _written_words(chosen, _words_like(_letters(pattern)));
END
$$;

-- The words at most two edits from "typed", or with "is_prefix" those that start at most one edit from it.
CREATE OR REPLACE FUNCTION _fuzzy_words(permit _permit, typed text, edits int, is_prefix boolean DEFAULT false)
RETURNS TABLE (word text, term text, occurrences bigint, is_whole boolean)
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 20 SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off
AS $$
DECLARE
    chosen _chosen_rows[] := _choose_rows(permit, NULL);
    plain text := _letters(typed);
BEGIN
    -- Levenshtein refuses long words.
    RETURN QUERY SELECT * FROM _written_words(chosen, CASE
        WHEN edits = 0 OR length(plain) > 100 THEN _words_like(plain || CASE WHEN is_prefix THEN '*' ELSE '' END)
        ELSE _words_near(plain, least(edits, CASE WHEN is_prefix THEN 1 ELSE 2 END), is_prefix) END);
END
$$;
