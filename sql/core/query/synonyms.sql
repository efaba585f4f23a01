-- Synonyms that apply to queries. They are kept as given, and as rules for the index's analyzer:
--
--     {"rules":  {terms: [the other ways to say them]},
--      "starts": {first term: the most terms in such a rule},
--      "words":  [each word that has a rule to itself]}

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

-- The terms by which a rule knows some words: all but the stop words, unless there are no others.
CREATE OR REPLACE FUNCTION _key_terms(words _word[]) RETURNS text[]
LANGUAGE sql IMMUTABLE
RETURN (SELECT coalesce(array_agg(terms[1]) FILTER (WHERE NOT _is_stop_term(terms[1])), array_agg(terms[1]), '{}')
        FROM unnest(words) WHERE terms <> '{}');

CREATE OR REPLACE FUNCTION _synonym_key(written jsonb, analyzer _analyzer_settings) RETURNS text[]
LANGUAGE sql STABLE
RETURN CASE WHEN jsonb_typeof(written) = 'string' AND length(written #>> '{}') <= 200
            THEN _key_terms(_plain_words(written #>> '{}', analyzer)) ELSE '{}' END;

CREATE OR REPLACE FUNCTION _synonym_rules(synonyms jsonb, analyzer _analyzer_settings) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET jit = off AS $$
BEGIN
    RETURN (
        WITH rules AS MATERIALIZED (
            SELECT terms, jsonb_agg(DISTINCT alternative) AS alternatives, array_agg(DISTINCT written) AS spellings
            FROM (SELECT _synonym_key(written, analyzer) AS terms, written #>> '{}' AS written, alternative
                  FROM _synonym_pairs(synonyms) WHERE written <> alternative) AS pairs
            WHERE terms <> '{}' GROUP BY terms
        )
        SELECT jsonb_build_object(
            'rules', (SELECT jsonb_object_agg(array_to_string(terms, ' '), alternatives) FROM rules),
            'words', (SELECT jsonb_agg(_plain(_normalised(written, analyzer), analyzer))
                      FROM rules, unnest(spellings) AS written WHERE cardinality(terms) = 1),
            'starts', jsonb_object_agg(start, longest))
        FROM (SELECT terms[1] AS start, max(cardinality(terms)) AS longest FROM rules GROUP BY 1) AS starts
        HAVING count(*) > 0);
END
$$;

-- The longest rule for the keys from "first" on: where it ends, and its alternatives, which are NULL if there
-- is none. An empty key is passed over, and a NULL one ends the run.
CREATE OR REPLACE FUNCTION _longest_rule(
    keys text[], first int, synonyms jsonb, OUT last int, OUT alternatives text[]
)
LANGUAGE plpgsql IMMUTABLE SET search_path FROM CURRENT AS $$
DECLARE
    room int := synonyms #> ARRAY['starts', split_part(keys[first], ' ', 1)];
    run text;
BEGIN
    last := first;
    FOR place IN first .. cardinality(keys) LOOP
        EXIT WHEN keys[place] IS NULL OR (room > 0) IS NOT TRUE;
        CONTINUE WHEN keys[place] = '';
        run := concat_ws(' ', run, keys[place]);
        room := room - 1;
        IF synonyms #> ARRAY['rules', run] IS NOT NULL THEN
            last := place;
            alternatives := _strings(synonyms #> ARRAY['rules', run]);
        END IF;
    END LOOP;
END
$$;

-- What a rule knows a tree by. Only a word or a plain phrase has synonyms.
CREATE OR REPLACE FUNCTION _tree_key(tree jsonb) RETURNS text
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    leaf jsonb := CASE WHEN tree ->> 'op' = 'maybe' THEN tree -> 'of' -> 0 ELSE tree END;
BEGIN
    RETURN CASE WHEN tree ->> 'op' = 'ignore' THEN ''
                WHEN _is_leaf(leaf) AND NOT leaf ? 'distance'
                     AND NOT leaf @? '$.words[*].kind ? (@ == "wildcard" || @ == "fuzzy")'
                THEN array_to_string(_key_terms((_leaf_in(leaf)).words), ' ') END;
END
$$;

-- Puts each run of neighbouring leaves that has synonyms under "best", with its alternatives.
CREATE OR REPLACE FUNCTION _tree_with_synonyms(tree jsonb, synonyms jsonb, analyzer _analyzer_settings)
RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    children jsonb[] := CASE WHEN _is_leaf(tree) THEN ARRAY[tree] ELSE _children_of(tree) END;
    keys text[];
    at int := 1;
    rule record;
    field int;
    rewritten jsonb[];
BEGIN
    IF tree IS NULL OR synonyms IS NULL THEN
        RETURN tree;
    END IF;
    keys := ARRAY(SELECT _tree_key(unnest(children)));
    WHILE at <= cardinality(children) LOOP
        rule := _longest_rule(keys, at, synonyms);
        field := children[at] -> 'field';
        IF rule.alternatives IS NOT NULL AND _is_leaf(children[at])
           AND field IS NOT DISTINCT FROM (children[rule.last] -> 'field')::int THEN
            rewritten := rewritten || _node('best', ARRAY(
                SELECT _node(CASE tree ->> 'op' WHEN 'and' THEN 'and' ELSE 'or' END, children[at:rule.last])
                UNION ALL
                SELECT _literal_tree(alternative, field, analyzer)
                       || jsonb_build_object('boost', _boost_of(children[at]))
                FROM unnest(rule.alternatives) AS alternative));
            at := rule.last;
        ELSIF _is_leaf(children[at]) OR keys[at] = '' THEN
            rewritten := rewritten || children[at];
        ELSE
            rewritten := rewritten || _tree_with_synonyms(children[at], synonyms, analyzer);
        END IF;
        at := at + 1;
    END LOOP;
    RETURN CASE WHEN _is_leaf(tree) THEN rewritten[1] ELSE _with_children(tree, rewritten) END;
END
$$;
