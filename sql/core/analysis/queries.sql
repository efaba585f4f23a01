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
                          WHEN ending IS NULL THEN noun ~ ('[^_' || _separators() || ']')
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

-- The words of a query as it was typed, extra words included.
CREATE OR REPLACE FUNCTION _words_by_chunk(query text, analyzer _analyzer_settings) RETURNS text[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN ARRAY(SELECT unnest(_query_chunk_words(chunk, analyzer)) FROM unnest(_text_chunks(query, analyzer)) AS chunk);
END
$$;

-- The same, and sooner for a query of bare words.
CREATE OR REPLACE FUNCTION _words_of_query(query text, analyzer _analyzer_settings) RETURNS text[]
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN (analyzer).stemmer IS NULL THEN _words(_lower(query, analyzer), analyzer)
            WHEN _is_bare(query, analyzer) THEN string_to_array(lower(query COLLATE "C"), ' ')
            ELSE _words_by_chunk(query, analyzer) END;
