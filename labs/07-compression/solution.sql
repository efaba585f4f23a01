-- Task 1, heaps.
CREATE VIEW growth (id, tokens, terms) AS
WITH debuts AS (
    SELECT id, count(*) AS terms FROM (SELECT min(id) AS id FROM postings GROUP BY term) AS firsts GROUP BY id
)
SELECT id, sum(length) OVER (ORDER BY id), sum(coalesce(terms, 0)) OVER (ORDER BY id)
FROM docs LEFT JOIN debuts USING (id) WHERE length > 0;

CREATE VIEW heaps (k, b) AS
SELECT exp(regr_intercept(ln(terms), ln(tokens))), regr_slope(ln(terms), ln(tokens)) FROM growth;

-- Task 2, zipf.
CREATE VIEW ranked (rank, term, cf) AS
SELECT row_number() OVER (ORDER BY cf DESC, term), term, cf FROM terms;

CREATE VIEW zipf (slope) AS
SELECT regr_slope(ln(cf), ln(rank)) FROM ranked;

-- Task 3, blocked.
CREATE FUNCTION blocked(k int)
RETURNS TABLE (block int, packed text) LANGUAGE sql AS $$
    SELECT n / k, string_agg(length(term) || term, '' ORDER BY term)
    FROM (SELECT term, row_number() OVER (ORDER BY term)::int - 1 AS n FROM terms) AS numbered GROUP BY 1
$$;

-- Task 4, front_coded.
CREATE FUNCTION front_coded(k int)
RETURNS TABLE (block int, place int, shared int, rest text) LANGUAGE sql AS $$
    SELECT n / k, n % k, shared, substr(term, shared + 1)
    FROM (SELECT term, lag(term) OVER (ORDER BY term) AS previous,
                 row_number() OVER (ORDER BY term)::int - 1 AS n FROM terms) AS numbered,
         LATERAL (SELECT count(*)::int AS shared FROM generate_series(1, length(term)) AS size
                  WHERE n % k > 0 AND left(term, size) = left(previous, size)) AS prefix
$$;

-- Task 5, gaps.
CREATE VIEW gaps (term, id, gap) AS
SELECT term, id, id - lag(id, 1, 0) OVER (PARTITION BY term ORDER BY id) FROM postings;

-- Task 6, variable_byte.
CREATE FUNCTION vb(n int)
RETURNS text LANGUAGE sql AS $$
    SELECT string_agg((byte = 0)::int || (n >> (7 * byte))::bit(7)::text, ' ' ORDER BY byte DESC)
    FROM generate_series(0, (length(binary_of(n)) - 1) / 7) AS byte
$$;

CREATE FUNCTION vb_decode(code text)
RETURNS int[] LANGUAGE sql AS $$
    SELECT array_agg(value_of(regexp_replace(found[1], '.(.{7}) ?', '\1', 'g')) ORDER BY n)
    FROM regexp_matches(code || ' ', '((?:0.{7} )*1.{7} )', 'g') WITH ORDINALITY AS numbers (found, n)
$$;

-- Task 7, gamma.
CREATE FUNCTION unary(n int)
RETURNS text LANGUAGE sql AS $$
    SELECT repeat('1', n) || '0'
$$;

CREATE FUNCTION gamma_code(n int)
RETURNS text LANGUAGE sql AS $$
    SELECT unary(length(binary_of(n)) - 1) || substr(binary_of(n), 2)
$$;

CREATE FUNCTION gamma_decode(code text)
RETURNS int[] LANGUAGE plpgsql AS $$
DECLARE
    found int[] := '{}';
    size int;
BEGIN
    WHILE strpos(code, '0') > 0 LOOP
        size := strpos(code, '0') - 1;
        found := found || value_of('1' || substr(code, size + 2, size));
        code := substr(code, 2 * size + 2);
    END LOOP;
    RETURN found;
END
$$;

-- Task 8, entropy.
CREATE VIEW bits_per_gap (code, bits) AS
WITH shares AS (SELECT gap, count(*)::float8 / sum(count(*)) OVER () AS p FROM gaps GROUP BY gap)
SELECT 'unary', sum(p * length(unary(gap))) FROM shares
UNION ALL SELECT 'gamma', sum(p * length(gamma_code(gap))) FROM shares
UNION ALL SELECT 'vb', sum(p * length(replace(vb(gap), ' ', ''))) FROM shares
UNION ALL SELECT 'entropy', -sum(p * ln(p) / ln(2)) FROM shares;
