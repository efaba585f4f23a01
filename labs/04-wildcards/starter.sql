-- Lab 4: The dictionary and wildcards. Keep the names and the order of the columns.
-- To check this file: pgir lab check 4

-- Task 1, dictionary. Create a hash index on hashed (term) and a B-tree on sorted (term). Then
-- write with_prefix(prefix), the terms of sorted that start with it, using only >= and <.
-- chr(1114111) sorts after every letter.
-- Write your statements here.

CREATE FUNCTION with_prefix(prefix text)
RETURNS TABLE (term text) LANGUAGE sql AS $$
    SELECT NULL::text WHERE false;  -- replace this line
$$;

-- Task 2, reversed. The view reversed has each term spelled backwards, and the term.
-- with_suffix(suffix) finds the terms that end so, by a prefix search in that view.
CREATE VIEW reversed (backwards, term) AS
SELECT NULL::text, NULL::text WHERE false;  -- replace this line

CREATE FUNCTION with_suffix(suffix text)
RETURNS TABLE (term text) LANGUAGE sql AS $$
    SELECT NULL::text WHERE false;  -- replace this line
$$;

-- Task 3, permuterm. The view permuterm has every rotation of each term with $ added: ab$, b$a and
-- $ab for ab. rotated(pattern) adds $ to a pattern with one *, turns it until the star is last, and
-- drops the star: t*de becomes de$t. permuterm_search(pattern) returns the terms that have a
-- rotation with that prefix.
CREATE VIEW permuterm (rotation, term) AS
SELECT NULL::text, NULL::text WHERE false;  -- replace this line

CREATE FUNCTION rotated(pattern text)
RETURNS text LANGUAGE sql AS $$
    SELECT NULL::text;  -- replace this line
$$;

CREATE FUNCTION permuterm_search(pattern text)
RETURNS TABLE (term text) LANGUAGE sql AS $$
    SELECT NULL::text WHERE false;  -- replace this line
$$;

-- Task 4, kgrams. kgrams(word, k) returns the distinct runs of k characters in the word with $ at
-- both ends. The view bigram_index has them for every term, at k = 2.
CREATE FUNCTION kgrams(word text, k int)
RETURNS TABLE (gram text) LANGUAGE sql AS $$
    SELECT NULL::text WHERE false;  -- replace this line
$$;

CREATE VIEW bigram_index (gram, term) AS
SELECT NULL::text, NULL::text WHERE false;  -- replace this line

-- Task 5, kgram_search. kgram_search(pattern) takes a pattern with any number of stars. Its
-- candidates are the terms that have all of the pattern's bigrams that hold no star; if there are
-- no such bigrams, all terms. Return each candidate, and whether it really matches.
CREATE FUNCTION kgram_search(pattern text)
RETURNS TABLE (term text, matches boolean) LANGUAGE sql AS $$
    SELECT NULL::text, NULL::boolean WHERE false;  -- replace this line
$$;

-- Task 6, split. A B+ tree keeps its terms in its leaves, and separators in the nodes above.
-- split(keys, leaf) cuts a full node's n ascending keys, and returns one row. The left node keeps
-- the first n / 2, rounded down, and the next key is the separator that goes up. A leaf's right
-- node starts with that key; any other right node starts after it.
CREATE FUNCTION split(keys text[], leaf boolean)
RETURNS TABLE (left_keys text[], separator text, right_keys text[]) LANGUAGE sql AS $$
    SELECT NULL::text[], NULL::text, NULL::text[] WHERE false;  -- replace this line
$$;

-- Task 7, b_plus_tree. b_plus_tree(words, most) inserts the words into an empty tree in the order
-- given, and skips any that it has already. A word that equals a separator belongs to its right. A
-- node with more than most keys is split, which may split its parent in turn, or make a new root.
-- Return every node's ascending keys, with its level: 0 for a leaf. You need no pointers if you
-- keep with each node the lowest word that belongs in it.
CREATE FUNCTION b_plus_tree(words text[], most int)
RETURNS TABLE (level int, keys text[]) LANGUAGE plpgsql AS $$
BEGIN
    RETURN;  -- replace this: set the result's columns, then RETURN NEXT, for each row
END
$$;
