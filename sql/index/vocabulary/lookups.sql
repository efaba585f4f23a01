-- The words that a wildcard or a fuzzy word stands for. The vocabulary and the log give candidates, some of which
-- are gone or are in other rows, and _written_words keeps the rest.

-- The words of some lengths that are LIKE one of some patterns: those that are listed under some grams, and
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
    WHERE coalesce(letters, word) LIKE ANY (patterns) AND length(coalesce(letters, word)) BETWEEN shortest AND longest;
END;

-- The words that fit a pattern with * in it, in the rows that a permit shows. The columns are those of
-- _written_words.
CREATE OR REPLACE FUNCTION _wildcard_words(permit _permit, pattern text)
RETURNS TABLE (word text, term text, occurrences bigint, is_whole boolean)
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 20 SET search_path FROM CURRENT FIXED_PLANS AS $$
DECLARE
    plain text := _letters(pattern);
    prefix text := split_part(plain, '*', 1);
    suffix text := split_part(plain, '*', -1);
    grams int[] := CASE WHEN prefix = '' OR least(length(suffix), 3) > length(prefix) THEN _suffix_grams(suffix)
                        ELSE _start_grams(ARRAY[rpad(prefix, 3, '?')]) END;
    patterns text[] := ARRAY[replace(_like_literal(plain), '*', '%')];
    shortest int := length(replace(plain, '*', ''));
BEGIN
    RETURN QUERY SELECT * FROM _written_words(_chosen_scopes(permit, NULL), ARRAY(
        SELECT listed.word FROM _listed_words(grams, shortest, 1000, patterns) AS listed));
END
$$;

-- The words at most two edits from "typed", or with "is_prefix" those that start at most one edit from it.
CREATE OR REPLACE FUNCTION _fuzzy_words(permit _permit, typed text, edits int, is_prefix boolean DEFAULT false)
RETURNS TABLE (word text, term text, occurrences bigint, is_whole boolean)
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 20 SET search_path FROM CURRENT FIXED_PLANS AS $$
#variable_conflict use_column
DECLARE
    plain text := _letters(typed);
    grams int[] := _grams_within(plain, edits, is_prefix);
    pieces text[] := _intact_pieces(plain, edits);
    starts text[] := CASE WHEN is_prefix THEN _slipped_starts(plain) END;
    longest int := CASE WHEN is_prefix THEN 1000 ELSE length(plain) + edits END;
    near text[];
    their_letters text[];
BEGIN
    pieces[2] := pieces[2] || CASE WHEN is_prefix THEN '%' ELSE '' END;
    SELECT array_agg(word), array_agg(letters) INTO near, their_letters
    FROM (SELECT * FROM _listed_words(grams, length(plain) - edits, longest, pieces) OFFSET 0) AS candidates
    WHERE CASE WHEN is_prefix THEN letters LIKE ANY (starts) ELSE edits = 0 OR _may_be_within(plain, letters, edits) END;
    IF edits > 0 AND NOT is_prefix THEN
        near := ARRAY(SELECT unnest FROM ROWS FROM (unnest(near), _distances(plain, their_letters, edits))
                      WHERE distance <= edits);
    END IF;
    RETURN QUERY SELECT * FROM _written_words(_chosen_scopes(permit, NULL), near);
END
$$;
