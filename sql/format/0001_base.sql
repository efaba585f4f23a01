-- Types and tables of schema pgir. Functions and views are in ../core.

GRANT USAGE ON SCHEMA pgir TO PUBLIC;

-- The files of sql/index, which create_index runs in each new index's schema.
CREATE TABLE pgir._index_files (name text COLLATE "C" PRIMARY KEY, body text NOT NULL);
GRANT SELECT ON pgir._index_files TO PUBLIC;

CREATE TYPE pgir.ranking AS (
    name text, variant text, k1 float8, b float8, smoothing float8,
    -- The model as coefficients of the formulas in core/21_scorer.sql.
    gain float8, base float8, slope float8, bonus float8,
    idf_plus float8, idf_minus float8, df_plus float8, idf_least float8
);
COMMENT ON TYPE pgir.ranking IS 'A ranking model and its parameters, as made by pgir.bm25() and its kin.';

CREATE TYPE pgir._analyzer AS (
    han_bigram boolean,
    stemmer    oid,      -- a Snowball dictionary, which also knows the stop words
    fold_first boolean   -- accents go before stemming, not only after it
);

-- A sorted set of slots. As a domain it can be an element of an array, where PL/pgSQL keeps it
-- flat, so that width_bucket binary-searches it without a copy.
CREATE DOMAIN pgir._int_list AS int[];

CREATE AGGREGATE pgir._concatenation(anycompatiblearray) (SFUNC = array_cat, STYPE = anycompatiblearray);

-- On a search path, intarray takes over @>, <@ and && on integer arrays, and the application's own
-- GIN indexes go unused. So it gets a schema of its own, unless it is already installed.
DO $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_extension WHERE extname = 'intarray') THEN
        CREATE SCHEMA IF NOT EXISTS pgir_intarray;
        CREATE EXTENSION intarray SCHEMA pgir_intarray;
    END IF;
END
$$;

-- The few parts of intarray that we use, bound here so that no other code depends on where it lives.
DO $$
BEGIN
    EXECUTE format($sql$
        CREATE OPERATOR pgir.& (LEFTARG = int[], RIGHTARG = int[], FUNCTION = %1$s._int_inter);
        CREATE OPERATOR pgir.| (LEFTARG = int[], RIGHTARG = int[], FUNCTION = %1$s._int_union);
        CREATE OPERATOR pgir.- (LEFTARG = int[], RIGHTARG = int[], FUNCTION = %1$s.intset_subtract);
        CREATE OPERATOR pgir.+ (LEFTARG = int[], RIGHTARG = int[], FUNCTION = %1$s.intarray_push_array);
        CREATE AGGREGATE pgir._union(int[]) (SFUNC = %1$s._int_union, STYPE = int[]);
        CREATE AGGREGATE pgir._intersection(int[]) (SFUNC = %1$s._int_inter, STYPE = int[]);
        CREATE FUNCTION pgir._sorted(slots int[]) RETURNS int[]
            LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN %1$s.sort_asc(slots);
        CREATE FUNCTION pgir._distinct(sorted int[]) RETURNS int[]
            LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN %1$s.uniq(sorted);
        CREATE FUNCTION pgir._slice(slots int[], start int, size int) RETURNS int[]
            LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN %1$s.subarray(slots, start, size);
    $sql$, (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'intarray'));
END
$$;
