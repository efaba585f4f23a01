-- Task 1, skips.
CREATE FUNCTION skip_and(a int[], b int[], gap int)
RETURNS TABLE (ids int[], steps int) LANGUAGE plpgsql AS $$
DECLARE
    i int := 1;
    j int := 1;
BEGIN
    ids := '{}';
    steps := 0;
    -- Past the end of an array is NULL, so a pointer to there is never followed.
    WHILE i <= cardinality(a) AND j <= cardinality(b) LOOP
        steps := steps + 1;
        IF a[i] = b[j] THEN
            ids := ids || a[i];
            i := i + 1;
            j := j + 1;
        ELSIF a[i] < b[j] THEN
            i := i + CASE WHEN (i - 1) % gap = 0 AND a[i + gap] <= b[j] THEN gap ELSE 1 END;
        ELSE
            j := j + CASE WHEN (j - 1) % gap = 0 AND b[j + gap] <= a[i] THEN gap ELSE 1 END;
        END IF;
    END LOOP;
    RETURN NEXT;
END
$$;

-- Task 2, biwords.
CREATE VIEW biwords (biword, id) AS
SELECT DISTINCT a.term || ' ' || b.term, a.id
FROM tokens AS a JOIN tokens AS b ON b.id = a.id AND b.position = a.position + 1;

CREATE FUNCTION biword_search(words text[])
RETURNS TABLE (id int) LANGUAGE sql AS $$
    WITH wanted AS (
        SELECT DISTINCT words[i] || ' ' || words[i + 1] AS biword
        FROM generate_series(1, cardinality(words) - 1) AS i
    )
    SELECT id FROM wanted JOIN biwords USING (biword)
    GROUP BY id HAVING count(*) = (SELECT count(*) FROM wanted)
$$;

-- Task 3, positional.
CREATE VIEW positional (term, id, positions) AS
SELECT term, id, array_agg(position ORDER BY position) FROM tokens GROUP BY term, id;

CREATE FUNCTION phrase_search(words text[])
RETURNS TABLE (id int, start int) LANGUAGE sql AS $$
    -- The n-th word at position p votes for a phrase that starts at p - n + 1.
    SELECT id, (place - n + 1)::int
    FROM unnest(words) WITH ORDINALITY AS asked (term, n)
    JOIN positional USING (term), unnest(positions) AS place
    GROUP BY 1, 2 HAVING count(*) = cardinality(words)
$$;

-- Task 4, proximity.
CREATE FUNCTION near(a text, b text, k int)
RETURNS TABLE (id int) LANGUAGE sql AS $$
    SELECT DISTINCT id FROM tokens AS one JOIN tokens AS other USING (id)
    WHERE one.term = a AND other.term = b AND abs(one.position - other.position) BETWEEN 1 AND k
$$;

-- Task 5, false_positives.
CREATE VIEW false_positives (words, id) AS
SELECT words, id FROM phrases, biword_search(words)
EXCEPT
SELECT words, id FROM phrases, phrase_search(words);
