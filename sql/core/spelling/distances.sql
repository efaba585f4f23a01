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

-- Text as a pattern for LIKE that matches only itself.
CREATE OR REPLACE FUNCTION _like_literal(string text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN replace(replace(replace(string COLLATE "C", E'\\', E'\\\\'), '_', E'\\_'), '%', E'\\%');

-- Patterns for LIKE, of which a word within so many edits matches at least one. The word is cut into one
-- piece more than there are edits, with a letter left out between each two so that a swap spoils only one.
CREATE OR REPLACE FUNCTION _intact_pieces(typed text, edits int) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    size int := greatest(length(typed) - edits, 0) / (edits + 1);
BEGIN
    RETURN ARRAY[_like_literal(left(typed, size)) || '%',
                 '%' || _like_literal(substr(typed, edits * (size + 1) + 1))]
           || CASE WHEN edits = 2 THEN ARRAY['%' || _like_literal(substr(typed, size + 2, size)) || '%'] END;
END
$$;

-- False for nearly all the words that are over so many edits away. Levenshtein counts a swap as two edits,
-- but a swap neither brings a letter nor takes one away.
CREATE OR REPLACE FUNCTION _may_be_within(typed text, word text, edits int) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN length(word) > 255 OR _levenshtein(typed, word, 2 * edits) > 2 * edits THEN false
            ELSE _levenshtein(typed, word, 2 * edits)
                 + greatest(length(translate(word, typed, '')), length(translate(typed, word, '')))
                 <= 2 * edits END;

-- Patterns for LIKE that match the words which start at most one edit from "typed".
CREATE OR REPLACE FUNCTION _slipped_starts(typed text) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ARRAY(
    SELECT _like_literal(left(typed, at - 1)) || unnest(ARRAY[
               '_' || _like_literal(substr(typed, at + 1)),
               '_' || _like_literal(substr(typed, at)),
               _like_literal(substr(typed, at + 1)),
               _like_literal(reverse(substr(typed, at, 2)) || substr(typed, at + 2))]) || '%'
    FROM generate_series(1, length(typed)) AS at);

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
