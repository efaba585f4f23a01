-- The rows nearest to a vector, a page at a time.

-- What the attributes say of a filter: how many rows can pass, and their keys where reading those costs less
-- than scanning the table. NULL if they cannot help.
CREATE OR REPLACE FUNCTION _narrowed_by_attributes(
    filter jsonb, among _key[], OUT counted bigint, OUT ids _key[]
)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    permit @store@._permit;
    possible jsonb;
    rows pgir._rows;
BEGIN
    -- A permit needs the right to read the text, which nearest does not. A B-tree is quicker anyway.
    IF NOT has_table_privilege(@store@._table(), 'SELECT') OR EXISTS (
        SELECT FROM jsonb_object_keys(filter) AS name WHERE pgir._has_btree(@store@._table(), name)
    ) THEN
        RETURN;
    END IF;
    -- Other policies would have every visible row listed.
    permit := CASE WHEN row_security_active(@store@._table())
                   THEN (SELECT p.permit FROM @store@._permit_for_audience AS p) ELSE @store@._permit() END;
    IF permit.seal IS NOT NULL THEN
        possible := (@store@._filter_on_lists(permit, filter, true)).selection;
    END IF;
    IF possible <> 'true' THEN
        rows := pgir._within(ROW(possible, NULL), pgir._holding_keys(among));
        counted := @store@._count(permit, rows);
        IF counted <= @store@._count(permit, NULL) / 25 THEN
            ids := @store@._keys(permit, rows);
        END IF;
    END IF;
END
$$;

-- At least "wanted" rows if there are so many, in an order that does not depend on "wanted".
--
-- A deeper search of a vector index can find a row that a shallower one missed. In its true place it would
-- push a row that was already shown onto the next page. So the index is searched for "first" rows, then for
-- four times as many, and so on, and each search only adds to the end.
CREATE OR REPLACE FUNCTION _neighbours(
    embedding text, first bigint, wanted bigint, filter jsonb, among KEY_TYPE[],
    exact boolean, ef_search int, probes int, OUT ids _key[], OUT distances float8[]
)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    attached pgir._attachments := pgir._attachment(@store@._name());
    vector text := pgir._vector_text(attached, embedding);
    to_query text := pgir._distance(attached, '$1::' || attached.declared_type);
    condition text := CASE WHEN pgir._check_filter_size(filter) THEN pgir._condition(@store@._table(), filter)
                           ELSE 'true' END;
    counted bigint;
    listed @store@._key[];
    found_ids KEY_TYPE[];
    found_distances float8[];
    size bigint := CASE WHEN vector IS NULL THEN 0 ELSE first END;
    is_exact boolean := exact OR size = 0 OR attached.method = 'none';
BEGIN
    -- Naming the table has the check made again when the table changes.
    PERFORM @store@._check_usable(), row_security_active(@store@._table());
    IF filter IS NOT NULL AND @store@._has_attributes() THEN
        SELECT * INTO counted, listed FROM @store@._narrowed_by_attributes(filter, pgir._given(among));
        among := coalesce(listed::KEY_TYPE[], among);
    END IF;
    IF listed IS NOT NULL OR pgir._given(among) IS NOT NULL THEN
        condition := @store@._key_among('r', '$2') || ' AND ' || condition;
    END IF;

    ids := '{}';
    LOOP
        IF NOT is_exact THEN
            SELECT * INTO found_ids, found_distances FROM @store@._nearest_approximately(
                attached, to_query, condition, vector, CASE WHEN listed IS NULL THEN filter END, among,
                counted, size, ef_search, probes);
            is_exact := found_ids IS NULL;
        END IF;
        IF is_exact THEN
            size := CASE WHEN size > 0 THEN wanted ELSE 0 END;
            SELECT * INTO found_ids, found_distances
            FROM @store@._nearest_exactly(to_query, condition, vector, among, size);
            IF found_ids IS NULL THEN
                PERFORM pgir._refuse_zero_vector(attached, vector);
            END IF;
        END IF;
        SELECT ids || array_agg(id), distances || array_agg(distance) INTO ids, distances
        FROM (SELECT id, distance
              FROM unnest(found_ids::@store@._key[], found_distances) AS found (id, distance)
              WHERE id NOT IN (SELECT unnest(ids))
              ORDER BY distance, @store@._tie_order(id) LIMIT size - cardinality(ids)) AS added;
        EXIT WHEN is_exact OR size >= wanted;
        size := 4 * size;
    END LOOP;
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
    last int := CASE WHEN pgir._check_search(NULL, pgir.bm25(), 'any', k, skip)
                          AND pgir._check_nearest(k, exact, ef_search, probes, max_distance)
                     THEN pgir._depth(k, skip) END;
    -- Rows that share a value tend to lie together, so collapsing starts deeper.
    first bigint := least(k, last) * CASE WHEN collapse IS NULL THEN 1 ELSE 4 END;
    wanted bigint := greatest(first, last);
    found record;
    places int[];
BEGIN
    LOOP
        SELECT coalesce(array_agg(near.id), '{}') AS ids, array_agg(near.distance) AS distances INTO found
        FROM @store@._neighbours(embedding, first, wanted, filter, among, exact, ef_search, probes),
             unnest(ids, distances) AS near (id, distance)
        WHERE (near.distance > max_distance) IS NOT TRUE;
        EXIT WHEN collapse IS NULL;
        places := @store@._first_of_each(found.ids, collapse);
        EXIT WHEN cardinality(places) >= last OR cardinality(found.ids) < wanted;
        wanted := 4::bigint * cardinality(found.ids);
    END LOOP;
    RETURN QUERY
    SELECT number, found.ids[coalesce(places[number], number)]::KEY_TYPE,
           found.distances[coalesce(places[number], number)]
    FROM generate_series(least(skip, last) + 1,
                         least(last, coalesce(cardinality(places), cardinality(found.ids)))) AS number;
END
$$;
COMMENT ON FUNCTION nearest(text, bigint, jsonb, KEY_TYPE[], boolean, int, int, bigint, text, float8) IS
    'The k rows nearest to a vector, nearest first. Approximate if it uses an index, unless "exact".';
