CREATE FUNCTION binary_of(n int) RETURNS text LANGUAGE sql IMMUTABLE
RETURN coalesce(nullif(ltrim(n::bit(32)::text, '0'), ''), '0');

CREATE FUNCTION value_of(bits text) RETURNS int LANGUAGE sql IMMUTABLE
RETURN right(repeat('0', 32) || bits, 32)::bit(32)::int;

-- What the checks encode: numbers of every size, and those at which a code grows.
CREATE TABLE numbers AS
SELECT ceil(2 ^ (size + chance(size::text)))::int AS n FROM generate_series(0, 24) AS size
UNION VALUES (1), (127), (128), (16383), (16384);
