-- Extra words: what else a text can be found by, beside its words.
--
-- A token is a stretch of words and the signs between or around them, such as Wi-Fi, C++ or 1.2.3. A
-- document gives all the extra words that someone might look for. A query gives only those that add to
-- its meaning, since each one scores.

-- A regular expression in which W is one character of a word, for a text that _spaced has prepared.
CREATE OR REPLACE FUNCTION _word_regex(written text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN replace(written, 'W', '[^' || _punctuation() || ']');

-- The names that a sign tells apart: c++, c#, at&t, .net, #tag, @user, $5, 50%.
CREATE OR REPLACE FUNCTION _symbol_pattern() RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN _word_regex('W+[+][+]|W+[+#](?!W)|W+(?:&W+)+|(?<!W|[.])[.#@]W+|[$][0-9]+(?:[.][0-9]+)?'
                '|[0-9]+(?:[.][0-9]+)?%');

-- A number without the signs that only group its digits. English has no point between thousands.
CREATE OR REPLACE FUNCTION _ungrouped(number text, language text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN number ~ '^[0-9]{1,3}(?:[,''_][0-9]{2,3})*[,''_][0-9]{3}(?:[.][0-9]+)?$'
                THEN translate(number, ',''_', '')
            WHEN language <> 'english' AND number ~ '^[1-9][0-9]{0,2}(?:[.][0-9]{3})+(?:,[0-9]+)?$'
                THEN replace(number, '.', '')
            ELSE number END;

-- A compound as one word: wifi, usa, a100. An identifier or an address stays as it is. So does a sign
-- between digits, as 1-2 is not 12, except in a code as long as a telephone number.
CREATE OR REPLACE FUNCTION _closed_up(compound text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN translate(compound, '_@', '') <> compound THEN compound
            WHEN compound !~ '[0-9][-.][0-9]' OR length(compound) > 7 AND ltrim(compound, '0123456789-') = ''
                THEN translate(compound, '-.''&', '')
            ELSE regexp_replace(compound, '(?<![0-9])[-.''&]|[-.''&](?![0-9])', '', 'g') END;

-- The ways to read one token as a whole.
CREATE OR REPLACE FUNCTION _token_forms(token text, language text, in_query boolean) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    rest text COLLATE "C" := token;
    forms text[] := '{}';
    found text COLLATE "C";
    parts text[];
BEGIN
    IF rest ~ '[0-9][.,:/''_][0-9]' THEN
        FOR found IN SELECT (regexp_matches(rest, '[0-9]+(?:[.,:/''_][0-9]+)+', 'g'))[1] LOOP
            forms := forms || _ungrouped(found, language);
            rest := replace(rest, found, forms[cardinality(forms)]);
        END LOOP;
    END IF;
    IF rest ^@ '.' OR translate(rest, '+#&@$%', '') <> rest THEN
        forms := ARRAY(SELECT (regexp_matches(rest, _symbol_pattern(), 'g'))[1]) || forms;
    END IF;
    IF strpos(rest, '''') > 0 THEN
        -- These languages attach articles or endings with an apostrophe, as English does 's. Elsewhere it
        -- is part of a name. A contraction is found by "dont", but adds no term to a query.
        rest := CASE WHEN language IN ('french', 'italian', 'catalan', 'turkish')
                         THEN replace(rest, '''', ' ')
                     ELSE regexp_replace(rest, CASE WHEN in_query THEN '''(?:s|t|d|m|re|ve|ll)' ELSE '''s' END
                                               || _word_regex('(?!W)'), ' ', 'g') END;
    END IF;
    -- A slash mostly stands between alternatives, but it joins AC/DC and I/O.
    IF strpos(rest, '/') > 0 AND rest ~ '^[a-z]{1,3}/[a-z]{1,3}$' THEN
        rest := replace(rest, '/', '-');
    END IF;
    IF translate(rest, '-.''&@_', '') = rest THEN
        RETURN forms;
    END IF;
    FOR found IN SELECT (regexp_matches(rest, _word_regex('W+(?:(?:[-.''&@]|_+)W+)+'), 'g'))[1] LOOP
        IF _closed_up(found) <> ALL (forms) THEN
            forms := forms || _closed_up(found);
        END IF;
        -- Neighbours within it, so that wifi finds Wi-Fi-enabled, and filename finds file_name.
        parts := CASE WHEN NOT in_query THEN string_to_array(replace(found, '_', '-'), '-') END;
        FOR place IN 2 .. coalesce(cardinality(parts), 0) LOOP
            found := _closed_up(parts[place - 1] || '-' || parts[place]);
            IF '' NOT IN (parts[place - 1], parts[place]) AND found <> ALL (forms) THEN
                forms := forms || found;
            END IF;
        END LOOP;
    END LOOP;
    RETURN forms;
END
$$;

-- The whole forms of all the tokens in a text that _spaced has prepared.
CREATE OR REPLACE FUNCTION _whole_forms(spaced text, language text, in_query boolean) RETURNS SETOF text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT unnest(_token_forms(token, language, in_query))
    FROM (SELECT regexp_split_to_table(spaced COLLATE "C",
                                       '[\x01-\x22()*;<=>?\x5B-\x5E`{|}~\x7F' || _unspaced() || ']+') AS token
         ) AS tokens
    -- No one types a longer one.
    WHERE octet_length(token) BETWEEN 2 AND 200 AND token ~ ('[' || _punctuation() || ']');
END;

CREATE OR REPLACE FUNCTION _emoji(string text) RETURNS SETOF text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT (regexp_matches(string COLLATE "C",
                           '[' || _pictographs() || ']|[\U0001F1E6-\U0001F1FF]{2}', 'g'))[1];
END;

-- Matches where a capital starts a part of a word, as in loadUser, utf8Decode and HTTPServer.
CREATE OR REPLACE FUNCTION _hump() RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN '([a-zß-öø-ÿа-я])([A-ZÀ-ÖØ-ÞА-Я])|([A-Z0-9])([A-Z][a-z]{2})';

-- The parts of words in camel case. A query is cut only where it plainly names an identifier, so that
-- JavaScript and javascript ask the same.
CREATE OR REPLACE FUNCTION _camel_parts(chunk text, language text, in_query boolean) RETURNS SETOF text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT part
    FROM regexp_split_to_table(CASE WHEN _is_ascii(chunk) THEN chunk ELSE _cleaned(chunk) END COLLATE "C",
                               '[_' || _separators() || _unspaced() || ']+') AS word,
         string_to_table(_lower_in(language, regexp_replace(word, _hump(), '\1\3 \2\4', 'g')), ' ') AS part
    WHERE word ~ _hump() AND length(part) > 1 AND (NOT in_query OR word ~ '^[a-z]{2}');
END;

-- The characters inside bigrams, so that a query of one character matches.
CREATE OR REPLACE FUNCTION _run_characters(spaced text) RETURNS SETOF text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT string_to_table(run[1], NULL)
    FROM regexp_matches(spaced COLLATE "C", '[' || _unspaced() || ']{2,}', 'g') AS run;
END;

-- Words as they are typed without accents, where the stemmer then makes another term of them. A word that
-- turns into a stop word, as té into te, gets a trailing _, which only a query of that one word asks for.
CREATE OR REPLACE FUNCTION _unaccented_forms(
    words text[], stemmer oid, language text, custom jsonb, in_query boolean
) RETURNS SETOF text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT CASE WHEN plain_term IS NULL THEN plain || '_' ELSE plain END
    FROM (SELECT plain, _stemmed(word, stemmer, language, true, custom) AS term,
                 _stemmed(plain, stemmer, language, true, custom) AS plain_term
          FROM (SELECT word, _folded(word) AS plain FROM unnest(words) AS word
                WHERE NOT _is_filler(word) OFFSET 0) AS folded
          WHERE plain COLLATE "C" NOT IN (word, '') OFFSET 0) AS stemmed
    WHERE CASE WHEN in_query THEN term <> plain_term ELSE term IS DISTINCT FROM plain_term END;
END;

-- A chunk's words under a Snowball analyzer, and then its extra words. Each kind sits behind a cheap test.
CREATE OR REPLACE FUNCTION _snowball_words(
    chunk text, stemmer oid, language text, folds boolean, custom jsonb, in_query boolean
) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    spaced text COLLATE "C" := _lower_in(language, chunk);
    words text[];
BEGIN
    IF NOT _is_ascii(spaced) THEN
        spaced := _spaced(spaced);
        words := _spaced_words(spaced, in_query);
        IF folds AND language <> 'english' THEN
            words := words || ARRAY(
                SELECT ' ' || form
                FROM _unaccented_forms(words, stemmer, language, custom, in_query) AS form);
        END IF;
        -- Unspaced scripts and emoji all come after U+0E00.
        IF chunk COLLATE "C" ~ E'[^\x01-\u0E00\u2010-\u2027]' THEN
            words := words || ARRAY(SELECT ' ' || form FROM _run_characters(spaced) AS form WHERE NOT in_query
                                    UNION ALL
                                    SELECT ' ' || form FROM _emoji(chunk) AS form);
        END IF;
    ELSE
        words := regexp_split_to_array(spaced, '[' || _punctuation() || ']+');
    END IF;
    IF spaced ~ _word_regex('W[-,:/''&_]+W|[.#$@]W|W[+#%]') THEN
        words := words || ARRAY(SELECT ' ' || form FROM _whole_forms(spaced, language, in_query) AS form);
    END IF;
    IF chunk COLLATE "C" ~ _hump() THEN
        words := words || ARRAY(SELECT ' ' || form FROM _camel_parts(chunk, language, in_query) AS form);
    END IF;
    RETURN words;
END
$$;
