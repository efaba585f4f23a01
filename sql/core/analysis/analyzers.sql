-- Analysis, in two steps: a text is cut into words, and each word becomes a term or is dropped.

CREATE OR REPLACE VIEW _stemmers AS
SELECT regexp_replace(dictname, '_stem$', '') COLLATE "default" AS language, oid AS stemmer FROM pg_ts_dict
WHERE dictnamespace = 'pg_catalog'::regnamespace AND (dictname LIKE '%\_stem' OR dictname = 'simple');

CREATE OR REPLACE VIEW analyzers AS
SELECT name, NULL::name AS owner, jsonb_build_object('language', name) AS definition
FROM (SELECT language FROM _stemmers UNION ALL SELECT 'han_bigram') AS built_in (name)
UNION ALL
SELECT name, owner, definition FROM _analyzers;
COMMENT ON VIEW analyzers IS 'Every analyzer. The built-in ones have no owner.';
GRANT SELECT ON analyzers, _stemmers TO PUBLIC;

CREATE OR REPLACE FUNCTION _definition_of(analyzer text) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    found jsonb := (SELECT definition FROM analyzers WHERE name = analyzer ORDER BY owner NULLS FIRST
                    LIMIT 1);
BEGIN
    IF found IS NULL THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('unknown analyzer %L', analyzer),
            HINT = (SELECT format('Choose one of: %s.', string_agg(name, ', ' ORDER BY name)) FROM analyzers);
    END IF;
    RETURN found;
END
$$;

CREATE OR REPLACE FUNCTION _analyzer_from(definition jsonb, pins jsonb) RETURNS _analyzer_settings
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    tongue text := definition ->> 'language';
    stemmer oid := (SELECT s.stemmer FROM _stemmers AS s
                    WHERE language = tongue AND (tongue <> 'simple' OR definition ? 'custom'));
    folds boolean := stemmer IS NOT NULL AND definition -> 'fold_accents' IS DISTINCT FROM 'false';
BEGIN
    -- Other languages' stemmers and stop lists need the accents; the English ones know none.
    RETURN ROW(tongue = 'han_bigram', stemmer, folds AND tongue = 'english', folds, definition -> 'custom',
               tongue, definition ? 'custom', false);
END
$$;

-- Latin and digit runs, and bigrams of all the Han characters, whatever stands between them.
CREATE OR REPLACE FUNCTION _han_bigram_words(lowered text) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN ARRAY(
        SELECT word
        FROM (SELECT place,
                     CASE WHEN han IS NULL THEN latin
                          WHEN count(han) OVER () = 1 THEN han
                          ELSE han || lead(han) OVER (PARTITION BY han IS NULL ORDER BY place)
                     END AS word
              FROM regexp_matches(lowered COLLATE "C",
                                  '([0-9' || _latin() || ']+)|([' || _han() || '])', 'g')
                       WITH ORDINALITY AS found (groups, place),
                   LATERAL (SELECT groups[1] AS latin, groups[2] AS han) AS piece) AS words
        WHERE word IS NOT NULL
        ORDER BY place);
END
$$;

-- Overlapping pairs of characters; a lone character stands for itself.
CREATE OR REPLACE FUNCTION _bigrams(characters text[]) RETURNS SETOF text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT concat(unnest(characters[:greatest(cardinality(characters) - 1, 1)]),
                  unnest(characters[2:]));
END;

CREATE OR REPLACE FUNCTION _normalised(runs text[]) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN lower(normalize(array_to_string(runs, ' '), NFKC) COLLATE "und-x-icu");

-- Puts each run in normal form NFKC and cuts its Chinese, Japanese and Korean parts into bigrams.
CREATE OR REPLACE FUNCTION _normalised_words(runs text[]) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    spaced text COLLATE "C" := _normalised(runs);
BEGIN
    IF spaced !~ ('[' || _cjk() || ']') THEN
        RETURN string_to_array(spaced, ' ');
    END IF;
    RETURN ARRAY(
        SELECT _bigrams(coalesce(string_to_array(groups[1], NULL), ARRAY[groups[2]]))
        FROM regexp_matches(spaced, '([' || _cjk() || ']+)|([^ ' || _cjk() || ']+)', 'g') AS groups);
END
$$;

-- The words of a lower-cased text, in order. Splitting leaves empty strings, which have no term.
CREATE OR REPLACE FUNCTION _words(lowered text, analyzer _analyzer_settings) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN (analyzer).han_bigram THEN _han_bigram_words(lowered)
    WHEN lowered COLLATE "C" !~ '[^a-z0-9_ ]' THEN string_to_array(lowered COLLATE "C", ' ')
    WHEN _is_ascii(lowered) THEN regexp_split_to_array(lowered COLLATE "C", '[^a-z0-9_]+')
    WHEN (analyzer).stemmer IS NULL
        THEN regexp_split_to_array(lowered COLLATE "C", '[' || _separators() || ']+')
    ELSE _normalised_words(regexp_split_to_array(lowered COLLATE "C", '[' || _separators() || ']+'))
END;

-- A word as wildcards, stop lists and lemma tables see it.
CREATE OR REPLACE FUNCTION _plain(word text, folds boolean) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN folds AND NOT _is_ascii(word) THEN _unaccented(word) ELSE word END;

CREATE OR REPLACE FUNCTION _stem(word text, stemmer oid, fold_first boolean, folds boolean, custom jsonb)
RETURNS text
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    stem text;
BEGIN
    IF custom IS NOT NULL THEN
        word := coalesce(custom #>> ARRAY['lemmas', _plain(word, folds)], word);
        IF custom #> ARRAY['stop_words', _plain(word, folds)] IS NOT NULL THEN
            RETURN NULL;
        END IF;
    END IF;
    stem := (ts_lexize(stemmer, _plain(word, fold_first)))[1];
    IF stem IS NULL AND custom ? 'stop_words' THEN
        stem := word;  -- on the language's stop list, which this analyzer has replaced
    END IF;
    stem := nullif(_plain(stem, folds), '');
    RETURN coalesce(custom #>> ARRAY['synonyms', stem], stem);
END
$$;

-- A word's term, or NULL for a stop word.
CREATE OR REPLACE FUNCTION _term(word text, analyzer _analyzer_settings) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE
    WHEN word = '' THEN NULL
    -- Too long for a B-tree. Its digest keeps it distinct, and findable.
    WHEN octet_length(word) > 1000
        THEN left(word, 32) || '#' || encode(sha256(convert_to(word, 'UTF8')), 'hex')
    WHEN (analyzer).stemmer IS NULL THEN word
    WHEN (analyzer).fold_first AND (analyzer).custom IS NULL AND _is_ascii(word)
        THEN (ts_lexize((analyzer).stemmer, word))[1]
    ELSE _stem(word, (analyzer).stemmer, (analyzer).fold_first, (analyzer).folds, (analyzer).custom)
END;

CREATE OR REPLACE FUNCTION tokenize(text text, analyzer text DEFAULT 'english')
RETURNS TABLE ("position" int, term text)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    settings _analyzer_settings := _analyzer_from(_definition_of(analyzer), NULL);
    lowered text := _lower(text);
BEGIN
    RETURN QUERY
    SELECT place::int, _term(word, settings)
    FROM unnest(array_remove(_words(lowered, settings), '')) WITH ORDINALITY AS words (word, place)
    WHERE _term(word, settings) IS NOT NULL;
END
$$;
COMMENT ON FUNCTION tokenize IS
    'The terms of a text, in order. Positions count from 1, and a stop word leaves a gap.';
