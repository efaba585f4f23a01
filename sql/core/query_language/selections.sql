-- What the posting lists can say about a parsed query.

-- For each clause, the documents that may match it and those that surely do.
CREATE OR REPLACE FUNCTION _clause_selections(parsed _parsed, OUT possible jsonb[], OUT certain jsonb[])
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    each record;
BEGIN
    FOR each IN
        SELECT clause, every(is_plain) AS is_plain, array_remove(array_agg(terms), NULL) AS places
        FROM (SELECT clause, every(_is_plain(step, parsed.clauses[clause])) AS is_plain,
                     jsonb_agg(DISTINCT term) FILTER (WHERE term IS NOT NULL) AS terms
              FROM unnest(parsed.steps) AS step GROUP BY clause, side, place) AS places
        GROUP BY clause
    LOOP
        possible[each.clause] := _connected('and', each.places);
        certain[each.clause] := CASE WHEN each.is_plain THEN possible[each.clause] ELSE '[]' END;
    END LOOP;
END
$$;

-- A tree with each clause's selection in its place. Under NOT a clause may rule out only what surely
-- matches it, so there the two kinds of selection change places.
CREATE OR REPLACE FUNCTION _tree_selection(tree jsonb, these jsonb[], opposite jsonb[]) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    operator text := CASE WHEN tree ? 'and' THEN 'and' ELSE 'or' END;
    children jsonb[] := '{}';
BEGIN
    IF tree IS NULL THEN
        RETURN '[]';
    ELSIF jsonb_typeof(tree) = 'number' THEN
        RETURN these[tree::int];
    ELSIF tree ? 'not' THEN
        RETURN _complement(_tree_selection(tree -> 'not', opposite, these));
    END IF;
    FOR place IN 0 .. jsonb_array_length(tree -> operator) - 1 LOOP
        children := array_append(children, _tree_selection(tree -> operator -> place, these, opposite));
    END LOOP;
    RETURN _connected(operator, children);
END
$$;
