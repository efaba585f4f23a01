-- Finding every match, with no scoring.

-- The stored documents that hold any of these terms.
CREATE OR REPLACE FUNCTION _united(terms text[]) RETURNS int[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    IF cardinality(terms) < 8 THEN
        RETURN (SELECT coalesce(_union(_edited(slots, stale, NULL)), '{}') FROM _lists
                WHERE term = ANY (terms));
    END IF;
    -- One sort, where merging each list into the rest would be quadratic.
    RETURN _distinct(_sorted(ARRAY(SELECT unnest(_edited(slots, stale, NULL)) FROM _lists
                                   WHERE term = ANY (terms))));
END
$$;

-- The blocks that some slots lie in, each read once. Join them with FULL JOIN, which the planner cannot
-- turn into a loop however few rows it expects.
CREATE OR REPLACE FUNCTION _blocks_of(slots int[], with_squares boolean DEFAULT false)
RETURNS TABLE (block int, length int, ids _key[], squares float8[], square_of "char"[])
LANGUAGE plpgsql STABLE ROWS 1 SET enable_seqscan = off SET enable_bitmapscan = off AS $$
#variable_conflict use_column
DECLARE
    -- Slots come in sorted runs, so most repeats go before the sort.
    blocks int[] := _distinct(_sorted(_distinct(ARRAY(SELECT unnest(slots) / 128))));
BEGIN
    RETURN QUERY
    SELECT block, length, ids,
           CASE WHEN with_squares THEN squares END, CASE WHEN with_squares THEN square_of END
    FROM _blocks WHERE block = ANY (blocks);
END
$$;

-- The documents that hold any or all of these terms. "stored" gives the slots, where those are known.
CREATE OR REPLACE FUNCTION _holders(terms text[], mode text, stored int[] DEFAULT NULL)
RETURNS TABLE (id KEY_TYPE, is_loose boolean)
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_mergejoin = off SET work_mem = '64MB'
AS $$
#variable_conflict use_column
BEGIN
    IF NOT row_security_active(_table()) THEN
        stored := coalesce(stored, CASE mode WHEN 'all' THEN _kept_slots(terms, mode, '[-1:-1]={NULL}')
                                             ELSE _united(terms) END);
        RETURN QUERY
        SELECT id::KEY_TYPE, false
        FROM (SELECT ids[slot % 128 + 1] AS id
              FROM (SELECT unnest(stored) AS slot) AS slots FULL JOIN _blocks_of(stored) ON block = slot / 128
              OFFSET 0) AS found
        WHERE id IS NOT NULL AND id NOT IN (TABLE _overridden);
        IF (SELECT entries FROM _collection) = 0 THEN
            RETURN;
        END IF;
    END IF;
    RETURN QUERY
    SELECT id::KEY_TYPE, true FROM _loose_postings WHERE term = ANY (terms)
    GROUP BY id HAVING mode = 'any' OR count(*) = cardinality(terms);
END
$$;

-- Those of some keys that "filter" and "among" keep.
CREATE OR REPLACE FUNCTION _allowed(ids KEY_TYPE[], filter jsonb, among KEY_TYPE[]) RETURNS KEY_TYPE[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF _is_given(among) THEN
        ids := ARRAY(SELECT unnest(ids) INTERSECT SELECT unnest(among));
    END IF;
    RETURN CASE WHEN filter IS NULL THEN ids ELSE _passing(filter, ids) END;
END
$$;

CREATE OR REPLACE FUNCTION _matches(query text, mode text, filter jsonb, among KEY_TYPE[]) RETURNS KEY_TYPE[]
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    plain_query text := query;
BEGIN
    IF _check_search(query, pgir.bm25(), mode) AND mode = 'query' THEN
        RETURN _query_matches(query, filter, among);
    END IF;
    RETURN _allowed(
        ARRAY(SELECT id FROM _holders(ARRAY(SELECT term FROM _query_terms(plain_query, _analysis(), pgir.bm25(), mode => mode)),
                                      mode)),
        filter, among);
END
$$;

CREATE OR REPLACE FUNCTION matches(
    query text, mode text DEFAULT 'any',
    filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT '[-1:-1]={NULL}'
) RETURNS TABLE (id KEY_TYPE)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM unnest(_matches(query, mode, filter, among));
END;
COMMENT ON FUNCTION matches IS 'The keys of all the matches, in no order.';
