-- Folding the log into the other tables.

-- Unused slots for documents of one length; fewer than wanted if its range is full.
CREATE OR REPLACE FUNCTION _free_slots(in_part int, of_length int, wanted int) RETURNS int[]
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    first int := _first_slot(of_length);
    room int := _slots_for_length(of_length);
    next int := (SELECT coalesce(max(slot) + 1, first) FROM _documents
                 WHERE part = in_part AND slot >= first AND slot < first + room);
    slots int[] := ARRAY(SELECT generate_series(next, next + least(wanted, first + room - next) - 1));
BEGIN
    IF cardinality(slots) = wanted THEN
        RETURN slots;
    END IF;
    -- The end of the range has been reached, but deletes have left gaps. Guessing finds those sooner than
    -- a scan would, unless there are very few.
    RETURN slots || ARRAY(
        SELECT DISTINCT guess
        FROM (SELECT first + floor(random() * (next - first))::int AS guess
              FROM generate_series(1, 8 * wanted + 32) WHERE next > first) AS guesses
        WHERE NOT EXISTS (SELECT FROM _documents WHERE part = in_part AND slot = guess OFFSET 0)
        LIMIT wanted - cardinality(slots));
END
$$;

-- Slots for the documents that some entries bring.
CREATE OR REPLACE FUNCTION _new_slots(to_part int, entries tid[]) RETURNS TABLE (entry tid, slot int)
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    next_overflow int := (SELECT coalesce(max(stored.slot) + 1, _first_overflow_slot()) FROM _documents AS stored
                          WHERE part = to_part AND stored.slot < 0);
BEGIN
    RETURN QUERY
    SELECT placed.entry, coalesce(free, next_overflow - 1 + count(*) FILTER (WHERE free IS NULL) OVER in_turn)::int
    FROM (SELECT unnest(alike) AS entry, unnest(_free_slots(to_part, length, cardinality(alike))) AS free
          FROM (SELECT length, array_agg(ctid) AS alike FROM _log WHERE ctid = ANY (entries)
                GROUP BY length) AS by_length) AS placed
    WINDOW in_turn AS (ROWS UNBOUNDED PRECEDING);
END
$$;

-- Applies some entries. The arrays are parallel, and a version that comes has no slot yet.
CREATE OR REPLACE FUNCTION _apply(to_part int, entries tid[], slots int[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    coming tid[];
    changes _change[];
    segments _segment[];
BEGIN
    -- A row whose text is the same keeps its slot, and only its attributes' lists change.
    WITH listed AS (
        SELECT entry, slot, attributes,
               CASE WHEN count(*) OVER same_text = 2 AND count(slot) OVER same_text = 1
                    THEN max(slot) OVER same_text END AS kept_slot
        FROM unnest(entries, slots) AS given (entry, slot) JOIN _log ON ctid = entry
        WINDOW same_text AS (PARTITION BY id, fingerprint)
    ),
    updated AS (
        UPDATE _documents AS stored SET attributes = listed.attributes
        FROM listed
        WHERE listed.slot IS NULL AND kept_slot IS NOT NULL
          AND stored.ctid = (SELECT ctid FROM _documents WHERE part = to_part AND slot = kept_slot)
    ),
    deleted AS (
        DELETE FROM _documents
        WHERE part = to_part AND slot = ANY (ARRAY(SELECT slot FROM listed WHERE kept_slot IS NULL))
        RETURNING ROW(slot, -1, length, terms, spellings, extras, attributes)::_change AS change
    )
    SELECT ARRAY(SELECT entry FROM listed WHERE coalesce(slot, kept_slot) IS NULL),
           ARRAY(SELECT change FROM deleted
                 UNION ALL
                 SELECT ROW(kept_slot, CASE WHEN slot IS NULL THEN 1 ELSE -1 END,
                            (SELECT length FROM _documents WHERE part = to_part AND slot = kept_slot),
                            NULL, NULL, NULL, attributes)::_change
                 FROM listed WHERE kept_slot IS NOT NULL)
    INTO coming, changes;

    SELECT array_agg(entry), array_agg(slot),
           changes || array_agg(ROW(slot, 1, length, terms, spellings, extras, attributes)::_change)
    INTO coming, slots, changes FROM _new_slots(to_part, coming) JOIN _log ON ctid = entry;
    segments := ARRAY(SELECT segment FROM _inverted(changes, _weights(), NULL) AS segment);

    INSERT INTO _documents (part, slot, id, fingerprint, attributes, length, squared_norm, terms, spellings, extras)
    SELECT part, slot, id, fingerprint, attributes, length, coalesce(squared_norm, 0), terms, spellings, extras
    FROM unnest(coming, slots) AS placed (entry, slot) JOIN _log ON ctid = entry
    FULL JOIN _squared_norms(segments) USING (slot);

    INSERT INTO _totals AS old (part, documents, tokens, has_overflow, has_removals)
    SELECT to_part, sum(sign), sum(sign * length), bool_or(slot < 0), bool_or(sign < 0) FROM unnest(changes)
    ON CONFLICT (part) DO UPDATE
    SET documents = old.documents + excluded.documents, tokens = old.tokens + excluded.tokens,
        has_overflow = old.has_overflow OR excluded.has_overflow,
        has_removals = old.has_removals OR excluded.has_removals;

    PERFORM _add_segments(to_part, segments);
    PERFORM _update_columns(to_part, ARRAY(SELECT slot FROM unnest(changes))) WHERE _has_attributes();
END
$$;

-- Folds about "most" entries, or all. The caller must have the right to fold. The settings hold for all that
-- it calls: these plans suit any size, and must not change with the statistics.
CREATE OR REPLACE FUNCTION _fold(most bigint DEFAULT NULL) RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off SET enable_bitmapscan = off
SET enable_hashjoin = off SET enable_mergejoin = off SET enable_memoize = off
SET jit = off SET max_parallel_workers_per_gather = 0 SET work_mem = '96MB'
AS $$
DECLARE
    per_batch CONSTANT int := 16384;
    claimed bigint := (SELECT last_value FROM _folded_position);
    left_over bigint := (SELECT sum(_entry_weight(terms)) - most FROM _log WHERE part IS NOT NULL);
    batch record;
    folded bigint := 0;
BEGIN
    -- Words analysed by two versions of a stemmer stay pinned, whichever the server goes on with.
    UPDATE _state SET stemmer_version = 0 WHERE stemmer_version NOT IN (0, _stemmer_version());
    INSERT INTO _state SELECT true, _stemmer_version() WHERE NOT EXISTS (SELECT FROM _state);

    -- What this fold will not reach is backlog again, so that writers slow down at once.
    PERFORM setval('_folded_position', greatest(claimed - left_over, 0)) WHERE left_over > 0;

    FOR batch IN
        WITH versions AS (
            SELECT part, id, fingerprint, attributes, sum(sign) AS net,
                   array_agg(ctid ORDER BY sign DESC) AS entries, sum(_entry_weight(terms)) AS weight
            FROM _log WHERE part IS NOT NULL GROUP BY part, id, fingerprint, attributes
        ),
        -- A version waits in the log if it cannot be applied: a trigger has still to fire, or a deferred
        -- constraint lets the table hold the same row twice.
        settled AS (
            SELECT part, id, net, entries, slot, weight
            FROM versions LEFT JOIN LATERAL _stored_version(part, id, fingerprint, attributes) ON true
            WHERE net = 0 OR net = CASE WHEN slot IS NULL THEN 1 ELSE -1 END
            ORDER BY part, id FETCH FIRST (coalesce(most, 1::bigint << 62)) ROWS WITH TIES
        ),
        -- The versions of one key stay together, so that no key is stored twice.
        counted AS (
            SELECT *, sum(weight) OVER (ORDER BY part, id) - sum(weight) OVER (PARTITION BY part, id) AS before
            FROM settled
        )
        SELECT part, array_agg(entries[1]) FILTER (WHERE net <> 0) AS changed,
               array_agg(slot) FILTER (WHERE net <> 0) AS slots,
               string_agg(array_to_string(entries, ' '), ' ') AS taken, sum(weight) AS weight
        FROM counted WHERE (before < most) IS NOT FALSE GROUP BY part, div(before, per_batch)
    LOOP
        PERFORM _apply(batch.part, batch.changed, batch.slots) WHERE batch.changed IS NOT NULL;
        DELETE FROM _log WHERE ctid = ANY (string_to_array(batch.taken, ' ')::tid[]);
        folded := folded + batch.weight;
    END LOOP;
    -- Entries that have to wait are no reason for another fold.
    PERFORM setval('_folded_position', claimed) WHERE left_over > 0 AND folded < most;
    -- Or the planner would take the log's dead pages for entries, until the next VACUUM.
    IF folded > 8 * _entries_per_fold() THEN
        ANALYZE (SKIP_LOCKED) _log (part), _segments (term), _documents (slot);
    END IF;
END
$$;
