-- Searching in the query language. The posting lists narrow the documents down; where they cannot
-- decide (a phrase, a field, a spelling), the best of those are read again until enough have passed.

-- Slots that hold at least the stored matches; NULL if that could be any. They are exactly the matches
-- when every clause is plain.
CREATE OR REPLACE FUNCTION _candidate_slots(parsed _parsed) RETURNS int[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    sets _int_list[];
    each record;
BEGIN
    FOR each IN
        SELECT clause, every(is_plain) AS is_plain, _intersection(slots ORDER BY cardinality(slots)) AS slots
        FROM (SELECT clause, every(_is_plain(step, parsed.clauses[clause])) AS is_plain,
                     CASE WHEN count(term) > 0 THEN _united(array_agg(term)) END AS slots
              FROM unnest(parsed.steps) AS step GROUP BY clause, side, place) AS places
        GROUP BY clause
    LOOP
        -- Under NOT, a clause may rule out only the documents that surely match it.
        sets[each.clause] := CASE WHEN (parsed.clauses[each.clause]).negated AND NOT each.is_plain THEN '{}'
                                  ELSE each.slots END;
    END LOOP;
    RETURN (SELECT members FROM _evaluate(parsed.tree, sets) WHERE NOT inverted);
END
$$;

-- Whether those slots are exactly the stored matches.
CREATE OR REPLACE FUNCTION _is_decided(parsed _parsed, candidates int[]) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN candidates IS NOT NULL AND NOT EXISTS (
        SELECT FROM unnest(parsed.steps) AS step WHERE NOT _is_plain(step, parsed.clauses[clause]));
END
$$;

-- The matches that hold none of the terms that score, as under NOT, or for a phrase of stop words.
CREATE OR REPLACE FUNCTION _unscored(parsed _parsed, filter jsonb, among KEY_TYPE[], wanted bigint)
RETURNS KEY_TYPE[]
LANGUAGE plpgsql STABLE
SET enable_seqscan = on SET enable_bitmapscan = on SET enable_nestloop = off
AS $$
#variable_conflict use_column
DECLARE
    is_termless boolean := EXISTS (SELECT FROM unnest(parsed.steps) GROUP BY clause HAVING count(term) = 0);
    lot record;
    found KEY_TYPE[] := '{}';
BEGIN
    FOR lot IN
        WITH holders AS (
            SELECT id, bool_or(term = ANY (terms)) AS scores FROM _postings_by_term, _scoring_terms(parsed)
            WHERE term = ANY (ARRAY(SELECT term FROM unnest(parsed.steps))) GROUP BY id
        )
        SELECT array_agg(id) FILTER (WHERE scores IS NULL AND NOT is_termless) AS sure,
               array_agg(id) FILTER (WHERE NOT scores OR is_termless) AS unsure
        FROM (SELECT id, scores, row_number() OVER (ORDER BY id::_key) AS place
              FROM (SELECT unnest(_passing(coalesce(filter, '{}'),
                                           CASE WHEN _is_given(among) THEN coalesce(among, '{}') END)) AS id
                   ) AS allowed
              LEFT JOIN holders USING (id)
              WHERE scores IS NOT TRUE) AS numbered
        -- Lots grow, since the first few rows often do.
        GROUP BY place / 2000, least(floor(ln(place / 20 + 1)), 5) ORDER BY min(place)
    LOOP
        found := found || lot.sure || _satisfying(parsed, lot.unsure);
        EXIT WHEN cardinality(found) >= wanted;
    END LOOP;
    RETURN found;
END
$$;

CREATE OR REPLACE FUNCTION _query_search(
    query text, given_terms text[], k bigint, model ranking, filter jsonb, among KEY_TYPE[], skip bigint
) RETURNS TABLE (rank bigint, id KEY_TYPE, score float8)
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
DECLARE
    parsed _parsed := _without_repeats(_read_query(query));
    wanted bigint := least(k, 1000000000) + least(skip, 1000000000);
    asked record;
    candidates int[];
    -- Whether a hit from among the candidates is sure to match.
    is_decided boolean := false;
    depth bigint;
    hit record;
    checked int := 0;
    lot int;
    logged KEY_TYPE[];
    passing KEY_TYPE[] := '{}';
    unscored KEY_TYPE[];
BEGIN
    IF given_terms IS NOT NULL THEN
        PERFORM _refuse('terms are not a query: use mode any or all');
    END IF;
    SELECT * INTO asked FROM _scoring_terms(parsed);
    IF parsed.tree IS NOT NULL AND NOT row_security_active(_table()) AND model.name <> 'tfidf' THEN
        candidates := _candidate_slots(parsed);
        is_decided := _is_decided(parsed, candidates);
    END IF;

    depth := wanted * CASE WHEN is_decided THEN 1 ELSE 3 END;
    LOOP
        SELECT coalesce(array_agg(id), '{}') AS ids, array_agg(score) AS scores INTO hit
        FROM _search(NULL, asked.terms, asked.weights, depth, model, 'any', filter, among, 0, candidates);
        IF is_decided THEN
            -- The candidates say nothing of the documents in the log.
            logged := ARRAY(SELECT unnest(hit.ids) INTERSECT SELECT id::KEY_TYPE FROM _entries);
            passing := CASE WHEN logged = '{}' THEN hit.ids
                            ELSE ARRAY(SELECT unnest(hit.ids) EXCEPT SELECT unnest(logged))
                                 || _satisfying(parsed, logged) END;
        END IF;
        WHILE NOT is_decided AND checked < cardinality(hit.ids) AND cardinality(passing) < wanted LOOP
            -- Read as many as the rate so far says are still needed.
            lot := least(2000, cardinality(hit.ids) - checked,
                         ceil((wanted - cardinality(passing)) * (checked + 1.0)
                              / (cardinality(passing) + 1)));
            passing := passing || _satisfying(parsed, hit.ids[checked + 1:checked + lot]);
            checked := checked + lot;
        END LOOP;
        EXIT WHEN cardinality(passing) >= wanted OR cardinality(hit.ids) < depth;
        depth := 16 * depth;
    END LOOP;

    IF cardinality(passing) < wanted AND _may_match_unscored(parsed) THEN
        unscored := _unscored(parsed, filter, among, wanted - cardinality(passing));
    END IF;
    RETURN QUERY
    SELECT row_number() OVER (ORDER BY place, id::_key), id, score
    FROM (SELECT * FROM unnest(hit.ids, hit.scores) WITH ORDINALITY AS hits (id, score, place)
          WHERE (id IN (SELECT unnest(passing))) IS TRUE  -- hashed, whatever the planner expects
          UNION ALL
          SELECT unnest(unscored), least(0, hit.scores[cardinality(hit.ids)]), NULL) AS found
    OFFSET skip LIMIT k;
END
$$;

-- Every match. Nothing needs ranking where the posting lists decide.
CREATE OR REPLACE FUNCTION _query_matches(query text, filter jsonb, among KEY_TYPE[]) RETURNS KEY_TYPE[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    parsed _parsed := _without_repeats(_read_query(query));
    candidates int[];
    stored KEY_TYPE[];
    logged KEY_TYPE[];
BEGIN
    IF parsed.tree IS NOT NULL AND NOT row_security_active(_table()) THEN
        candidates := _candidate_slots(parsed);
    END IF;
    IF NOT _is_decided(parsed, candidates) THEN
        RETURN ARRAY(SELECT id FROM _query_search(query, NULL, 1000000000, pgir.bm25(), filter, among, 0));
    END IF;
    SELECT coalesce(array_agg(id) FILTER (WHERE NOT is_loose), '{}'), array_agg(id) FILTER (WHERE is_loose)
    INTO stored, logged
    FROM _holders(ARRAY(SELECT term FROM unnest(parsed.steps)), 'any', candidates);
    RETURN _allowed(stored || CASE WHEN logged IS NOT NULL THEN _satisfying(parsed, logged) END,
                    filter, among);
END
$$;
