-- Parsing text that has no syntax to get wrong.

-- What is read of text from a search box. Nobody types more, and it must not be refused.
CREATE OR REPLACE FUNCTION _box_text(query text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN left(query, 2000);

-- In mode instant a step has the word as it was typed, after a space, until its spellings are known.
CREATE OR REPLACE FUNCTION _is_typed(word text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN word ^@ ' ';

-- Adds a clause for each word of plain text, and sets the tree. With "all_required", the words are needed
-- as in mode all. With "keeps_words", each needed word's step has its spelling, and so does a last stop word.
CREATE OR REPLACE FUNCTION _parse_words(
    words text, INOUT parsed _parsed, all_required boolean, keeps_words boolean, analyzer _analyzer_settings
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    typed text[] := array_remove(_query_words(words, analyzer), '');
    stand_ins jsonb;
    last int;
    clause int := coalesce(cardinality(parsed.clauses), 0);
    term text;
    steps _step[] := '{}';
    trees jsonb[] := '{}';
BEGIN
    FOR place IN 1 .. coalesce(cardinality(typed), 0) LOOP
        IF NOT _is_extra(typed[place]) AND NOT typed[place] ^@ '^' THEN
            last := place;
        ELSIF all_required AND stand_ins IS NULL THEN
            stand_ins := (SELECT coalesce(jsonb_object_agg(terms[1], terms[2:]
                                                           ORDER BY cardinality(terms) DESC), '{}')
                          FROM _required_terms(words, analyzer));
        END IF;
    END LOOP;
    FOR place IN 1 .. coalesce(cardinality(typed), 0) LOOP
        term := _indexed_term(typed[place], analyzer);
        CONTINUE WHEN term IS NULL AND (keeps_words AND place = last AND words !~ '\s$') IS NOT TRUE;
        CONTINUE WHEN keeps_words AND term ^@ '^';
        clause := clause + 1;
        steps := steps || ROW(clause, 1, 1, 1, term, CASE WHEN keeps_words AND NOT _is_extra(typed[place])
                                                          THEN ' ' || typed[place] END, 1)::_step;
        IF all_required AND _is_extra(typed[place]) THEN
            trees := trees || _wrapped('maybe', to_jsonb(clause));
            CONTINUE;
        END IF;
        trees := trees || to_jsonb(clause);
        FOR other IN 0 .. coalesce(jsonb_array_length(stand_ins -> term), 0) - 1 LOOP
            steps := steps || ROW(clause, 1, 1, 1, stand_ins -> term ->> other, NULL, NULL)::_step;
        END LOOP;
    END LOOP;
    parsed.clauses := parsed.clauses
        || array_fill(ROW(NULL, NULL, false)::_clause, ARRAY[cardinality(trees)]);
    parsed.steps := parsed.steps || steps;
    parsed.tree := _combined(CASE WHEN all_required THEN 'and' ELSE 'or' END, trees);
    -- Extra words alone are not optional.
    IF all_required AND NOT jsonb_path_exists(to_jsonb(trees), 'strict $[*] ? (@.type() == "number")') THEN
        parsed.tree := _combined('or', ARRAY(SELECT unnest(trees) -> 'maybe'));
    END IF;
END
$$;

-- Adds a clause for some words in a row, in which no sign is an operator.
CREATE OR REPLACE FUNCTION _parse_literal(
    words text, INOUT parsed _parsed, field int, negated boolean, analyzer _analyzer_settings
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    parsed := (_parse_operands(ARRAY['"' || translate(words, '"*~ǂǃ', '     ') || '"'], 1, parsed,
                               field, negated, analyzer)).parsed;
END
$$;

-- A web search's pieces: phrases and exclusions, OR, and other words.
CREATE OR REPLACE FUNCTION _web_tokens(query text) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ARRAY(SELECT token[1] FROM regexp_matches(_with_plain_quotes(query) COLLATE "C",
                                                 '(?:(?<!\S)-)?"[^"]*"|[^\s"]+', 'g') AS token);

CREATE OR REPLACE FUNCTION _is_exclusion(token text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN token COLLATE "C" ~ ('^-(?:"|[^' || _punctuation() || '])');

-- All the parts are required. OR joins the two beside it, so "a b OR c" needs a, and b or c.
CREATE OR REPLACE FUNCTION _parse_web(query text, analyzer _analyzer_settings) RETURNS _parsed
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    tokens text[] := _web_tokens(query);
    is_or boolean[];
    parsed _parsed;
    words text;  -- the run of plain words so far, which a synonym may span
    alternatives jsonb[];
    required jsonb[];
BEGIN
    FOR at IN 2 .. cardinality(tokens) - 1 LOOP
        is_or[at] := tokens[at] = 'OR' AND is_or[at - 1] IS NOT TRUE;
    END LOOP;
    FOR at IN 1 .. cardinality(tokens) LOOP
        CONTINUE WHEN is_or[at];
        IF _is_exclusion(tokens[at]) THEN
            parsed.tree := NULL;
            -- As in the query language, a stop word excludes only in quotes.
            IF tokens[at] ^@ '-"' OR EXISTS (SELECT FROM unnest(_query_words(tokens[at], analyzer)) AS word
                                             WHERE _is_text_term(_indexed_term(word, analyzer))) THEN
                parsed := _parse_literal(substr(tokens[at], 2), parsed, NULL, true, analyzer);
                parsed.tree := _wrapped('not', parsed.tree);
            END IF;
        ELSIF tokens[at] ^@ '"' THEN
            parsed := _parse_literal(tokens[at], parsed, NULL, false, analyzer);
        ELSE
            words := concat_ws(' ', words, tokens[at]);
            CONTINUE WHEN NOT (tokens[at + 1] ^@ '"' OR _is_exclusion(tokens[at + 1])
                               OR (is_or[at - 1] OR is_or[at + 1] OR is_or[at + 2]) IS TRUE);
            parsed := _parse_words(words, parsed, true, false, analyzer);
            -- Stop words ask for a whole field only if they are the whole query.
            IF words <> array_to_string(tokens, ' ') AND EXISTS (
                SELECT FROM unnest(parsed.steps)
                WHERE term ^@ '^' AND to_jsonb(clause) IN (parsed.tree, parsed.tree -> 'and' -> 0)
            ) THEN
                parsed.steps := ARRAY(SELECT step FROM unnest(parsed.steps) AS step
                                      WHERE clause < coalesce(parsed.tree -> 'and' -> 0, parsed.tree)::int);
                parsed.tree := NULL;
            END IF;
            words := NULL;
        END IF;
        alternatives := array_append(alternatives, parsed.tree);
        CONTINUE WHEN is_or[at + 1];
        required := array_append(required, _combined('or', alternatives));
        alternatives := NULL;
    END LOOP;
    parsed.tree := _combined('and', required);
    RETURN parsed;
END
$$;

-- The stop words that are at most two letters longer than a start.
CREATE OR REPLACE FUNCTION _stop_words_from(start text, analyzer _analyzer_settings) RETURNS TABLE (word text)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT word
    FROM (SELECT DISTINCT start || one || other AS word
          FROM string_to_table(' abcdefghijklmnopqrstuvwxyz', NULL) AS first, btrim(first) AS one,
               string_to_table(' abcdefghijklmnopqrstuvwxyz', NULL) AS second, btrim(second) AS other
          WHERE length(start) <= 6 AND (analyzer).stemmer IS NOT NULL) AS endings
    WHERE _term(word, analyzer) IS NULL;
END;
