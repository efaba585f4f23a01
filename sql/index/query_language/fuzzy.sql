-- The words that a fuzzy word stands for.

-- How the k-grams begin, under which every word at most so many edits from "typed" is found.
CREATE OR REPLACE FUNCTION _grams_within(typed text, most int) RETURNS text[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    letters text[] := string_to_array(typed, NULL);
BEGIN
    IF most = 0 THEN
        RETURN ARRAY['$' || left(typed, 2)];
    ELSIF length(typed) < 3 * most THEN
        RETURN ARRAY['$'];
    END IF;
    -- One edit of "abcd" leaves a word that starts with a, ?a, ?b or bc. Two either do so too, or make it
    -- bd, or are both spent on the first three letters and leave the last three intact.
    RETURN ARRAY(
        SELECT '$' || letters[1]
        UNION
        SELECT gram FROM _words
        WHERE gram BETWEEN '$' AND '%'
          AND size BETWEEN _size_class(length(typed) - most) AND _size_class(length(typed) + most)
          AND substr(gram, 2, 1) <> letters[1]
          AND substr(gram, 3) IN (letters[1], letters[2], '')
        UNION
        SELECT '$' || letters[2] || unnest(letters[3:2 + most])
        UNION
        SELECT right(typed, 3) || '$' WHERE most = 2);
END
$$;

-- The words at most so many edits from "typed".
CREATE OR REPLACE FUNCTION _words_within(typed text, most int, only_words jsonb) RETURNS text[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    grams text[] := CASE WHEN only_words IS NULL THEN _grams_within(typed, most) END;
    -- Cut the word into one piece more than there are edits, and leave out a letter between each two so
    -- that a swap spoils only one. Some piece is then intact, which is far cheaper to test than a distance.
    size int := greatest(length(typed) - most, 0) / (most + 1);
    pieces text[] := ARRAY[left(typed, size) || '%', '%' || substr(typed, most * (size + 1) + 1)]
                     || CASE WHEN most = 2 THEN ARRAY['%' || substr(typed, size + 2, size) || '%'] END;
BEGIN
    RETURN ARRAY(
        WITH near AS MATERIALIZED (
            SELECT * FROM _vocabulary(grams, length(typed) - most, length(typed) + most, only_words)
            WHERE CASE WHEN (plain COLLATE "C" LIKE ANY (pieces)) IS NOT TRUE THEN false
                       WHEN most = 0 OR length(plain) > 200 THEN plain = typed
                       -- Each edit brings in at most one new letter, and a swap is two plain edits.
                       WHEN length(translate(plain, typed, '')) <= most
                           THEN _levenshtein(typed, plain, 2 * most) <= 2 * most END
        )
        SELECT DISTINCT word FROM near
        WHERE plain = typed OR plain IN (
            SELECT d.word FROM _distances(left(typed, 100), ARRAY(SELECT plain FROM near WHERE most > 0),
                                          most) AS d
            WHERE distance <= most));
END
$$;
