-- What a rebuild does between its steps. A procedure that commits cannot set a search path of its own, so
-- these write their names in full. If "blocking", they stay in the caller's transaction and wait for nothing.

-- The sessions that are in a step of a rebuild.
CREATE OR REPLACE VIEW _builders AS
SELECT objid AS schema, pid FROM pg_locks
WHERE locktype = 'advisory' AND classid = _lock_class() AND objsubid = 2 AND granted
  AND database = (SELECT oid FROM pg_database WHERE datname = current_database());

CREATE OR REPLACE PROCEDURE _next_transaction(blocking boolean)
LANGUAGE plpgsql AS $$
BEGIN
    IF blocking THEN
        RETURN;
    END IF;
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
END
$$;

-- The other transactions that have a snapshot, and so may be in the middle of a search.
CREATE OR REPLACE FUNCTION _transactions_with_snapshots() RETURNS text[]
LANGUAGE sql
RETURN ARRAY(
    SELECT virtualxid FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE virtualxid = virtualtransaction AND datname = current_database() AND backend_xmin IS NOT NULL
      AND usesysid IS NOT NULL AND pid <> pg_backend_pid()
      AND pid NOT IN (SELECT pid FROM _builders UNION ALL SELECT pid FROM pg_stat_progress_vacuum));

-- Each look is a transaction of its own, so that the wait holds up neither VACUUM nor another such wait.
CREATE OR REPLACE PROCEDURE _await_older_transactions(blocking boolean, index_schema oid DEFAULT NULL)
LANGUAGE plpgsql AS $$
DECLARE
    older text[];
BEGIN
    WHILE NOT blocking LOOP
        CALL pgir._next_transaction(blocking);
        PERFORM pg_catalog.pg_advisory_xact_lock(pgir._lock_class(), index_schema::int);
        older := ARRAY(SELECT present FROM pg_catalog.unnest(pgir._transactions_with_snapshots()) AS present
                       WHERE older IS NULL OR present = ANY (older));
        EXIT WHEN pg_catalog.cardinality(older) = 0;
        PERFORM pg_catalog.pg_sleep(0.02);
    END LOOP;
END
$$;

-- Starts the transaction of an index's next step, as soon as that step is safe.
CREATE OR REPLACE PROCEDURE _await_next_step(index_schema oid, blocking boolean)
LANGUAGE plpgsql AS $$
DECLARE
    awaited text;
BEGIN
    CALL pgir._next_transaction(blocking);
    PERFORM pg_catalog.pg_advisory_xact_lock(pgir._lock_class(), index_schema::int);
    -- Another session can take a step between two of this one's transactions.
    WHILE pgir._stage_of_rebuild(index_schema) IN ('built', 'retired')
          AND pgir._stage_of_rebuild(index_schema) IS DISTINCT FROM awaited LOOP
        awaited := pgir._stage_of_rebuild(index_schema);
        CALL pgir._await_older_transactions(blocking, index_schema);
    END LOOP;
END
$$;

CREATE OR REPLACE FUNCTION _phase(stage text) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN CASE stage WHEN 'logging' THEN 'indexing the table'
                  WHEN 'built' THEN 'waiting for older transactions, then switching over'
                  WHEN 'retired' THEN 'waiting for the last users of the old index'
                  WHEN 'detached' THEN 'dropping the old index'
                  WHEN 'given up' THEN 'dropping the unfinished index' END;

CREATE OR REPLACE VIEW progress AS
SELECT name, CASE WHEN pid IS NULL THEN 'interrupted' ELSE _phase(_noted(spare, '_stage')) END AS phase,
       query_start AS since, pid, _bytes_in(spare) AS size
FROM (SELECT *, _spare_store(schema) AS spare FROM _index_schemas) AS index
LEFT JOIN _builders USING (schema) LEFT JOIN pg_stat_activity USING (pid)
WHERE spare IS NOT NULL;
COMMENT ON VIEW progress IS
    'Each index that is being built anew: how far, since when, by which process, and its size so far.';
