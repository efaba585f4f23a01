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

-- It gains the argument "markup".
DROP FUNCTION IF EXISTS pgir.create_analyzer(text, text, text[], boolean, jsonb, jsonb);
