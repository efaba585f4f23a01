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

-- Analyses a batch of rows, which are numbered from 1. They have no slots yet.
CREATE OR REPLACE FUNCTION _analysed_rows(batch _row[]) RETURNS SETOF _change
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT NULL::int, 1, analysed.*, attributes
    FROM unnest(batch), _stored_terms(fields, _weights(), _analysis()) AS analysed;
END;

-- Reads (id, fields, attributes) rows and inverts them in batches of bounded size.
CREATE OR REPLACE FUNCTION _runs(source refcursor, worker int, workers int) RETURNS SETOF _run
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    batch_bytes CONSTANT int := 16000000;
    next _row;
    batch _row[];
    size bigint;
    changes _change[];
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
        changes := ARRAY(SELECT change FROM _analysed_rows(batch) AS change);
        lengths := ARRAY(SELECT length FROM unnest(changes));
        slots := _claim_slots(lengths, worker, workers, used);
        used := used || jsonb_build_object('all', (used -> 'all')::bigint + next.number) || (
            SELECT jsonb_object_agg(length, coalesce((used -> length::text)::bigint, 0) + count)
            FROM (SELECT length, count(*) FROM unnest(lengths) AS length GROUP BY length) AS counted);
        changes := ARRAY(SELECT ROW(slots[ordinality], 1, length, terms, spellings, extras, attributes)::_change
                         FROM unnest(changes) WITH ORDINALITY);
        segments := ARRAY(SELECT segment FROM _inverted(changes, _weights(), NULL) AS segment);
        RETURN QUERY
        SELECT unnest(segments), NULL::_documents
        UNION ALL
        SELECT NULL, ROW(_fingerprint((source_row).fields), squared_norm, NULL, slot, length, (source_row).id,
                         attributes, terms, spellings, extras)::_documents
        FROM (SELECT unnest(batch) AS source_row, (unnest(changes)).*) AS analysed
        -- The planner cannot turn a FULL JOIN into a loop, however few rows it expects.
        FULL JOIN _squared_norms(changes, segments, _weights()) USING (slot);
    END LOOP;
    CLOSE source;
END
$$;
