-- Finding a few known words in a text, which costs far less than analysing all of it.

-- Text without typographic quotes and dashes. Much English is then ASCII, which is far quicker to read.
CREATE OR REPLACE FUNCTION _typewritten(shown text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN replace(replace(replace(replace(replace(
    shown COLLATE "C", '’', ''''), '–', ' '), '—', ' '), '“', ' '), '”', ' ');

-- A field in lower case, with each word spelt as the index has it, and only ASCII between the words.
CREATE OR REPLACE FUNCTION _word_text(shown text, analyzer _analyzer_settings) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN _is_ascii(shown) THEN _lower(shown, analyzer)
            WHEN (analyzer).stemmer IS NOT NULL THEN _spaced(_lower(shown, analyzer))
            ELSE regexp_replace(_lower(shown, analyzer) COLLATE "C",
                                '[' || _wide_separators() || ']+', ' ', 'g')
       END;

-- The class of the characters between the words of such a text.
CREATE OR REPLACE FUNCTION _ascii_breaks(analyzer _analyzer_settings) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN E'\\x01-\\x2F\\x3A-\\x40\\x5B-\\x5E\\x60\\x7B-\\x7F'
       || CASE WHEN _makes_bigrams(analyzer) THEN '_' ELSE '' END;

-- Whether a word can end before this character, or start after it.
CREATE OR REPLACE FUNCTION _is_word_edge(neighbour text, analyzer _analyzer_settings) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN neighbour = ' ' OR neighbour COLLATE "C" ~ (
    '[' || _ascii_breaks(analyzer) || CASE WHEN _makes_bigrams(analyzer) THEN _unspaced() ELSE '' END || ']');

-- A row for each time that such a text has the word.
CREATE OR REPLACE FUNCTION _occurrences_of(word text, word_text text, analyzer _analyzer_settings)
RETURNS TABLE (number int)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT number
    FROM (SELECT between_them, generate_series(1, cardinality(between_them) - 1) AS number
          FROM (SELECT string_to_array(' ' || word_text COLLATE "C" || ' ', word) AS between_them
                OFFSET 0) AS cut
         ) AS found
    WHERE _is_word_edge(right(between_them[number], 1), analyzer)
          AND _is_word_edge(left(between_them[number + 1], 1), analyzer)
       OR word COLLATE "C" ~ ('^[' || _unspaced() || _pictographs() || ']');
END;

-- A typed text's words, with each character of an unspaced script on its own.
CREATE OR REPLACE FUNCTION _typed_words(word_text text, analyzer _analyzer_settings) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN array_remove(regexp_split_to_array(
    CASE WHEN _makes_bigrams(analyzer) AND NOT _is_ascii(word_text)
         THEN regexp_replace(word_text COLLATE "C", '[' || _unspaced() || ']', E' \\& ', 'g')
         ELSE word_text END COLLATE "C", '[' || _ascii_breaks(analyzer) || ']+'), '');

-- Matches some words in a row, within one element of a field, and captures the next word if that starts
-- with "begun". In an unspaced script it captures one character more than was begun.
CREATE OR REPLACE FUNCTION _continuation_pattern(words text[], begun text, analyzer _analyzer_settings)
RETURNS text
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    breaks text := _ascii_breaks(analyzer);
    unspaced text := CASE WHEN _makes_bigrams(analyzer) THEN _unspaced() ELSE '' END;
    gap text := '[' || replace(breaks, E'\\x01-', E'\\x01-\\x1E\\x20-') || ']';
    word text;
    is_unspaced boolean;
    follows_unspaced boolean;
    pattern text := '';
BEGIN
    FOREACH word IN ARRAY array_append(words, begun) LOOP
        is_unspaced := unspaced <> '' AND word COLLATE "C" ~ ('[' || _unspaced() || ']');
        pattern := pattern || CASE
            WHEN pattern = '' THEN CASE WHEN is_unspaced THEN ''
                                        ELSE format('(?:^|[%s%s])', breaks, unspaced) END
            WHEN word <> '' AND (is_unspaced OR follows_unspaced) THEN gap || '*'
            ELSE gap || '+' END || word;
        follows_unspaced := is_unspaced;
    END LOOP;
    RETURN left(pattern, length(pattern) - length(begun)) || CASE
        WHEN is_unspaced THEN format('(%s[%s]?)', begun, unspaced)
        WHEN begun = '' AND unspaced <> '' THEN format('([^%1$s%2$s]+|[%2$s]{1,2})', breaks, unspaced)
        ELSE format('(%s[^%s%s]%s)', begun, breaks, unspaced, CASE WHEN begun = '' THEN '+' ELSE '*' END) END;
END
$$;

-- Terms that every row with such a text has. A lone character may be inside a bigram there.
CREATE OR REPLACE FUNCTION _sure_terms(word_text text, analyzer _analyzer_settings) RETURNS text[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN ARRAY(SELECT DISTINCT term
                 FROM unnest(_words(word_text, analyzer)) AS word, _term(word, analyzer) AS term
                 WHERE term IS NOT NULL AND (length(word) > 1 OR _is_ascii(word) OR NOT analyzer.han_bigram));
END
$$;
