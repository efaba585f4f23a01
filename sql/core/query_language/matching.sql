-- Testing a text's words against a parsed query.

-- How every ASCII word that has this term begins. An English stem differs from its word in at most its
-- last two letters; of other analyzers' stems nothing is known, and this is NULL.
CREATE OR REPLACE FUNCTION _word_start(term text, analyzer _analyzer_settings) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN NOT (analyzer).is_custom AND NOT (analyzer).han_bigram AND term ~ '^[a-z0-9_]+$' THEN
    CASE WHEN (analyzer).stemmer IS NULL THEN term
         WHEN (analyzer).fold_first THEN left(term, greatest(length(term) - 2, 1)) END
END;

-- A regular expression that a text, with its ASCII in lower case, must match to hold a phrase: far cheaper
-- than analysing it. A word with a letter beyond ASCII may be any word, and the characters at the end
-- may split one into several. A lone word may be an extra one, with signs between its letters.
CREATE OR REPLACE FUNCTION _phrase_pattern(steps _step[], of_clause int, analyzer _analyzer_settings)
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (SELECT string_agg('(?:' || CASE WHEN start IS NULL THEN '\w'
                                        WHEN size > 1 THEN start
                                        ELSE array_to_string(string_to_array(start, NULL), '[\W_]?') END
                          || '|\w*[^\x01-\x7F])', '[^ ]*[\W_]+' ORDER BY place)
               || '|[\u00B2-\u00BE\u02BB-\u02BF\u037A\u05F3\u05F4\u0E01-\u17FF\u200B\u2070-\U0010FFFF]'
        FROM (SELECT place, max(size) AS size,
                     CASE WHEN count(*) = 1 AND min(coalesce(word, term)) ~ '^[a-z0-9]+([*]|$)' THEN
                         min(coalesce(split_part(word, '*', 1), _word_start(term, analyzer))) END AS start
              FROM unnest(steps) WHERE clause = of_clause AND side = 1 AND NOT _is_favourite(word)
              GROUP BY place) AS starts
        WHERE _word_start('a', analyzer) IS NOT NULL);

-- Whether a text holds a phrase of ASCII words, by reading only around each place where one of them, the
-- anchor, may start. NULL if that cannot tell. "keys" are the words' _phrase_key.
CREATE OR REPLACE FUNCTION _holds_phrase(
    field text, anchor int, start text, keys text[], analyzer _analyzer_settings
) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
DECLARE
    room CONSTANT int := 14;  -- for each word
    lowered text COLLATE "C" := ' ' || lower(coalesce(field, '') COLLATE "C") || ' ';
    breaks text := CASE WHEN analyzer.stemmer IS NULL THEN E'[^a-z0-9_\u0080-\U0010FFFF]+'
                        ELSE E'[^a-z0-9\u0080-\U0010FFFF]+' END;
    verdict boolean := CASE WHEN pgir._is_ascii(lowered) THEN false END;
    at int := 0;
    before text COLLATE "C";
    after text COLLATE "C";
    words text[];
    skipped int;  -- words before the phrase
    word text;
BEGIN
    LOOP
        at := at + nullif(strpos(substr(lowered, at + 1), start), 0);
        EXIT WHEN at IS NULL;
        before := substr(lowered, at - room * anchor, room * anchor);
        after := substr(lowered, at, room * (cardinality(keys) - anchor + 2));
        words := regexp_split_to_array(before, breaks);
        CONTINUE WHEN words[cardinality(words)] <> '';
        skipped := cardinality(words) - anchor;
        words := trim_array(words, 1) || regexp_split_to_array(after, breaks);
        FOR place IN 1 .. cardinality(keys) LOOP
            word := words[skipped + place];
            -- The first and the last piece may be cut short.
            IF skipped + place NOT BETWEEN 2 AND cardinality(words) - 1 THEN
                verdict := NULL;
                EXIT;
            END IF;
            EXIT WHEN NOT pgir._is_ascii(word)
                OR keys[place] <> pgir._phrase_key(word, pgir._term(word, analyzer));
            IF place = cardinality(keys) THEN
                RETURN CASE WHEN strpos(before || after, pgir._element_break()) = 0 THEN true END;
            END IF;
        END LOOP;
    END LOOP;
    RETURN verdict;
END
$$;

-- If only spellings are in doubt, a regular expression for each: a text in lower case that has a word for
-- every one of them matches, as far as the lists allow. Otherwise NULL.
CREATE OR REPLACE FUNCTION _spelling_patterns(parsed _parsed, breaks text) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE SET search_path FROM CURRENT AS $$
DECLARE
    step _step;
    clause _clause;
    patterns text[];
BEGIN
    FOREACH step IN ARRAY parsed.steps LOOP
        clause := parsed.clauses[step.clause];
        CONTINUE WHEN _is_lone_word(clause, step.size) AND (step.word IS NULL OR _is_favourite(step.word));
        IF NOT _is_lone_word(clause, step.size) OR clause.negated OR NOT _is_open(step)
           OR length(step.word) > 1000 THEN
            RETURN NULL;
        END IF;
        -- Spellings beyond ASCII are left to the full reading.
        patterns := patterns || ('[' || breaks || '](' || replace(replace(
            btrim(regexp_replace(' ' || step.word, ' [^ ]*[^a-z0-9* ][^ ]*', '', 'g')),
            ' ', '|'), '*', '[a-z0-9]*') || ')[' || breaks || ']');
    END LOOP;
    RETURN patterns;
END
$$;

-- LIKE patterns for a wildcard or a fuzzy word that every match must have: an ASCII text in lower case that
-- fits none of them does not match. NULL if there is no such word.
CREATE OR REPLACE FUNCTION _needed_spellings(parsed _parsed) RETURNS TABLE (patterns text[])
LANGUAGE sql IMMUTABLE
BEGIN ATOMIC
    SELECT string_to_array(string_agg('%' || replace(replace(_like_literal(word), '*', '%'), ' ', '% %') || '%',
                                      ' '), ' ')
    FROM unnest((parsed).steps)
    WHERE NOT _is_favourite(word) AND (word IS NOT NULL OR weight IS NOT NULL OR NOT _is_term_set(term))
      AND ((parsed).tree = to_jsonb(clause) OR (parsed).tree -> 'and' @> to_jsonb(clause))
    GROUP BY clause HAVING every(word IS NOT NULL)
    ORDER BY clause LIMIT 1;
END;

-- Whether a step takes any of many words: those of a wildcard, a fuzzy word or a term set.
CREATE OR REPLACE FUNCTION _is_open(step _step) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (_is_term_set((step).term) OR (step).word = '*') IS TRUE;

-- Whether a word fills such a step. Only a wildcard within a phrase takes a stop word.
CREATE OR REPLACE FUNCTION _fills(step _step, word text, term text, analyzer _analyzer_settings)
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN strpos((step).word, '*') > 0 THEN (term IS NOT NULL OR (step).size > 1) AND
                _one_sigma(_plain(word, analyzer))
                    LIKE replace(replace(_one_sigma((step).word), '_', E'\\_'), '*', '%')
            WHEN term IS NULL THEN false
            WHEN (step).word IS NOT NULL THEN strpos(' ' || (step).word || ' ', ' ' || word || ' ') > 0
            -- With no weight, a set only repeats part of the one beside it.
            ELSE (step).weight IS NOT NULL AND _is_in_set(term, (step).term) END;
