-- Lab 5: Spelling correction. Keep the names and the order of the columns.
-- To check this file: pgir lab check 5

-- Task 1, jaccard. jaccard(a, b) is the number of bigrams that two words share, divided by the
-- number that either has.
CREATE FUNCTION jaccard(a text, b text)
RETURNS float8 LANGUAGE sql AS $$
    SELECT NULL::float8;  -- replace this line
$$;

-- Task 2, edit_distance. edit_distance(a, b) is the least number of insertions, deletions and
-- replacements of one character that turn a into b. Fill the table of distances between their
-- prefixes, a row at a time.
CREATE FUNCTION edit_distance(a text, b text)
RETURNS int LANGUAGE plpgsql AS $$
BEGIN
    RETURN NULL;  -- replace this line
END
$$;

-- Task 3, soundex. soundex_code(word) codes a lower-case word by its sound. Write each letter as a
-- digit: bfpv 1, cgjkqsxz 2, dt 3, l 4, mn 5, r 6, and the others 0. Shorten every run of one digit
-- to a single one. Drop the first digit, then the zeros. Put the word's first letter in front, in
-- upper case, and cut or pad with zeros to four characters. So computer is C513.
CREATE FUNCTION soundex_code(word text)
RETURNS text LANGUAGE sql AS $$
    SELECT NULL::text;  -- replace this line
$$;

-- Task 4, correct. correct(word) returns the best term for a word. The candidates are the terms
-- whose Jaccard overlap with it is at least 0.25. Choose the least edit distance, then the highest
-- cf, then the first alphabetically. With no candidate, return NULL.
CREATE FUNCTION correct(word text)
RETURNS text LANGUAGE sql AS $$
    SELECT NULL::text;  -- replace this line
$$;

-- Task 5, context. in_context(before, word, after) chooses among the terms within edit distance 1
-- of the middle word, which may itself be a term. A term scores (1 + how often it follows before) ×
-- (1 + how often after follows it). Return the highest, and the first alphabetically among equals.
CREATE FUNCTION in_context(before text, word text, after text)
RETURNS text LANGUAGE sql AS $$
    SELECT NULL::text;  -- replace this line
$$;
