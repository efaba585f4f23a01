-- Private types that several folders share. Any other stands in the file that uses it.

-- One word that can stand at one place of a query's phrase. A clause is a phrase, or the two sides
-- of a proximity; a lone word is a phrase of one.
SELECT _define_type('_step', $$
    clause int, side int, place int, size int,
    term text COLLATE "C",
    word text COLLATE "C",  -- set where the spelling must match, and not just the term
    weight float8           -- NULL under NOT
$$);

SELECT _define_type('_clause', $$ field int, distance int, negated boolean $$);

SELECT _define_type('_parsed', $$ tree jsonb, clauses _clause[], steps _step[] $$);

SELECT _define_type('_analyzer_settings', $$
    han_bigram boolean,
    stemmer    oid,      -- a Snowball dictionary, which also knows the stop words
    fold_first boolean,  -- accents go before stemming, not only after it
    folds      boolean,  -- accents go at all
    custom     jsonb,    -- {stop_words: {word: true}, lemmas: {}, synonyms: {}, pins: {word: term}}
    language   text,
    is_custom  boolean,  -- made by create_analyzer
    html       boolean   -- documents are HTML
$$);

-- What an index is made of. "analysis" is its copy of the analyzer's definition.
SELECT _define_type('_index_definition', $$
    source regclass, key text, fields text[], weights int[], analyzer text, analysis jsonb,
    attributes text[]
$$);

-- A part of one term's postings. See core/postings/segments.sql.
SELECT _define_type('_segment', $$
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
$$);

-- A version of a row that comes (sign 1) or goes (sign -1). See core/postings/bags.sql.
SELECT _define_type('_version', $$ slot int, sign int, length int, bag jsonb $$);

-- What a model needs to know of the collection. The arrays are parallel to a query's terms.
SELECT _define_type('_statistics', $$ documents float8, tokens float8, dfs bigint[], cfs bigint[] $$);

-- The lengths of the documents whose slots do not tell theirs, by rising slot.
SELECT _define_type('_length_table', $$ slots int[], lengths int[] $$);

-- Some slots or, if "is_complement", every document but those.
SELECT _define_type('_slot_set', $$ slots int[], is_complement boolean $$);

-- A query and a filter, ready to run. "possible" and "certain" are selections: see
-- core/filters/selections.sql.
SELECT _define_type('_request', $$
    terms          text[] COLLATE "C",  -- those that score
    weights        float8[],            -- of each in the query
    groups         int[],               -- if set, only the best term of each group scores
    is_weighted    boolean,             -- the weights were given, and are not counts
    statistics     _statistics,    -- if set, to be used in place of the reader's own
    allows_no_term boolean,             -- a document may match with none of the terms
    possible       jsonb,               -- every match is in here; NULL for no limit
    certain        jsonb,               -- what is in here needs neither of the next two checks
    filter         jsonb,               -- if set, still to be checked on the table
    parsed         _parsed,        -- if set, still to be checked on the text
    rarity_from    int[],               -- where set, the earlier term whose df and cf this one takes
    to_rescore     _parsed,        -- if set, the lists give only upper bounds, and this the scores
    skipped_parts  int[],               -- of the partitions that the filter rules out
    box_mode       text,                -- web or instant: this is the first reading of that query
    box_query      text,
    box_selection  jsonb,               -- if set, no tier need look outside it
    box_filter     jsonb
$$);
