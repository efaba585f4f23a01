-- Synonyms that apply to queries. They are kept as given, and as rules for the index's analyzer:
-- {"rules": {terms: [the other ways to say them]}, "starts": {first term: the most terms in such a rule}}.

CREATE OR REPLACE FUNCTION _refuse_synonyms(entry jsonb) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN _refuse(format('synonyms must be lists of alike words, or an object, not %s', left(entry::text, 200)),
               '[["ml", "machine learning"]] goes both ways, and {"laptop": ["thinkpad"]} one way.');

CREATE OR REPLACE FUNCTION _synonym_pairs(synonyms jsonb) RETURNS TABLE (written jsonb, alternative jsonb)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH entries AS (
        SELECT jsonb_array_elements(synonyms) WHERE jsonb_typeof(synonyms) = 'array'
        UNION ALL
        SELECT synonyms WHERE jsonb_typeof(synonyms) <> 'array'
    )
    SELECT one, other
    FROM entries AS e (entry),
         jsonb_array_elements(CASE WHEN jsonb_typeof(entry) = 'array' THEN entry
                                   WHEN jsonb_typeof(entry) = 'object' THEN NULL
                                   WHEN _refuse_synonyms(entry) THEN NULL END) AS one,
         jsonb_array_elements(CASE WHEN jsonb_typeof(entry) = 'array' THEN entry END) AS other
    UNION ALL
    SELECT to_jsonb(key), other
    FROM entries AS e (entry), jsonb_each(CASE WHEN jsonb_typeof(entry) = 'object' THEN entry END),
         jsonb_array_elements(CASE WHEN jsonb_typeof(value) = 'array' THEN value
                                   ELSE jsonb_build_array(value) END) AS other;
END;

CREATE OR REPLACE FUNCTION _synonym_key(written jsonb, analyzer _analyzer_settings) RETURNS text[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    word text;
    terms text[] := '{}';
BEGIN
    IF jsonb_typeof(written) = 'string' AND length(written #>> '{}') <= 200 THEN
        FOREACH word IN ARRAY _query_words(written #>> '{}', analyzer) LOOP
            terms := array_remove(array_append(terms, _indexed_term(word, analyzer)), NULL);
        END LOOP;
    END IF;
    RETURN terms;
END
$$;

CREATE OR REPLACE FUNCTION _synonym_rules(synonyms jsonb, analyzer _analyzer_settings) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET jit = off AS $$
BEGIN
    RETURN (
        WITH rules AS MATERIALIZED (
            SELECT terms, jsonb_agg(DISTINCT alternative) AS alternatives
            FROM (SELECT _synonym_key(written, analyzer) AS terms, alternative
                  FROM _synonym_pairs(synonyms) WHERE written <> alternative) AS pairs
            WHERE terms <> '{}' GROUP BY terms
        )
        SELECT jsonb_build_object(
            'rules', (SELECT jsonb_object_agg(array_to_string(terms, ' '), alternatives) FROM rules),
            'starts', jsonb_object_agg(start, longest))
        FROM (SELECT terms[1] AS start, max(cardinality(terms)) AS longest FROM rules GROUP BY 1) AS starts
        HAVING count(*) > 0);
END
$$;

-- Gives a run of clauses, which "parsed" has as its tree, some alternatives.
CREATE OR REPLACE FUNCTION _with_alternatives(
    INOUT parsed _parsed, first_step _step, alternatives jsonb, analyzer _analyzer_settings
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    settings _clause := parsed.clauses[first_step.clause];
    trees jsonb[] := ARRAY[parsed.tree];
    other _parsed;
    words text;
    before int;
BEGIN
    FOR words IN SELECT jsonb_array_elements_text(alternatives) LOOP
        before := cardinality(parsed.steps);
        other := _parse_literal(words, parsed, settings.field, settings.negated, analyzer);
        -- One word for one word needs no clause of its own, and then the lists can rank it.
        IF jsonb_typeof(trees[1]) = 'number' AND first_step.size = 1 AND cardinality(other.steps) = before + 1
           AND (other.steps[before + 1]).word IS NULL THEN
            parsed.steps := parsed.steps
                || ROW(first_step.clause, 1, 1, 1, (other.steps[before + 1]).term, NULL,
                       first_step.weight)::_step;
        ELSE
            parsed.clauses := other.clauses;
            parsed.steps := parsed.steps || ARRAY(
                SELECT ROW(clause, side, place, size, term, word, first_step.weight)::_step
                FROM unnest(other.steps[before + 1:]));
            trees := array_append(trees, other.tree);
        END IF;
    END LOOP;
    parsed.tree := _combined('best', trees);
END
$$;

-- Applies the rules to the tree of "parsed". Among neighbouring clauses the longest rule wins. "keys" has
-- each clause's terms, where a synonym may stand for it.
CREATE OR REPLACE FUNCTION _with_synonyms_in_tree(
    INOUT parsed _parsed, keys text[], first_steps _step[], synonyms jsonb, analyzer _analyzer_settings
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    wrapper text := CASE WHEN parsed.tree ? 'not' THEN 'not' WHEN parsed.tree ? 'maybe' THEN 'maybe' END;
    operator text := coalesce(_tree_operator(parsed.tree), 'or');
    children jsonb[];
    trees jsonb[];
    at int := 1;
    clause int;
    key text;
    rule text;
    rule_end int;
BEGIN
    children := CASE WHEN wrapper IS NOT NULL THEN ARRAY[parsed.tree -> wrapper]
                     WHEN jsonb_typeof(parsed.tree) = 'number' THEN ARRAY[parsed.tree]
                     ELSE _children(parsed.tree) END;
    WHILE at <= cardinality(children) LOOP
        key := NULL;
        rule := NULL;
        rule_end := at;
        FOR upto IN at .. cardinality(children) LOOP
            parsed.tree := coalesce(children[upto] -> 'maybe', children[upto]);
            clause := CASE WHEN jsonb_typeof(parsed.tree) = 'number' THEN parsed.tree::int END;
            key := concat_ws(' ', key, keys[clause]);
            EXIT WHEN keys[clause] IS NULL OR children[at] ? 'maybe';
            EXIT WHEN parsed.clauses[clause] IS DISTINCT FROM parsed.clauses[children[at]::int]
                   OR (upto - at < (synonyms #> ARRAY['starts', split_part(key, ' ', 1)])::int) IS NOT TRUE;
            IF synonyms #> ARRAY['rules', key] IS NOT NULL THEN
                rule := key;
                rule_end := upto;
            END IF;
        END LOOP;
        parsed.tree := _combined(operator, children[at:rule_end]);
        IF rule IS NOT NULL THEN
            parsed := _with_alternatives(parsed, first_steps[children[at]::int],
                                         synonyms #> ARRAY['rules', rule], analyzer);
        ELSIF jsonb_typeof(parsed.tree) = 'object' THEN
            parsed := _with_synonyms_in_tree(parsed, keys, first_steps, synonyms, analyzer);
        END IF;
        trees := array_append(trees, parsed.tree);
        at := rule_end + 1;
    END LOOP;
    parsed.tree := CASE WHEN wrapper IS NULL THEN _combined(operator, trees)
                        ELSE _wrapped(wrapper, trees[1]) END;
END
$$;

CREATE OR REPLACE FUNCTION _with_synonyms(INOUT parsed _parsed, synonyms jsonb, analyzer _analyzer_settings)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    each record;
    keys text[];
    first_steps _step[];
BEGIN
    FOR each IN
        -- A stand-in comes after its word, and is no part of the key.
        SELECT clause, string_agg(term, ' ' ORDER BY place) AS key,
               (array_agg(step ORDER BY place))[1] AS first
        FROM (SELECT DISTINCT ON (clause, place) clause, place, term, word, parsed.steps[ordinality] AS step
              FROM unnest(parsed.steps) WITH ORDINALITY ORDER BY clause, place, ordinality) AS places
        WHERE (parsed.clauses[clause]).distance IS NULL
        GROUP BY clause HAVING bool_or(word ~ '[*~]') IS NOT TRUE
    LOOP
        keys[each.clause] := each.key;
        first_steps[each.clause] := each.first;
    END LOOP;
    IF parsed.tree IS NOT NULL THEN
        parsed := _with_synonyms_in_tree(parsed, keys, first_steps, synonyms, analyzer);
    END IF;
END
$$;
