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

-- Task 6, split.
CREATE FUNCTION split(keys text[], leaf boolean)
RETURNS TABLE (left_keys text[], separator text, right_keys text[]) LANGUAGE sql AS $$
    SELECT keys[:half], keys[half + 1], keys[half + CASE WHEN leaf THEN 1 ELSE 2 END:]
    FROM (SELECT cardinality(keys) / 2 AS half) AS middle
$$;

-- Task 7, b_plus_tree.
CREATE FUNCTION b_plus_tree(words text[], most int)
RETURNS TABLE (level int, keys text[]) LANGUAGE plpgsql AS $$
DECLARE
    key text;
    node record;
    halves record;
BEGIN
    CREATE TEMP TABLE nodes (height int, lowest text COLLATE "C", held text[] COLLATE "C");
    FOREACH key IN ARRAY words LOOP
        level := 0;
        LOOP
            -- The first key to reach a level makes a new root.
            INSERT INTO nodes SELECT level, '', '{}'
            WHERE NOT EXISTS (SELECT FROM nodes WHERE height = level);
            UPDATE nodes SET held = ARRAY(SELECT DISTINCT unnest(held || key) ORDER BY 1)
            WHERE height = level
              AND lowest = (SELECT max(lowest) FROM nodes WHERE height = level AND lowest <= key)
            RETURNING * INTO node;
            EXIT WHEN cardinality(node.held) <= most;
            halves := split(node.held, level = 0);
            UPDATE nodes SET held = halves.left_keys WHERE height = level AND lowest = node.lowest;
            INSERT INTO nodes VALUES (level, halves.separator, halves.right_keys);
            key := halves.separator;
            level := level + 1;
        END LOOP;
    END LOOP;
    RETURN QUERY SELECT height, held FROM nodes;
    DROP TABLE nodes;
END
$$;
