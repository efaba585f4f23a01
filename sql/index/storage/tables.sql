-- An index's tables. Unlike the other files, this one runs only when the index is created.
--
-- Each document has a number, its slot, and shorter documents get lower slots. A term's postings are
-- sorted arrays of slots. Writers only append to _log; one maintainer at a time folds it in.

-- One row. A snapshot that cannot see it is older than the index. Its lock makes a maintainer.
CREATE TABLE _definition (analysis_version text NOT NULL);

-- One row, or none while the index is empty.
CREATE TABLE _totals (
    one_row     boolean PRIMARY KEY DEFAULT true,
    documents   bigint NOT NULL,
    tokens      bigint NOT NULL,
    -- Length is a step function of slot: lengths[i] holds from first_slots[i] on.
    first_slots int[],
    lengths     int[],
    shortest    int[],  -- the least length from step i on
    longest     int[]   -- the greatest length up to step i
);

-- A term's postings, in two segments. The main one lists the documents where it occurs once, twice
-- and more often. The recent one holds the changes since then, so that a write to a common term
-- does not rewrite its long lists.
CREATE TABLE _terms (
    repeats    bigint,   -- cf - df; NULL takes no room, so it stands for 0
    df         int NOT NULL,
    merge_due  boolean,  -- true or NULL
    unwritten  boolean,  -- true or NULL: a stem that has never stood in a text as a word
    term       text COLLATE "C" PRIMARY KEY WITH (fillfactor = 97),
    once       int[],
    twice      int[],
    more       int[],
    tfs        int[],  -- parallel to more
    max_tf     int,    -- no tf is higher; NULL if none is above 2
    removed    int[],  -- out of the main segment
    new_once   int[],
    new_twice  int[],
    new_more   int[],
    new_tfs    int[],
    spellings  text COLLATE "C"  -- those that differ from the term, with counts: see _unpacked
) WITH (autovacuum_vacuum_scale_factor = 0.05);
CREATE INDEX ON _terms (merge_due) WHERE merge_due;

-- Slot to key. A block is 128 slots, all for documents of one length; NULL marks a free slot.
CREATE TABLE _documents (
    block     int PRIMARY KEY,
    length    int NOT NULL,
    has_room  boolean NOT NULL,
    ids       _key[] NOT NULL,
    -- The squares of the vectors' lengths, for tf-idf's default. Few differ, so each is stored once,
    -- and a byte for each slot says which is its own, counting from 0.
    squares   float8[] NOT NULL DEFAULT '{}',
    square_of "char"[] NOT NULL DEFAULT '{}'
) WITH (toast_tuple_target = 8160);
CREATE INDEX ON _documents (length, block);
CREATE INDEX ON _documents (length) WHERE has_room;

-- Key to slot: the keys in order, up to about 160 a row.
CREATE TABLE _keys (
    first_id     _key PRIMARY KEY,
    ids          _key[] NOT NULL,
    slots        int[] NOT NULL,
    fingerprints bigint[] NOT NULL  -- long enough that no reader can guess a hidden row's
) WITH (toast_tuple_target = 8160);

-- The words that people wrote, each under two k-grams: "$ab" for its start and "xyz$" for its end. A
-- word stays until its term goes, so _terms has the last word on what is still there.
CREATE TABLE _words (
    shelf text COLLATE "C",  -- see _shelf
    size  int,               -- see _size_class
    words text COLLATE "C" NOT NULL,  -- with a space between each two
    PRIMARY KEY (shelf, size)
);

-- Versions of rows that came (+1) and went (-1). Triggers do not always fire in the order of the
-- writes, so only the sum of a version's signs has a meaning.
CREATE SEQUENCE _log_position;
CREATE TABLE _log (
    seq         bigint NOT NULL,
    fingerprint bigint NOT NULL,
    sign        int NOT NULL,
    length      int,            -- with terms, NULL until the end of a bulk write folds the entry in
    id          _key NOT NULL,
    terms       jsonb,          -- {term: tf}
    fields      text[] NOT NULL
) WITH (toast_tuple_target = 8160, autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000);
-- Searches read the log through this index, which skips the dead rows that wait for VACUUM.
CREATE INDEX ON _log (seq);

-- Notes on the last fold. Reading a sequence cannot cause a serialization failure.
CREATE SEQUENCE _folded_position MINVALUE 0;
CREATE SEQUENCE _folding_transaction;

-- Uncompressed, so that reading a list is a plain copy.
ALTER TABLE _terms
    ALTER once SET STORAGE EXTERNAL, ALTER twice SET STORAGE EXTERNAL,
    ALTER more SET STORAGE EXTERNAL, ALTER tfs SET STORAGE EXTERNAL,
    ALTER removed SET STORAGE EXTERNAL, ALTER new_once SET STORAGE EXTERNAL,
    ALTER new_twice SET STORAGE EXTERNAL, ALTER new_more SET STORAGE EXTERNAL,
    ALTER new_tfs SET STORAGE EXTERNAL, ALTER spellings SET STORAGE EXTERNAL;
ALTER TABLE _totals
    ALTER first_slots SET STORAGE EXTERNAL, ALTER lengths SET STORAGE EXTERNAL,
    ALTER shortest SET STORAGE EXTERNAL, ALTER longest SET STORAGE EXTERNAL;
ALTER TABLE _documents ALTER ids SET STORAGE EXTERNAL;
ALTER TABLE _log ALTER terms SET STORAGE EXTERNAL, ALTER fields SET STORAGE EXTERNAL;

-- Under a publication FOR ALL TABLES, a table without a key would refuse DELETE.
ALTER TABLE _definition REPLICA IDENTITY FULL;
ALTER TABLE _log REPLICA IDENTITY FULL;

-- A document that comes or goes.
CREATE TYPE _change AS (doc int, id _key, sign int, fields text[]);

-- Analysed documents that all come or all go, as parallel arrays.
CREATE TYPE _lot AS (
    sign int, docs int[], ids _key[], fingerprints bigint[], lengths int[], squares float8[]
);

-- What a batch changes for one term; or, with no term, some of the batch's documents.
CREATE TYPE _run AS (
    term text COLLATE "C", removed int[], once int[], twice int[], more int[], tfs int[],
    df int, cf bigint, words text[], counts bigint[], written boolean, lot _lot
);

-- A query, with all that ranking it needs to know about the model and the collection.
CREATE TYPE _query AS (
    terms text[], emphasis float8[], documents float8, tokens float8,
    first_slots int[], lengths int[], shortest int[], longest int[], logged bigint
);
