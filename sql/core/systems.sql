-- Reading the name of a whole retrieval system, as the command line and an evaluation write it: a first
-- stage, then feedback, then a reranker, as in 'bm25(k1=0.9)+rm3(terms=20)+rerank(depth=50)'.

-- Splits at each separator that stands outside brackets and double quotes.
CREATE OR REPLACE FUNCTION _split_outside_brackets(written text, separator text) RETURNS text[]
LANGUAGE sql IMMUTABLE
BEGIN ATOMIC
    WITH tokens AS (
        SELECT token[1], place,
               sum(CASE token[1] WHEN '(' THEN 1 WHEN ')' THEN -1 ELSE 0 END) OVER (ORDER BY place) AS depth
        FROM regexp_matches(written, '"[^"]*"|.', 'g') WITH ORDINALITY AS found (token, place)
    ), numbered AS (
        SELECT CASE WHEN is_cut THEN '' ELSE token END AS token, place,
               count(*) FILTER (WHERE is_cut) OVER (ORDER BY place) AS part
        FROM tokens, LATERAL (SELECT token = separator AND depth = 0) AS cut (is_cut)
    )
    SELECT ARRAY(SELECT btrim(string_agg(token, '' ORDER BY place), E' \t\n\r')
                 FROM numbered GROUP BY part ORDER BY part);
END;

-- The arguments in a stage's brackets. "kinds" gives each name that the stage takes, and its type.
-- Without it, any name is taken, as text.
CREATE OR REPLACE FUNCTION _stage_arguments(stage text, kinds jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE SET search_path FROM CURRENT SET standard_conforming_strings = on AS $$
DECLARE
    written text;
    pair text[];
    name text;
    value jsonb;
    arguments jsonb := '{}';
BEGIN
    FOREACH written IN ARRAY array_remove(_split_outside_brackets(substring(stage, '\((.*)\)$'), ','), '')
    LOOP
        pair := regexp_match(written COLLATE "C", '^(\w+)\s*=>?\s*(.+)$');
        name := lower(pair[1]);
        value := CASE
            WHEN kinds ->> name = 'text' OR kinds IS NULL THEN to_jsonb(btrim(pair[2], '''"'))
            WHEN kinds ->> name = 'word' THEN to_jsonb(lower(btrim(pair[2], '''"')))
            WHEN kinds ->> name = 'boolean' AND pair[2] ~* '^(true|false)$' THEN to_jsonb(pair[2]::boolean)
            WHEN kinds ->> name = 'integer' AND pair[2] ~ '^[+-]?[0-9]{1,9}$' THEN to_jsonb(pair[2]::int)
            WHEN kinds ->> name = 'number'
                 AND pair[2] ~* '^[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)(e[+-]?[0-9]{1,2})?$'
                THEN to_jsonb(pair[2]::numeric)
        END;
        IF value IS NULL OR arguments ? name THEN
            RAISE syntax_error USING
                MESSAGE = format('cannot read %L in model %L', written, stage),
                HINT = concat('Write name=value', ', with these names: ' || (
                    SELECT string_agg(key, ', ') FROM jsonb_each(kinds)), '.');
        END IF;
        arguments := arguments || jsonb_build_object(name, value);
    END LOOP;
    RETURN arguments;
END
$$;

CREATE OR REPLACE FUNCTION _stage_name(stage text) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN lower(substring(stage COLLATE "C", '^([[:alnum:]_]+)[[:space:]]*(?:[(].*[)])?$'));

CREATE OR REPLACE FUNCTION parse_system(
    specification text, OUT method text, OUT arguments jsonb, OUT rerank jsonb
)
LANGUAGE plpgsql IMMUTABLE SET search_path FROM CURRENT AS $$
DECLARE
    stages text[] := _split_outside_brackets(specification, '+');
    dense jsonb := '{"exact": "boolean", "ef_search": "integer", "probes": "integer"}';
    fused jsonb := '{"model": "text", "fusion": "word", "depth": "integer", "lexical_weight": "number",
                     "dense_weight": "number", "rrf_k": "number"}';
    feedback jsonb := '{"documents": "integer", "terms": "integer", "query_weight": "number"}';
BEGIN
    IF cardinality(stages) > 1 AND _stage_name(stages[cardinality(stages)]) = 'rerank' THEN
        rerank := _stage_arguments(stages[cardinality(stages)], '{"model": "text", "depth": "integer"}');
        stages := trim_array(stages, 1);
    END IF;
    IF stages[1] ILIKE 'sql:%' THEN
        method := 'sql';
        arguments := jsonb_build_object(
            'function', array_to_string(ARRAY(SELECT quote_ident(unnest(parse_ident(
                regexp_replace(substr(stages[1], 5), '[(].*[)]$', ''))))), '.'),
            'arguments', _stage_arguments(stages[1], NULL));
    ELSIF _stage_name(stages[1]) = 'dense' THEN
        method := 'nearest';
        arguments := _stage_arguments(stages[1], dense);
    ELSIF _stage_name(stages[1]) = 'hybrid' THEN
        method := 'hybrid';
        arguments := _stage_arguments(stages[1], dense || fused);
    ELSE
        method := 'search';
        arguments := jsonb_build_object('model', coalesce(stages[1], ''));
    END IF;
    IF arguments ? 'model' THEN
        PERFORM model(arguments ->> 'model');
    END IF;

    IF method = 'search' AND cardinality(stages) = 2 AND _stage_name(stages[2]) IS NOT NULL THEN
        method := 'feedback';
        arguments := arguments || jsonb_build_object('method', _stage_name(stages[2]))
                               || _stage_arguments(stages[2], feedback);
    ELSIF cardinality(stages) > 1 THEN
        RAISE syntax_error USING
            MESSAGE = format('cannot read model %L', specification),
            HINT = 'Feedback such as +rm3 follows a lexical model, and +rerank comes last.';
    END IF;
END
$$;
COMMENT ON FUNCTION parse_system IS
    'Reads text such as ''bm25+rm3(terms=20)'': the function to call, its arguments, and a reranker''s.';
