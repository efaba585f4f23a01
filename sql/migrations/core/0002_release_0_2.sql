-- The types and tables that version 0.2 adds to schema pgir.

-- An index in the first format keeps calling the functions over type _analyzer until it is rebuilt.
-- The functions over this type stand beside those, and do not replace them.
CREATE TYPE pgir._analyzer_settings AS (
    han_bigram boolean,
    stemmer    oid,      -- a Snowball dictionary, which also knows the stop words
    fold_first boolean,  -- accents go before stemming, not only after it
    folds      boolean,  -- accents go at all
    custom     jsonb,    -- {stop_words: {word: true}, lemmas: {}, synonyms: {}, pins: {word: term}}
    language   text,
    is_custom  boolean,  -- made by create_analyzer
    html       boolean   -- documents are HTML
);

-- What an index is made of. "analysis" is its copy of the analyzer's definition.
CREATE TYPE pgir._index_definition AS (
    source regclass, key text, fields text[], weights int[], analyzer text, analysis jsonb,
    attributes text[], phrases boolean
);
-- How a repeated query term counts. See core/ranking/models.sql.
ALTER TYPE pgir.ranking ADD ATTRIBUTE k3 float8;

-- A part of one term's postings. See core/postings/segments.sql.
CREATE TYPE pgir._segment AS (
    term      text COLLATE "C",
    df        int,     -- what it adds to the term's df and cf, which can be less than nothing
    cf        bigint,
    removed   int[],   -- slots whose postings in older segments no longer count
    once      int[],   -- slots of the documents where tf is 1
    twice     int[],
    more      int[],
    tfs       int[],   -- parallel to "more"
    max_tf    int,     -- no tf in "tfs" is higher
    spellings text COLLATE "C"
);

-- A version of a row that comes (sign 1) or goes (sign -1). See core/postings/bags.sql.
CREATE TYPE pgir._version AS (slot int, sign int, length int, bag jsonb);

-- What a model needs to know of the collection. The arrays are parallel to a query's terms.
CREATE TYPE pgir._statistics AS (documents float8, tokens float8, dfs bigint[], cfs bigint[]);

-- The lengths of the documents whose slots do not tell theirs, by rising slot.
CREATE TYPE pgir._length_table AS (slots int[], lengths int[]);

-- Some slots or, if "is_complement", every document but those.
CREATE TYPE pgir._slot_set AS (slots int[], is_complement boolean);

-- A query and a filter, ready to run. "possible" and "certain" are selections: see
-- core/filters/selections.sql.
CREATE TYPE pgir._request AS (
    terms          text[] COLLATE "C",  -- those that score
    weights        float8[],            -- of each in the query
    groups         int[],               -- if set, only the best term of each group scores
    is_weighted    boolean,             -- the weights were given, and are not counts
    statistics     pgir._statistics,    -- if set, to be used in place of the reader's own
    allows_no_term boolean,             -- a document may match with none of the terms
    possible       jsonb,               -- every match is in here; NULL for no limit
    certain        jsonb,               -- what is in here needs neither of the next two checks
    filter         jsonb,               -- if set, still to be checked on the table
    parsed         pgir._parsed,        -- if set, still to be checked on the text
    rarity_from    int[],               -- where set, the earlier term whose df and cf this one takes
    to_rescore     pgir._parsed,        -- if set, the lists give only upper bounds, and this the scores
    skipped_parts  int[],               -- of the partitions that the filter rules out
    box_mode       text,                -- web or instant: this is the first reading of that query
    box_query      text,
    box_selection  jsonb,               -- if set, no tier need look outside it
    box_filter     jsonb
);

CREATE DOMAIN pgir.query_text AS text;
COMMENT ON DOMAIN pgir.query_text IS 'Text, as the query of an index''s count().';

-- Any one of some bags that are all the same.
CREATE AGGREGATE pgir._any_bag(jsonb) (SFUNC = jsonb_concat, STYPE = jsonb);

-- The installer keeps the files of sql/index, and their checksum, in the bodies of these two. Unlike a
-- table's rows, those come back from a schema-only dump, and do not clash in a data-only one.
DROP TABLE pgir._index_files;
CREATE FUNCTION pgir._template_files() RETURNS TABLE (name text, body text)
    LANGUAGE sql STABLE AS 'SELECT NULL, NULL WHERE false';
CREATE FUNCTION pgir._template_checksum() RETURNS text LANGUAGE sql STABLE AS 'SELECT NULL';

-- A data-only restore, or a publication FOR ALL TABLES, brings this table's row a second time.
ALTER TABLE pgir.alembic_version DROP CONSTRAINT alembic_version_pkc, REPLICA IDENTITY FULL;
