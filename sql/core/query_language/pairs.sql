-- Word pairs, which make phrases fast. An index with "phrases" lists each document under every two words
-- that stand side by side in it, stop words included. Pairs share a bounded number of lists, so a list only
-- narrows the documents down, and their text still decides.

-- What a word of a phrase is compared by: its term, or for a stop word its spelling after a space.
CREATE OR REPLACE FUNCTION _phrase_key(word text, term text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(term, ' ' || word);

CREATE OR REPLACE FUNCTION _pair_term(first_key text, second_key text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN chr(2) || to_hex(hashtext((first_key || ' ' || second_key) COLLATE "C") & 65535);

CREATE OR REPLACE FUNCTION _pair_terms(fields text[], analyzer _analyzer_settings) RETURNS TABLE (term text)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    -- An accented word also answers to the term that it has without its accents.
    SELECT DISTINCT _pair_term(first_key, second_key) COLLATE "C"
    FROM (SELECT unnest((ARRAY[before, plain_before, before, plain_before])[:ways]) AS first_key,
                 unnest((ARRAY[key, key, plain, plain])[:ways]) AS second_key
          FROM (SELECT *, CASE WHEN coalesce(plain, plain_before) IS NULL THEN 1 ELSE 4 END AS ways
                FROM (SELECT key, plain, lag(key) OVER () AS before, lag(plain) OVER () AS plain_before
                      FROM (SELECT _phrase_key(word, _term(word, analyzer)) AS key,
                                   CASE WHEN NOT _is_ascii(word) THEN _term(_plain(word, analyzer), analyzer)
                                   END AS plain
                            FROM _placed_words(fields, analyzer, for_phrases => true) OFFSET 0) AS keyed
                     ) AS neighbours) AS counted) AS pairs
    WHERE first_key IS NOT NULL AND second_key IS NOT NULL;
END;

-- Whether pairs can be trusted. A synonym in a script without spaces stands for two places at once.
CREATE OR REPLACE FUNCTION _suits_pairs(analyzer _analyzer_settings) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (((analyzer).custom ->> 'synonyms') COLLATE "C" ~ ('[' || _unspaced() || ']')) IS NOT TRUE;
