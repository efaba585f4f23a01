-- Turning documents into posting lists. A build, a bulk write and a fold all come through here.
-- Nothing here writes, so it can run in parallel.

-- A document's slot if it has been given one, or else its passing number.
CREATE OR REPLACE FUNCTION _number(doc int, slot_of int[]) RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(slot_of[doc], doc);

-- Inverts the documents of a batch that come (direction 1) or go (-1). Returns rows that list them, and
-- a row for each term. A part of a build numbers its documents with slots (see _claim). With no part,
-- they keep the passing numbers that they came with.
CREATE OR REPLACE FUNCTION _invert(batch _change[], direction int, part int, parts int, taken int[])
RETURNS SETOF _run
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH documents AS MATERIALIZED (SELECT * FROM unnest(batch) WHERE sign = direction),
    chunks AS (
        SELECT chunk, weight, array_agg(doc) AS docs
        FROM (SELECT doc, unnest(_chunks(field, _analysis()) COLLATE "C") AS chunk,
                     CASE WHEN 1 = ALL (_weights()) THEN 1
                         ELSE weight END AS weight  -- a constant is not hashed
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
                                     WHERE weight = used.weight AND NOT _is_extra(word))) AS tokens
        FROM (SELECT DISTINCT unnest(_weights()) AS weight WHERE direction > 0) AS used
    ),
    -- In the order of the documents.
    measured AS MATERIALIZED (
        SELECT ARRAY(
            SELECT sum(share ORDER BY doc)::int
            FROM (SELECT doc, weight * (width_bucket(doc, tokens) - width_bucket(doc - 1, tokens)) AS share
                  FROM (SELECT weight, tokens, unnest(ARRAY(SELECT doc FROM documents)) AS doc
                        FROM sorted_tokens) AS pairs
                  OFFSET 0) AS shares
            GROUP BY doc ORDER BY doc) AS lengths
    ),
    slot_of AS MATERIALIZED (SELECT _claim(lengths, part, parts, taken) FROM measured WHERE part IS NOT NULL),
    grouped AS (
        SELECT term, array_agg(ARRAY[docs::_int_list]) AS lists,
               array_agg(weight) FILTER (WHERE 1 < ANY (_weights())) AS weights,
               -- ORDER BY rules out hashing, which would hold every term's arrays at once.
               sum(weight::bigint * cardinality(docs) ORDER BY term)::bigint AS cf,
               array_agg(word) FILTER (WHERE _is_spelling(word, term)) AS spellings,
               array_agg(direction * weight::bigint * cardinality(docs))
                   FILTER (WHERE _is_spelling(word, term)) AS counts,
               NOT every(_is_spelling(word, term)) AS written
        FROM words GROUP BY term
    ),
    -- Each term's documents, once for each occurrence.
    terms AS (
        SELECT *, CASE WHEN cf = 1 THEN ARRAY[_number((lists[1][1])[1], (TABLE slot_of))]
                       WHEN part IS NULL AND cardinality(lists) = 1 THEN lists[1][1]::int[]
                       ELSE _sorted(ARRAY(SELECT _number(doc, (TABLE slot_of))
                                          FROM (SELECT unnest(unnest(lists)::int[])) AS l (doc))) END AS docs
        FROM grouped OFFSET 0
    ),
    postings AS MATERIALIZED (
        SELECT term, cf, spellings, counts, written, cardinality(distinct_docs) AS df, twice, more, tfs,
               _edited(distinct_docs, repeated, NULL) AS once
        FROM (SELECT *, _distinct(docs) AS distinct_docs FROM terms OFFSET 0) AS terms
        -- Nine postings in ten have a tf of 1, so only the others are counted.
        LEFT JOIN LATERAL (
            SELECT array_agg(doc) AS repeated, array_agg(doc) FILTER (WHERE tf = 2) AS twice,
                   array_agg(doc) FILTER (WHERE tf > 2) AS more, array_agg(tf) FILTER (WHERE tf > 2) AS tfs
            FROM (SELECT doc, 1 + sum(extra)::int AS tf
                  FROM (SELECT doc, 1 AS extra
                        FROM (SELECT unnest(docs), unnest(_slice(docs, 2, 0))) AS pairs (doc, next)
                        WHERE doc = next
                        UNION ALL
                        SELECT _number(doc, (TABLE slot_of)), weight - 1
                        FROM (SELECT unnest(list::int[]) AS doc, weight
                              FROM (SELECT unnest(lists), unnest(weights)) AS fields (list, weight)
                              WHERE weight > 1) AS heavy
                        WHERE 1 < ANY (_weights())) AS extras
                  GROUP BY doc ORDER BY doc) AS counted
            HAVING direction > 0 AND cf > cardinality(distinct_docs)
        ) AS repeats ON true
    ),
    -- A vector's square would equal the length, but for repeats and extra words.
    corrections AS (
        SELECT doc, sum(correction) AS correction
        FROM (SELECT _number(doc, (TABLE slot_of)), weight
              FROM (SELECT unnest(docs) AS doc, weight FROM words WHERE _is_extra(word)) AS extra
              UNION ALL
              SELECT unnest(twice), _lnc_square(2) - 2 FROM postings WHERE twice IS NOT NULL
              UNION ALL
              SELECT doc, _lnc_square(tf) - tf
              FROM (SELECT unnest(more), unnest(tfs) FROM postings WHERE more IS NOT NULL) AS often (doc, tf)
             ) AS shares (doc, correction)
        GROUP BY doc
    ),
    listed AS (
        SELECT _number(doc, (TABLE slot_of)) AS doc, id, fingerprint, length
        FROM (SELECT unnest(docs) AS doc, unnest(ids) AS id, unnest(fingerprints) AS fingerprint,
                     unnest((TABLE measured)) AS length
              FROM (SELECT array_agg(doc) AS docs, array_agg(id) AS ids,
                           array_agg(_fingerprint(fields)) AS fingerprints FROM documents) AS whole) AS zipped
    )
    SELECT NULL::text COLLATE "C", NULL::int[], NULL::int[], NULL::int[], NULL::int[], NULL::int[],
           NULL::int, NULL::bigint, NULL::text[], NULL::bigint[], NULL::boolean,
           ROW(direction, array_agg(doc), array_agg(id), array_agg(fingerprint), array_agg(length),
               array_agg(length + coalesce(correction, 0)))::_lot
    FROM (SELECT doc / 128 AS block, * FROM listed FULL JOIN corrections USING (doc)
          ORDER BY block, doc) AS in_order
    GROUP BY block
    UNION ALL
    SELECT term, CASE WHEN direction < 0 THEN once END, CASE WHEN direction > 0 THEN once END,
           twice, more, tfs, direction * df, direction * cf, spellings, counts, written, NULL
    FROM postings;
END;

-- Reads (id, sign, fields) rows and inverts them in batches of bounded size.
CREATE OR REPLACE FUNCTION _runs(changes refcursor, part int DEFAULT NULL, parts int DEFAULT NULL)
RETURNS SETOF _run
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    change _change := ROW(0, NULL, NULL, NULL);
    batch _change[];
    size bigint;
    direction int;
    run _run;
    taken int[] := '{}';
BEGIN
    LOOP
        batch := '{}';
        size := 0;
        IF part IS NOT NULL THEN
            change.doc := 0;
        END IF;
        WHILE size < 48000000 LOOP
            FETCH changes INTO change.id, change.sign, change.fields;
            EXIT WHEN NOT FOUND;
            change.doc := change.doc + 1;
            batch := array_append(batch, change);
            size := size + 64 + pg_column_size(change.fields);
        END LOOP;
        EXIT WHEN size = 0;
        FOREACH direction IN ARRAY CASE WHEN part IS NULL THEN ARRAY[-1, 1] ELSE ARRAY[1] END LOOP
            FOR run IN SELECT * FROM _invert(batch, direction, part, parts, _sorted(taken)) LOOP
                RETURN NEXT run;
                IF run.term IS NULL AND part IS NOT NULL THEN
                    taken := array_append(taken, (run.lot).docs[1] / 128 / parts);
                END IF;
            END LOOP;
        END LOOP;
    END LOOP;
    CLOSE changes;
END
$$;
