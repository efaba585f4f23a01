-- Lab 6: Building and updating an index. Keep the names and the order of the columns.
-- To check this file: pgir lab check 6

-- Task 1, bsbi. Blocked sort-based indexing cuts the tokens, in order of id and position, into
-- blocks of size, numbered from 0. bsbi_runs(size) returns each block's distinct (term, id) pairs,
-- with a place from 1 in order of term and id. bsbi(size) merges those runs into each term's
-- ascending list.
CREATE FUNCTION bsbi_runs(size int)
RETURNS TABLE (block int, place int, term text, id int) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::int, NULL::text, NULL::int WHERE false;  -- replace this line
$$;

CREATE FUNCTION bsbi(size int)
RETURNS TABLE (term text, ids int[]) LANGUAGE sql AS $$
    SELECT NULL::text, NULL::int[] WHERE false;  -- replace this line
$$;

-- Task 2, spimi. Single-pass indexing appends to lists in memory, and sorts no pairs.
-- spimi(most_terms) reads the tokens in the same order. When a token's term is new to the block and
-- the block already has most_terms terms, it starts the next block. Return every block's lists,
-- with blocks from 0. A jsonb variable makes a good dictionary.
CREATE FUNCTION spimi(most_terms int)
RETURNS TABLE (block int, term text, ids int[]) LANGUAGE plpgsql AS $$
BEGIN
    RETURN;  -- replace this: set the result's columns, then RETURN NEXT, for each row
END
$$;

-- Task 3, map_reduce. mapped(mappers, reducers) returns a row for each token. Its mapper is id %
-- mappers, and it is sent to the reducer ascii(term) % reducers. reduced(mappers, reducers, which)
-- returns the ascending lists that the reducer which builds from what it was sent.
CREATE FUNCTION mapped(mappers int, reducers int)
RETURNS TABLE (mapper int, reducer int, term text, id int) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::int, NULL::text, NULL::int WHERE false;  -- replace this line
$$;

CREATE FUNCTION reduced(mappers int, reducers int, which int)
RETURNS TABLE (term text, ids int[]) LANGUAGE sql AS $$
    SELECT NULL::text, NULL::int[] WHERE false;  -- replace this line
$$;

-- Task 4, auxiliary. Leave main_index as it is. The view deletion_bits has each id of main_index,
-- and whether any change has made its postings stale. auxiliary has the postings of each changed
-- document's latest version. live_index puts the three together.
CREATE VIEW deletion_bits (id, deleted) AS
SELECT NULL::int, NULL::boolean WHERE false;  -- replace this line

CREATE VIEW auxiliary (term, id) AS
SELECT NULL::text, NULL::int WHERE false;  -- replace this line

CREATE VIEW live_index (term, id) AS
SELECT NULL::text, NULL::int WHERE false;  -- replace this line

-- Task 5, logarithmic. add_run(run) adds an array of ids to levels, which has at most one row a
-- level. Start at level 0. While that level is taken, remove its row, merge its ids into the run,
-- and go up one. Store the run in ascending order, and return the number of ids stored.
CREATE FUNCTION add_run(run int[])
RETURNS int LANGUAGE plpgsql AS $$
BEGIN
    RETURN NULL;  -- replace this line
END
$$;

-- Task 6, segments. The view stored_postings has each posting that segments holds and that no newer
-- segment of its term has removed, with the level that added it.
CREATE VIEW stored_postings (term, id, level) AS
SELECT NULL::text, NULL::int, NULL::int WHERE false;  -- replace this line

-- Task 7, log. A version in write_log is an id and a fingerprint. Ignore those whose signs add up
-- to 0. Any other version hides its document's stored postings, and one whose sum is positive
-- supplies the new ones. The view current_postings is the index as a search sees it.
CREATE VIEW current_postings (term, id) AS
SELECT NULL::text, NULL::int WHERE false;  -- replace this line

-- Task 8, term_ids. Real BSBI sorts pairs of numbers, which are smaller than terms. The view
-- term_ids numbers the terms from 1 in the order in which reading the tokens first meets them.
-- numbered_runs(size) is bsbi_runs with those numbers in place of the terms, so that place follows
-- the term's id and then the document's.
CREATE VIEW term_ids (term, term_id) AS
SELECT NULL::text, NULL::int WHERE false;  -- replace this line

CREATE FUNCTION numbered_runs(size int)
RETURNS TABLE (block int, place int, term_id int, id int) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::int, NULL::int, NULL::int WHERE false;  -- replace this line
$$;
