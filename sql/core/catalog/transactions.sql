-- What building and maintaining need from the transaction they run in.

CREATE OR REPLACE FUNCTION _require_read_committed(action text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
        RAISE invalid_transaction_state USING
            MESSAGE = format('%s needs READ COMMITTED, but this transaction is %s',
                             action, upper(current_setting('transaction_isolation'))),
            HINT = 'An older snapshot could miss rows. Use BEGIN ISOLATION LEVEL READ COMMITTED.';
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION _ended_after_snapshot(transaction xid8) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM pg_xact_status(transaction);
    RETURN NOT pg_visible_in_snapshot(transaction, pg_current_snapshot());
EXCEPTION WHEN invalid_parameter_value THEN
    RETURN false;  -- a number from the future came in a dump of another server
END
$$;

-- Under FORCE ROW LEVEL SECURITY even the owner sees only some rows, so it is lifted for the length of
-- a scan. The lock that this takes keeps everyone else out. Returns whether to put it back.
CREATE OR REPLACE FUNCTION _lift_forced_row_security(source regclass) RETURNS boolean
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    IF NOT row_security_active(source) THEN
        RETURN false;
    END IF;
    EXECUTE format('ALTER TABLE %s NO FORCE ROW LEVEL SECURITY', source);
    RETURN true;
END
$$;

CREATE OR REPLACE FUNCTION _force_row_security(source regclass) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    EXECUTE format('ALTER TABLE %s FORCE ROW LEVEL SECURITY', source);
END
$$;

-- The first key of the advisory lock that each step of a build holds: "pgir" in ASCII. The second is the index's schema.
CREATE OR REPLACE FUNCTION _lock_class() RETURNS int
LANGUAGE sql IMMUTABLE
RETURN x'70676972'::int;

CREATE OR REPLACE FUNCTION _claim_index(index_schema oid) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    IF NOT pg_try_advisory_xact_lock(_lock_class(), index_schema::int) THEN
        RAISE object_in_use USING
            MESSAGE = format('index %s is being built by another session', index_schema::regnamespace),
            HINT = 'pgir.progress shows which. Wait for it, or cancel it.';
    END IF;
END
$$;
