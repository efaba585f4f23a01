-- Task 1, bsbi.
CREATE FUNCTION bsbi_runs(size int)
RETURNS TABLE (block int, place int, term text, id int) LANGUAGE sql AS $$
    SELECT block, row_number() OVER (PARTITION BY block ORDER BY term, id)::int, term, id
    FROM (SELECT DISTINCT (row_number() OVER (ORDER BY id, position) - 1)::int / size AS block, term, id
          FROM tokens) AS pairs
$$;

CREATE FUNCTION bsbi(size int)
RETURNS TABLE (term text, ids int[]) LANGUAGE sql AS $$
    SELECT term, array_agg(DISTINCT id ORDER BY id) FROM bsbi_runs(size) GROUP BY term
$$;

-- Task 2, spimi.
CREATE FUNCTION spimi(most_terms int)
RETURNS TABLE (block int, term text, ids int[]) LANGUAGE plpgsql AS $$
DECLARE
    lists jsonb := '{}';
    held int := 0;
    token record;
BEGIN
    block := 0;
    -- A last row with no term flushes the last block.
    FOR token IN SELECT id, position, tokens.term FROM tokens
                 UNION ALL SELECT NULL, NULL, NULL ORDER BY id, position LOOP
        IF token.term IS NULL OR (NOT lists ? token.term AND held = most_terms) THEN
            RETURN QUERY SELECT block, key, ARRAY(SELECT jsonb_array_elements(value)::int)
                         FROM jsonb_each(lists);
            EXIT WHEN token.term IS NULL;
            SELECT block + 1, '{}', 0 INTO block, lists, held;
        END IF;
        IF NOT lists ? token.term THEN
            lists[token.term] := '[]';
            held := held + 1;
        END IF;
        IF lists[token.term] -> -1 IS DISTINCT FROM to_jsonb(token.id) THEN
            lists[token.term] := lists[token.term] || to_jsonb(token.id);
        END IF;
    END LOOP;
END
$$;

-- Task 3, map_reduce.
CREATE FUNCTION mapped(mappers int, reducers int)
RETURNS TABLE (mapper int, reducer int, term text, id int) LANGUAGE sql AS $$
    SELECT id % mappers, ascii(term) % reducers, term, id FROM tokens
$$;

CREATE FUNCTION reduced(mappers int, reducers int, which int)
RETURNS TABLE (term text, ids int[]) LANGUAGE sql AS $$
    SELECT term, array_agg(DISTINCT id ORDER BY id) FROM mapped(mappers, reducers)
    WHERE reducer = which GROUP BY term
$$;

-- Task 4, auxiliary.
CREATE VIEW deletion_bits (id, deleted) AS
SELECT DISTINCT id, id IN (SELECT id FROM changes) FROM main_index;

CREATE VIEW auxiliary (term, id) AS
SELECT unnest(terms), id FROM (SELECT DISTINCT ON (id) * FROM changes ORDER BY id, seq DESC) AS latest;

CREATE VIEW live_index (term, id) AS
SELECT term, id FROM main_index JOIN deletion_bits USING (id) WHERE NOT deleted
UNION ALL
SELECT term, id FROM auxiliary;

-- Task 5, logarithmic.
CREATE FUNCTION add_run(run int[])
RETURNS int LANGUAGE plpgsql AS $$
DECLARE
    height int := 0;
    older int[];
BEGIN
    LOOP
        DELETE FROM levels WHERE level = height RETURNING ids INTO older;
        EXIT WHEN NOT FOUND;
        run := older || run;
        height := height + 1;
    END LOOP;
    INSERT INTO levels VALUES (height, ARRAY(SELECT unnest(run) ORDER BY 1));
    RETURN cardinality(run);
END
$$;

-- Task 6, segments.
CREATE VIEW stored_postings (term, id, level) AS
SELECT term, id, level FROM segments, unnest(added) AS id
WHERE NOT EXISTS (SELECT FROM segments AS newer
                  WHERE newer.term = segments.term AND newer.level < segments.level
                    AND id = ANY (newer.removed));

-- Task 7, log.
CREATE VIEW current_postings (term, id) AS
WITH pending AS (
    SELECT id, terms, sum(sign) AS net FROM write_log GROUP BY id, fingerprint, terms HAVING sum(sign) <> 0
)
SELECT term, id FROM stored_postings WHERE id NOT IN (SELECT id FROM pending)
UNION ALL
SELECT unnest(terms), id FROM pending WHERE net > 0;

-- Task 8, term_ids.
CREATE VIEW term_ids (term, term_id) AS
SELECT term, row_number() OVER (ORDER BY min(ARRAY[id, position]))::int FROM tokens GROUP BY term;

CREATE FUNCTION numbered_runs(size int)
RETURNS TABLE (block int, place int, term_id int, id int) LANGUAGE sql AS $$
    SELECT block, row_number() OVER (PARTITION BY block ORDER BY term_id, id)::int, term_id, id
    FROM bsbi_runs(size) JOIN term_ids USING (term)
$$;
