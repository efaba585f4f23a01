-- A document is an array of texts, one for each field. A field's weight multiplies its counts.

CREATE OR REPLACE FUNCTION _digest(string text) RETURNS bigint
LANGUAGE sql STABLE PARALLEL SAFE
RETURN ('x' || left(encode(sha256(convert_to(string, 'UTF8')), 'hex'), 16))::bit(64)::bigint;

-- Tells one version of a row from another.
CREATE OR REPLACE FUNCTION _fingerprint(fields text[]) RETURNS bigint
LANGUAGE sql STABLE PARALLEL SAFE
RETURN _digest(CASE WHEN cardinality(fields) = 1 THEN coalesce(fields[1], '') ELSE fields::text END);

-- A cheap first cut that never splits a token, so that the costly analysis can run once for each distinct
-- chunk of a batch. Dropping the commonest punctuation here makes more chunks alike. han_bigram joins
-- across spaces, so it cannot be cut.
CREATE OR REPLACE FUNCTION _cut(string text) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN string_to_array(
    replace(replace(replace(replace(replace(replace(replace(replace(replace(
        string COLLATE "C" || ' ',
        E'\n', ' '), '"', ' '), '(', ' '), ')', ' '), '–', ' '), '—', ' '),
        ', ', ' '), '. ', ' '), '''s ', ' s '),
    ' ');

CREATE OR REPLACE FUNCTION _text_chunks(string text, analyzer _analyzer_settings) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN (analyzer).han_bigram THEN ARRAY[_lower(string, analyzer)]
            WHEN (analyzer).stemmer IS NULL THEN _cut(_lower(string, analyzer))
            ELSE _cut(string) END;

CREATE OR REPLACE FUNCTION _chunks(field text, analyzer _analyzer_settings) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN (analyzer).html THEN _cut(_html_text(field)) ELSE _text_chunks(field, analyzer) END;

-- Whether text is only ASCII words and spaces, with no camel case. It then has no extra words.
CREATE OR REPLACE FUNCTION _is_bare(string text, analyzer _analyzer_settings) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN string COLLATE "C" !~ ('[^A-Za-z0-9 ]|[a-z][A-Z]|[A-Z0-9][A-Z][a-z]'
                              || CASE WHEN (analyzer).language = 'turkish' THEN '|I' ELSE '' END);

-- A chunk's words and fillers, and then its extra words. The break between two elements is a chunk of its own.
CREATE OR REPLACE FUNCTION _chunk_words(chunk text, analyzer _analyzer_settings) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN (analyzer).han_bigram THEN _han_bigram_words(chunk, in_query => false)
            WHEN chunk COLLATE "C" = chr(31) THEN ARRAY[chunk]
            WHEN (analyzer).stemmer IS NULL THEN _words(chunk, analyzer)
            WHEN _is_bare(chunk, analyzer) THEN ARRAY[lower(chunk COLLATE "C")]
            ELSE _snowball_words(chunk, (analyzer).stemmer, (analyzer).language, (analyzer).folds,
                                 (analyzer).custom, in_query => false) END;
