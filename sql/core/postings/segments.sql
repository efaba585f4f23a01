-- Merging segments. A term's postings are a stack of segments, in which each newer one adds slots to the
-- older ones and removes slots from them.

-- Logarithmic merging: a segment that outgrows its level joins the next, which holds 16 times as much. So
-- a write to a common term rewrites a short list, and its long ones only now and then.
CREATE OR REPLACE FUNCTION _level_capacity(level int) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 64::bigint << 4 * level;

-- The lowest level that holds so many slots.
CREATE OR REPLACE FUNCTION _level_for(size bigint) RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN size <= _level_capacity(0) THEN 0
            ELSE ceil(ln((size - 0.5::float8) / _level_capacity(0))
                      / ln(_level_capacity(1) / _level_capacity(0))) END;

CREATE OR REPLACE FUNCTION _merged_tfs(
    old_slots int[], old_tfs int[], removed int[], new_slots int[], new_tfs int[]
) RETURNS int[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    gone int[] := old_slots & removed;
BEGIN
    IF new_slots IS NULL AND _size_of(gone) = 0 THEN
        RETURN old_tfs;
    END IF;
    RETURN nullif(ARRAY(
        SELECT tf FROM (SELECT * FROM (SELECT unnest(old_slots) AS slot, unnest(old_tfs) AS tf) AS old
                        WHERE slot NOT IN (SELECT unnest(gone))
                        UNION ALL
                        SELECT unnest(new_slots), unnest(new_tfs)) AS postings
        ORDER BY slot), '{}');
END
$$;

-- One segment that does what these two do in turn. "older" may be all NULL.
CREATE OR REPLACE FUNCTION _merged(older _segment, newer _segment) RETURNS _segment
LANGUAGE sql STABLE PARALLEL SAFE
RETURN ROW(
    (newer).term,
    coalesce((older).df, 0) + (newer).df,
    coalesce((older).cf, 0) + (newer).cf,
    -- A removal that finds its posting is done with. The others are meant for still older segments.
    CASE WHEN (newer).removed IS NULL THEN (older).removed
         ELSE nullif(((newer).removed - coalesce((older).once, '{}') - coalesce((older).twice, '{}')
                      - coalesce((older).more, '{}')) | coalesce((older).removed, '{}'), '{}') END,
    _edited((older).once, (newer).removed, (newer).once),
    _edited((older).twice, (newer).removed, (newer).twice),
    _edited((older).more, (newer).removed, (newer).more),
    CASE WHEN (older).more IS NULL THEN (newer).tfs
         ELSE _merged_tfs((older).more, (older).tfs, (newer).removed, (newer).more, (newer).tfs) END,
    greatest((older).max_tf, (newer).max_tf),
    _summed_spellings((older).spellings, (newer).spellings));
