-- A bag of words: one document's terms, each with its tf and then its spellings, as {"cat": "3 ~=1 ~s=2"}.
--
-- An index also keeps lists for what is not text, such as the rows of one tenant. Their *internal terms*
-- start with a control character or ^, have a tf of 1 and add no length. No view shows them.

CREATE OR REPLACE FUNCTION _is_text_term(term text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN term COLLATE "C" >= ' ' AND ascii(term) <> ascii('^');

CREATE OR REPLACE FUNCTION _is_attribute_term(term text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN term COLLATE "C" < chr(2);

CREATE OR REPLACE FUNCTION _tf_in(entry text) RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN split_part(entry COLLATE "C", ' ', 1)::int;

CREATE OR REPLACE FUNCTION _spellings_in(entry text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN nullif(ltrim(entry, '0123456789'), '');

-- What a posting adds to its term's cf. An attribute's term counts its documents' tokens there, so that
-- a tenant's totals are that term's df and cf.
CREATE OR REPLACE FUNCTION _cf_share(term text, tf int, length int) RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN _is_attribute_term(term) THEN length ELSE tf END;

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

-- Inversion: from the bags of some versions to a segment for each term, or for each one that is "wanted".
-- A search wants no spellings.
CREATE OR REPLACE FUNCTION _inverted(versions _version[], wanted text[]) RETURNS SETOF _segment
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT term, sum(sign)::int, sum(sign * _cf_share(term, tf, length)),
           array_agg(slot) FILTER (WHERE sign < 0),
           array_agg(slot) FILTER (WHERE sign > 0 AND tf = 1),
           array_agg(slot) FILTER (WHERE sign > 0 AND tf = 2),
           array_agg(slot) FILTER (WHERE sign > 0 AND tf > 2),
           array_agg(tf) FILTER (WHERE sign > 0 AND tf > 2),
           max(tf) FILTER (WHERE sign > 0 AND tf > 2),
           string_agg(CASE WHEN sign > 0 THEN spellings ELSE _negated_spellings(spellings) END, '')
               FILTER (WHERE wanted IS NULL)
    FROM (SELECT term COLLATE "C", slot, sign, length, _tf_in(entry) AS tf, _spellings_in(entry) AS spellings
          FROM (SELECT term, slot, sign, length, bag ->> term AS entry
                FROM (SELECT *, unnest(coalesce(wanted, ARRAY(SELECT jsonb_object_keys(bag)))) AS term
                      FROM unnest(versions)) AS pairs
                OFFSET 0) AS entries
          WHERE entry IS NOT NULL
          ORDER BY 1, 2) AS postings
    GROUP BY term;
END;
