-- Turning a table's rows into posting lists, a batch at a time. Nothing here writes, so it can run in
-- parallel.

-- The same as pgir._stored_terms for each document of a batch, given all their fields in a row. Analysis costs
-- far more than cutting text, so each distinct chunk is analysed once.
CREATE OR REPLACE FUNCTION _stored_terms_of_batch(texts text[])
RETURNS TABLE (length int, terms text, spellings text, extras text)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
#variable_conflict use_column
DECLARE
    -- A *place* numbers a chunk among all those of the batch.
    ends int[];      -- each text's last place
    chunk_at int[];  -- for each place, its chunk's subscript in the arrays below
    places_of _int_list[];
    length_of int[];
    terms_of text[];
    entries_of text[];
    extras_of text[];
    extra_entries_of text[];
    place int;
BEGIN
    WITH fields AS MATERIALIZED (
        SELECT cut, coalesce(sum(cardinality(cut)) OVER (ROWS UNBOUNDED PRECEDING), 0)::int AS last
        FROM (SELECT _chunks(field, _analysis()) AS cut FROM (SELECT unnest(texts)) AS given (field) OFFSET 0) AS split
    ),
    alike AS (
        SELECT chunk, array_agg(at) AS places
        FROM (SELECT unnest(cut) COLLATE "C", generate_series(last - cardinality(cut) + 1, last) FROM fields)
            AS occurrences (chunk, at)
        GROUP BY chunk
    )
    SELECT ARRAY(SELECT last FROM fields), array_agg(ARRAY[places::_int_list]), array_agg(length), array_agg(terms),
           array_agg(entries), array_agg(extras), array_agg(extra_entries)
    INTO ends, places_of, length_of, terms_of, entries_of, extras_of, extra_entries_of
    FROM alike, _stored_chunks(ARRAY[chunk], _analysis());

    chunk_at := array_fill(0, ARRAY[ends[cardinality(ends)]]);
    FOR chunk IN 1 .. coalesce(cardinality(length_of), 0) LOOP
        FOREACH place IN ARRAY places_of[chunk][1]::int[] LOOP
            chunk_at[place] := chunk;
        END LOOP;
    END LOOP;

    RETURN QUERY
    SELECT document.* FROM generate_series(0, cardinality(texts) - 1, cardinality(_weights())) AS before, LATERAL (
        SELECT sum(weight * length)::int, string_agg(concat(terms, ' '), chr(10)),
               _packed_spellings(string_agg(concat(entries), chr(10)), string_agg(concat(extra_entries), chr(10))),
               CASE WHEN every(extras IS NULL) THEN '' ELSE string_agg(concat(extras, ' '), chr(10)) END
        FROM (SELECT unnest(_weights()), before + generate_series(1, cardinality(_weights()))) AS fields (weight, line),
             LATERAL (SELECT coalesce(sum(length_of[id]), 0) AS length, string_agg(terms_of[id], '') AS terms,
                             string_agg(entries_of[id], '') AS entries, string_agg(extras_of[id], '') AS extras,
                             string_agg(extra_entries_of[id], '') AS extra_entries
                      FROM (SELECT chunk_at[generate_series(coalesce(ends[line - 1], 0) + 1, ends[line])])
                          AS in_order (id)) AS joined) AS document;
END
$$;

-- Slots for documents of some lengths, without asking anyone: of n workers, each owns every n-th slot. "used" counts
-- the worker's documents so far, as {length: count}.
CREATE OR REPLACE FUNCTION _claim_slots(lengths int[], worker int, workers int, INOUT used jsonb, OUT slots int[])
LANGUAGE sql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
    SELECT used || jsonb_object_agg(length, nth + 1 ORDER BY number),
           array_agg(CASE WHEN nth * workers + worker <= _slots_for_length(length)
                          THEN _first_slot(length) + nth * workers + worker - 1
                          ELSE _first_overflow_slot() + (earlier + number) * workers + worker END::int ORDER BY number)
    FROM (SELECT *, coalesce((used -> length::text)::bigint, 0)
                    + row_number() OVER (PARTITION BY length ORDER BY number) - 1 AS nth
          FROM unnest(lengths) WITH ORDINALITY AS documents (length, number)) AS numbered,
         (SELECT coalesce(sum(value::bigint), 0) AS earlier FROM jsonb_each(used)) AS counted
$$;

-- Inverts one of several equal ranges of the pages of the table, or of one partition, in batches of bounded size.
CREATE OR REPLACE FUNCTION _runs(leaf regclass, worker int, workers int, pages bigint) RETURNS SETOF _run
LANGUAGE plpgsql STABLE PARALLEL SAFE COST 1000000 SET search_path FROM CURRENT AS $$
DECLARE
    batch_bytes CONSTANT int := 48000000;
    source refcursor;
    next _row;
    batch _row[];
    size bigint;
    changes _change[];
    segments _segment[];
    lengths int[];
    slots int[];
    used jsonb := '{}';
BEGIN
    OPEN source NO SCROLL FOR EXECUTE format(
        'SELECT id, fields, attributes FROM (%s) AS held WHERE place >= ''(%s,0)'' AND place < ''(%s,0)''',
        _rows_query(leaf), pages * (worker - 1) / workers, least(pages * worker / workers, pages));
    LOOP
        batch := '{}';
        size := 0;
        WHILE size < batch_bytes LOOP
            FETCH source INTO next;
            EXIT WHEN NOT FOUND;
            batch := array_append(batch, next);
            size := size + 64 + pg_column_size(next.fields) + octet_length(next.attributes);
        END LOOP;
        EXIT WHEN size = 0;
        SELECT array_agg(ROW(NULL, 1, length, terms, spellings, extras, NULL)::_change), array_agg(length)
        INTO changes, lengths
        FROM _stored_terms_of_batch(ARRAY(SELECT unnest((unnest(batch)).fields)));
        SELECT * INTO used, slots FROM _claim_slots(lengths, worker, workers, used);
        changes := ARRAY(SELECT ROW(claimed, sign, length, terms, spellings, extras, (held).attributes)::_change
                         FROM (SELECT unnest(slots) AS claimed, unnest(batch) AS held, (unnest(changes)).*) AS placed);
        segments := ARRAY(SELECT segment FROM _inverted(changes, _weights(), NULL) AS segment);
        RETURN QUERY
        SELECT unnest(segments), NULL::_documents
        UNION ALL
        SELECT NULL, ROW(_fingerprint((held).fields), coalesce(squared_norm, 0), NULL, slot, length, (held).id,
                         attributes, terms, spellings, extras)::_documents
        FROM (SELECT unnest(batch) AS held, (unnest(changes)).*) AS analysed
        -- The planner cannot turn a FULL JOIN into a loop, however few rows it expects.
        FULL JOIN _squared_norms(segments) USING (slot);
    END LOOP;
    CLOSE source;
END
$$;
