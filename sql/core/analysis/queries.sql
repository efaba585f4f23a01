-- The words of a query that is plain text.

-- A chunk without the Korean or Japanese particle at its end, as in 책이 or 猫が. Some Korean particles
-- follow only a syllable that ends in a consonant, and some only a vowel, which spares nouns such as 나이.
CREATE OR REPLACE FUNCTION _without_particle(chunk text) RETURNS text
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    whole text COLLATE "C" := rtrim(chunk, '?!.,。、？！');
    particle text := substring(whole FROM '(?:으로|에서|에게|부터|까지|[이은을과가는를와로의에がをはにのでともへ])$');
    noun text COLLATE "C" := left(whole, -length(particle));
    syllable text COLLATE "C" := right(noun, 1);
    -- Unicode orders the syllables by 28 endings: first a vowel, and ninth the consonant ㄹ.
    ending int := CASE WHEN syllable BETWEEN '가' AND '힣' THEN (ascii(syllable) - ascii('가')) % 28 END;
BEGIN
    RETURN CASE WHEN CASE WHEN particle COLLATE "C" < '가' THEN syllable ~ ('[' || _han() || ']')
                          WHEN ending IS NULL THEN noun <> ''
                          WHEN particle IN ('이', '은', '을', '과', '으로') THEN ending <> 0
                          WHEN particle IN ('가', '는', '를', '와') THEN ending = 0
                          WHEN particle = '로' THEN ending IN (0, 8)
                          ELSE true END
                THEN noun ELSE chunk END;
END
$$;

-- The words and extra words of one chunk of a query, under a Snowball analyzer.
CREATE OR REPLACE FUNCTION _query_chunk_words(
    chunk text, stemmer oid, language text, folds boolean, custom jsonb
) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    noun text := CASE WHEN _is_ascii(chunk) THEN chunk ELSE _without_particle(chunk) END;
    words text[] := _snowball_words(noun, stemmer, language, folds, custom, in_query => true);
BEGIN
    IF noun COLLATE "C" <> chunk THEN
        RETURN words || ARRAY(SELECT ' ' || word
                              FROM unnest(_spaced_words(_spaced(chunk), in_query => true)) AS word
                              WHERE word ~ ('[' || _unspaced() || ']') EXCEPT SELECT ' ' || unnest(words));
    END IF;
    -- Where only the extra words have terms, as in AT&T, the first of them is the word.
    IF _is_extra(words[cardinality(words)]) THEN
        FOR place IN 1 .. cardinality(words) LOOP
            CONTINUE WHEN _stemmed(words[place], stemmer, language, folds, custom) IS NULL;
            words[place] := ltrim(words[place]);
            EXIT;
        END LOOP;
    END IF;
    RETURN words;
END
$$;

CREATE OR REPLACE FUNCTION _query_chunk_words(chunk text, analyzer _analyzer_settings) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN (analyzer).stemmer IS NULL THEN _words(chunk, analyzer)
            WHEN _is_bare(chunk, analyzer) THEN ARRAY[lower(chunk COLLATE "C")]
            ELSE _query_chunk_words(chunk, (analyzer).stemmer, (analyzer).language, (analyzer).folds,
                                    (analyzer).custom) END;

-- What a query of only stop words asks for: a field that is just those, or a word that differs from it by
-- accents (see _unaccented_forms).
CREATE OR REPLACE FUNCTION _stop_word_query(query text, analyzer _analyzer_settings) RETURNS text[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    whole text := _whole_field_term(query, analyzer);
    words text[] := array_remove(_words(_lower(query, analyzer), analyzer), '');
BEGIN
    RETURN array_remove(ARRAY[
        whole, CASE WHEN cardinality(words) = 1 AND analyzer.folds AND NOT analyzer.fold_first
                    THEN ' ' || nullif(_folded(words[1]), '') || '_' END], NULL);
END
$$;

-- The words of any query under a Snowball analyzer.
CREATE OR REPLACE FUNCTION _stemmed_query_words(query text, analyzer _analyzer_settings) RETURNS text[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    chunk text;
    word text;
    words text[] := '{}';
    has_term boolean := false;
BEGIN
    FOREACH chunk IN ARRAY coalesce(_cut(query), '{}') LOOP
        FOREACH word IN ARRAY array_remove(_query_chunk_words(chunk, analyzer), '') LOOP
            words := array_append(words, word);
            has_term := has_term OR _term(word, analyzer) IS NOT NULL;
        END LOOP;
    END LOOP;
    RETURN CASE WHEN has_term THEN words ELSE words || _stop_word_query(query, analyzer) END;
END
$$;

-- The words of a query as it was typed, extra words included. Their terms are given by _indexed_term.
CREATE OR REPLACE FUNCTION _query_words(query text, analyzer _analyzer_settings) RETURNS text[]
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE
    WHEN (analyzer).stemmer IS NULL THEN _words(_lower(query, analyzer), analyzer)
    -- Most queries are bare words, and do not end in a stop word.
    WHEN NOT (analyzer).is_custom AND _is_bare(query, analyzer)
         AND cardinality(ts_lexize((analyzer).stemmer, lower(split_part(query COLLATE "C", ' ', -1)))) > 0
        THEN string_to_array(lower(query COLLATE "C"), ' ')
    ELSE _stemmed_query_words(query, analyzer)
END;

-- What a document needs to have all of a query's words: at least one of the terms of each row. A token's
-- whole form stands in for its parts, so that Wi-Fi is met by "wi fi" and by "wifi".
CREATE OR REPLACE FUNCTION _required_terms(query text, analyzer _analyzer_settings)
RETURNS TABLE (terms text[])
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH needs AS MATERIALIZED (
        SELECT DISTINCT term || ARRAY(
                   SELECT stand_in FROM unnest(neighbours) AS other, _term(other, analyzer) AS stand_in
                   WHERE _is_extra(other) AND stand_in <> term
                     AND strpos(_plain(other, analyzer), _plain(word, analyzer)) > 0) AS terms
        FROM (SELECT word, _indexed_term(word, analyzer) COLLATE "C" AS term, neighbours
              FROM (SELECT unnest(words) AS word,
                           -- A chunk of more words is no token, and pairing them would be quadratic.
                           CASE WHEN cardinality(words) <= 50 THEN words END AS neighbours
                    FROM (SELECT _query_chunk_words(chunk, analyzer) AS words
                          FROM unnest(CASE WHEN (analyzer).stemmer IS NULL THEN _chunks(query, analyzer)
                                           ELSE _cut(query) END) AS chunk OFFSET 0) AS chunks) AS split
              WHERE NOT _is_extra(word) OFFSET 0) AS analysed
        WHERE term IS NOT NULL
    )
    SELECT terms FROM needs
    UNION ALL
    SELECT array_agg(_term(word, analyzer)) FROM unnest(_stop_word_query(query, analyzer)) AS word
    WHERE (analyzer).stemmer IS NOT NULL AND NOT EXISTS (SELECT FROM needs)
    HAVING count(*) > 0;
END;
