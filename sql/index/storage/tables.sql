-- An index's tables. Unlike the other files, this one runs only in a new store.
--
-- Writers only append to _log. One transaction at a time folds the log into the other tables. A *part* is
-- a share of the table with lists of its own; a plain table is part 0. With no row in any of these tables,
-- the index is empty.

-- How the index was built. Its lock is the right to fold.
CREATE TABLE _state (is_built boolean NOT NULL, stemmer_version int NOT NULL);

-- What each leaf rested on when it was last compared with the index, and why it is in doubt if the two
-- differed. See read/noticing.sql. A dump brings "leaf" by its name, and "leaf_oid" as it is.
CREATE TABLE _stamps (
    leaf regclass NOT NULL, leaf_oid oid NOT NULL, server_version int NOT NULL, versions text[] NOT NULL, doubt text
);
CREATE INDEX ON _stamps (leaf);

-- The part of each partition. See partitions/parts.sql.
CREATE TABLE _partitions (leaf regclass PRIMARY KEY, part int NOT NULL UNIQUE);

CREATE TABLE _totals (
    documents    bigint NOT NULL,
    tokens       bigint NOT NULL,
    part         int PRIMARY KEY,
    has_overflow boolean NOT NULL,  -- some document has had a negative slot
    has_removals boolean NOT NULL   -- _words may hold words that are gone
);

CREATE TABLE _documents (
    fingerprint  bigint NOT NULL,  -- of its text
    squared_norm float8 NOT NULL,  -- of its vector under tf-idf's default
    part         int NOT NULL,
    slot         int NOT NULL,
    length       int NOT NULL,
    id           _key NOT NULL,
    attributes   text COLLATE "C" NOT NULL,  -- see pgir._attribute_terms
    terms        text COLLATE "C" NOT NULL,  -- these three: see core/postings/stored_terms.sql
    spellings    text COLLATE "C" NOT NULL,
    extras       text COLLATE "C" NOT NULL,
    PRIMARY KEY (part, slot)
) WITH (autovacuum_vacuum_scale_factor = 0.05);
CREATE INDEX ON _documents (id);

-- The posting lists: for each term, a segment at one level or at several. Lower levels are newer.
CREATE TABLE _segments (
    cf        bigint NOT NULL,
    df        int NOT NULL,
    part      int NOT NULL,
    level     smallint NOT NULL,
    term      text COLLATE "C" NOT NULL,
    spellings text COLLATE "C",  -- what changes most comes first, as the WAL leaves out a row's unchanged end
    removed   int[],
    once      int[],
    twice     int[],
    more      int[],
    tfs       int[],
    max_tf    int,
    PRIMARY KEY (term, part, level)
) WITH (autovacuum_vacuum_scale_factor = 0.05);
CREATE INDEX ON _segments (part) WHERE _is_partitioned();

-- Each attribute's values by slot, in blocks. See write/columns.sql.
CREATE TABLE _columns (
    part       int NOT NULL,
    first_slot int NOT NULL,
    last_slot  int NOT NULL,
    size       int NOT NULL,
    prefix     text COLLATE "C" NOT NULL,
    changed    int[] NOT NULL,
    starts     int[],
    shifts     int[],
    codes      int2[],
    entries    jsonb,
    PRIMARY KEY (part, prefix, first_slot)
) WITH (fillfactor = 50);
ALTER TABLE _columns
    ALTER changed SET STORAGE EXTERNAL, ALTER starts SET STORAGE EXTERNAL, ALTER shifts SET STORAGE EXTERNAL,
    ALTER codes SET STORAGE EXTERNAL, ALTER entries SET STORAGE EXTERNAL;

-- The vocabulary, by k-gram and size. See words.sql.
CREATE TABLE _words (
    size    int NOT NULL,
    gram    int NOT NULL,
    words   text COLLATE "C" NOT NULL,  -- with a space between each two
    letters text COLLATE "C",           -- the same without accents; NULL in a row of words that have none
    terms   text COLLATE "C" NOT NULL   -- empty where the term is the word
) WITH (toast_tuple_target = 8160);
CREATE INDEX ON _words (gram, size);

-- Versions of rows that came (+1) and went (-1). Triggers do not always fire in the order of the writes,
-- so only the sum of a version's signs has a meaning. One that goes has its length, terms and extras too,
-- which spares searches a lookup.
CREATE TABLE _log (
    fingerprint     bigint NOT NULL,
    part            int NOT NULL,
    sign            int NOT NULL,
    length          int,
    stemmer_version int,
    id              _key NOT NULL,
    attributes      text COLLATE "C" NOT NULL,
    terms           text COLLATE "C",
    spellings       text COLLATE "C",
    extras          text COLLATE "C",
    words           text COLLATE "C",  -- of a version that came, as in _words
    letters         text COLLATE "C"
) WITH (toast_tuple_target = 8160, autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000);
-- Searches read the log through this index, which skips the dead rows that wait for VACUUM.
CREATE INDEX ON _log (part);

-- Always empty. A row that comes and goes here makes its transaction fold the log as it commits.
CREATE UNLOGGED TABLE _fold_requests ();

-- Notes on the log. See write/pacing.sql.
CREATE SEQUENCE _log_position;
CREATE SEQUENCE _folded_position MINVALUE 0;
CREATE SEQUENCE _folding_transaction;
CREATE SEQUENCE _folding_since;

-- The key that seals permits. See storage/secret.sql.
CREATE TABLE _secret (secret bigint PRIMARY KEY);

-- Uncompressed, so that reading a list, or a long document's terms, is a plain copy.
ALTER TABLE _documents ALTER terms SET STORAGE EXTERNAL;
ALTER TABLE _segments
    ALTER removed SET STORAGE EXTERNAL, ALTER once SET STORAGE EXTERNAL, ALTER twice SET STORAGE EXTERNAL,
    ALTER more SET STORAGE EXTERNAL, ALTER tfs SET STORAGE EXTERNAL, ALTER spellings SET STORAGE EXTERNAL;
ALTER TABLE _words ALTER words SET STORAGE EXTERNAL;
ALTER TABLE _log
    ALTER terms SET STORAGE EXTERNAL, ALTER spellings SET STORAGE EXTERNAL, ALTER extras SET STORAGE EXTERNAL,
    ALTER words SET STORAGE EXTERNAL;

-- Under a publication FOR ALL TABLES, a table without a key would refuse DELETE.
ALTER TABLE _state REPLICA IDENTITY FULL;
ALTER TABLE _stamps REPLICA IDENTITY FULL;
ALTER TABLE _words REPLICA IDENTITY FULL;
ALTER TABLE _log REPLICA IDENTITY FULL;

-- What a reader may see. See access/permits.sql.
CREATE TYPE _permit AS (
    prefixes     text[],    -- of the attributes that they may read; NULL for all
    audience     jsonb,     -- if set, only the documents of this selection
    ids          _key[],    -- if set, only these documents
    fingerprints bigint[],  -- if set, and only in these versions
    seal         bytea
);

-- One part as a reader sees it.
CREATE TYPE _scope AS (
    part int, documents bigint, tokens bigint,
    visible int[],  -- their slots; NULL for all
    has_log boolean, has_overflow boolean,
    set_terms text[], set_segments _segment[]  -- term sets that have been merged already
);

-- Some rows of one part: these slots, or if "is_complement" all the others.
CREATE TYPE _chosen_rows AS (scope _scope, slots int[], is_complement boolean);

CREATE TYPE _spelt_word AS (word text, term text);

-- What a build reads of one row, and what it makes of a batch of rows: a term's segment, or a
-- document.
CREATE TYPE _row AS (id _key, fields text[], attributes text);
CREATE TYPE _run AS (segment _segment, document _documents);
