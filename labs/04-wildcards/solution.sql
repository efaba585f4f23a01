-- Task 1, dictionary.
CREATE INDEX ON hashed USING hash (term);
CREATE INDEX ON sorted USING btree (term);

CREATE FUNCTION with_prefix(prefix text)
RETURNS TABLE (term text) LANGUAGE sql AS $$
    SELECT term FROM sorted WHERE term >= prefix AND term < prefix || chr(1114111)
$$;

-- Task 2, reversed.
CREATE VIEW reversed (backwards, term) AS
SELECT reverse(term), term FROM terms;

CREATE FUNCTION with_suffix(suffix text)
RETURNS TABLE (term text) LANGUAGE sql AS $$
    SELECT term FROM reversed WHERE backwards ^@ reverse(suffix)
$$;

-- Task 3, permuterm.
CREATE VIEW permuterm (rotation, term) AS
SELECT substr(term || '$', n + 1) || left(term, n), term FROM terms, generate_series(0, length(term)) AS n;

CREATE FUNCTION rotated(pattern text)
RETURNS text LANGUAGE sql AS $$
    SELECT split_part(pattern, '*', 2) || '$' || split_part(pattern, '*', 1)
$$;

CREATE FUNCTION permuterm_search(pattern text)
RETURNS TABLE (term text) LANGUAGE sql AS $$
    SELECT term FROM permuterm WHERE rotation ^@ rotated(pattern)
$$;

-- Task 4, kgrams.
CREATE FUNCTION kgrams(word text, k int)
RETURNS TABLE (gram text) LANGUAGE sql AS $$
    SELECT DISTINCT substr('$' || word || '$', n, k) FROM generate_series(1, length(word) + 3 - k) AS n
$$;

CREATE VIEW bigram_index (gram, term) AS
SELECT gram, term FROM terms, kgrams(term, 2);

-- Task 5, kgram_search.
CREATE FUNCTION kgram_search(pattern text)
RETURNS TABLE (term text, matches boolean) LANGUAGE sql AS $$
    SELECT term, term LIKE replace(replace(pattern, '_', '\_'), '*', '%')
    FROM bigram_index GROUP BY term
    HAVING array_agg(gram) @> ARRAY(SELECT gram FROM kgrams(pattern, 2) WHERE strpos(gram, '*') = 0)
$$;
