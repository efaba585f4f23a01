-- The top k in the query language, under a filter or row-level security, or by tf-idf.

CREATE OR REPLACE FUNCTION _restricted_search(
    query text, terms text[], weights float8[],
    k bigint, model ranking, mode text, filter jsonb, among KEY_TYPE[], skip bigint, candidates int[]
) RETURNS TABLE (rank bigint, id KEY_TYPE, score float8)
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
DECLARE
    wanted bigint := least(k, 1000000000) + least(skip, 1000000000);
    is_pruned boolean;
    estimate record;
    depth bigint;
    ids KEY_TYPE[];
    points float8[];
    passing KEY_TYPE[];
BEGIN
    IF mode = 'query' THEN
        RETURN QUERY SELECT * FROM _query_search(query, terms, k, model, filter, among, skip);
        RETURN;
    END IF;
    -- Finding a restricted reader's statistics costs more than scoring their few matches.
    IF row_security_active(_table()) OR model.name = 'tfidf' OR k = 0 THEN
        is_pruned := model.name = 'tfidf' AND model.variant ^@ 'lnc' AND mode = 'any' AND k > 0
                     AND filter IS NULL AND NOT _is_given(among) AND NOT row_security_active(_table());
        RETURN QUERY
        SELECT skip + row_number() OVER (ORDER BY score DESC, id::_key), id, score
        FROM (SELECT *
              FROM (SELECT * FROM _cosine_scores(query, terms, weights, model, wanted) WHERE is_pruned
                    UNION ALL
                    SELECT * FROM _scores(query, terms, weights, model, mode, filter, among)
                    WHERE NOT is_pruned) AS scored
              ORDER BY score DESC, id::_key OFFSET skip LIMIT k) AS best;
        RETURN;
    END IF;

    IF _is_given(among) THEN
        passing := _passing(filter, coalesce(among, '{}'));
    ELSE
        -- Either list the rows that pass and search among them, or search deeper and keep the hits
        -- that pass. Both cost about the same for each row. The planner's estimate picks the first
        -- try; if it was wrong, they take turns at growing sizes.
        SELECT * INTO estimate FROM _estimate(_table(), filter);
        depth := least(1e10, (wanted + 2 * sqrt(wanted)) * estimate.all_rows / estimate.passing_rows);
        LOOP
            IF estimate.passing_rows <= depth THEN
                passing := _passing(filter, NULL, 2 * depth);
                EXIT WHEN cardinality(passing) < 2 * depth;
            END IF;
            SELECT coalesce(array_agg(id), '{}'), array_agg(score) INTO ids, points
            FROM _search(query, terms, weights, depth, model, mode, NULL, among, 0, candidates);
            passing := _passing(filter, ids);
            IF cardinality(passing) >= wanted OR cardinality(ids) < depth THEN
                RETURN QUERY
                SELECT row_number() OVER (ORDER BY place), id, score
                FROM unnest(ids, points) WITH ORDINALITY AS hits (id, score, place)
                WHERE id IN (SELECT unnest(passing))
                ORDER BY place OFFSET skip LIMIT k;
                RETURN;
            END IF;
            depth := depth * 4;
        END LOOP;
    END IF;
    RETURN QUERY SELECT *
        FROM _search(query, terms, weights, k, model, mode, NULL, passing, skip, candidates);
END
$$;
