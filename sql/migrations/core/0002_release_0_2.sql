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
