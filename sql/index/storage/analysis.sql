-- Analysing a row as this index does.
--
-- A major upgrade of PostgreSQL can change a stemmer. A query would then miss the word's old term. So from
-- then until the next rebuild, each word that the index knows is *pinned* to the term that it has there.

CREATE OR REPLACE FUNCTION _stemmer_version() RETURNS int
LANGUAGE sql STABLE PARALLEL SAFE
RETURN current_setting('server_version_num')::int / 10000;

-- IMMUTABLE, so that it costs a search nothing. It can turn true only with a restart, and pins are harmless.
CREATE OR REPLACE FUNCTION _needs_pins() RETURNS boolean
LANGUAGE plpgsql IMMUTABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    RETURN (_analysis()).stemmer IS NOT NULL
       AND EXISTS (SELECT FROM _state WHERE stemmer_version <> _stemmer_version());
END
$$;

-- The index's analyzer, with pins for the words of some texts.
CREATE OR REPLACE FUNCTION _pinned_analysis(texts text[]) RETURNS _analyzer_settings
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT FIXED_PLANS AS $$
BEGIN
    RETURN _analyzer_from(_analyzer_definition(), (
        WITH used AS MATERIALIZED (
            SELECT word, spelling
            FROM (SELECT DISTINCT unnest(_chunk_words(chunk, _analysis())) COLLATE "C" AS word
                  FROM (SELECT unnest(_chunks(unnest(texts), _analysis()))) AS chunks (chunk)) AS words,
                 replace(word, ' ', '"') AS spelling
        ),
        known AS (
            SELECT word, term FROM used, _listed_term(spelling)
            UNION ALL
            SELECT used.word, term
            FROM _log, _tokens(terms, spellings, extras) AS logged
            JOIN used ON used.word = CASE WHEN place IS NULL THEN ' ' ELSE '' END || logged.word
            WHERE stemmer_version <> _stemmer_version()
        )
        SELECT jsonb_object_agg(word, term)
        FROM (SELECT word, CASE WHEN NOT _is_stop_term(term) THEN term END AS term FROM known) AS found
        WHERE term IS DISTINCT FROM _term(word, _analysis())));
END
$$;

-- "pinned" is NULL or a pinned analyzer. Where no pins are needed, plans are made for the plain one alone.
CREATE OR REPLACE FUNCTION _analysis(pinned _analyzer_settings) RETURNS _analyzer_settings
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN _needs_pins() THEN coalesce(pinned, _analysis()) ELSE _analysis() END;

-- Analysing a document takes about 25 times its size in memory.
CREATE OR REPLACE FUNCTION _fits(fields text[]) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN pg_column_size(fields) <= 32 << 20;

-- True, or an error.
CREATE OR REPLACE FUNCTION _check_size(id _key, fields text[]) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN _fits(fields) OR _refuse_as_too_large(
    format('the document with key %s has %s MB of text; the limit is 32 MB', id,
           pg_column_size(fields) >> 20),
    'Split it into passages, a row for each.');
