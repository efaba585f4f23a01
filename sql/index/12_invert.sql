-- Turning documents into posting lists. A build, a bulk write and a fold all come through here.

-- Admits (sign 1) or evicts (sign -1) a batch of documents, and returns what that changes per term.
CREATE OR REPLACE FUNCTION _invert(batch _change[], direction int) RETURNS SETOF _run
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    RETURN QUERY
    WITH documents AS MATERIALIZED (
        SELECT (row_number() OVER ())::int AS doc, id, fields
        FROM unnest(batch) WHERE sign = direction
    ),
    chunks AS (
        SELECT chunk, weight, array_agg(doc) AS docs
        FROM (SELECT doc, weight, unnest(_chunks(field, _analysis())) COLLATE "C" AS chunk
              FROM (SELECT doc, unnest(fields) AS field, unnest(_weights()) AS weight
                    FROM documents) AS fields) AS occurrences
        GROUP BY chunk, weight
    ),
    words AS MATERIALIZED (
        SELECT term COLLATE "C", word, weight, adds_length, docs
        FROM chunks, _chunk_terms(chunk, _analysis())
    ),
    lengths AS (
        SELECT doc, sum(weight)::int AS length
        FROM (SELECT unnest(docs) AS doc, weight FROM words WHERE adds_length
              UNION ALL
              SELECT doc, 0 FROM documents) AS tokens
        GROUP BY doc
    ),
    placed AS MATERIALIZED (
        SELECT CASE WHEN direction < 0 THEN _evict(ARRAY(SELECT id FROM documents))
                    ELSE _admit(ARRAY(SELECT id FROM documents),
                                ARRAY(SELECT _fingerprint(fields) FROM documents),
                                ARRAY(SELECT length FROM lengths ORDER BY doc)) END AS slots
    ),
    -- Each term's slots, one for each occurrence, and what field weights add to them.
    terms AS (
        SELECT term, _sorted(array_agg(slot)) AS slots, sum(weight) AS cf,
               array_agg(slot) FILTER (WHERE weight > 1) AS weighted,
               array_agg(weight - 1) FILTER (WHERE weight > 1) AS extras,
               array_agg(spelling) FILTER (WHERE spelling IS NOT NULL) AS spellings
        FROM (SELECT term, weight, ((SELECT slots FROM placed))[doc] AS slot, spelling
              FROM (SELECT term, weight, unnest(docs) AS doc,
                           unnest(CASE WHEN word <> term AND octet_length(word) <= 1000 THEN ARRAY[
                               jsonb_build_object(word, direction * weight * cardinality(docs))] END
                           ) AS spelling
                    FROM (SELECT * FROM words ORDER BY term OFFSET 0) AS sorted) AS occurrences
             ) AS postings
        GROUP BY term
    )
    SELECT term,
           CASE WHEN direction < 0 THEN distinct_slots END,
           CASE WHEN direction > 0 THEN _edited(distinct_slots, repeats.slots, NULL) END,
           repeats.twice, repeats.more, repeats.tfs,
           direction * cardinality(distinct_slots), direction * cf, spellings
    FROM (SELECT *, _distinct(slots) AS distinct_slots FROM terms OFFSET 0) AS terms
    -- Nine postings in ten have a tf of 1, so only the others are counted.
    LEFT JOIN LATERAL (
        SELECT array_agg(slot) AS slots, array_agg(slot) FILTER (WHERE tf = 2) AS twice,
               array_agg(slot) FILTER (WHERE tf > 2) AS more, array_agg(tf) FILTER (WHERE tf > 2) AS tfs
        FROM (SELECT slot, 1 + sum(extra)::int AS tf
              FROM (SELECT slot, 1 AS extra
                    FROM (SELECT unnest(terms.slots), unnest(_slice(terms.slots, 2, 0))) AS pairs (slot, next)
                    WHERE slot = next
                    UNION ALL
                    SELECT unnest(weighted), unnest(extras)) AS extras
              GROUP BY slot ORDER BY slot) AS counted
        GROUP BY ()
        HAVING direction > 0 AND cf > cardinality(distinct_slots)
    ) AS repeats ON true;
END
$$;

-- Reads (id, sign, fields) rows in order of id and sign, and inverts them in batches of bounded size.
CREATE OR REPLACE FUNCTION _runs(changes refcursor) RETURNS SETOF _run
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    change _change;
    batch _change[];
    size bigint;
    signs int[];
    direction int;
    more_to_read boolean := true;
BEGIN
    WHILE more_to_read LOOP
        batch := '{}';
        signs := '{}';
        size := 0;
        WHILE size < 32000000 LOOP
            FETCH changes INTO change;
            more_to_read := FOUND;
            EXIT WHEN NOT more_to_read;
            batch := array_append(batch, change);
            signs := signs | ARRAY[change.sign];
            size := size + 64 + _size(change.fields);
        END LOOP;
        FOREACH direction IN ARRAY signs LOOP
            RETURN QUERY SELECT * FROM _invert(batch, direction);
        END LOOP;
    END LOOP;
    CLOSE changes;
END
$$;
