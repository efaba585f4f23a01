-- The k-grams under which the vocabulary lists a word: its first three letters, and its last three.
--
-- A gram is a number, with five bits of each letter's code. Those tell the letters of one alphabet apart,
-- and "any letter" is then 32 grams in every script.

-- Greek has a second sigma for the end of a word, and where a prefix ends the word need not.
CREATE OR REPLACE FUNCTION _one_sigma(word text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN replace(word COLLATE "C", 'ς', 'σ');

CREATE OR REPLACE FUNCTION _letter_code(word text, place int) RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ascii(substr(word, place, 1)) & 31;

CREATE OR REPLACE FUNCTION _first_gram(word text) RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (_letter_code(word, 1) << 10) + (_letter_code(word, 2) << 5) + _letter_code(word, 3);

-- Most endings are rare, so the two letters before the last share their five bits.
CREATE OR REPLACE FUNCTION _last_gram(word text) RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (1 << 15) + ((ascii(right(word, 1)) & 31) << 5)
       + ((7 * ascii(right(word, 2)) + ascii(right(word, 3))) & 31);

-- A third gram, for the few words whose terms start otherwise, as "die" does for "dying".
CREATE OR REPLACE FUNCTION _stray_gram(word text) RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (1 << 16) + _letter_code(word, 1);

CREATE OR REPLACE FUNCTION _strays_from(term text, start text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN NOT ltrim(term COLLATE "C", '!') ^@ start;

-- The grams of the words that start in one of some ways, with ? for any letter. A start of under three
-- letters is a whole word.
CREATE OR REPLACE FUNCTION _start_grams(starts text[]) RETURNS int[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN _distinct(_sorted(ARRAY(
        SELECT gram + generate_series(0, 31 * (substr(start, 3, 1) = '?')::int)
        FROM (SELECT start, gram + (generate_series(0, 31 * (substr(start, 2, 1) = '?')::int) << 5) AS gram
              FROM (SELECT start, _first_gram(replace(start, '?', ' '))
                                  + (generate_series(0, 31 * (start ^@ '?')::int) << 10) AS gram
                    FROM unnest(starts) AS start) AS first_letter) AS second_letter)));
END
$$;

CREATE OR REPLACE FUNCTION _suffix_grams(suffix text) RETURNS int[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN length(suffix) > 2 THEN ARRAY[_last_gram(suffix)]
            ELSE ARRAY(SELECT (_last_gram(suffix) & ~31)
                              + generate_series(0, CASE WHEN suffix = '' THEN 1023 ELSE 31 END)) END;

-- The grams under which every word at most so many edits from "typed" is found, or with "is_prefix" every
-- word that starts so.
CREATE OR REPLACE FUNCTION _grams_within(typed text, edits int, is_prefix boolean) RETURNS int[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    -- What can become of the start of "12345". First after one edit: a letter changed, added, left out or
    -- swapped. Two edits that both fall there leave the last three letters intact, unless the word is short.
    starts text := '123' || CASE WHEN edits > 0 THEN ' ?23 1?3 12? ?12 1?2 234 134 213 132' ELSE '' END
        || CASE WHEN edits < 2 OR length(typed) > 7 THEN ''
                WHEN length(typed) = 7 THEN ' 235 135'
                WHEN length(typed) = 6 THEN ' 23? 13? ?24 1?4 243 143 214'
                ELSE ' ???' END;
    letters text := CASE WHEN is_prefix THEN rpad(typed, 5, '?') ELSE left(typed, 5) END;
BEGIN
    IF edits = 1 AND length(typed) > 6 AND NOT is_prefix THEN
        RETURN ARRAY[_first_gram(typed), _last_gram(typed)];  -- one edit cannot spoil both
    END IF;
    RETURN _start_grams(string_to_array(translate(starts, '12345', letters), ' '))
           || CASE WHEN edits = 2 AND length(typed) > 5 THEN ARRAY[_last_gram(typed)] END;
END
$$;
