-- Turning documents into posting lists. A build, a bulk write and a fold all come through here.
-- Nothing here writes, so it can run in parallel: documents have passing numbers, not yet slots.

-- Inverts the documents of a batch that come (direction 1) or go (-1). Returns one row that lists
-- them, and a row for each term.
CREATE OR REPLACE FUNCTION _invert(batch _change[], direction int) RETURNS SETOF _run
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN QUERY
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
    grouped AS (
        SELECT term, array_agg(ARRAY[docs::_int_list]) AS lists, array_agg(weight) AS weights,
               -- ORDER BY rules out hashing, which would hold every term's arrays at once.
               sum(weight::bigint * cardinality(docs) ORDER BY term)::bigint AS cf,
               array_agg(word) FILTER (WHERE _is_spelling(word, term)) AS spellings,
               array_agg(direction * weight::bigint * cardinality(docs))
                   FILTER (WHERE _is_spelling(word, term)) AS counts
        FROM words GROUP BY term
    ),
    -- Each term's documents, once for each occurrence.
    terms AS (
        SELECT *, CASE WHEN cardinality(lists) = 1 THEN lists[1][1]::int[]
                       WHEN cardinality(lists) < 200
                           THEN _sorted((SELECT _concatenation(list::int[])
                                         FROM (SELECT unnest(lists)) AS l (list)))
                       ELSE _sorted(ARRAY(SELECT unnest(unnest(lists)::int[]))) END AS docs
        FROM grouped OFFSET 0
    ),
    postings AS MATERIALIZED (
        SELECT term, cf, spellings, counts, distinct_docs, repeats.*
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
                        SELECT unnest(list::int[]), weight - 1
                        FROM (SELECT unnest(lists), unnest(weights)) AS fields (list, weight)
                        WHERE weight > 1 AND 1 < ANY (_weights())) AS extras
                  GROUP BY doc ORDER BY doc) AS counted
            HAVING direction > 0 AND cf > cardinality(distinct_docs)
        ) AS repeats ON true
    ),
    -- Counted by sorting, since a hash table of all the documents would not fit the processor's cache.
    sorted_tokens AS MATERIALIZED (
        SELECT weight, _sorted(ARRAY(SELECT unnest(docs) FROM words
                                     WHERE weight = used.weight AND NOT _is_extra(word))) AS tokens
        FROM (SELECT DISTINCT unnest(_weights()) AS weight WHERE direction > 0) AS used
    ),
    lengths AS (
        SELECT doc, sum(part)::int AS length
        FROM (SELECT doc, weight::bigint * (width_bucket(doc, tokens) - width_bucket(doc - 1, tokens)) AS part
              FROM (SELECT weight, tokens, unnest(ARRAY(SELECT doc FROM documents)) AS doc
                    FROM sorted_tokens) AS pairs
              OFFSET 0) AS parts
        GROUP BY doc
    ),
    -- A vector's square would equal the length, but for repeats and extra words.
    corrections AS (
        SELECT doc, sum(correction) AS correction
        FROM (SELECT unnest(docs), weight FROM words WHERE _is_extra(word)
              UNION ALL
              SELECT unnest(twice), _lnc_square(2) - 2 FROM postings WHERE twice IS NOT NULL
              UNION ALL
              SELECT doc, _lnc_square(tf) - tf
              FROM (SELECT unnest(more), unnest(tfs) FROM postings WHERE more IS NOT NULL) AS often (doc, tf)
             ) AS parts (doc, correction)
        GROUP BY doc
    )
    SELECT NULL::text COLLATE "C", NULL::int[], NULL::int[], NULL::int[], NULL::int[], NULL::int[],
           NULL::int, NULL::bigint, NULL::text[], NULL::bigint[],
           array_agg(ROW(doc, id, sign, fingerprint, coalesce(length, 0),
                         length + coalesce(correction, 0))::_document)
    FROM (SELECT doc, id, sign, _fingerprint(fields) AS fingerprint FROM documents OFFSET 0) AS listed
    FULL JOIN lengths USING (doc) FULL JOIN corrections USING (doc)
    UNION ALL
    SELECT term,
           CASE WHEN direction < 0 THEN distinct_docs END,
           CASE WHEN direction > 0 THEN _edited(distinct_docs, repeated, NULL) END,
           twice, more, tfs, direction * cardinality(distinct_docs), direction * cf, spellings, counts, NULL
    FROM postings;
END
$$;

-- Reads (id, sign, fields) rows and inverts them in batches of bounded size. They are numbered part,
-- part + parts, ..., so that several readers need not agree on anything.
CREATE OR REPLACE FUNCTION _runs(changes refcursor, part int, parts int) RETURNS SETOF _run
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    change _change;
    batch _change[];
    size bigint;
    signs int[];
    direction int;
    more_to_read boolean := true;
BEGIN
    change.doc := part;
    WHILE more_to_read LOOP
        batch := '{}';
        signs := '{}';
        size := 0;
        WHILE size < 48000000 LOOP
            FETCH changes INTO change.id, change.sign, change.fields;
            more_to_read := FOUND;
            EXIT WHEN NOT more_to_read;
            batch := array_append(batch, change);
            signs := signs | ARRAY[change.sign];
            size := size + 64 + _size(change.fields);
            change.doc := change.doc + parts;
        END LOOP;
        FOREACH direction IN ARRAY signs LOOP
            RETURN QUERY SELECT * FROM _invert(batch, direction);
        END LOOP;
    END LOOP;
    CLOSE changes;
END
$$;

-- Inverts one of several equal ranges of the table's pages.
CREATE OR REPLACE FUNCTION _table_part(part int, parts int, pages bigint) RETURNS SETOF _run
LANGUAGE plpgsql STABLE PARALLEL SAFE COST 1000000 SET search_path FROM CURRENT AS $$
DECLARE
    changes refcursor;
BEGIN
    IF part <= parts THEN
        OPEN changes NO SCROLL FOR
            SELECT id, 1, fields FROM _source_rows
            WHERE place >= format('(%s,0)', pages * (part - 1) / parts)::tid
              AND place < format('(%s,0)', pages * part / parts)::tid;
        RETURN QUERY SELECT * FROM _runs(changes, part, parts);
    END IF;
END
$$;

-- Inverts the whole table, with as many workers as CREATE INDEX may use, up to four.
CREATE OR REPLACE FUNCTION _table_runs() RETURNS SETOF _run
LANGUAGE plpgsql SET search_path FROM CURRENT
SET max_parallel_workers_per_gather = 0 SET parallel_leader_participation = off
SET parallel_setup_cost = 0 SET parallel_tuple_cost = 0
AS $$
DECLARE
    parts int := greatest(1, least(current_setting('max_parallel_maintenance_workers')::int, 4,
                                   pg_table_size(_table()) / 1000000));
    pages bigint := pg_relation_size(_table()) / current_setting('block_size')::int;
BEGIN
    PERFORM set_config('max_parallel_workers_per_gather', CASE WHEN parts > 1 THEN parts ELSE 0 END::text,
                       true);
    -- The planner deals a UNION ALL's branches out to workers, and grants four of them for eight.
    RETURN QUERY EXECUTE (
        SELECT string_agg(format('SELECT * FROM _table_part(%s, %s, %s)', part, parts, pages), ' UNION ALL ')
        FROM generate_series(1, 8) AS part);
END
$$;
