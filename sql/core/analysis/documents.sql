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

-- With one more for the whole field, if it is as short as a title.
CREATE OR REPLACE FUNCTION _field_chunks(field text, analyzer _analyzer_settings) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN array_append(_chunks(field, analyzer), ' ' || _whole_field_term(field, analyzer));

-- Whether text is only ASCII words and spaces, with no camel case. It then has no extra words.
CREATE OR REPLACE FUNCTION _is_bare(string text, analyzer _analyzer_settings) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN string COLLATE "C" !~ ('[^A-Za-z0-9 ]|[a-z][A-Z]|[A-Z0-9][A-Z][a-z]'
                              || CASE WHEN (analyzer).language = 'turkish' THEN '|I' ELSE '' END);

-- A chunk's words and fillers, and then its extra words. The break between two elements is a chunk of its own.
CREATE OR REPLACE FUNCTION _chunk_words(chunk text, analyzer _analyzer_settings) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN chunk IS NULL OR chunk COLLATE "C" ^@ ' ^' AND strpos(substr(chunk, 2), ' ') = 0 THEN ARRAY[chunk]
            WHEN (analyzer).han_bigram THEN _han_bigram_words(chunk, in_query => false)
            WHEN chunk COLLATE "C" = chr(31) THEN ARRAY[chunk]
            WHEN (analyzer).stemmer IS NULL THEN _words(chunk, analyzer)
            WHEN _is_bare(chunk, analyzer) THEN ARRAY[lower(chunk COLLATE "C")]
            ELSE _snowball_words(chunk, (analyzer).stemmer, (analyzer).language, (analyzer).folds,
                                 (analyzer).custom, in_query => false) END;

-- The words and extra words of some chunks in order, each with its token. See postings/stored_terms.sql.
CREATE OR REPLACE FUNCTION _analysed_words(chunks text[], analyzer _analyzer_settings)
RETURNS TABLE (word text, is_extra boolean, term text)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT * FROM (
        SELECT CASE WHEN _is_extra(word) THEN substr(word, 2) ELSE word END, _is_extra(word),
               CASE WHEN ascii(word) IN (ascii('!'), 31) THEN word  -- a filler, or a break
                    WHEN word ^@ ' ^' THEN ltrim(word)
                    ELSE coalesce(_term(word, analyzer), CASE WHEN NOT _is_extra(word) THEN _stop_term(word) END)
               END AS term
        FROM (SELECT unnest(_chunk_words(chunk, analyzer)) COLLATE "C" AS word
              FROM (SELECT unnest(chunks) AS chunk) AS cut) AS words
        WHERE word <> '' OFFSET 0) AS analysed
    WHERE term IS NOT NULL;
END;

-- A chunk's words, and then its extra words.
CREATE OR REPLACE FUNCTION _indexed_words(chunk text, analyzer _analyzer_settings) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN ARRAY(SELECT word FROM unnest(_chunk_words(chunk, analyzer)) AS word
                 WHERE NOT _is_filler(word) AND word <> chr(31));
END
$$;

-- The terms that a field has beside those of _placed_words.
CREATE OR REPLACE FUNCTION _extra_terms(field text, analyzer _analyzer_settings) RETURNS TABLE (term text)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT term FROM _analysed_words(_chunks(field, analyzer), analyzer) WHERE is_extra;
END;

-- One document's words, a row for each occurrence. Stop words are left out.
CREATE OR REPLACE FUNCTION _occurrences(fields text[], weights int[], analyzer _analyzer_settings)
RETURNS TABLE (word text, term text, weight int)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT CASE WHEN is_extra THEN ' ' || word ELSE word END, term, weight
    FROM (SELECT unnest(fields) AS field, unnest(weights) AS weight) AS fields,
         _analysed_words(_chunks(field, analyzer), analyzer)
    WHERE _is_text_term(term);
END;
