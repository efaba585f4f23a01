-- A query's way through the engine, as types:
--
--     text  --parse-->  a tree of leaves  --compile-->  a plan  --drive-->  hits
--
-- Every mode ends in the same plan, and everything after that reads the plan alone.

-- What is asked: a query in some mode, or else terms that are already analysed.
SELECT _define_type('_question', 'query text, terms text[], weights float8[], mode text');

-- The columns that reorder a ranking.
SELECT _define_type('_order', 'boost text, collapse text, sort text');

-- What can stand at one place of a document.
SELECT _define_type('_word', $$
    kind           text,                 -- term, extra, wildcard, fuzzy, character or filler: see _fills
    written        text COLLATE "C",
    terms          text[] COLLATE "C",   -- any of these; NULL if no posting list can tell
    starts         text[] COLLATE "C",   -- or any term that begins with one of these
    stand_ins      text[] COLLATE "C",   -- the whole tokens that it is a part of, as wifi for wi
    may_be_stopped boolean,              -- a wildcard in a phrase, which a stop word can fill
    -- The rest is for a wildcard or a fuzzy word, and comes from the index's vocabulary.
    spellings      text[] COLLATE "C",
    unsure_terms   text[] COLLATE "C",   -- those of its terms that are also written in other ways
    is_whole       boolean,              -- there are none of those, and none of its terms is an extra one anywhere
    typed_term     text COLLATE "C",     -- of the word itself, if a row has that
    commonest_term text COLLATE "C"
$$);

-- Some words in a row. With a distance it is two such phrases, near each other.
SELECT _define_type('_leaf', $$
    words          _word[],
    field          int,      -- NULL for any
    is_whole_field boolean,  -- the field must have nothing else
    distance       int,
    second_phrase  int       -- the number of its first word
$$);

-- One use of a term in a query. Of a word's alternatives, only the one that scores most counts.
SELECT _define_type('_use', $$
    word          int,
    alternative   int,               -- NULL if the word has no others
    written       text COLLATE "C",  -- NULL if it shares the row of the use before it in explain
    term          text COLLATE "C",  -- NULL if it does not score
    weight        float8,
    members       _word,             -- set where "term" is only the name of a set of terms
    shares_rarity boolean,           -- with its word's other uses
    condition     jsonb,             -- the selection in which it adds; NULL for wherever the term is held
    leaf          _leaf,             -- of a leaf's first use
    number        int                -- the place of its term in the scoring
$$);

SELECT _define_type('_plan', $$
    rows          _rows,     -- every match is in here
    needs_term    boolean,   -- every match holds a term that scores
    holding       jsonb,     -- the selection for just that, if "rows" leaves it unsaid
    exclusion     jsonb,     -- the rows that the query rules out, whatever else they have
    is_browsing   boolean,   -- there is no query

    filter        jsonb,     -- if set, still to be checked on the table
    skipped_parts int[],     -- of the partitions that it rules out

    model         ranking,   -- NULL if nobody wants scores
    scoring       _scoring,  -- what the posting lists add up
    uses          _use[],
    marks         _leaf[],   -- what a snippet marks
    rescores      boolean,   -- the lists give only upper bounds, and the uses the scores

    -- From a search box: its leading rows, best first, with their keys as text.
    leaders       text[],
    bonuses       float8[],  -- what the order of its words adds to each one's score
    leader_scores float8[],  -- with that; NULL once the plan has been narrowed
    has_only_leaders boolean,
    corrected     jsonb,     -- {as typed: as the best row has it}
    dropped       text[]     -- the words that the best row lacks
$$);
