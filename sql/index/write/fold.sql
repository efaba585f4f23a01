-- Folding the log into the posting lists.

-- Tries to make this transaction the maintainer, without waiting. False if another one is; NULL if
-- trying again would be no use.
CREATE OR REPLACE FUNCTION _become_maintainer() RETURNS boolean
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    isolation text := current_setting('transaction_isolation');
    last_maintainer xid8;
BEGIN
    -- Folding reads the log that other writers add to, and SERIALIZABLE counts that as a conflict.
    -- So it is the last resort, for when no writer at a lower level has come by.
    IF isolation = 'serializable' THEN
        IF (SELECT logged.last_value - folded.last_value < 2048
            FROM _log_position AS logged, _folded_position AS folded) THEN
            RETURN false;
        END IF;
    END IF;
    LOCK _definition IN SHARE UPDATE EXCLUSIVE MODE NOWAIT;
    IF isolation IN ('repeatable read', 'serializable') THEN
        last_maintainer := (SELECT last_value::text FROM _folding_transaction);
        IF last_maintainer <> pg_current_xact_id() AND _ended_after_snapshot(last_maintainer) THEN
            RAISE serialization_failure;  -- caught below, which gives the lock back
        END IF;
    END IF;
    PERFORM setval('_folding_transaction', pg_current_xact_id()::text::bigint);
    RETURN true;
EXCEPTION
    WHEN lock_not_available THEN RETURN false;
    WHEN serialization_failure THEN RETURN NULL;
END
$$;

-- Folds in the oldest entries, or with NULL all of them. The caller must be the maintainer.
CREATE OR REPLACE FUNCTION _fold(most bigint) RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off SET enable_bitmapscan = off
SET enable_hashjoin = off SET enable_mergejoin = off SET jit = off
AS $$
DECLARE
    taken tid[];
    changed tid[];
    signs int[];
    changes refcursor;
BEGIN
    PERFORM setval('_folded_position', last_value) FROM _log_position;

    WITH versions AS (
        SELECT id, fingerprint, sum(sign)::int AS net, array_agg(ctid) AS entries
        FROM (SELECT ctid, id, fingerprint, sign FROM _log ORDER BY seq LIMIT most) AS oldest
        GROUP BY id, fingerprint
    ),
    -- A key waits in the log if its story does not add up yet: a trigger has still to fire, or a
    -- deferred constraint lets two rows share the key.
    settled AS (
        SELECT * FROM (
            SELECT id, net, entries,
                   every(net IN (0, 1) OR (net = -1 AND fingerprint = stored) IS TRUE) OVER same_key
                   AND (stored IS NOT NULL)::int + sum(net) OVER same_key <= 1 AS adds_up
            FROM (SELECT *, (SELECT fingerprint FROM _stored(id)) AS stored FROM versions OFFSET 0) AS v
            WINDOW same_key AS (PARTITION BY id)) AS judged
        WHERE adds_up
    )
    SELECT ARRAY(SELECT unnest(entries) FROM settled),
           ARRAY(SELECT entries[1] FROM settled WHERE net <> 0),
           ARRAY(SELECT net FROM settled WHERE net <> 0)
    INTO taken, changed, signs;

    OPEN changes NO SCROLL FOR
        SELECT id, net, fields
        FROM unnest(changed, signs) AS wanted (entry, net),
             LATERAL (SELECT id, fields FROM _log WHERE ctid = entry OFFSET 0) AS logged;
    PERFORM _apply(changes);
    DELETE FROM _log WHERE ctid = ANY (taken);
    -- Or the planner would take the log's dead pages for entries, until the next VACUUM.
    IF cardinality(taken) > 4096 THEN
        ANALYZE (SKIP_LOCKED) _log (seq), _terms (term), _documents (block), _keys (first_id);
    END IF;
END
$$;
