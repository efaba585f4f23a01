-- From a word to its term: lemmas, stop words, stemming, accent folding and synonyms, in that order.

-- An extra word is another way to find what a text says, such as wifi for Wi-Fi. It has no position and
-- adds no length. A leading space marks it.
CREATE OR REPLACE FUNCTION _is_extra(word text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ascii(word) = 32;

-- A stop word has a posting list too, for phrases and the search box. No other term starts with !.
CREATE OR REPLACE FUNCTION _stop_term(word text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN '!' || word;

CREATE OR REPLACE FUNCTION _is_stop_term(term text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ascii(term) = ascii('!');

-- Whether a term counts in statistics and scores. A stop word's does not, nor an attribute's. In an index of
-- format 0002, a term that starts with ^ stands for a whole field.
CREATE OR REPLACE FUNCTION _is_text_term(term text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ascii(term) > ascii('!') AND ascii(term) <> ascii('^');

-- Whether a word is too long for a B-tree.
CREATE OR REPLACE FUNCTION _is_overlong(word text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN octet_length(word) > 1000;

-- A digest keeps such a word distinct, and findable.
CREATE OR REPLACE FUNCTION _overlong_term(word text) RETURNS text
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN left(word, 32) || '#' || encode(sha256(convert_to(word, 'UTF8')), 'hex');
END
$$;

-- {ending as typed without accents: as the language's stemmer knows it}, where there is no doubt.
CREATE OR REPLACE FUNCTION _accented_endings(language text) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN '{
    "spanish": {"acion": "ación", "ucion": "ución", "logia": "logía", "logias": "logías",
                "abamos": "ábamos", "iamos": "íamos", "ieramos": "iéramos", "ais": "áis", "eis": "éis"},
    "portuguese": {"cao": "ção", "coes": "ções", "ao": "ão", "aos": "ãos", "oes": "ões", "aes": "ães",
                   "encia": "ência", "encias": "ências", "ancia": "ância", "avel": "ável", "ivel": "ível"},
    "french": {"ee": "ée", "ees": "ées", "iere": "ière", "ieres": "ières", "ierement": "ièrement",
               "ite": "ité", "ites": "ités"}
}'::jsonb -> language;

-- The term of any word under a Snowball analyzer. "custom" holds the lists of create_analyzer.
CREATE OR REPLACE FUNCTION _stemmed(written text, stemmer oid, language text, folds boolean, custom jsonb)
RETURNS text
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    word text COLLATE "C" := ltrim(written);
    plain text COLLATE "C";
    stem text COLLATE "C";
    endings jsonb;
BEGIN
    IF custom IS NOT NULL THEN
        IF custom -> 'pins' ?| ARRAY[written, word] THEN
            RETURN coalesce(custom -> 'pins' -> written, custom -> 'pins' -> word) #>> '{}';
        END IF;
        plain := CASE WHEN folds AND NOT _is_ascii(word) THEN _folded(word) ELSE word END;
        IF custom -> 'lemmas' ? plain THEN
            word := custom -> 'lemmas' ->> plain;
            plain := CASE WHEN folds THEN _folded(word) ELSE word END;
        END IF;
        IF custom -> 'stop_words' ? plain THEN
            RETURN NULL;
        END IF;
    END IF;
    IF word ^@ '^' THEN
        RETURN word;  -- see _is_text_term
    ELSIF ascii(word) BETWEEN x'3040'::int AND x'9FFF'::int AND length(word) <= 2 THEN
        RETURN coalesce(custom -> 'synonyms' ->> word, word);  -- Han and kana have no stems
    ELSIF _is_overlong(word) THEN
        RETURN _overlong_term(word);
    ELSIF folds AND NOT _is_ascii(word) THEN
        -- Other languages' stemmers and stop lists need the accents; the English ones know none.
        word := CASE WHEN language = 'english' THEN _folded(word) ELSE _unpointed(word) END;
    ELSIF folds AND _accented_endings(language) IS NOT NULL AND (custom -> 'synonyms' ? word) IS NOT TRUE THEN
        endings := _accented_endings(language);
        FOR size IN REVERSE least(length(word) - 1, 8) .. 2 LOOP
            IF endings ? right(word, size) THEN
                word := left(word, -size) || (endings ->> right(word, size));
                EXIT;
            END IF;
        END LOOP;
    END IF;
    -- A stemmer lowers its word again, by the server's Unicode. Hebrew to Burmese have no capitals to fear.
    stem := CASE WHEN _is_ascii(word) OR word !~ ('[^' || _settled() || E'\u0590-\u109F]')
                 THEN (ts_lexize(stemmer, word))[1] ELSE word END;
    IF stem IS NULL AND custom ? 'stop_words' THEN
        stem := word;  -- on the language's stop list, which this analyzer has replaced
    END IF;
    IF NOT _is_ascii(stem) THEN
        stem := CASE WHEN folds THEN _folded(stem) ELSE replace(stem, 'ς', 'σ') END;
    END IF;
    RETURN coalesce(custom -> 'synonyms' ->> stem, nullif(stem, ''));
END
$$;

-- A word's term, or NULL for a stop word. A pin holds a word to the term that an earlier stemmer gave it.
CREATE OR REPLACE FUNCTION _term(word text, analyzer _analyzer_settings) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE
    WHEN (analyzer).custom -> 'pins' ? word THEN (analyzer).custom -> 'pins' ->> word
    WHEN (analyzer).stemmer IS NULL
        THEN CASE WHEN _is_overlong(word) THEN _overlong_term(word) ELSE nullif(word, '') END
    -- Plain English needs the stemmer alone.
    WHEN (analyzer).fold_first AND NOT (analyzer).is_custom
         AND _is_ascii(word) AND NOT _is_overlong(word) AND ascii(word) <> ascii('^')
         AND ((analyzer).custom IS NULL OR NOT _is_extra(word))
        THEN (ts_lexize((analyzer).stemmer, ltrim(word)))[1]
    ELSE _stemmed(word, (analyzer).stemmer, (analyzer).language, (analyzer).folds, (analyzer).custom)
END;
