-- When to fold, how much, and how writers are slowed when they outrun the fold.
--
-- The *backlog* is the entries that no fold has yet taken on. Sequences count it, because using one takes no
-- lock and cannot cause a serialization failure.

-- A longer log makes writes cheaper, since a fold visits each term once, and searches dearer.
CREATE OR REPLACE FUNCTION _entries_per_fold() RETURNS int
LANGUAGE sql IMMUTABLE
RETURN 512;

-- A long document counts as an entry for every two kilobytes, which bounds the log's size and a fold's work.
CREATE OR REPLACE FUNCTION _entry_weight(terms text) RETURNS int
LANGUAGE sql IMMUTABLE
RETURN 1 + octet_length(terms) / 2048;

CREATE OR REPLACE FUNCTION _backlog() RETURNS bigint
LANGUAGE sql
RETURN coalesce(pg_sequence_last_value('_log_position'), 0)
       - coalesce(pg_sequence_last_value('_folded_position'), 0);

CREATE OR REPLACE FUNCTION _milliseconds_now() RETURNS bigint
LANGUAGE sql
RETURN date_part('epoch', clock_timestamp()) * 1000;

-- A transaction keeps two numbers in settings: its "entries", and whether it has "requested" a fold.
CREATE OR REPLACE FUNCTION _own(what text) RETURNS int
LANGUAGE sql STABLE
RETURN coalesce(nullif(current_setting('pgir.@store@_' || what, true), '')::int, 0);

CREATE OR REPLACE FUNCTION _set_own(what text, number int) RETURNS int
LANGUAGE sql
RETURN set_config('pgir.@store@_' || what, number::text, true)::int;

-- Counts an entry, and returns whether a fold is due.
CREATE OR REPLACE FUNCTION _count_entry(weight int) RETURNS boolean
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    logged bigint;
BEGIN
    FOR unit IN 1 .. weight LOOP
        logged := nextval('_log_position');
    END LOOP;
    RETURN greatest(_set_own('entries', _own('entries') + weight), _backlog()) >= _entries_per_fold();
END
$$;

-- Waits for the right to fold.
CREATE OR REPLACE FUNCTION _lock_folding() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    LOCK _state IN SHARE UPDATE EXCLUSIVE MODE;
    PERFORM setval('_folding_transaction', pg_current_xact_id()::text::bigint),
            setval('_folding_since', _milliseconds_now()), setval('_folded_position', last_value)
    FROM _log_position;
    PERFORM _choose_secret();
END
$$;

-- Tries for that right without waiting. False if another transaction has it; NULL if trying again
-- would be no use.
CREATE OR REPLACE FUNCTION _try_to_lock_folding() RETURNS boolean
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    isolation text := current_setting('transaction_isolation');
    last_to_fold xid8;
BEGIN
    -- Folding reads the log that other writers add to, and SERIALIZABLE counts that as a conflict.
    -- So it is the last resort, and even then a writer at a lower level gets a moment to come by.
    IF isolation = 'serializable' AND _backlog() < 4 * _entries_per_fold()
       OR EXISTS (SELECT FROM _state WHERE NOT is_built) THEN
        RETURN NULL;
    END IF;
    PERFORM pg_sleep(0.2) WHERE isolation = 'serializable';
    LOCK _state IN SHARE UPDATE EXCLUSIVE MODE NOWAIT;
    IF isolation IN ('repeatable read', 'serializable') THEN
        last_to_fold := (SELECT last_value::text FROM _folding_transaction);
        IF last_to_fold <> pg_current_xact_id() AND _ended_after_snapshot(last_to_fold) THEN
            RAISE serialization_failure;  -- caught below, which gives the lock back
        END IF;
    END IF;
    PERFORM _lock_folding();
    RETURN true;
EXCEPTION
    WHEN lock_not_available THEN RETURN false;
    WHEN serialization_failure THEN RETURN NULL;
END
$$;

-- The same for a writer that is committing so many entries. If another is folding, it first pauses, for
-- longer the more the backlog has grown, so that all writers together slow down to the pace of the fold.
-- Pausing for a bounded time, unlike queueing for the lock, cannot deadlock.
CREATE OR REPLACE FUNCTION _wait_to_fold(entries int) RETURNS boolean
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    -- In milliseconds. Whoever has kept the right for longer is doing something else, such as maintain().
    patience CONSTANT float8 := 2000 + entries;
    tolerated CONSTANT int := 2 * _entries_per_fold();
    since CONSTANT bigint := _milliseconds_now();
    may_fold boolean;
    excess float8;
    pause float8;
BEGIN
    LOOP
        may_fold := _try_to_lock_folding();
        EXIT WHEN may_fold IS NOT FALSE OR _milliseconds_now() - pg_sequence_last_value('_folding_since') > patience;
        excess := greatest(_backlog()::float8 / tolerated - 1, 0);
        -- After a large write, no small one may come soon to clear the log. So it waits for its turn.
        pause := CASE WHEN entries >= tolerated THEN patience
                      ELSE least(40 * entries * excess ^ 2, 500) END - (_milliseconds_now() - since);
        EXIT WHEN pause <= 0;
        PERFORM pg_sleep(least(pause, 20) / 1000);
    END LOOP;
    RETURN may_fold;
END
$$;
