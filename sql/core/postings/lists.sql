-- Arithmetic on posting lists: sorted arrays of slots, with NULL for the empty list.

CREATE OR REPLACE FUNCTION _count(list int[]) RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(cardinality(list), 0);

CREATE OR REPLACE FUNCTION _joined(one int[], other int[]) RETURNS int[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(one | other, one, other);

-- The part of a list that is in "kept", where NULL keeps everything.
CREATE OR REPLACE FUNCTION _within(list int[], kept int[]) RETURNS int[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(list & kept, list);

-- Removal comes first, because a freed slot can go to another document.
CREATE OR REPLACE FUNCTION _edited(list int[], removed int[], added int[]) RETURNS int[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN removed IS NULL OR list IS NULL THEN _joined(list, added)
            WHEN added IS NULL THEN nullif(list - removed, '{}')
            ELSE (list - removed) | added END;

-- Where a sorted array holds a value, or NULL.
CREATE OR REPLACE FUNCTION _place(value anycompatible, sorted anycompatiblearray) RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT CASE WHEN sorted[pg_catalog.width_bucket(value, sorted)] = value
                THEN pg_catalog.width_bucket(value, sorted) END
$$;

-- The tfs of the kept slots, in their order, out of two parallel arrays. A later entry wins.
CREATE OR REPLACE FUNCTION _tfs_of(kept int[], slots int[], tfs int[]) RETURNS int[]
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN ARRAY(SELECT DISTINCT ON (slot) tf
             FROM unnest(slots, tfs) WITH ORDINALITY AS postings (slot, tf, age)
             WHERE _place(slot, kept) IS NOT NULL
             ORDER BY slot, age DESC);

-- The square of a slot's vector length, out of its block's two arrays.
CREATE OR REPLACE FUNCTION _square(slot int, squares float8[], square_of "char"[]) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN squares[square_of[slot % 128 + 1]::int + 1];
