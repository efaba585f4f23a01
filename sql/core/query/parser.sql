-- The query language, by recursive descent:
--
--     group   = any any ...                    any = all OR all ...        all = unary AND unary ...
--     unary   = (NOT | - | +) unary  |  field: unary  |  primary ^boost
--     primary = ( group )  |  operand /n operand /n ...
--
-- Each function reads from tokens[at], moves "at" on, and gives a tree: see trees.sql.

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
CREATE OR REPLACE FUNCTION _token_pattern() RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN '^\s+|(?:"[^"]*"?|[()]|\^[0-9.]*|[+-](?=[^\s)^])|[^\s()"^:+-][^\s()"^:]*:?|[:+-])\s*';

CREATE OR REPLACE FUNCTION _bare(token text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN btrim(token, E' \t\n\r\f\x0B');

-- The n of a token /n; NULL for any other.
CREATE OR REPLACE FUNCTION _distance_in(token text) RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN token ^@ '/' AND token ~ '^/[0-9]+\s*$'
            THEN least(substr(_bare(token), 2)::numeric, 1000000000) END;

-- The word or phrase at tokens[at], or an error.
CREATE OR REPLACE FUNCTION _operand_at(tokens text[], at int, analyzer _analyzer_settings) RETURNS text
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET standard_conforming_strings = on AS $$
DECLARE
    operand text COLLATE "C" := _bare(tokens[at]);
    problem text := CASE
        WHEN operand IS NULL OR operand ~ '^([()^]|/[0-9]+$|(AND|OR|NOT)$)'
            THEN 'expected a word, not ' || coalesce(operand, 'the end')
        WHEN operand ~ '^"[^"]*$' THEN 'this quotation mark is never closed'
        WHEN operand ~ '~([3-9]|[0-9]{2,})$' THEN 'a fuzzy word may differ by at most 2 edits'
        WHEN strpos(operand, '*') > 0 AND _makes_bigrams(analyzer)
             AND operand ~ format('[%1$s][*]+[%1$s]', _unspaced())
            THEN '* cannot stand between these characters; write a /5 b'
    END;
BEGIN
    IF problem IS NOT NULL THEN
        PERFORM _syntax_error(tokens, at, problem);
    ELSIF tokens[at + 1] ^@ '~' AND right(tokens[at], 1) = '"' THEN
        PERFORM _syntax_error(tokens, at + 1, 'a phrase cannot be fuzzy; for nearby words write a /5 b');
    END IF;
    RETURN operand;
END
$$;

-- A word or phrase, or a chain of them joined by /n.
CREATE OR REPLACE FUNCTION _parse_operands(
    tokens text[], INOUT at int, OUT tree jsonb, field int, analyzer _analyzer_settings
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    operand text := _operand_at(tokens, at, analyzer);
    words _word[] := _operand_words(operand, analyzer);
    before _word[];
    pairs jsonb[];
BEGIN
    at := at + 1;
    WHILE _distance_in(tokens[at]) IS NOT NULL LOOP
        before := words;
        words := _operand_words(_operand_at(tokens, at + 1, analyzer), analyzer);
        pairs := array_append(pairs, _proximity_tree(before, words, field, _distance_in(tokens[at])));
        at := at + 2;
    END LOOP;
    IF pairs IS NOT NULL THEN
        tree := _node('and', pairs);
        RETURN;
    -- A lone stop word is dropped, unless it is quoted.
    ELSIF cardinality(words) > 1 OR operand ^@ '"' OR NOT _is_stop_word(words[1]) THEN
        tree := _phrase_tree(words, field);
    END IF;
    IF translate(operand, '*~', '') = operand THEN
        tree := _with_whole_tokens(tree, btrim(operand, '"'), field, analyzer);
    END IF;
END
$$;

-- The number of the field that tokens[at] names, or an error.
CREATE OR REPLACE FUNCTION _field_at(tokens text[], at int, field_names text[]) RETURNS int
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    typed text := left(tokens[at], -1);
    field int := coalesce(array_position(field_names, typed),
                          array_position(ARRAY(SELECT _converted(unnest(field_names), 'lower')),
                                         _converted(typed, 'lower')));
BEGIN
    IF _bare(tokens[at + 1]) IN ('-', '+', 'NOT') THEN
        PERFORM _syntax_error(tokens, at + 1, 'this belongs before the field''s name');
    ELSIF field IS NULL THEN
        PERFORM _syntax_error(tokens, at, format('%L is not one of the fields %s', typed, field_names));
    END IF;
    RETURN field;
END
$$;

CREATE OR REPLACE FUNCTION _boosted(tree jsonb, tokens text[], at int) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET standard_conforming_strings = on AS $$
BEGIN
    IF _bare(tokens[at]) !~ '^\^([0-9]{1,3}|[0-9]{0,3}[.][0-9]{1,9})$' THEN
        PERFORM _syntax_error(tokens, at, 'expected a boost below 1000, as in word^2');
    END IF;
    RETURN tree || jsonb_build_object('boost', _times(_boost_of(tree), substr(tokens[at], 2)::float8));
END
$$;

CREATE OR REPLACE FUNCTION _parse_unary(
    tokens text[], INOUT at int, OUT tree jsonb, field int, depth int, field_names text[],
    analyzer _analyzer_settings
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    token text := tokens[at];  -- a sign or a field's name counts only with no space after it
    inside record;
BEGIN
    IF depth > 64 THEN
        PERFORM _syntax_error(tokens, at, 'the limit for nesting is 64');
    ELSIF _bare(token) = 'NOT' OR token IN ('-', '+') AND left(tokens[at + 1], 1) NOT IN (')', '^') THEN
        inside := _parse_unary(tokens, at + 1, field, depth + 1, field_names, analyzer);
        inside.tree := CASE token WHEN '+' THEN inside.tree ELSE _node('not', ARRAY[inside.tree]) END;
    ELSIF token LIKE '_%:' AND NOT token ^@ '"' AND at < cardinality(tokens) THEN
        inside := _parse_unary(tokens, at + 1, _field_at(tokens, at, field_names), depth + 1, field_names,
                               analyzer);
    ELSIF token ^@ '(' THEN
        inside := _parse_group(tokens, at + 1, field, depth + 1, field_names, analyzer);
        IF tokens[inside.at] IS NULL THEN
            PERFORM _syntax_error(tokens, at, 'this parenthesis is never closed');
        END IF;
        inside.at := inside.at + 1;
    ELSE
        inside := _parse_operands(tokens, at, field, analyzer);
    END IF;

    at := inside.at;
    tree := inside.tree;
    IF tokens[at] ^@ '^' THEN
        tree := _boosted(tree, tokens, at);
        at := at + 1;
    END IF;
END
$$;

-- Beside a required part, the optional ones only add to the score.
CREATE OR REPLACE FUNCTION _group_tree(required jsonb[], optional jsonb[], excluded jsonb[]) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN _node('and', CASE WHEN cardinality(array_remove(required, NULL)) > 0
                         THEN required || _node('maybe', ARRAY[_node('or', optional)])
                         ELSE ARRAY[_node('or', optional)] END || excluded);

CREATE OR REPLACE FUNCTION _parse_group(
    tokens text[], INOUT at int, OUT tree jsonb, field int, depth int, field_names text[],
    analyzer _analyzer_settings
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    sign text;  -- the first token of one of the parts that stand side by side
    unary record;
    operator text;
    factors jsonb[];
    alternatives jsonb[];
    required jsonb[];
    optional jsonb[];
    excluded jsonb[];
BEGIN
    LOOP
        sign := CASE WHEN factors IS NULL AND alternatives IS NULL THEN _bare(tokens[at]) END;
        unary := _parse_unary(tokens, at, field, depth, field_names, analyzer);
        at := unary.at;
        operator := _bare(tokens[at]);

        IF operator IN ('AND', 'OR') THEN
            -- In "a -b AND c" and "a NOT b OR c", b is taken from what stands before it.
            IF sign IN ('-', 'NOT') THEN
                factors := ARRAY[_group_tree(required, optional, excluded)];
                required := NULL;
                optional := NULL;
                excluded := NULL;
            END IF;
            factors := array_append(factors, unary.tree);
            IF operator = 'OR' THEN
                alternatives := array_append(alternatives, _node('and', factors));
                factors := NULL;
            END IF;
            at := at + 1;
            CONTINUE;
        ELSIF sign = '+' THEN
            required := array_append(required, unary.tree);
        ELSIF sign IN ('-', 'NOT') THEN
            excluded := array_append(excluded, unary.tree);
        ELSE
            alternatives := array_append(alternatives, _node('and', array_append(factors, unary.tree)));
            optional := array_append(optional, _node('or', alternatives));
            factors := NULL;
            alternatives := NULL;
        END IF;
        EXIT WHEN coalesce(operator, ')') = ')';
    END LOOP;
    tree := _group_tree(required, optional, excluded);
END
$$;

CREATE OR REPLACE FUNCTION _parse_language(query text, field_names text[], analyzer _analyzer_settings)
RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    tokens text[];
    first int;
    whole record;
BEGIN
    IF length(query) > 10000 THEN
        PERFORM _syntax_error(ARRAY[left(query, 10000)], 2, 'the limit for a query is 10,000 characters');
    END IF;
    tokens := ARRAY(SELECT (regexp_matches(_with_plain_quotes(query) COLLATE "C", _token_pattern(), 'g'))[1]);
    first := CASE WHEN _bare(tokens[1]) = '' THEN 2 ELSE 1 END;
    IF first > cardinality(tokens) THEN
        RETURN NULL;
    END IF;
    whole := _parse_group(tokens, first, NULL, 0, field_names, analyzer);
    IF tokens[whole.at] IS NOT NULL THEN
        PERFORM _syntax_error(tokens, whole.at, 'this parenthesis was never opened');
    END IF;
    RETURN whole.tree;
END
$$;
