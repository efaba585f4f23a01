-- The rows nearest to a vector, a page at a time.

-- The first "wanted" rows that are near enough, are not in "exclusion" and are the first of their groups, in an order
-- that does not depend on "wanted".
--
-- A deeper search of a vector index can find a row that a shallower one missed. In its true place it would
-- push a row that was already shown onto the next page. So the index is searched for "size" rows, then for
-- four times as many, and so on, and each search only adds to the end.
CREATE OR REPLACE FUNCTION _neighbours(
    query _vector_query, among _key[], size bigint, wanted bigint, collapse text, permit _permit, exclusion jsonb
) RETURNS TABLE (rank bigint, id _key, distance float8)
LANGUAGE plpgsql STABLE ROWS 10 SET plan_cache_mode = force_generic_plan SET jit = off AS $$
#variable_conflict use_column
DECLARE
    scanned record;
    seen @store@._key[] := '{}';
    seen_distances float8[];
    ruled_out @store@._key[];
    kept @store@._key[];
BEGIN
    PERFORM pgir._check_vector_query(query);
    LOOP
        scanned := @store@._nearest_rows(query, among, size, greatest(size, wanted));
        query.exact := scanned.is_exact;
        size := CASE WHEN query.exact THEN greatest(size, wanted) ELSE size END;
        SELECT seen || array_agg(id), seen_distances || array_agg(distance) INTO seen, seen_distances
        FROM (SELECT * FROM unnest(scanned.ids, scanned.distances) AS near (id, distance)
              WHERE id NOT IN (SELECT unnest(seen))
              ORDER BY distance, @store@._tie_order(id) LIMIT size - cardinality(seen)) AS added;
        IF exclusion IS NOT NULL THEN
            ruled_out := @store@._keys(permit, pgir._within(ROW(exclusion, NULL), pgir._holding_keys(seen)));
        END IF;
        kept := ARRAY(SELECT id FROM unnest(seen, seen_distances) AS near (id, distance)
                      WHERE (distance > query.max_distance) IS NOT TRUE AND id NOT IN (SELECT unnest(ruled_out)));
        IF collapse IS NOT NULL THEN
            kept := ARRAY(SELECT kept[place] FROM unnest(@store@._first_of_each(kept, collapse)) AS place);
        END IF;
        EXIT WHEN cardinality(kept) >= wanted OR cardinality(seen) < size OR seen_distances[size] > query.max_distance;
        size := 4 * size;
    END LOOP;
    RETURN QUERY SELECT row_number() OVER (), id, distance FROM unnest(seen, seen_distances) AS near (id, distance)
                 WHERE (id IN (SELECT unnest(kept))) IS TRUE LIMIT wanted;
END
$$;

CREATE OR REPLACE FUNCTION nearest(
    embedding text, k bigint DEFAULT 10,
    filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT pgir._not_given()::KEY_TYPE[],
    exact boolean DEFAULT false, ef_search int DEFAULT NULL, probes int DEFAULT NULL,
    skip bigint DEFAULT 0, collapse text DEFAULT NULL, max_distance float8 DEFAULT NULL
) RETURNS TABLE (rank bigint, id KEY_TYPE, distance float8)
LANGUAGE plpgsql STABLE ROWS 10 SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    last int := CASE WHEN pgir._check_search(NULL, pgir.bm25(), 'any', k, skip) AND k > 0
                     THEN pgir._depth(k, skip) ELSE 0 END;
    -- Rows that share a value tend to lie together, so collapsing starts deeper.
    first bigint := least(k, last) * CASE WHEN collapse IS NULL THEN 1 ELSE 4 END;
BEGIN
    RETURN QUERY
    SELECT near.rank, near.id::KEY_TYPE, near.distance
    FROM @store@._neighbours(ROW(embedding, filter, exact, ef_search, probes, max_distance), pgir._given(among),
                             first, last, collapse, NULL, NULL) AS near
    WHERE near.rank > skip;
END
$$;
COMMENT ON FUNCTION nearest(text, bigint, jsonb, KEY_TYPE[], boolean, int, int, bigint, text, float8) IS
    'The k rows nearest to a vector, nearest first. Approximate if it uses an index, unless "exact".';
