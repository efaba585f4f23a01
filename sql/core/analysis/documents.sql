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

CREATE OR REPLACE FUNCTION _chunks(field text, analyzer _analyzer_settings) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN (analyzer).han_bigram THEN ARRAY[_lower(field, analyzer)]
            WHEN (analyzer).stemmer IS NULL THEN _cut(_lower(field, analyzer))
            ELSE _cut(_visible_text(field, analyzer)) END;

-- Whether text is only ASCII words and spaces, with no camel case. It then has no extra words.
CREATE OR REPLACE FUNCTION _is_bare(string text, analyzer _analyzer_settings) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN string COLLATE "C" !~ ('[^A-Za-z0-9 ]|[a-z][A-Z]|[A-Z0-9][A-Z][a-z]'
                              || CASE WHEN (analyzer).language = 'turkish' THEN '|I' ELSE '' END);

-- A chunk's words, and then its extra words.
CREATE OR REPLACE FUNCTION _indexed_words(chunk text, analyzer _analyzer_settings) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN (analyzer).stemmer IS NULL THEN _words(chunk, analyzer)
            WHEN _is_bare(chunk, analyzer) THEN ARRAY[lower(chunk COLLATE "C")]
            ELSE _words_and_extras(chunk, (analyzer).stemmer, (analyzer).language, (analyzer).folds,
                                   (analyzer).custom, in_query => false) END;

-- The terms that a field has beside those of _placed_words.
CREATE OR REPLACE FUNCTION _extra_terms(field text, analyzer _analyzer_settings) RETURNS TABLE (term text)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT _indexed_term(word, analyzer)
    FROM (SELECT unnest(_indexed_words(chunk, analyzer)) AS word
          FROM (SELECT unnest(_chunks(field, analyzer)) AS chunk) AS chunks) AS words
    WHERE _is_extra(word);
END;

-- One document's words, a row for each occurrence. Stop words are left out.
CREATE OR REPLACE FUNCTION _occurrences(fields text[], weights int[], analyzer _analyzer_settings)
RETURNS TABLE (word text, term text, weight int)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT * FROM (
        SELECT word, _indexed_term(word, analyzer) AS term, weight
        FROM (SELECT unnest(_indexed_words(chunk, analyzer)) AS word, weight
              FROM (SELECT unnest(_chunks(field, analyzer)) AS chunk, weight
                    FROM (SELECT unnest(fields) AS field, unnest(weights) AS weight) AS fields
                   ) AS chunks) AS words
        OFFSET 0) AS terms
    WHERE term IS NOT NULL;
END;
