-- Tokenization: cutting text into words. A word has a position, and counts towards a document's length.

-- In scripts without spaces, each character starts a bigram but the last. There a document has a *filler*,
-- the character after a !, so that every character has a place.
CREATE OR REPLACE FUNCTION _is_filler(word text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ascii(word) = ascii('!');

-- Latin and digit runs, and bigrams of all the Han characters, whatever stands between them.
CREATE OR REPLACE FUNCTION _han_bigram_words(lowered text, in_query boolean) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN ARRAY(
        SELECT word
        FROM (SELECT place,
                     CASE WHEN han IS NULL THEN other
                          WHEN count(han) OVER () = 1 THEN han
                          ELSE coalesce(han || lead(han) OVER (PARTITION BY han IS NULL ORDER BY place),
                                        '!' || han)
                     END AS word
              FROM regexp_matches(lowered COLLATE "C",
                                  '([0-9' || _latin() || ']+|\x1F)|([' || _han() || '])', 'g')
                       WITH ORDINALITY AS found (groups, place),
                   LATERAL (SELECT groups[1] AS other, groups[2] AS han) AS piece) AS words
        WHERE NOT in_query OR NOT _is_filler(word) AND word <> chr(31)
        ORDER BY place);
END
$$;

-- Overlapping pairs of characters; a lone character stands for itself.
CREATE OR REPLACE FUNCTION _bigrams(characters text[], in_query boolean) RETURNS SETOF text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT CASE WHEN next IS NOT NULL THEN this || next
                WHEN cardinality(characters) = 1 THEN this
                ELSE '!' || this END
    FROM (SELECT unnest(characters), unnest(characters[2:])) AS pairs (this, next)
    WHERE next IS NOT NULL OR cardinality(characters) = 1 OR NOT in_query;
END;

-- The words of a text that _spaced has prepared.
CREATE OR REPLACE FUNCTION _spaced_words(spaced text, in_query boolean) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    run_or_word CONSTANT text := '([' || _unspaced() || ']+)|([^' || _punctuation() || _unspaced() || ']+)';
BEGIN
    IF spaced COLLATE "C" !~ ('[' || _unspaced() || ']') THEN
        RETURN regexp_split_to_array(spaced COLLATE "C", '[' || _punctuation() || ']+');
    END IF;
    RETURN ARRAY(SELECT word
                 FROM regexp_matches(spaced COLLATE "C", run_or_word, 'g') AS groups,
                      _bigrams(coalesce(string_to_array(groups[1], NULL), ARRAY[groups[2]]), in_query) AS word);
END
$$;

-- The words of a lower-cased text, in order. Splitting leaves empty strings, which have no term.
CREATE OR REPLACE FUNCTION _words(lowered text, analyzer _analyzer_settings) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN (analyzer).han_bigram THEN _han_bigram_words(lowered, in_query => true)
    WHEN lowered COLLATE "C" !~ '[^a-z0-9 ]' THEN string_to_array(lowered COLLATE "C", ' ')
    WHEN (analyzer).stemmer IS NULL THEN regexp_split_to_array(
        lowered COLLATE "C",
        CASE WHEN _is_ascii(lowered) THEN '[^a-z0-9_]+' ELSE '[' || _separators() || ']+' END)
    WHEN _is_ascii(lowered) THEN regexp_split_to_array(lowered COLLATE "C", '[' || _punctuation() || ']+')
    ELSE _spaced_words(_spaced(lowered), in_query => true)
END;

CREATE OR REPLACE FUNCTION _makes_bigrams(analyzer _analyzer_settings) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (analyzer).han_bigram OR (analyzer).stemmer IS NOT NULL;

-- The class of the characters that end a word.
CREATE OR REPLACE FUNCTION _word_breaks(analyzer _analyzer_settings) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN _makes_bigrams(analyzer) THEN '_' ELSE '' END || _separators();

-- Text with its punctuation, and with each word spelt as the index has it.
CREATE OR REPLACE FUNCTION _normalised(string text, analyzer _analyzer_settings) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN (analyzer).stemmer IS NULL OR _is_ascii(string) THEN _lower(string, analyzer)
            ELSE _converted(_cleaned(_lower(string, analyzer)), 'lower') END;

-- What stands between the elements of an array or of JSON, in a field's text: Unicode's unit separator.
CREATE OR REPLACE FUNCTION _element_break() RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN E' \x1F ';
