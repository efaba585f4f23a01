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
    fold_first boolean,  -- accents go before stemming, not only after it
    folds      boolean,  -- accents go at all
    custom     jsonb     -- of create_analyzer: {stop_words: {word: true}, lemmas: {}, synonyms: {}}
);

-- Any role may define analyzers, and drop its own. An index keeps a copy of the one that it uses.
CREATE TABLE pgir._analyzers (
    name       text PRIMARY KEY,
    owner      name NOT NULL DEFAULT current_user,
    definition jsonb NOT NULL
);
ALTER TABLE pgir._analyzers ENABLE ROW LEVEL SECURITY;
CREATE POLICY everyone_reads ON pgir._analyzers FOR SELECT USING (true);
CREATE POLICY owners_write ON pgir._analyzers USING (pg_has_role(to_regrole(quote_ident(owner)), 'USAGE'));
GRANT SELECT, INSERT, DELETE ON pgir._analyzers TO PUBLIC;

-- One word that can stand at one place of a query's phrase. A clause is a phrase, or the two sides
-- of a proximity; a lone word is a phrase of one.
CREATE TYPE pgir._step AS (
    clause int, side int, place int, size int,
    term text COLLATE "C",
    word text COLLATE "C",  -- set where the spelling must match, and not just the term
    weight float8           -- NULL under NOT
);
CREATE TYPE pgir._clause AS (field int, distance int, negated boolean);
CREATE TYPE pgir._parsed AS (tree jsonb, clauses pgir._clause[], steps pgir._step[]);

-- A sorted set of slots. As a domain it can be an element of an array, where PL/pgSQL keeps it
-- flat, so that width_bucket binary-searches it without a copy.
CREATE DOMAIN pgir._int_list AS int[];

CREATE AGGREGATE pgir._concatenation(anycompatiblearray) (SFUNC = array_cat, STYPE = anycompatiblearray);

-- On a search path, intarray takes over @>, <@ and && on integer arrays, and the application's own
-- GIN indexes go unused. So the modules get a schema of their own, unless they are already installed.
DO $$
DECLARE
    missing text;
BEGIN
    FOR missing IN SELECT unnest('{intarray, fuzzystrmatch}'::text[]) EXCEPT SELECT extname
        FROM pg_extension LOOP
        IF to_regnamespace('pgir_modules') IS NULL THEN
            CREATE SCHEMA pgir_modules;
        END IF;
        EXECUTE format('CREATE EXTENSION %I SCHEMA pgir_modules', missing);
    END LOOP;
END
$$;

-- The few parts of them that we use, bound here so that no other code depends on where they live.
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
        CREATE FUNCTION pgir._levenshtein(one text, other text, most int) RETURNS int
            LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN %2$s.levenshtein_less_equal(one, other, most);
        CREATE FUNCTION pgir._metaphone(word text) RETURNS text
            LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN %2$s.metaphone(word, 16);
    $sql$, (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'intarray'),
           (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'fuzzystrmatch'));
END
$$;
