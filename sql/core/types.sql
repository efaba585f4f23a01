-- Private types that several folders share. Any other stands in the file that uses it.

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

-- What an index is made of. "analysis" is its copy of the analyzer's definition. "described" is set for a shard's
-- index, whose attributes must be listed as the coordinator's are.
SELECT _define_type('_index_definition', $$
    source regclass, key text, fields text[], weights int[], analyzer text, analysis jsonb,
    attributes text[], described jsonb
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

-- What a model needs to know of the collection. The arrays are parallel to a query's terms.
SELECT _define_type('_statistics', $$ documents float8, tokens float8, dfs bigint[], cfs bigint[] $$);

-- The lengths of the documents whose slots do not tell theirs, by rising slot.
SELECT _define_type('_length_table', $$ slots int[], lengths int[] $$);

-- Some slots or, if "is_complement", every document but those.
SELECT _define_type('_slot_set', $$ slots int[], is_complement boolean $$);
