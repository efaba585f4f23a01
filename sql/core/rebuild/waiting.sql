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

-- Starts the transaction of an index's next step, as soon as that step is safe. Switching stores and detaching one
-- must wait for the transactions that have a snapshot, and so may be in the middle of a search. With "always", any
-- step does. Each look is a transaction of its own, so that the wait holds up neither VACUUM nor another such wait.
CREATE OR REPLACE PROCEDURE _await_step(index_schema oid, blocking boolean, always boolean DEFAULT false)
LANGUAGE plpgsql AS $$
DECLARE
    stage text;
    older text[];
BEGIN
    LOOP
        CALL pgir._next_transaction(blocking);
        PERFORM pg_catalog.pg_advisory_xact_lock(pgir._lock_class(), index_schema::int);
        -- Another session can take a step between two of this one's transactions.
        older := CASE WHEN stage IS NOT DISTINCT FROM pgir._stage_of_rebuild(index_schema) THEN older END;
        stage := pgir._stage_of_rebuild(index_schema);
        EXIT WHEN blocking OR (always OR stage IN ('built', 'retired')) IS NOT TRUE;
        older := ARRAY(
            SELECT virtualxid FROM pg_catalog.pg_locks JOIN pg_catalog.pg_stat_activity USING (pid)
            WHERE virtualxid = virtualtransaction AND datname = pg_catalog.current_database()
              AND backend_xmin IS NOT NULL AND usesysid IS NOT NULL AND pid <> pg_catalog.pg_backend_pid()
              AND pid NOT IN (SELECT pid FROM pgir._builders UNION ALL SELECT pid FROM pg_catalog.pg_stat_progress_vacuum)
              AND (older IS NULL OR virtualxid = ANY (older)));
        EXIT WHEN older = '{}';
        PERFORM pg_catalog.pg_sleep(0.02);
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
