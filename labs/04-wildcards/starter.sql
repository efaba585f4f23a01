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
