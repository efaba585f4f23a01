-- Lab 7: Compression. Keep the names and the order of the columns.
-- To check this file: pgir lab check 7

-- Task 1, heaps. The view growth has a row for each document that has tokens, with the number of
-- tokens and of distinct terms in all documents up to and including that id. heaps fits terms = k ×
-- tokens ^ b to it, by least squares on the logarithms; see regr_slope and regr_intercept.
CREATE VIEW growth (id, tokens, terms) AS
SELECT NULL::int, NULL::bigint, NULL::bigint WHERE false;  -- replace this line

CREATE VIEW heaps (k, b) AS
SELECT NULL::float8, NULL::float8 WHERE false;  -- replace this line

-- Task 2, zipf. The view ranked numbers the terms from 1 by falling cf, and alphabetically among
-- equals. zipf has the least-squares slope of ln cf against ln rank.
CREATE VIEW ranked (rank, term, cf) AS
SELECT NULL::bigint, NULL::text, NULL::int WHERE false;  -- replace this line

CREATE VIEW zipf (slope) AS
SELECT NULL::float8 WHERE false;  -- replace this line

-- Task 3, blocked. blocked(k) cuts the sorted terms into blocks of k, numbered from 0. A block is
-- one string, with each term after its length: 4tide5tides.
CREATE FUNCTION blocked(k int)
RETURNS TABLE (block int, packed text) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::text WHERE false;  -- replace this line
$$;

-- Task 4, front_coded. front_coded(k) has a row for each term in the same blocks, with its place in
-- the block from 0. shared is the length of the prefix it has in common with the term before, and
-- rest is what follows. The first term of a block shares nothing.
CREATE FUNCTION front_coded(k int)
RETURNS TABLE (block int, place int, shared int, rest text) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::int, NULL::int, NULL::text WHERE false;  -- replace this line
$$;

-- Task 5, gaps. The view gaps has each posting's distance from the id before it in its term's list.
-- The first gap is the id itself.
CREATE VIEW gaps (term, id, gap) AS
SELECT NULL::text, NULL::int, NULL::int WHERE false;  -- replace this line

-- Task 6, variable_byte. vb(n) writes a number seven bits to a byte, the highest seven first,
-- padded on the left with zeros. A byte's first bit is 1 in the number's last byte, else 0. Put a
-- space between bytes: 270 is 00000010 10001110. vb_decode(code) reads any number of such codes,
-- also separated by spaces, into an array.
CREATE FUNCTION vb(n int)
RETURNS text LANGUAGE sql AS $$
    SELECT NULL::text;  -- replace this line
$$;

CREATE FUNCTION vb_decode(code text)
RETURNS int[] LANGUAGE sql AS $$
    SELECT NULL::int[];  -- replace this line
$$;

-- Task 7, gamma. unary(n) is n ones and a zero. For gamma_code(n), take the leading 1 off n in
-- binary, and put the length of what is left in front of it, in unary: 5 is 11001, and 1 is 0.
-- gamma_decode(code) reads any number of gamma codes, with nothing between them, into an array.
CREATE FUNCTION unary(n int)
RETURNS text LANGUAGE sql AS $$
    SELECT NULL::text;  -- replace this line
$$;

CREATE FUNCTION gamma_code(n int)
RETURNS text LANGUAGE sql AS $$
    SELECT NULL::text;  -- replace this line
$$;

CREATE FUNCTION gamma_decode(code text)
RETURNS int[] LANGUAGE plpgsql AS $$
BEGIN
    RETURN NULL;  -- replace this line
END
$$;

-- Task 8, entropy. The view bits_per_gap has four rows. For 'unary', 'gamma' and 'vb' it has the
-- mean length of a gap's code, without spaces. For 'entropy' it has −Σ p log₂ p over the distinct
-- gaps, where p is the share of all gaps that have that value. Write log₂ p as ln(p) / ln(2):
-- log(2, p) does not take a float8.
CREATE VIEW bits_per_gap (code, bits) AS
SELECT NULL::text, NULL::float8 WHERE false;  -- replace this line
