-- The query language, by recursive descent:
--
--     group   = any any ...                    any = all OR all ...        all = unary AND unary ...
--     unary   = (NOT | - | +) unary  |  field: unary  |  primary ^boost
--     primary = ( group )  |  operand /n operand /n ...
--
-- See trees.sql for what it makes. A stop word has no tree.

CREATE OR REPLACE FUNCTION _syntax_error(tokens text[], at int, problem text) RETURNS void
LANGUAGE plpgsql IMMUTABLE SET search_path FROM CURRENT AS $$
BEGIN
    RAISE syntax_error USING
        MESSAGE = format('syntax error in the query at position %s: %s',
                         length(array_to_string(tokens[:at - 1], '')) + 1, problem),
        HINT = 'Mode ''any'' takes the query as plain words.';
END
$$;

CREATE OR REPLACE FUNCTION _with_plain_quotes(query text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN regexp_replace(translate(query, '“”„', '"""') COLLATE "C",
                      '[\u0085\u00A0\u1680\u2000-\u200A\u2028\u2029\u202F\u205F\u3000]', ' ', 'g');

-- Each token keeps the spaces after it, so that lengths add up to positions.
CREATE OR REPLACE FUNCTION _query_tokens(query text) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ARRAY(SELECT token[1] FROM regexp_matches(
    _with_plain_quotes(query) COLLATE "C",
    '^\s+|(?:"[^"]*"?|[()]|\^[0-9.]*|[+-](?=[^\s)^])|[^\s()"^:+-][^\s()"^:]*:?|[:+-])\s*', 'g') AS token);

CREATE OR REPLACE FUNCTION _bare(token text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN btrim(token, E' \t\n\r\f\x0B');

CREATE OR REPLACE FUNCTION _combined(operator text, trees jsonb[]) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN cardinality(array_remove(trees, NULL)) > 1
            THEN jsonb_build_object(operator, array_remove(trees, NULL))
            ELSE (array_remove(trees, NULL))[1] END;

-- Beside a required part, the optional ones only add to the score.
CREATE OR REPLACE FUNCTION _side_by_side(required jsonb[], optional jsonb[], excluded jsonb[]) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN _combined('and', CASE WHEN _combined('and', required) IS NULL THEN ARRAY[_combined('or', optional)]
                             ELSE required || _wrapped('maybe', _combined('or', optional)) END || excluded);

CREATE OR REPLACE FUNCTION _has_synonyms(bigram text, analyzer _analyzer_settings) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (analyzer).custom -> 'synonyms' ? bigram;

-- The steps of a word or phrase. One with * or ~ has no term yet: the index's words will replace it.
CREATE OR REPLACE FUNCTION _phrase_steps(operand text, clause int, side int, weight float8,
                                         analyzer _analyzer_settings)
RETURNS _step[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET standard_conforming_strings = on AS $$
DECLARE
    by_character boolean := NOT _is_ascii(operand) AND _makes_bigrams(analyzer);
    words text[];
    steps _step[] := '{}';
    word text;
    term text;
    partner text;
BEGIN
    IF by_character THEN
        -- Characters match anywhere in a run, so * beside one adds nothing.
        operand := regexp_replace(operand, format('(?<=[%1$s])[*~]+|[*]+(?=[%1$s])', _unspaced()), ' ', 'g');
    END IF;
    -- Two letters that few languages use keep * and ~ inside their words.
    IF strpos(operand, '~') > 0 THEN
        operand := regexp_replace(operand COLLATE "C",
                                  format('(?<=[^%1$s])~([0-2]?)(?![^%1$s])', _separators()), 'ǃ\1', 'g');
    END IF;
    operand := _lower(replace(operand, '*', 'ǂ'), analyzer);
    words := array_remove(_phrase_words(operand, analyzer), '');
    IF cardinality(words) = 2 AND words[2] ^@ '+' THEN
        word := words[1] || substr(words[2], 2);
        IF _has_synonyms(word, analyzer) THEN
            RETURN ARRAY[ROW(clause, side, 1, 1, _term(word, analyzer), NULL, weight)::_step];
        END IF;
    END IF;
    FOR place IN 1 .. cardinality(words) LOOP
        word := regexp_replace(replace(words[place], 'ǂ', '*'), '(.)ǃ([0-2]?)$', '\1~\2');
        term := CASE WHEN word = words[place] THEN _term(word, analyzer) END;
        IF by_character AND word ~ ('[' || _unspaced() || ']') THEN
            -- A character brings the bigram that it starts, for the posting lists and the score.
            partner := CASE WHEN analyzer.han_bigram
                            THEN substring(array_to_string(words[place + 1:], '') FROM '[' || _han() || ']')
                            ELSE substring(words[place + 1] FROM '^[+](.)') END;
            IF partner IS NOT NULL OR word ^@ '+' OR analyzer.han_bigram THEN
                steps := steps || ROW(clause, side, place, cardinality(words),
                                      _term(right(word, 1) || partner, analyzer), word, weight)::_step;
                CONTINUE;
            END IF;
        END IF;
        steps := steps || ROW(clause, side, place, cardinality(words), term,
                              CASE WHEN term IS NULL THEN word END, weight)::_step;
    END LOOP;
    RETURN steps;
END
$$;

-- Adds clauses for an operand's whole tokens to its tree. A name with a sign, such as C++, must be there as
-- well as its words. A lone compound, such as Wi-Fi, may be there in their place.
CREATE OR REPLACE FUNCTION _with_whole_tokens(
    operand text, INOUT parsed _parsed, field int, negated boolean, analyzer _analyzer_settings
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    spaced text := _spaced(_lower(operand, analyzer));
    compound text := _whole_word(btrim(operand, '"'), analyzer);
    whole record;
    required jsonb[];
    alternatives jsonb[];
BEGIN
    FOR whole IN
        SELECT term, has_sign
        FROM (SELECT form, form COLLATE "C" ~ ('^(?:' || _symbol_pattern() || ')$')
              FROM _whole_forms(spaced, analyzer.language, in_query => true) AS form
              UNION ALL
              SELECT emoji, true FROM _emoji(operand) AS emoji) AS forms (form, has_sign),
             _term(form, analyzer) AS term
        WHERE term IS NOT NULL AND (has_sign OR form = compound)
    LOOP
        parsed.clauses := parsed.clauses || ROW(field, NULL, negated)::_clause;
        parsed.steps := parsed.steps || ROW(cardinality(parsed.clauses), 1, 1, 1, whole.term, NULL,
                                            CASE WHEN NOT negated THEN 1 END)::_step;
        IF whole.has_sign THEN
            required := required || to_jsonb(cardinality(parsed.clauses));
        ELSE
            alternatives := alternatives || to_jsonb(cardinality(parsed.clauses));
        END IF;
    END LOOP;
    parsed.tree := _combined('and', array_prepend(_combined('or', array_prepend(parsed.tree, alternatives)),
                                                  required));
END
$$;

-- Reads a word or phrase, or a chain of them joined by /n.
CREATE OR REPLACE FUNCTION _parse_operands(
    tokens text[], INOUT at int, INOUT parsed _parsed, field int, negated boolean, analyzer _analyzer_settings
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT
SET standard_conforming_strings = on AS $$
DECLARE
    operand text;
    previous text;
    distance int;
    clause int;
    steps _step[];
    trees jsonb[];
    weight float8 := CASE WHEN NOT negated THEN 1 END;
BEGIN
    LOOP
        operand := _bare(tokens[at]);
        IF operand IS NULL OR operand ~ '^([()^]|/[0-9]+$|(AND|OR|NOT)$)' THEN
            PERFORM _syntax_error(tokens, at, 'expected a word, not ' || coalesce(operand, 'the end'));
        ELSIF operand ~ '^"([^"]*)$' THEN
            PERFORM _syntax_error(tokens, at, 'this quotation mark is never closed');
        ELSIF operand ~ '~([3-9]|[0-9]{2,})$' THEN
            PERFORM _syntax_error(tokens, at, 'a fuzzy word may differ by at most 2 edits');
        ELSIF NOT _is_ascii(operand) AND _makes_bigrams(analyzer)
              AND operand ~ format('[%1$s][*]+[%1$s]', _unspaced()) THEN
            PERFORM _syntax_error(tokens, at, '* cannot stand between these characters; write a /5 b');
        ELSIF tokens[at] ~ '"$' AND tokens[at + 1] ^@ '~' THEN
            PERFORM _syntax_error(tokens, at + 1, 'a phrase cannot be fuzzy; for nearby words write a /5 b');
        END IF;
        at := at + 1;
        IF distance IS NOT NULL OR (tokens[at] ~ '^/[0-9]+\s*$') IS NOT TRUE THEN
            clause := coalesce(cardinality(parsed.clauses), 0) + 1;
            steps := _phrase_steps(operand, clause, 1, weight, analyzer);
            IF distance IS NOT NULL THEN
                steps := steps || _phrase_steps(previous, clause, 2, weight, analyzer);
            END IF;
            -- A lone stop word is dropped, unless it is quoted.
            IF cardinality(steps) > 1 OR steps[1].term IS NOT NULL OR steps[1].word ~ ('[*~' || _han() || ']')
               OR operand ^@ '"' AND cardinality(steps) = 1 THEN
                parsed.clauses := parsed.clauses || ROW(
                    field, CASE WHEN steps[1].side < steps[cardinality(steps)].side THEN distance END,
                    negated)::_clause;
                parsed.steps := parsed.steps || steps;
                trees := trees || to_jsonb(clause);
            END IF;
        END IF;
        EXIT WHEN (tokens[at] ~ '^/[0-9]+\s*$') IS NOT TRUE;
        distance := least(substr(_bare(tokens[at]), 2)::numeric, 1000000000);
        previous := operand;
        at := at + 1;
    END LOOP;
    parsed.tree := _combined('and', trees);
    IF distance IS NULL AND analyzer.stemmer IS NOT NULL AND translate(operand, '*~', '') = operand
       AND NOT _is_bare(btrim(operand, '"'), analyzer) THEN
        parsed := _with_whole_tokens(operand, parsed, field, negated, analyzer);
    END IF;
END
$$;

-- Reads one "level" of the grammar from tokens[at], adding its clauses to "parsed" and setting its tree.
CREATE OR REPLACE FUNCTION _parse(
    level text, tokens text[], INOUT at int, INOUT parsed _parsed,
    field int, negated boolean, depth int, field_names text[], analyzer _analyzer_settings
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT
SET standard_conforming_strings = on AS $$
DECLARE
    token text := _bare(tokens[at]);
    start int := at;
    first_clause int := coalesce(cardinality(parsed.clauses), 0) + 1;
    inner_part record;
    required jsonb[];
    optional jsonb[];
    excluded jsonb[];
    alternatives jsonb[];
    factors jsonb[];
    parts int;
BEGIN
    IF depth > 64 THEN
        PERFORM _syntax_error(tokens, at, 'the limit for nesting is 64');
    END IF;

    IF level = 'group' THEN
        LOOP
            token := _bare(tokens[at]);
            alternatives := '{}';
            factors := '{}';
            parts := 0;
            LOOP
                inner_part := _parse('unary', tokens, at, parsed, field, negated, depth, field_names,
                                     analyzer);
                at := inner_part.at;
                parsed := inner_part.parsed;
                parts := parts + 1;
                -- In "a -b AND c" and "a NOT b OR c", b is taken from what stands before it.
                IF parts = 1 AND token IN ('-', 'NOT') AND _bare(tokens[at]) IN ('AND', 'OR') THEN
                    factors := ARRAY[_side_by_side(required, optional, excluded)];
                    required := NULL;
                    optional := NULL;
                    excluded := NULL;
                END IF;
                factors := array_append(factors, parsed.tree);
                IF _bare(tokens[at]) IS DISTINCT FROM 'AND' THEN
                    alternatives := array_append(alternatives, _combined('and', factors));
                    factors := '{}';
                    EXIT WHEN _bare(tokens[at]) IS DISTINCT FROM 'OR';
                END IF;
                at := at + 1;
            END LOOP;
            -- Side by side, any part may match, unless some are marked as required or excluded.
            IF parts = 1 AND token = '+' THEN
                required := array_append(required, parsed.tree);
            ELSIF parts = 1 AND token IN ('-', 'NOT') THEN
                excluded := array_append(excluded, parsed.tree);
            ELSE
                optional := array_append(optional, _combined('or', alternatives));
            END IF;
            EXIT WHEN coalesce(_bare(tokens[at]), ')') = ')';
        END LOOP;
        parsed.tree := _side_by_side(required, optional, excluded);
        RETURN;
    END IF;

    IF token IN ('NOT', '-', '+') AND tokens[at] !~ '^[+-]\s' AND (token = 'NOT' OR tokens[at + 1] !~ '^[)^]')
       OR token ~ '^[^"].*:$' AND tokens[at] !~ '\s$' AND at < cardinality(tokens) THEN
        IF token ~ ':$' AND _bare(tokens[at + 1]) IN ('-', '+', 'NOT') THEN
            PERFORM _syntax_error(tokens, at + 1, 'this belongs before the field''s name');
        ELSIF token ~ ':$' THEN
            field := coalesce(array_position(field_names, left(token, -1)),
                              (SELECT min(number) FROM unnest(field_names) WITH ORDINALITY AS f (name, number)
                               WHERE _lower(name) = _lower(left(token, -1))));
            IF field IS NULL THEN
                PERFORM _syntax_error(tokens, at,
                                      format('%L is not one of the fields %s', left(token, -1), field_names));
            END IF;
        END IF;
        inner_part := _parse('unary', tokens, at + 1, parsed, field, negated OR token IN ('NOT', '-'),
                             depth + 1, field_names, analyzer);
    ELSIF token = '(' THEN
        inner_part := _parse('group', tokens, at + 1, parsed, field, negated, depth + 1, field_names,
                             analyzer);
        IF tokens[inner_part.at] IS NULL THEN
            PERFORM _syntax_error(tokens, start, 'this parenthesis is never closed');
        END IF;
        inner_part.at := inner_part.at + 1;
    ELSE
        inner_part := _parse_operands(tokens, at, parsed, field, negated, analyzer);
        token := NULL;
    END IF;
    at := inner_part.at;
    parsed := inner_part.parsed;
    IF token IN ('NOT', '-') THEN
        parsed.tree := _wrapped('not', parsed.tree);
    END IF;

    IF tokens[at] ^@ '^' THEN
        IF _bare(tokens[at]) !~ '^\^([0-9]{1,3}|[0-9]{0,3}[.][0-9]{1,9})$' THEN
            PERFORM _syntax_error(tokens, at, 'expected a boost below 1000, as in word^2');
        END IF;
        parsed.steps := ARRAY(
            SELECT ROW(clause, side, place, size, term, word, CASE
                       WHEN clause < first_clause THEN weight
                       WHEN weight < 1e-30 THEN 0
                       ELSE weight * substr(tokens[at], 2)::float8 END)::_step
            FROM unnest(parsed.steps));
        at := at + 1;
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION _parse_query(query text, field_names text[], analyzer _analyzer_settings)
RETURNS _parsed
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT
SET standard_conforming_strings = on AS $$
DECLARE
    tokens text[];
    whole record;
BEGIN
    IF length(query) > 10000 THEN
        PERFORM _syntax_error(ARRAY[left(query, 10000)], 2, 'the limit for a query is 10,000 characters');
    END IF;
    tokens := _query_tokens(query);
    IF _bare(array_to_string(tokens, '')) = '' THEN
        RETURN NULL;
    END IF;
    whole := _parse('group', tokens, CASE WHEN _bare(tokens[1]) = '' THEN 2 ELSE 1 END, NULL, NULL, false, 0,
                    field_names, analyzer);
    IF tokens[whole.at] IS NOT NULL THEN
        PERFORM _syntax_error(tokens, whole.at, 'this parenthesis was never opened');
    END IF;
    RETURN whole.parsed;
END
$$;
