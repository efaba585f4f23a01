-- Handing out slots. Search is exact wherever a document lands, and fast when slots rise with length.

-- The first block of a length's home in the space of slots. A home has room for about
-- 128 million / (16 + length) documents; past that, the length runs on among its neighbours.
CREATE OR REPLACE FUNCTION _home(length int) RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 1000000 * ln(1 + least(length, 4000000) / 16::float8);

-- Slots in new blocks for a batch of a build, without asking anyone. Of every "parts" blocks, one is
-- this part's own. It counts its own from 0, and "taken" lists those that it has used, in order.
CREATE OR REPLACE FUNCTION _claim(lengths int[], part int, parts int, taken int[]) RETURNS int[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    -- For each taken block, how many are free below it.
    free_below int[] := ARRAY(SELECT unnest(taken) - generate_series(0, cardinality(taken) - 1));
    claimed record;
    slots int[] := array_fill(0, ARRAY[cardinality(lengths)]);
    slot int;
    doc int;
BEGIN
    FOR claimed IN
        WITH blocks AS (
            SELECT row_number() OVER (ORDER BY length) AS number, _slice(docs, start, 128) AS docs,
                   home - width_bucket(home - 1, taken) AS free_below_home
            FROM (SELECT length, _home(length) / parts AS home, array_agg(place::int) AS docs
                  FROM unnest(lengths) WITH ORDINALITY AS documents (length, place)
                  GROUP BY length) AS alike,
                 generate_series(1, cardinality(docs), 128) AS start
        )
        -- Each gets the first free block that is past both its home and the block before it.
        SELECT docs, (rank + width_bucket(rank, free_below)) * parts + part - 1 AS block
        FROM (SELECT docs, (number + max(free_below_home - number) OVER (ORDER BY number))::int AS rank
              FROM blocks) AS ranked
    LOOP
        slot := claimed.block * 128;
        FOREACH doc IN ARRAY claimed.docs LOOP
            slots[doc] := slot;
            slot := slot + 1;
        END LOOP;
    END LOOP;
    RETURN slots;
END
$$;

-- Starts new blocks for a length.
CREATE OR REPLACE FUNCTION _add_blocks(new_length int, wanted int) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    next_block int := coalesce(
        (SELECT block FROM _documents WHERE length = new_length ORDER BY block DESC LIMIT 1),
        _home(new_length));
BEGIN
    WHILE wanted > 0 LOOP
        INSERT INTO _documents VALUES (next_block, new_length, true, '{}') ON CONFLICT DO NOTHING;
        wanted := wanted - FOUND::int;
        next_block := next_block + 1;
    END LOOP;
END
$$;

-- Sets each slot's key. A NULL key frees the slot.
CREATE OR REPLACE FUNCTION _set_slots(slots int[], new_ids _key[], new_squares float8[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    changed record;
    block_ids _key[];
    block_squares float8[];
    codes "char"[];
    code int;
    -- After an upgrade changes the analysis, a removal can miss some old postings. Their slot must
    -- then stay empty, or they would count for its next document.
    reusable boolean := (SELECT every(analysis_version = _analysis_version()) FROM _definition);
BEGIN
    FOR changed IN
        SELECT slot / 128 AS block, array_agg(slot % 128 + 1) AS places, array_agg(id) AS ids,
               array_agg(square) AS squares
        FROM unnest(slots, new_ids, new_squares) AS given (slot, id, square)
        GROUP BY 1
    LOOP
        SELECT ids, squares, square_of INTO block_ids, block_squares, codes
        FROM _documents WHERE block = changed.block;
        FOR i IN 1 .. cardinality(changed.places) LOOP
            block_ids[changed.places[i]] := changed.ids[i];
            codes[changed.places[i]] := NULL;
            CONTINUE WHEN changed.ids[i] IS NULL;
            code := coalesce(array_position(block_squares, changed.squares[i]) - 1,
                             cardinality(block_squares));
            -- With a slot to spare, one of the 128 squares is no longer anyone's.
            IF code = 128 THEN
                code := (SELECT unused FROM generate_series(0, 127) AS unused
                         WHERE array_position(codes, unused::"char") IS NULL LIMIT 1);
            END IF;
            block_squares[code + 1] := changed.squares[i];
            codes[changed.places[i]] := code::"char";
        END LOOP;
        UPDATE _documents
        SET ids = block_ids, squares = block_squares, square_of = codes,
            has_room = cardinality(array_remove(block_ids, NULL)) < 128
                       AND (reusable OR changed.ids[1] IS NOT NULL)
        WHERE block = changed.block;
    END LOOP;
END
$$;

CREATE OR REPLACE FUNCTION _free_slots(of_length int, wanted int) RETURNS TABLE (slots int[])
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT ARRAY(SELECT block * 128 + place - 1
                 FROM (SELECT block, unnest(array_positions(ids, NULL)
                                            || ARRAY(SELECT generate_series(cardinality(ids) + 1, 128)))
                       FROM _documents
                       WHERE length = of_length AND has_room) AS free (block, place)
                 LIMIT wanted);
END;

-- Gives each document a slot, and returns the slots.
CREATE OR REPLACE FUNCTION _admit(ids _key[], fingerprints bigint[], lengths int[], squares float8[])
RETURNS int[]
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    alike record;
    free int[];
    given int[] := array_fill(0, ARRAY[cardinality(ids)]);
BEGIN
    FOR alike IN
        SELECT length, count(*)::int AS size, array_agg(doc) AS docs
        FROM unnest(lengths) WITH ORDINALITY AS documents (length, doc)
        GROUP BY length
    LOOP
        SELECT slots INTO free FROM _free_slots(alike.length, alike.size);
        IF cardinality(free) < alike.size THEN
            PERFORM _add_blocks(alike.length, (alike.size - cardinality(free) + 127) / 128);
            SELECT slots INTO free FROM _free_slots(alike.length, alike.size);
        END IF;
        FOR i IN 1 .. alike.size LOOP
            given[alike.docs[i]] := free[i];
        END LOOP;
    END LOOP;
    PERFORM _set_slots(given, ids, squares), _set_keys(ids, given, fingerprints);
    INSERT INTO _totals AS t (documents, tokens)
    SELECT count(*), sum(length) FROM unnest(_admit.lengths) AS length
    ON CONFLICT (one_row) DO UPDATE
    SET documents = t.documents + excluded.documents, tokens = t.tokens + excluded.tokens;
    -- Most new blocks only continue a step.
    IF EXISTS (SELECT FROM _totals AS t, unnest(given, _admit.lengths) AS new (slot, length)
               WHERE t.lengths[width_bucket(slot, t.first_slots)] IS DISTINCT FROM length) THEN
        PERFORM _chart_lengths();
    END IF;
    RETURN given;
END
$$;

-- Frees the documents' slots, and returns them.
CREATE OR REPLACE FUNCTION _evict(gone _key[]) RETURNS int[]
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    freed int[] := ARRAY(SELECT (SELECT slot FROM _stored(id)) FROM unnest(gone) AS id);
BEGIN
    UPDATE _totals
    SET documents = documents - cardinality(gone),
        tokens = tokens - (SELECT sum(length) FROM unnest(freed) AS slot
                           JOIN _documents ON block = slot / 128);
    PERFORM _set_slots(freed, NULL, NULL), _set_keys(gone, NULL, NULL);
    RETURN freed;
END
$$;

-- Works out the step function from slot to length.
CREATE OR REPLACE FUNCTION _chart_lengths() RETURNS void
LANGUAGE sql
BEGIN ATOMIC
    UPDATE _totals
    SET (first_slots, lengths, shortest, longest) = (
        SELECT array_agg(block * 128 ORDER BY block), array_agg(length ORDER BY block),
               array_agg(shortest ORDER BY block), array_agg(longest ORDER BY block)
        FROM (SELECT block, length,
                     min(length) OVER (ORDER BY block DESC) AS shortest,
                     max(length) OVER (ORDER BY block) AS longest
              FROM (SELECT block, length, lag(length) OVER (ORDER BY block) AS previous
                    FROM _documents) AS blocks
              WHERE length IS DISTINCT FROM previous) AS steps);
END;
