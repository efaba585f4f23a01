-- A document as the index keeps it: three texts, with a line for each field.
--
--     the text     The happy cats use Wi-Fi
--     terms        " !the happi cat use wi fi "
--     extras       " wifi "
--     spellings    "  -y s"
--
-- "terms" has a *token* for each word, between spaces, so that a phrase is a substring. A stop word is
-- marked with !, and chr(31) stands between two elements of an array or of JSON. "extras" has the extra
-- terms, and is empty if there are none. "spellings" has a line for each line of those two, with an entry
-- for each token: how to get from it to the word as it was written.

-- An entry is mostly empty, or the letters that the stemmer cut off. After - they replace the term's last
-- letter, and after = all of it. A filler has !, since nobody wrote it as a word.
CREATE OR REPLACE FUNCTION _spelling_entry(word text, term text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN _is_filler(word) THEN '!'
            WHEN word COLLATE "C" = term OR _is_stop_term(term) OR _is_overlong(word) THEN ''
            WHEN word COLLATE "C" ^@ term THEN substr(word, length(term) + 1)
            WHEN word COLLATE "C" ^@ left(term, -1) THEN '-' || substr(word, length(term))
            ELSE '=' || word END;

CREATE OR REPLACE FUNCTION _spelt(term text, entry text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN _is_stop_term(term) THEN substr(term, 2)
            WHEN (entry COLLATE "C" <> '') IS NOT TRUE THEN term
            WHEN ascii(entry) = ascii('-') THEN left(term, -1) || substr(entry, 2)
            WHEN ascii(entry) = ascii('=') THEN substr(entry, 2)
            ELSE term || entry END;

-- How a token's word starts an entry of its segment's spellings: see spellings.sql. An extra word of one
-- character is as good as written.
CREATE OR REPLACE FUNCTION _entry_label(term text, entry text, is_extra boolean) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN entry COLLATE "C" = '!' THEN NULL
            WHEN NOT is_extra AND (entry COLLATE "C" <> '') IS NOT TRUE AND NOT _is_stop_term(term) THEN ' ~='
            WHEN is_extra AND length(_spelt(term, entry)) = 1 THEN ' ~='
            ELSE CASE WHEN is_extra THEN ' "' ELSE ' ' END
                 || replace(_spelt(term, entry) COLLATE "C", term, '~') || '=' END;

-- Most entries are empty, so a run of two to four spaces is stored as one byte, and those at the end go.
CREATE OR REPLACE FUNCTION _packed_spellings(entries text, extra_entries text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN replace(replace(replace(rtrim(entries COLLATE "C" || chr(10) || extra_entries, E' \n'),
                               '    ', chr(4)), '   ', chr(3)), '  ', chr(2));

-- What some chunks add to a field's stored terms. Each token and entry comes after a space, and NULL is none.
-- "words" are those that a reader could complete or correct to.
CREATE OR REPLACE FUNCTION _stored_chunks(chunks text[], analyzer _analyzer_settings)
RETURNS TABLE (length int, terms text, entries text, extras text, extra_entries text, words text)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT (count(*) FILTER (WHERE NOT is_extra AND _is_text_term(term)))::int,
           ' ' || string_agg(term, ' ') FILTER (WHERE NOT is_extra),
           ' ' || string_agg(entry, ' ') FILTER (WHERE NOT is_extra),
           ' ' || string_agg(term, ' ') FILTER (WHERE is_extra),
           ' ' || string_agg(entry, ' ') FILTER (WHERE is_extra),
           string_agg(word, ' ') FILTER (WHERE ascii(word) > ascii('!') AND (NOT is_extra OR length(word) = 1))
    FROM (SELECT word, is_extra, term, _spelling_entry(word, term) AS entry
          FROM (SELECT CASE WHEN _is_extra(word) THEN substr(word, 2) ELSE word END AS word, _is_extra(word) AS is_extra,
                       CASE WHEN _is_filler(word) OR word = chr(31) THEN word
                            ELSE coalesce(_term(word, analyzer), CASE WHEN NOT _is_extra(word) THEN _stop_term(word) END)
                       END AS term
                FROM (SELECT unnest(_chunk_words(chunk, analyzer)) COLLATE "C" AS word
                      FROM (SELECT unnest(chunks) AS chunk) AS cut) AS words
                WHERE word <> '' OFFSET 0) AS analysed
          WHERE term IS NOT NULL OFFSET 0) AS spelt;
END;

-- Analyses one document. A field's weight multiplies its length.
CREATE OR REPLACE FUNCTION _stored_terms(fields text[], weights int[], analyzer _analyzer_settings)
RETURNS TABLE (length int, terms text, spellings text, extras text, words text)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT sum(weight * length)::int, string_agg(concat(terms, ' '), chr(10)),
           _packed_spellings(string_agg(concat(entries), chr(10)), string_agg(concat(extra_entries), chr(10))),
           CASE WHEN every(extras IS NULL) THEN '' ELSE string_agg(concat(extras, ' '), chr(10)) END,
           string_agg(words, ' ')
    FROM (SELECT weight, _chunks(field, analyzer) AS chunks
          FROM (SELECT unnest(fields) AS field, unnest(weights) AS weight) AS given OFFSET 0) AS cut,
         _stored_chunks(chunks, analyzer);
END;

-- The lines of the stored terms, cut at their spaces. The arrays are parallel, and start with an empty string.
CREATE OR REPLACE FUNCTION _stored_lines(terms text, spellings text, extras text)
RETURNS TABLE (field int, is_extra boolean, tokens text[], entries text[])
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT (number - 1) % fields + 1, number > fields, string_to_array(line, ' '), string_to_array(spelt, ' ')
    FROM (SELECT cardinality(lines) AS fields, generate_series(1, 2 * cardinality(lines)) AS number,
                 unnest(lines || string_to_array(extras COLLATE "C", chr(10))) AS line,
                 string_to_table(replace(replace(replace(spellings COLLATE "C", chr(4), '    '), chr(3), '   '),
                                         chr(2), '  '), chr(10)) AS spelt
          FROM (SELECT string_to_array(terms COLLATE "C", chr(10)) AS lines OFFSET 0) AS cut) AS numbered
    WHERE line <> ' ';
END;

-- Each token with its word as written, in lower case. After an element, 100 places stay empty, so that neither a
-- phrase nor nearby words reach into the next. "position" is the place as users see it, which skips fillers. An
-- extra term has neither. Pass NULL for the spellings or the extras to skip them.
CREATE OR REPLACE FUNCTION _tokens(terms text, spellings text, extras text)
RETURNS TABLE (field int, place int, term text, word text, "position" int)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT field, place, term, _spelt(term, entry), place - width_bucket(number, fillers)
    FROM (SELECT *, CASE WHEN NOT is_extra THEN number + 99 * width_bucket(number, breaks) END AS place
          FROM (SELECT field, is_extra, breaks, fillers, generate_series(0, cardinality(tokens) - 1) AS number,
                       unnest(tokens) AS term, unnest(entries) AS entry
                FROM (SELECT *, array_positions(tokens[2:], chr(31)) AS breaks,
                             coalesce(array_positions(entries[2:], '!'), '{}') AS fillers
                      FROM (SELECT * FROM _stored_lines(terms, spellings, extras) OFFSET 0) AS lines
                      OFFSET 0) AS measured) AS numbered) AS placed
    WHERE term COLLATE "C" > ' ';
END;

-- How often each term stands in a document, field weights included.
CREATE OR REPLACE FUNCTION _term_frequencies(terms text, extras text, weights int[])
RETURNS TABLE (term text, tf int)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT term COLLATE "C", sum(weight)::int
    FROM (SELECT unnest(tokens) AS term, weights[field] AS weight
          FROM _stored_lines(terms, NULL, extras)) AS occurrences
    WHERE term COLLATE "C" > ' '
    GROUP BY 1;
END;

-- A term's part in the squared length of a document's vector under "lnc", which the index stores.
-- Rounded, so that the sum is exact in any order.
CREATE OR REPLACE FUNCTION _lnc_square(tf float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN tf = 1 THEN 1
            ELSE round((1 + log(tf)) ^ 2 * 2::float8 ^ 34) / 2::float8 ^ 34 END;

-- The squared length of a document's vector under tf-idf's default, "lnc".
CREATE OR REPLACE FUNCTION _squared_norm(terms text, extras text, weights int[]) RETURNS float8
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 1 SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN (SELECT coalesce(sum(_lnc_square(tf)), 0) FROM _term_frequencies(terms, extras, weights)
            WHERE _is_text_term(term));
END
$$;
