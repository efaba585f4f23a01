-- Analysing a row as this index does.
--
-- A major upgrade of PostgreSQL can change a stemmer. A query would then miss the word's old term, and a
-- delete would leave its postings behind. So from then until the next rebuild, each word that the index
-- knows is *pinned* to the term that it has there.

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
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off
AS $$
BEGIN
    RETURN _analyzer_from(_analyzer_definition(), (
        WITH used AS MATERIALIZED (
            SELECT word, spelling
            FROM (SELECT DISTINCT unnest(_indexed_words(chunk, _analysis())) COLLATE "C" AS word
                  FROM (SELECT unnest(_chunks(unnest(texts), _analysis()))) AS chunks (chunk)) AS words,
                 replace(word, ' ', '"') AS spelling
        ),
        known AS (
            SELECT word, term FROM used, _listed_term(spelling)
            UNION ALL
            SELECT translate(logged.word, '"', ' '), term
            FROM _log, _bag_entries(bag), _spelling_entries(spellings, term) AS logged
            WHERE stemmer_version <> _stemmer_version() AND logged.word IN (SELECT spelling FROM used)
        )
        SELECT jsonb_object_agg(word, term) FROM known
        WHERE term IS DISTINCT FROM _indexed_term(word, _analysis())));
END
$$;

-- "pinned" is NULL or a pinned analyzer. Where no pins are needed, plans are made for the plain one alone.
CREATE OR REPLACE FUNCTION _analysis(pinned _analyzer_settings) RETURNS _analyzer_settings
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN _needs_pins() THEN coalesce(pinned, _analysis()) ELSE _analysis() END;

-- The internal terms that stand for the shape of a text: each field that is short enough to be a name, and
-- with "phrases" each pair of neighbouring words.
CREATE OR REPLACE FUNCTION _shape_terms(fields text[], analyzer _analyzer_settings) RETURNS text[]
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    field text;
    term text;
    terms text[] := '{}';
BEGIN
    FOREACH field IN ARRAY fields LOOP
        term := pgir._whole_field_term(field, analyzer);
        IF term <> ALL (terms) AND term IS NOT NULL THEN
            terms := array_append(terms, term);
        END IF;
    END LOOP;
    IF @store@._has_phrases() THEN
        terms := terms || ARRAY(SELECT pair.term
                                FROM pgir._pair_terms(fields, @store@._analysis(analyzer)) AS pair);
    END IF;
    RETURN terms;
END
$$;

CREATE OR REPLACE FUNCTION _bag_of(fields text[], attributes text, pinned _analyzer_settings)
RETURNS TABLE (length int, squared_norm float8, bag jsonb, words text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT length, squared_norm, _with_internal_terms(bag, internal), words
    FROM _bag_of_words(fields, _weights(), _analysis(pinned)),
         (SELECT _attribute_terms(attributes) || _shape_terms(fields, _analysis(pinned)) AS internal OFFSET 0)
             AS once;
END;

-- The same behind a call, whose cost the planner does not see.
CREATE OR REPLACE FUNCTION _analysed(
    fields text[], attributes text, pinned _analyzer_settings,
    OUT length int, OUT squared_norm float8, OUT bag jsonb
)
LANGUAGE plpgsql STABLE COST 1 SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    SELECT * INTO length, squared_norm, bag FROM _bag_of(fields, attributes, pinned);
END
$$;

-- True, or an error. Analysing a document takes about 25 times its size in memory.
CREATE OR REPLACE FUNCTION _check_size(id _key, fields text[]) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN pg_column_size(fields) <= 32 << 20 OR _refuse_as_too_large(
    format('the document with key %s has %s MB of text; the limit is 32 MB', id,
           pg_column_size(fields) >> 20),
    'Split it into passages, a row for each.');
