-- Lab 3: Skips, phrases and proximity. Keep the names and the order of the columns.
-- To check this file: pgir lab check 3

-- Task 1, skips. skip_and(a, b, gap) intersects two ascending lists. Both have skip pointers at
-- places 1, 1 + gap, 1 + 2 gap and so on, each to the place gap further on, if that exists. A step
-- compares the two current ids. If they are equal, both lists move on by one. Otherwise the list
-- with the smaller id follows its pointer, if it is at one and the id there is at most the other
-- list's; or else it moves on by one. Return one row: the common ids ('{}' if none) and the number
-- of steps.
CREATE FUNCTION skip_and(a int[], b int[], gap int)
RETURNS TABLE (ids int[], steps int) LANGUAGE plpgsql AS $$
BEGIN
    RETURN;  -- replace this: set the result's columns, then RETURN NEXT, for each row
END
$$;

-- Task 2, biwords. The view biwords has each pair of neighbouring terms, joined by a space, once
-- for each document that has it. biword_search(words) returns the documents that have all of a
-- phrase's biwords.
CREATE VIEW biwords (biword, id) AS
SELECT NULL::text, NULL::int WHERE false;  -- replace this line

CREATE FUNCTION biword_search(words text[])
RETURNS TABLE (id int) LANGUAGE sql AS $$
    SELECT NULL::int WHERE false;  -- replace this line
$$;

-- Task 3, positional. The view positional has the ascending positions of each term in each
-- document. phrase_search(words) returns every occurrence of the phrase: the document, and the
-- position of its first word.
CREATE VIEW positional (term, id, positions) AS
SELECT NULL::text, NULL::int, NULL::int[] WHERE false;  -- replace this line

CREATE FUNCTION phrase_search(words text[])
RETURNS TABLE (id int, start int) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::int WHERE false;  -- replace this line
$$;

-- Task 4, proximity. near(a, b, k) returns once each document in which the two words are at most k
-- positions apart, in either order. If they are the same word, it must occur twice.
CREATE FUNCTION near(a text, b text, k int)
RETURNS TABLE (id int) LANGUAGE sql AS $$
    SELECT NULL::int WHERE false;  -- replace this line
$$;

-- Task 5, false_positives. The view false_positives has each row of phrases with each document that
-- the biword index returns for it wrongly.
CREATE VIEW false_positives (words, id) AS
SELECT NULL::text[], NULL::int WHERE false;  -- replace this line
