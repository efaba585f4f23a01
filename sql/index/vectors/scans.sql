-- The two ways to find the rows nearest to a vector. Both read the user's table, with the reader's rights.
-- "distance" and "condition" are SQL, in which $1 is the vector and $2 is "among".

CREATE OR REPLACE FUNCTION _nearest_exactly(
    distance text, condition text, vector text, among KEY_TYPE[], k bigint,
    OUT ids KEY_TYPE[], OUT distances float8[]
)
LANGUAGE plpgsql STABLE AS $$
BEGIN
    -- Adding 0 hides the distance from the vector index. NaN, for a zero vector, and NULL sort last.
    EXECUTE format($sql$
        SELECT array_agg(id), array_agg(distance)
        FROM (SELECT %s::@store@._key AS id, %s + 0 AS distance FROM %s AS r WHERE %s
              ORDER BY 2, @store@._tie_order(%1$s) LIMIT $3) AS best
        WHERE distance < 'Infinity'
        $sql$, @store@._key_of('r'), distance, @store@._table(), condition)
    INTO ids, distances USING vector, among, k;
END
$$;

-- May find fewer than k, or more. The condition is no WHERE clause of the scan, so that LIMIT counts the
-- rows that fail it too.
CREATE OR REPLACE FUNCTION _nearest_by_index(
    distance text, condition text, vector text, among KEY_TYPE[], k bigint, candidates bigint, settings jsonb,
    OUT ids KEY_TYPE[], OUT distances float8[]
)
LANGUAGE plpgsql STABLE
SET enable_sort = off SET enable_indexscan = on SET max_parallel_workers_per_gather = 0
AS $$
DECLARE
    former jsonb := pgir._swap_settings(settings);
BEGIN
    EXECUTE format($sql$
        SELECT array_agg(id), array_agg(distance)
        FROM (SELECT id, distance
              FROM (SELECT %s AS id, %s AS distance, %s AS passes FROM %s AS r
                    ORDER BY 2 LIMIT $4) AS candidates
              WHERE passes AND distance < 'Infinity' LIMIT $3) AS best
        $sql$, @store@._key_of('r'), distance, condition, @store@._table())
    INTO ids, distances USING vector, among, k, candidates;
    former := pgir._swap_settings(former);
END
$$;

-- Searches the index ever deeper until it yields k rows. Gives up, with NULL, as soon as an exact scan
-- of the rows that pass would cost less.
CREATE OR REPLACE FUNCTION _nearest_approximately(
    attached _attachments, distance text, condition text, vector text, filter jsonb, among KEY_TYPE[],
    counted bigint,  -- no more rows than this pass, if the attributes can tell
    k bigint, ef_search int, probes int, OUT ids KEY_TYPE[], OUT distances float8[]
)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    restricted boolean := row_security_active(@store@._table());
    insisted boolean := CASE attached.method WHEN 'hnsw' THEN ef_search ELSE probes END IS NOT NULL;
    neighbours float8 := k;
    lists int;
    all_rows float8 := (SELECT reltuples FROM pg_class WHERE oid = @store@._table());
    passing_rows float8 := all_rows;
    may_iterate boolean;
    scan record;
BEGIN
    -- A table that the catalog calls small may have been loaded since; the planner allows for that.
    IF filter IS NOT NULL OR restricted OR all_rows < 10000 THEN
        SELECT * INTO passing_rows, all_rows FROM pgir._estimate(@store@._table(), coalesce(filter, '{}'));
    END IF;
    IF pgir._given(among) IS NOT NULL THEN
        passing_rows := passing_rows * least(1, greatest(cardinality(among), 1) / all_rows);
    END IF;
    passing_rows := least(passing_rows, counted + 1);
    SELECT max((options -> 'lists')::int) FILTER (WHERE method = 'ivfflat') INTO lists
    FROM pgir._fitting_indexes(attached) WHERE passing_rows > 5000 OR insisted
    HAVING bool_or(method = attached.method);
    IF NOT FOUND THEN
        RETURN;
    END IF;
    -- Rows that a policy hides escape our LIMIT, so nothing would end an iterative scan.
    may_iterate := NOT restricted AND current_setting('hnsw.iterative_scan', true) IS NOT NULL;
    IF passing_rows < all_rows AND NOT insisted THEN
        neighbours := (k + 2 * sqrt(k)) * all_rows / passing_rows;
    END IF;

    LOOP
        scan := pgir._plan_vector_scan(
            attached.method, coalesce(lists, 1), all_rows, neighbours, ef_search, probes, may_iterate);
        EXIT WHEN scan.cost = 'Infinity' OR scan.cost >= passing_rows AND NOT insisted;
        -- An iterative scan comes only roughly in order, so it is read to the end.
        SELECT * INTO ids, distances FROM @store@._nearest_by_index(
            distance, condition, vector, among, CASE WHEN NOT scan.iterates THEN k END,
            scan.candidates, scan.settings);
        IF cardinality(ids) >= k THEN
            RETURN;
        ELSIF ids IS NULL THEN
            PERFORM pgir._refuse_zero_vector(attached, vector);
        END IF;
        EXIT WHEN attached.method = 'ivfflat';
        neighbours := 4 * greatest(neighbours, scan.candidates);
        ef_search := NULL;
        insisted := false;
    END LOOP;
    ids := NULL;
END
$$;
