-- Task 1, incidence.
CREATE VIEW incidence (term, bits) AS
SELECT terms.term, string_agg(CASE WHEN tf IS NULL THEN '0' ELSE '1' END, '' ORDER BY docs.id)
FROM terms CROSS JOIN docs
LEFT JOIN postings ON postings.term = terms.term AND postings.id = docs.id
GROUP BY terms.term;

-- Task 2, inverted.
CREATE VIEW inverted (term, df, ids) AS
SELECT term, count(DISTINCT id)::int, array_agg(DISTINCT id ORDER BY id) FROM tokens GROUP BY term;

-- Task 3, merge.
CREATE FUNCTION merge_and(a int[], b int[])
RETURNS TABLE (ids int[], steps int) LANGUAGE plpgsql AS $$
DECLARE
    i int := 1;
    j int := 1;
BEGIN
    ids := '{}';
    steps := 0;
    WHILE i <= cardinality(a) AND j <= cardinality(b) LOOP
        steps := steps + 1;
        IF a[i] = b[j] THEN
            ids := ids || a[i];
            i := i + 1;
            j := j + 1;
        ELSIF a[i] < b[j] THEN
            i := i + 1;
        ELSE
            j := j + 1;
        END IF;
    END LOOP;
    RETURN NEXT;
END
$$;

-- Task 4, order.
CREATE FUNCTION and_query(words text[])
RETURNS TABLE (ids int[], steps int) LANGUAGE plpgsql AS $$
DECLARE
    word text;
    merged record;
BEGIN
    steps := 0;
    FOR word IN SELECT w FROM unnest(words) AS w ORDER BY cardinality(list_of(w)), w LOOP
        IF ids IS NULL THEN
            ids := list_of(word);
        ELSE
            merged := merge_and(ids, list_of(word));
            ids := merged.ids;
            steps := steps + merged.steps;
        END IF;
    END LOOP;
    RETURN NEXT;
END
$$;

-- Task 5, boolean.
CREATE VIEW cnf_matches (formula, id) AS
WITH verdicts AS (
    SELECT formula, clause, docs.id, bool_or((tf IS NOT NULL) <> negated) AS holds
    FROM clauses CROSS JOIN docs
    LEFT JOIN postings ON postings.term = clauses.term AND postings.id = docs.id
    GROUP BY formula, clause, docs.id
)
SELECT formula, id FROM verdicts GROUP BY formula, id HAVING bool_and(holds);

-- Task 6, cnf.
CREATE FUNCTION to_cnf(a text, b text, c text)
RETURNS TABLE (clause int, term text, negated boolean) LANGUAGE sql AS $$
    -- NOT (c OR a) is NOT c AND NOT a. Distributing also gives (a OR NOT a), which always holds.
    VALUES (1, a, false), (1, c, true), (2, b, false), (2, c, true), (3, b, false), (3, a, true)
$$;

-- Task 7, or_merge.
CREATE FUNCTION merge_or(a int[], b int[])
RETURNS TABLE (ids int[], steps int) LANGUAGE plpgsql AS $$
DECLARE
    i int := 1;
    j int := 1;
BEGIN
    ids := '{}';
    steps := 0;
    WHILE i <= cardinality(a) AND j <= cardinality(b) LOOP
        steps := steps + 1;
        IF a[i] = b[j] THEN
            ids := ids || a[i];
            i := i + 1;
            j := j + 1;
        ELSIF a[i] < b[j] THEN
            ids := ids || a[i];
            i := i + 1;
        ELSE
            ids := ids || b[j];
            j := j + 1;
        END IF;
    END LOOP;
    ids := ids || a[i:] || b[j:];
    RETURN NEXT;
END
$$;

-- Task 8, not_merge.
CREATE FUNCTION merge_and_not(a int[], b int[])
RETURNS TABLE (ids int[], steps int) LANGUAGE plpgsql AS $$
DECLARE
    i int := 1;
    j int := 1;
BEGIN
    ids := '{}';
    steps := 0;
    WHILE i <= cardinality(a) AND j <= cardinality(b) LOOP
        steps := steps + 1;
        IF a[i] = b[j] THEN
            i := i + 1;
            j := j + 1;
        ELSIF a[i] < b[j] THEN
            ids := ids || a[i];
            i := i + 1;
        ELSE
            j := j + 1;
        END IF;
    END LOOP;
    ids := ids || a[i:];
    RETURN NEXT;
END
$$;
