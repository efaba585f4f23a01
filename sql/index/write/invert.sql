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

-- The distinct chunks of a batch, analysed. Analysis costs far more than cutting text, so each is done once.
-- "starts" numbers each field's first chunk, and ends with the number that would come next.
CREATE OR REPLACE FUNCTION _distinct_chunks(batch _row[], OUT chunks _chunk[], OUT starts int[])
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    WITH fields AS MATERIALIZED (
        SELECT number, weight, cut, size,
               (sum(size) OVER (ROWS UNBOUNDED PRECEDING))::int - size + 1 AS start
        FROM (SELECT *, coalesce(cardinality(cut), 0) AS size
              FROM (SELECT number, weight, _chunks(field, _analysis()) AS cut
                    FROM (SELECT number, unnest(fields) AS field, unnest(_weights()) AS weight
                          FROM (SELECT (unnest(batch)).*) AS source) AS texts
                    OFFSET 0) AS split) AS measured
    ),
    alike AS (
        SELECT chunk, weight, array_agg(place) AS places, array_agg(number) AS numbers
        FROM (SELECT number, unnest(cut) COLLATE "C" AS chunk, generate_series(start, start + size - 1) AS place,
                     CASE WHEN 1 = ALL (_weights()) THEN 1 ELSE weight END AS weight  -- a constant is not hashed
              FROM fields) AS occurrences
        GROUP BY chunk, weight
    )
    SELECT ARRAY(SELECT ROW(weight, length, terms, entries, extras, extra_entries, places, numbers)::_chunk
                 FROM alike, _stored_chunks(ARRAY[chunk], _analysis())),
           (SELECT array_agg(start) || max(start + size) FROM fields)
    INTO chunks, starts;
END
$$;

-- Each row's stored terms, put together from its chunks' as pgir._stored_terms would. They have no slots yet.
CREATE OR REPLACE FUNCTION _assembled(batch _row[], chunks _chunk[], starts int[]) RETURNS _change[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    -- An array that a variable holds can be read at any subscript without walking it.
    length_of int[];
    terms_of text[];
    entries_of text[];
    extras_of text[];
    extra_entries_of text[];
    chunk_at int[] := array_fill(0, ARRAY[starts[cardinality(starts)]]);
    which int := 0;
    chunk _chunk;
    place int;
BEGIN
    SELECT array_agg(length), array_agg(terms), array_agg(entries), array_agg(extras), array_agg(extra_entries)
    INTO length_of, terms_of, entries_of, extras_of, extra_entries_of
    FROM (SELECT (unnest(chunks)).*) AS each;
    FOREACH chunk IN ARRAY chunks LOOP
        which := which + 1;
        FOREACH place IN ARRAY chunk.places LOOP
            chunk_at[place] := which;
        END LOOP;
    END LOOP;
    RETURN ARRAY(
        SELECT (SELECT ROW(NULL, 1, sum((_weights())[field] * length), string_agg(concat(terms, ' '), chr(10)),
                           _packed_spellings(string_agg(concat(entries), chr(10)),
                                             string_agg(concat(extra_entries), chr(10))),
                           CASE WHEN every(extras IS NULL) THEN '' ELSE string_agg(concat(extras, ' '), chr(10)) END,
                           source.attributes)::_change
                FROM (SELECT field, (number - 1) * cardinality(_weights()) + field AS line
                      FROM (SELECT generate_series(1, cardinality(_weights())) AS field) AS fields) AS lines,
                     LATERAL (SELECT coalesce(sum(length_of[id]), 0) AS length,
                                     string_agg(terms_of[id], '') AS terms,
                                     string_agg(entries_of[id], '') AS entries,
                                     string_agg(extras_of[id], '') AS extras,
                                     string_agg(extra_entries_of[id], '') AS extra_entries
                              FROM (SELECT chunk_at[generate_series(starts[line], starts[line + 1] - 1)] AS id
                                   ) AS in_order) AS joined)
        FROM (SELECT (unnest(batch)).*) AS source);
END
$$;

-- The tokens of some chunks, with the slots of the rows that they stand in.
CREATE OR REPLACE FUNCTION _tokens_of_chunks(chunks _chunk[], slot_of int[]) RETURNS SETOF _token_slots
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT term, entry, place > written, weight, slots
    FROM (SELECT weight, slots, written, unnest(tokens) COLLATE "C" AS term, unnest(entries) AS entry,
                 generate_series(1, cardinality(tokens)) AS place
          FROM (SELECT weight, string_to_array(concat(terms, extras), ' ') AS tokens,
                       string_to_array(concat(entries, extra_entries), ' ') AS entries,
                       CASE WHEN extras IS NULL THEN 2147483647
                            ELSE coalesce(cardinality(string_to_array(terms, ' ')), 1) END AS written,
                       ARRAY(SELECT slot_of[unnest(numbers)]) AS slots
                FROM (SELECT (unnest(chunks)).*) AS chunk OFFSET 0) AS split) AS listed
    WHERE term > ' ';
END;

-- The same as pgir._squared_norm for each document. It would equal the length, but for extra terms and repeats.
CREATE OR REPLACE FUNCTION _norm_corrections(tokens _token_slots[], segments _segment[])
RETURNS TABLE (slot int, correction float8)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT slot, sum(share)
    FROM (SELECT unnest(slots), weight FROM (SELECT (unnest(tokens)).*) AS token
          WHERE is_extra AND _is_text_term(term)
          UNION ALL
          SELECT slot, CASE WHEN tf IS NULL THEN _lnc_square(2) - 2 ELSE _lnc_square(tf) - tf END
          FROM (SELECT unnest(more || twice), unnest(tfs) FROM (SELECT (unnest(segments)).*) AS segment
                WHERE cf > df) AS repeats (slot, tf)) AS shares (slot, share)
    GROUP BY slot;
END;

-- Reads (id, fields, attributes) rows and inverts them in batches of bounded size.
CREATE OR REPLACE FUNCTION _runs(source refcursor, worker int, workers int) RETURNS SETOF _run
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    batch_bytes CONSTANT int := 48000000;
    next _row;
    batch _row[];
    size bigint;
    chunks _chunk[];
    starts int[];
    changes _change[];
    tokens _token_slots[];
    lengths int[];
    slots int[];
    segments _segment[];
    used jsonb := '{"all": 0}';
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
        SELECT * INTO chunks, starts FROM _distinct_chunks(batch);
        changes := _assembled(batch, chunks, starts);
        lengths := ARRAY(SELECT length FROM unnest(changes));
        slots := _claim_slots(lengths, worker, workers, used);
        used := used || jsonb_build_object('all', (used -> 'all')::bigint + next.number) || (
            SELECT jsonb_object_agg(length, coalesce((used -> length::text)::bigint, 0) + count)
            FROM (SELECT length, count(*) FROM unnest(lengths) AS length GROUP BY length) AS counted);
        changes := ARRAY(SELECT ROW(slots[ordinality], 1, length, terms, spellings, extras, attributes)::_change
                         FROM unnest(changes) WITH ORDINALITY);
        tokens := ARRAY(SELECT token FROM _tokens_of_chunks(chunks, slots) AS token);
        segments := ARRAY(SELECT segment FROM _token_segments(tokens) AS segment
                          UNION ALL
                          SELECT segment FROM _attribute_segments(changes) AS segment);
        RETURN QUERY
        SELECT unnest(segments), NULL::_documents
        UNION ALL
        SELECT NULL, ROW(_fingerprint((source_row).fields), length + coalesce(correction, 0), NULL, slot, length,
                         (source_row).id, attributes, terms, spellings, extras)::_documents
        FROM (SELECT unnest(batch) AS source_row, (unnest(changes)).*) AS analysed
        -- The planner cannot turn a FULL JOIN into a loop, however few rows it expects.
        FULL JOIN _norm_corrections(tokens, segments) USING (slot);
    END LOOP;
    CLOSE source;
END
$$;
