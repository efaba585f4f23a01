-- What the posting lists add up for a query.

-- The first four arrays are parallel.
SELECT _define_type('_scoring', $$
    terms       text[] COLLATE "C",
    weights     float8[],     -- of each in the query
    groups      int[],        -- if set, only the best term of each group scores
    rarities    int[],        -- terms with the same number here take the df and cf of the first that a row has
    sets        jsonb[],      -- the members of the terms that only name a set, as selections
    is_weighted boolean,      -- the weights were given, and are not counts
    statistics  _statistics   -- if set, to be used in place of the reader's own
$$);

-- A product of boosts, which must not underflow.
CREATE OR REPLACE FUNCTION _times(weight float8, boost float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN least(weight, boost) < 1e-30 THEN 0 ELSE weight * boost END;

-- What a term weighs in a query that uses it with these boosts. The highest counts first, and each further one
-- as k3 says.
CREATE OR REPLACE FUNCTION _repeated_weight(model ranking, boosts float8[]) RETURNS float8
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF cardinality(boosts) = 1 OR 1 = ALL (boosts) THEN
        RETURN boosts[1] * _query_weight(model, cardinality(boosts));
    END IF;
    RETURN (SELECT sum(boost * (_query_weight(model, n) - CASE WHEN n > 1 THEN _query_weight(model, n - 1) ELSE 0 END))
            FROM (SELECT boost, row_number() OVER (ORDER BY boost DESC) AS n FROM unnest(boosts) AS boost) AS uses);
END
$$;

-- The statistics of a scoring's terms, with each rarity where it is shared.
CREATE OR REPLACE FUNCTION _with_shared_rarities(INOUT statistics _statistics, rarities int[])
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE
    firsts int[];
BEGIN
    FOR number IN 1 .. coalesce(cardinality(rarities), 0) LOOP
        CONTINUE WHEN rarities[number] IS NULL OR statistics.dfs[number] = 0;
        firsts[rarities[number]] := coalesce(firsts[rarities[number]], number);
        statistics.dfs[number] := statistics.dfs[firsts[rarities[number]]];
        statistics.cfs[number] := statistics.cfs[firsts[rarities[number]]];
    END LOOP;
END
$$;
