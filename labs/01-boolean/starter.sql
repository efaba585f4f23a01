-- Lab 1: Boolean retrieval. Keep the names and the order of the columns.
-- To check this file: pgir lab check 1

-- Task 1, incidence. The view incidence has a row for each term. Its bits is text with one
-- character for each document, in order of id: 1 if the document has the term, else 0.
CREATE VIEW incidence (term, bits) AS
SELECT NULL::text, NULL::text WHERE false;  -- replace this line

-- Task 2, inverted. The view inverted has each term's document frequency and its ids, ascending and
-- without repeats. Build it from tokens.
CREATE VIEW inverted (term, df, ids) AS
SELECT NULL::text, NULL::int, NULL::int[] WHERE false;  -- replace this line

-- Task 3, merge. merge_and(a, b) intersects two ascending lists by walking both. Each step compares
-- the two current ids and moves past the smaller, or past both if they are equal. Stop when either
-- list ends. Return one row: the common ids ('{}' if none) and the number of steps. So {1,3,5} and
-- {3,4} give {3} in 3 steps. In PL/pgSQL, assign to ids and steps, then RETURN NEXT. Arrays count
-- from 1, and cardinality(a) is the length.
CREATE FUNCTION merge_and(a int[], b int[])
RETURNS TABLE (ids int[], steps int) LANGUAGE plpgsql AS $$
BEGIN
    RETURN;  -- replace this: set the result's columns, then RETURN NEXT, for each row
END
$$;

-- Task 4, order. and_query(words) intersects the lists of all the words with merge_and, from the
-- lowest df to the highest, and alphabetically among equals. Return one row: the result and the
-- total of the steps. The given function list_of(word) returns a word's list, which is empty for an
-- unknown word.
CREATE FUNCTION and_query(words text[])
RETURNS TABLE (ids int[], steps int) LANGUAGE plpgsql AS $$
BEGIN
    RETURN;  -- replace this: set the result's columns, then RETURN NEXT, for each row
END
$$;

-- Task 5, boolean. A query in conjunctive normal form is an AND of clauses, each an OR of words
-- that may be negated. The given table clauses (formula, clause, term, negated) holds some, a row
-- for each word: (a OR NOT b) AND c is (1, 1, 'a', false), (1, 1, 'b', true), (1, 2, 'c', false).
-- The view cnf_matches has a row for each formula and each document that satisfies it.
CREATE VIEW cnf_matches (formula, id) AS
SELECT NULL::int, NULL::int WHERE false;  -- replace this line

-- Task 6, cnf. to_cnf(a, b, c) rewrites (a AND b) OR NOT (c OR a) in conjunctive normal form. Work
-- it out on paper, and return its rows in the shape of clauses, without formula. Any equivalent
-- form passes.
CREATE FUNCTION to_cnf(a text, b text, c text)
RETURNS TABLE (clause int, term text, negated boolean) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::text, NULL::boolean WHERE false;  -- replace this line
$$;

-- Task 7, or_merge. merge_or(a, b) takes the same steps as merge_and, and returns the ids that are
-- in either list, ascending and without repeats. When one list ends, copy the rest of the other,
-- which takes no steps. So {1,3,5} and {3,4} give {1,3,4,5} in 3 steps.
CREATE FUNCTION merge_or(a int[], b int[])
RETURNS TABLE (ids int[], steps int) LANGUAGE plpgsql AS $$
BEGIN
    RETURN;  -- replace this: set the result's columns, then RETURN NEXT, for each row
END
$$;

-- Task 8, not_merge. merge_and_not(a, b) takes those steps too, and returns the ids of a that are
-- not in b, without ever making the list of NOT b. So {1,3,5} and {3,4} give {1,5} in 3 steps.
CREATE FUNCTION merge_and_not(a int[], b int[])
RETURNS TABLE (ids int[], steps int) LANGUAGE plpgsql AS $$
BEGIN
    RETURN;  -- replace this: set the result's columns, then RETURN NEXT, for each row
END
$$;
