-- A document is an array of texts, one for each field. A field's weight multiplies its counts.

CREATE OR REPLACE FUNCTION _digest(string text) RETURNS bigint
LANGUAGE sql STABLE PARALLEL SAFE
RETURN ('x' || left(encode(sha256(convert_to(string, 'UTF8')), 'hex'), 16))::bit(64)::bigint;

-- Tells one version of a row from another.
CREATE OR REPLACE FUNCTION _fingerprint(fields text[]) RETURNS bigint
LANGUAGE sql STABLE PARALLEL SAFE
RETURN _digest(CASE WHEN cardinality(fields) = 1 THEN coalesce(fields[1], '') ELSE fields::text END);

CREATE OR REPLACE FUNCTION _size(fields text[]) RETURNS int
LANGUAGE sql STABLE PARALLEL SAFE
RETURN octet_length(array_to_string(fields, ''));

-- A cheap first cut that never splits a word, so that the costly analysis can run once for each
-- distinct chunk of a batch. han_bigram joins across spaces, so it cannot be cut.
CREATE OR REPLACE FUNCTION _chunks(field text, analyzer _analyzer_settings) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN (analyzer).han_bigram THEN ARRAY[_lower(field)] ELSE
    string_to_array(
        replace(replace(replace(replace(replace(replace(replace(replace(replace(replace(
            _lower(field) COLLATE "C",
            ',', ' '), '.', ' '), ':', ' '), '''', ' '), '"', ' '),
            '(', ' '), ')', ' '), '-', ' '), '/', ' '), E'\n', ' '),
        ' ')
END;

CREATE OR REPLACE FUNCTION _extra_words(chunk text) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN ARRAY(
        SELECT ' ' || string_to_table(groups[1], NULL)
        FROM regexp_split_to_table(chunk COLLATE "C", '[' || _separators() || ']+') AS run,
             regexp_matches(normalize(run, NFKC), '[' || _cjk() || ']{2,}', 'g') AS groups);
END
$$;

-- A chunk's words, and then its extra words: the characters inside Chinese, Japanese and Korean
-- bigrams. Those let a query of one character match, but add no length. A leading space marks them.
CREATE OR REPLACE FUNCTION _indexed_words(chunk text, analyzer _analyzer_settings) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN _is_ascii(chunk) OR (analyzer).stemmer IS NULL
                 OR chunk COLLATE "C" !~ '[\u1100-\u11FF\u2E80-\U0003FFFF]'
            THEN _words(chunk, analyzer)
            ELSE _words(chunk, analyzer) || _extra_words(chunk) END;

CREATE OR REPLACE FUNCTION _is_extra(word text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ascii(word) = 32;

CREATE OR REPLACE FUNCTION _indexed_term(word text, analyzer _analyzer_settings) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN _is_extra(word) THEN ltrim(word) ELSE _term(word, analyzer) END;

-- Whether a word is worth keeping as a spelling of its term.
CREATE OR REPLACE FUNCTION _is_spelling(word text, term text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN word COLLATE "C" <> term AND NOT _is_extra(word) AND octet_length(word) <= 1000;

-- One document's words, a row for each occurrence. Stop words are left out.
CREATE OR REPLACE FUNCTION _occurrences(fields text[], weights int[], analyzer _analyzer_settings)
RETURNS TABLE (word text, term text, weight int)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    -- OFFSET 0 keeps the filter from stemming a second time.
    SELECT * FROM (
        SELECT word, _indexed_term(word, analyzer) AS term, weight
        FROM (SELECT unnest(_indexed_words(chunk, analyzer)) AS word, weight
              FROM (SELECT unnest(_chunks(field, analyzer)) AS chunk, weight
                    FROM (SELECT unnest(fields) AS field, unnest(weights) AS weight) AS fields
                   ) AS chunks) AS words
        OFFSET 0) AS terms
    WHERE term IS NOT NULL;
END;

-- One document's length, and its terms as {term: tf}.
CREATE OR REPLACE FUNCTION _bag(fields text[], weights int[], analyzer _analyzer_settings)
RETURNS TABLE (length int, terms jsonb)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT coalesce(sum(length), 0)::int, coalesce(jsonb_object_agg(term, tf), '{}')
    FROM (SELECT term COLLATE "C", sum(weight) AS tf, sum(weight) FILTER (WHERE NOT _is_extra(word)) AS length
          FROM _occurrences(fields, weights, analyzer)
          GROUP BY 1) AS counted;
END;

-- Changes when an upgrade of PostgreSQL or ICU may have changed what the analyzers do.
CREATE OR REPLACE FUNCTION _analysis_version() RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN format('PostgreSQL %s, ICU collation %s', current_setting('server_version_num')::int / 10000,
              pg_collation_actual_version('pg_catalog."und-x-icu"'::text::regcollation));
