-- Finding the rows nearest to a vector: through its index, or exactly. Both read the user's table, with the
-- reader's rights.

-- Searches the index ever deeper until it yields k rows, or more. Gives up, with NULL, as soon as an exact scan of
-- the rows that pass would cost less. "candidates" is SQL for each row's id, its distance to $1, and whether it
-- passes. That is no WHERE clause of the scan, so that LIMIT counts the rows that fail too.
CREATE OR REPLACE FUNCTION _nearest_by_index(
    attached _attachments, query _vector_query, candidates text, among KEY_TYPE[], k bigint,
    OUT ids KEY_TYPE[], OUT distances float8[]
)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    restricted boolean := row_security_active(@store@._table());
    insisted boolean := CASE attached.method WHEN 'hnsw' THEN query.ef_search ELSE query.probes END IS NOT NULL;
    neighbours float8 := k;
    lists int;
    all_rows float8 := (SELECT reltuples FROM pg_class WHERE oid = @store@._table());
    passing_rows float8 := all_rows;
    scan record;
    former jsonb;
BEGIN
    -- A table that the catalog calls small may have been loaded since; the planner allows for that.
    IF query.filter IS NOT NULL OR restricted OR all_rows < 10000 THEN
        SELECT * INTO passing_rows, all_rows FROM pgir._estimate(@store@._table(), coalesce(query.filter, '{}'));
    END IF;
    passing_rows := passing_rows * least(1, cardinality(among) / all_rows);
    SELECT max((options -> 'lists')::int) FILTER (WHERE method = 'ivfflat') INTO lists
    FROM pgir._fitting_indexes(attached) WHERE passing_rows > 5000 OR insisted
    HAVING bool_or(method = attached.method);
    IF NOT FOUND THEN
        RETURN;
    ELSIF passing_rows < all_rows AND NOT insisted THEN
        neighbours := (k + 2 * sqrt(k)) * all_rows / passing_rows;
    END IF;

    LOOP
        -- Rows that a policy hides escape our LIMIT, so nothing would end an iterative scan.
        scan := pgir._plan_vector_scan(
            attached.method, coalesce(lists, 1), all_rows, neighbours, query.ef_search, query.probes,
            may_iterate => NOT restricted AND current_setting('hnsw.iterative_scan', true) IS NOT NULL);
        EXIT WHEN scan.cost = 'Infinity' OR scan.cost >= passing_rows AND NOT insisted;
        former := pgir._swap_settings(scan.settings);
        -- An iterative scan comes only roughly in order, so it is read to the end.
        EXECUTE format($sql$
            SELECT array_agg(id), array_agg(distance)
            FROM (SELECT * FROM (%s ORDER BY distance LIMIT $4) AS candidates
                  WHERE passes AND distance < 'Infinity' LIMIT $3) AS best
            $sql$, candidates)
        INTO ids, distances USING query.embedding, among, CASE WHEN NOT scan.iterates THEN k END, scan.candidates;
        former := pgir._swap_settings(former);
        EXIT WHEN cardinality(ids) >= k OR attached.method = 'ivfflat';
        neighbours := 4 * greatest(neighbours, scan.candidates);
        query.ef_search := NULL;
        insisted := false;
    END LOOP;
    ids := CASE WHEN cardinality(ids) >= k THEN ids END;
END
$$;

-- At least the k nearest rows, in no order. An exact scan costs the same for more, so it gives "k_if_exact".
CREATE OR REPLACE FUNCTION _nearest_rows(
    query _vector_query, among _key[], k bigint, k_if_exact bigint,
    OUT ids _key[], OUT distances float8[], OUT is_exact boolean
)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    attached pgir._attachments := pgir._attachment(@store@._name());
    condition text := CASE WHEN pgir._check_filter_size(query.filter) THEN pgir._condition(@store@._table(), query.filter)
                           ELSE 'true' END;
    candidates text;
BEGIN
    -- Naming the table has the check made again when the table changes.
    PERFORM @store@._check_usable(), row_security_active(@store@._table());
    query.embedding := pgir._vector_text(attached, query.embedding);
    IF attached.metric = 'cosine' AND pgir._is_zero_vector(query.embedding) THEN
        PERFORM pgir._refuse('the query vector is zero, so it has no cosine distance to anything');
    END IF;
    candidates := format('SELECT %s AS id, %s AS distance, %s AND %s AS passes FROM %s AS r',
        @store@._key_of('r'), pgir._distance(attached, '$1::' || attached.declared_type),
        CASE WHEN among IS NULL THEN 'true' ELSE @store@._key_among('r', '$2') END, condition, @store@._table());

    IF NOT query.exact AND k > 0 AND query.embedding IS NOT NULL AND attached.method <> 'none' THEN
        SELECT * INTO ids, distances FROM @store@._nearest_by_index(attached, query, candidates, among, k);
    END IF;
    is_exact := ids IS NULL;
    IF is_exact THEN
        -- Adding 0 hides the distance from the vector index. NaN, for a zero vector, and NULL sort last.
        EXECUTE format($sql$
            SELECT array_agg(id), array_agg(distance)
            FROM (SELECT id, distance + 0 AS distance FROM (%s) AS candidates WHERE passes
                  ORDER BY 2, @store@._tie_order(id) LIMIT $3) AS best
            WHERE distance < 'Infinity'
            $sql$, candidates)
        INTO ids, distances
        USING query.embedding, among::KEY_TYPE[], CASE WHEN query.embedding IS NULL THEN 0 ELSE k_if_exact END;
    END IF;
END
$$;
