-- How alike two words are.

-- A word with no, one or two pairs of neighbouring letters swapped.
CREATE OR REPLACE FUNCTION _swaps(word text) RETURNS TABLE (variant text, swaps int)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH RECURSIVE swapped (variant, swaps, next) AS (
        SELECT word COLLATE "C", 0, 1
        UNION ALL
        SELECT overlay(variant PLACING reverse(substr(variant, at, 2)) FROM at), swaps + 1, at + 2
        FROM swapped, generate_series(next, length(word) - 1) AS at WHERE swaps < 2
    )
    SELECT variant, swaps FROM swapped;
END;

-- Edit distances, counting a swap of neighbours as one edit. Those above "most" are not exact.
CREATE OR REPLACE FUNCTION _distances(typed text, words text[], most int)
    RETURNS TABLE (word text, distance int)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH variants AS MATERIALIZED (SELECT * FROM _swaps(typed))
    SELECT word, CASE WHEN plain <= 1 THEN plain ELSE (
               SELECT min(swaps + _levenshtein(variant, word, most)) FROM variants WHERE swaps < plain) END
    FROM (SELECT word, _levenshtein(typed, word, 4) AS plain FROM unnest(words) AS word OFFSET 0) AS measured;
END;

-- Greek has a second sigma for the end of a word, and where a prefix ends the word need not.
CREATE OR REPLACE FUNCTION _one_sigma(word text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN replace(word COLLATE "C", 'ς', 'σ');

-- How the k-gram for the start of every word with this prefix begins.
CREATE OR REPLACE FUNCTION _start_gram(prefix text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN '$' || left(prefix, CASE WHEN _one_sigma(substr(prefix, 2, 1)) = 'σ' THEN 1 ELSE 2 END);

-- Metaphone reads only ASCII, and refuses more than 255 letters.
CREATE OR REPLACE FUNCTION _sound(word text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN _is_ascii(word) AND octet_length(word) <= 255 THEN nullif(_metaphone(word), '') END;

CREATE OR REPLACE FUNCTION _undoubled(word text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN regexp_replace(word COLLATE "C", '(.)\1', '\1', 'g');

-- How unlikely it is, as a natural logarithm, that someone who meant "word" typed "typed". People mostly
-- keep the sound, the consonants and the first letter, and slip on double letters and on order.
CREATE OR REPLACE FUNCTION _slip_cost(typed text, word text, distance int) RETURNS float8
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN CASE WHEN distance = 0 THEN 0 ELSE 3 + 3.5 * distance
        - 2 * (_sound(typed) IS NOT DISTINCT FROM _sound(word))::int
        - 2 * (_undoubled(typed) = _undoubled(word))::int
        - 1 * (translate(_undoubled(typed), 'aeiouy', '') = translate(_undoubled(word), 'aeiouy', ''))::int
        - 1.5 * (translate(typed, word, '') = '')::int   -- a letter left out, more often than one made up
        - 1 * (length(typed) = length(word) AND translate(word, typed, '') = ''
               AND translate(typed, word, '') = '')::int
        + 2 * (left(typed, 1) <> left(word, 1))::int
        + 1 * (right(typed, 1) <> right(word, 1))::int END;
END
$$;

-- The stop words one edit away. No index holds them, and their list cannot be read, only asked.
CREATE OR REPLACE FUNCTION _stop_words_near(typed text, analyzer _analyzer_settings) RETURNS text[]
LANGUAGE sql STABLE PARALLEL SAFE
RETURN ARRAY(
    SELECT DISTINCT edited
    FROM (SELECT overlay(typed PLACING letter FROM at FOR gone)
          FROM generate_series(1, length(typed) + 1) AS at, generate_series(0, 1) AS gone,
               unnest(string_to_array('abcdefghijklmnopqrstuvwxyz', NULL) || ''::text) AS letter
          UNION ALL
          SELECT variant FROM _swaps(typed) WHERE swaps = 1) AS edits (edited)
    WHERE length(typed) <= 11 AND (analyzer).stemmer IS NOT NULL
      AND length(edited) > 1 AND _term(edited, analyzer) IS NULL);
