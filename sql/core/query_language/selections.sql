-- What the posting lists can say about a parsed query.

-- For each clause, the documents that may match it and those that surely do. "unscored" is everything if
-- the clause can match a document that holds no scoring term, and otherwise nothing.
CREATE OR REPLACE FUNCTION _clause_selections(
    parsed _parsed, with_pairs boolean, OUT possible jsonb[], OUT certain jsonb[], OUT unscored jsonb[]
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    each record;
BEGIN
    FOR each IN
        SELECT clause, array_remove(array_agg(terms) || array_agg(pair), NULL) AS needed,
               (array_agg(sure_terms))[1] AS sure_terms, max(size) AS size,
               bool_or(scores AND terms IS NOT NULL) AS is_scored
        FROM (SELECT *, nullif(jsonb_build_array(_pair_term(lag(key) OVER in_order, key)), '[null]') AS pair
              FROM (SELECT clause, side, place, max(size) AS size, count(weight) > 0 AS scores,
                           -- Within a phrase a wildcard may be a stop word, which no list holds.
                           CASE WHEN bool_or(term IS NULL OR size > 1 AND strpos(word, '*') > 0) IS NOT TRUE
                                THEN jsonb_agg(DISTINCT term) FILTER (WHERE NOT _is_favourite(word)
                                     AND (word IS NOT NULL OR weight IS NOT NULL OR NOT _is_term_set(term)))
                           END AS terms,
                           jsonb_agg(DISTINCT term) FILTER (WHERE word IS NULL) AS sure_terms,
                           CASE WHEN with_pairs AND count(*) = 1
                                     AND min(coalesce(word, term)) !~ ('[ *~' || _unspaced() || ']')
                                THEN _phrase_key(min(word), min(term)) END AS key
                    FROM unnest(parsed.steps) GROUP BY clause, side, place) AS places
              WINDOW in_order AS (PARTITION BY clause, side ORDER BY place)) AS paired
        GROUP BY clause
    LOOP
        possible[each.clause] := _joined_selections('and', each.needed);
        certain[each.clause] := CASE WHEN _is_lone_word(parsed.clauses[each.clause], each.size)
                                     THEN coalesce(each.sure_terms, '[]') ELSE '[]' END;
        unscored[each.clause] := CASE WHEN each.is_scored THEN '[]' ELSE 'true' END;
    END LOOP;
END
$$;

-- As _connected, but flat and with no part twice, so that the lists are read in the best order.
CREATE OR REPLACE FUNCTION _joined_selections(operator text, selections jsonb[]) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    selection jsonb;
    parts jsonb[] := '{}';
    terms jsonb := '[]';
BEGIN
    FOREACH selection IN ARRAY selections LOOP
        IF jsonb_typeof(selection) = 'array' AND operator = 'or' THEN
            terms := CASE WHEN terms @> selection THEN terms ELSE terms || selection END;
        ELSIF jsonb_typeof(selection) = 'object' AND selection ? operator THEN
            parts := ARRAY(SELECT unnest(parts) UNION SELECT jsonb_array_elements(selection -> operator));
        ELSIF selection <> ALL (parts) THEN
            parts := array_append(parts, selection);
        END IF;
    END LOOP;
    RETURN _connected(operator, CASE WHEN operator = 'or' THEN array_append(parts, terms) ELSE parts END);
END
$$;

-- A tree with each clause's selection in its place. Under NOT a clause may rule out only what surely
-- matches it, so there the two kinds of selection change places.
CREATE OR REPLACE FUNCTION _tree_selection(tree jsonb, these jsonb[], opposite jsonb[]) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    child jsonb;
    children jsonb[] := '{}';
BEGIN
    IF tree IS NULL THEN
        RETURN '[]';
    ELSIF jsonb_typeof(tree) = 'number' THEN
        RETURN these[tree::int];
    ELSIF tree ? 'not' THEN
        RETURN _complement(_tree_selection(tree -> 'not', opposite, these));
    ELSIF tree ? 'maybe' THEN
        RETURN 'true';
    END IF;
    FOREACH child IN ARRAY _children(tree) LOOP
        children := array_append(children, _tree_selection(child, these, opposite));
    END LOOP;
    RETURN _joined_selections(CASE WHEN tree ? 'and' THEN 'and' ELSE 'or' END, children);
END
$$;

-- A selection without the part that only says "holds one of these terms", as every ranked document does.
CREATE OR REPLACE FUNCTION _beyond_holding(selection jsonb, terms jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    child jsonb;
    others jsonb[] := '{}';
BEGIN
    FOREACH child IN ARRAY CASE WHEN jsonb_typeof(selection) = 'object' AND selection ? 'and'
                                THEN _children(selection) ELSE ARRAY[selection] END LOOP
        IF jsonb_typeof(child) <> 'array' OR NOT child @> terms THEN
            others := array_append(others, child);
        END IF;
    END LOOP;
    RETURN nullif(_connected('and', others), 'true');
END
$$;
