-- A bag of words: one document's terms, each with its tf and then its spellings, as {"cat": "3 ~=1 ~s=2"}.

CREATE OR REPLACE FUNCTION _tf_in(entry text) RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN split_part(entry COLLATE "C", ' ', 1)::int;

CREATE OR REPLACE FUNCTION _spellings_in(entry text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN nullif(ltrim(entry, '0123456789'), '');

-- A document's length, the squared length of its "lnc" vector, its bag, and its written words.
CREATE OR REPLACE FUNCTION _bag_of_words(fields text[], weights int[], analyzer _analyzer_settings)
RETURNS TABLE (length int, squared_norm float8, bag jsonb, words text)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT coalesce(sum(length), 0)::int, coalesce(sum(_lnc_square(tf)), 0),
           coalesce(jsonb_object(array_agg(term), array_agg(tf || spellings)), '{}'), string_agg(words, ' ')
    FROM (SELECT term COLLATE "C", sum(weight)::int AS tf,
                 (sum(weight) FILTER (WHERE NOT _is_extra(word)))::int AS length,
                 string_agg(_spelling_label(word, term) || weight, '') AS spellings,
                 string_agg(word, ' ') FILTER (WHERE NOT _is_extra(word) OR length(word) = 2) AS words
          FROM _occurrences(fields, weights, analyzer)
          GROUP BY 1) AS counted;
END;

CREATE OR REPLACE FUNCTION _with_internal_terms(bag jsonb, terms text[]) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN cardinality(terms) > 0
            THEN bag || jsonb_object(terms, array_fill('1'::text, ARRAY[cardinality(terms)])) ELSE bag END;

CREATE OR REPLACE FUNCTION _bag_entries(bag jsonb) RETURNS TABLE (term text, tf int, spellings text)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT (entry).key, _tf_in((entry).value), _spellings_in((entry).value)
    FROM (SELECT jsonb_each_text(bag)) AS entries (entry);
END;
