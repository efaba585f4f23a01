-- Turning a table's rows into posting lists, a batch at a time. Nothing here writes, so it can run in
-- parallel.

-- Slots for a batch, without asking anyone: of n workers, each owns every n-th slot. "used" counts the
-- worker's earlier documents, as {length: count} and under "all".
CREATE OR REPLACE FUNCTION _claim_slots(lengths int[], worker int, workers int, used jsonb) RETURNS int[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    slots int[] := array_fill(0, ARRAY[cardinality(lengths)]);
    alike record;
    first int;
    room int;
    place bigint;
    number int;
BEGIN
    FOR alike IN SELECT length, array_agg(ordinality::int) AS numbers
                 FROM unnest(lengths) WITH ORDINALITY AS length GROUP BY length LOOP
        first := _first_slot(alike.length);
        room := _slots_for_length(alike.length);
        place := coalesce((used -> alike.length::text)::bigint, 0) * workers + worker - 1;
        FOREACH number IN ARRAY alike.numbers LOOP
            slots[number] := CASE WHEN place < room THEN first + place ELSE
                _first_overflow_slot() + ((used -> 'all')::bigint + number) * workers + worker END;
            place := place + workers;
        END LOOP;
    END LOOP;
    RETURN slots;
END
$$;

-- Returns a row for each length with its documents, and a row for each term. The batch's rows are numbered
-- from 1. Analysis costs far more than cutting text, so each distinct chunk is analysed once.
CREATE OR REPLACE FUNCTION _invert(batch _row[], worker int, workers int, used jsonb) RETURNS SETOF _run
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH documents AS MATERIALIZED (SELECT number AS doc, id, fields, attributes FROM unnest(batch)),
    chunks AS (
        SELECT chunk, weight, array_agg(doc) AS docs
        FROM (SELECT doc, unnest(_chunks(field, _analysis()) COLLATE "C") AS chunk,
                     CASE WHEN 1 = ALL (_weights()) THEN 1 ELSE weight END AS weight  -- a constant is not hashed
              FROM (SELECT doc, unnest(fields) AS field, unnest(_weights()) AS weight
                    FROM documents) AS fields) AS occurrences
        GROUP BY chunk, weight
    ),
    words AS MATERIALIZED (
        SELECT * FROM (
            SELECT _indexed_term(word, _analysis()) COLLATE "C" AS term, word, weight, docs
            FROM (SELECT unnest(_indexed_words(chunk, _analysis())) AS word, weight, docs
                  FROM chunks) AS split
            OFFSET 0) AS analysed
        WHERE term IS NOT NULL
    ),
    -- Counted by sorting, since a hash table of all the documents would not fit the processor's cache.
    sorted_tokens AS MATERIALIZED (
        SELECT weight, _sorted(ARRAY(SELECT unnest(docs) FROM words
                                     WHERE weight = field.weight AND NOT _is_extra(word))) AS tokens
        FROM (SELECT DISTINCT unnest(_weights()) AS weight) AS field
    ),
    -- These two are arrays by document number.
    length_of AS MATERIALIZED (
        SELECT ARRAY(
            SELECT sum(share ORDER BY doc)::int
            FROM (SELECT doc, weight * (width_bucket(doc, tokens) - width_bucket(doc - 1, tokens)) AS share
                  FROM (SELECT weight, tokens, generate_series(1, cardinality(batch)) AS doc
                        FROM sorted_tokens) AS pairs
                  OFFSET 0) AS shares
            GROUP BY doc ORDER BY doc) AS lengths
    ),
    slot_of AS MATERIALIZED (SELECT _claim_slots(lengths, worker, workers, used) FROM length_of),
    grouped AS (
        SELECT term, array_agg(ARRAY[docs::_int_list]) AS lists,
               array_agg(weight) FILTER (WHERE 1 < ANY (_weights())) AS weights,
               -- ORDER BY rules out hashing, which would hold every term's arrays at once.
               sum(weight::bigint * cardinality(docs) ORDER BY term)::bigint AS cf,
               string_agg(_spelling_label(word, term) || weight::bigint * cardinality(docs), '') AS spellings
        FROM words GROUP BY term
    ),
    -- Each term's slots, once for each occurrence.
    terms AS (
        SELECT *, CASE WHEN cf = 1 THEN ARRAY[((TABLE slot_of))[(lists[1][1])[1]]]
                       ELSE _sorted(ARRAY(SELECT ((TABLE slot_of))[unnest(unnest(lists)::int[])])) END AS slots
        FROM grouped OFFSET 0
    ),
    postings AS MATERIALIZED (
        SELECT term, cardinality(distinct_slots) AS df, cf, _edited(distinct_slots, repeated, NULL) AS once,
               twice, more, tfs, spellings
        FROM (SELECT *, _distinct(slots) AS distinct_slots FROM terms OFFSET 0) AS terms
        -- Nine postings in ten have a tf of 1, so only the others are counted.
        LEFT JOIN LATERAL (
            SELECT array_agg(slot) AS repeated, array_agg(slot) FILTER (WHERE tf = 2) AS twice,
                   array_agg(slot) FILTER (WHERE tf > 2) AS more, array_agg(tf) FILTER (WHERE tf > 2) AS tfs
            FROM (SELECT slot, 1 + sum(repeats)::int AS tf
                  FROM (SELECT slot, 1 AS repeats
                        FROM (SELECT unnest(slots), unnest(_slice(slots, 2, 0))) AS pairs (slot, next)
                        WHERE slot = next
                        UNION ALL
                        SELECT ((TABLE slot_of))[unnest(list::int[])], weight - 1
                        FROM (SELECT unnest(lists), unnest(weights)) AS fields (list, weight)
                        WHERE weight > 1 AND 1 < ANY (_weights())) AS occurrences
                  GROUP BY slot ORDER BY slot) AS counted
            HAVING cf > cardinality(distinct_slots)
        ) AS repeats ON true
    ),
    placed AS MATERIALIZED (
        SELECT ((TABLE slot_of))[doc] AS slot, ((TABLE length_of))[doc] AS length, id, attributes,
               _fingerprint(fields) AS fingerprint,
               _attribute_terms(attributes) || _shape_terms(fields, _analysis()) AS internal_terms
        FROM documents
    ),
    -- A vector's squared norm would equal the length, but for repeats and extra words.
    corrections AS (
        SELECT slot, sum(correction) AS correction
        FROM (SELECT ((TABLE slot_of))[unnest(docs)], weight FROM words WHERE _is_extra(word)
              UNION ALL
              SELECT unnest(twice), _lnc_square(2) - 2 FROM postings WHERE twice IS NOT NULL
              UNION ALL
              SELECT slot, _lnc_square(tf) - tf
              FROM (SELECT unnest(more), unnest(tfs) FROM postings WHERE more IS NOT NULL) AS often (slot, tf)
             ) AS shares (slot, correction)
        GROUP BY slot
    )
    SELECT NULL::text COLLATE "C", NULL::int, NULL::bigint, NULL::int[], NULL::int[], NULL::int[], NULL::int[],
           NULL::text, length, array_agg(slot), array_agg(id), array_agg(fingerprint),
           array_agg(length + coalesce(correction, 0)), array_agg(attributes)
    -- The planner cannot turn a FULL JOIN into a loop, however few rows it expects.
    FROM placed FULL JOIN corrections USING (slot)
    GROUP BY length
    UNION ALL
    SELECT *, NULL, NULL, NULL, NULL, NULL, NULL FROM postings
    UNION ALL
    SELECT term, count(*)::int, sum(_cf_share(term, 1, length)), _sorted(array_agg(slot)), NULL, NULL, NULL,
           NULL, NULL, NULL, NULL, NULL, NULL, NULL
    FROM (SELECT unnest(internal_terms) COLLATE "C" AS term, slot, length FROM placed) AS internal
    GROUP BY term;
END;

-- Reads (id, fields, attributes) rows and inverts them in batches of bounded size.
CREATE OR REPLACE FUNCTION _runs(source refcursor, worker int, workers int) RETURNS SETOF _run
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    batch_bytes CONSTANT int := 48000000;
    next _row;
    batch _row[];
    size bigint;
    run _run;
    used jsonb := '{"all": 0}';
    used_before jsonb;
BEGIN
    LOOP
        batch := '{}';
        size := 0;
        next.number := 0;
        WHILE size < batch_bytes LOOP
            FETCH source INTO next.id, next.fields, next.attributes;
            EXIT WHEN NOT FOUND;
            next.number := next.number + 1;
            batch := array_append(batch, next);
            size := size + 64 + pg_column_size(next.fields) + octet_length(next.attributes);
        END LOOP;
        EXIT WHEN size = 0;
        used_before := used;
        used := used || jsonb_build_object('all', (used -> 'all')::bigint + next.number);
        FOR run IN SELECT * FROM _invert(batch, worker, workers, used_before) LOOP
            RETURN NEXT run;
            IF run.term IS NULL THEN
                used := used || jsonb_build_object(
                    run.length, coalesce((used -> run.length::text)::bigint, 0) + cardinality(run.slots));
            END IF;
        END LOOP;
    END LOOP;
    CLOSE source;
END
$$;
