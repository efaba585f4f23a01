-- Taking the locks for a change to the schema beside live traffic.

-- The other transactions that hold a lock on a relation.
CREATE OR REPLACE FUNCTION _lock_holders(held regclass) RETURNS text[]
LANGUAGE sql
RETURN ARRAY(SELECT virtualtransaction FROM pg_locks
             WHERE relation = held AND granted AND pid IS DISTINCT FROM pg_backend_pid()
               AND database = (SELECT oid FROM pg_database WHERE datname = current_database()));

CREATE OR REPLACE FUNCTION _holds_others_up() RETURNS boolean
LANGUAGE sql
RETURN EXISTS (SELECT FROM pg_locks
               WHERE NOT granted AND locktype <> 'advisory'
                 AND pg_backend_pid() = ANY (pg_blocking_pids(pid)));

-- LOCK on a view would also lock all that the view reads. Naming its present owner locks it alone.
CREATE OR REPLACE FUNCTION _lock_command(relation regclass, table_mode text) RETURNS text
LANGUAGE sql STABLE
RETURN (SELECT CASE relkind WHEN 'v' THEN format('ALTER VIEW %s OWNER TO %s', relation, relowner::regrole)
                            ELSE format('LOCK %s IN %s MODE', relation, table_mode) END
        FROM pg_class WHERE oid = relation);

-- Locks all of these relations. Whoever queues for a lock holds up everyone behind it, and can deadlock
-- with them. So this queues only for a moment. If that is not enough it lets everything go, waits for
-- those who were in its way to end, and starts again from the relation that it could not get.
CREATE OR REPLACE FUNCTION _lock_gently(relations regclass[], table_mode text DEFAULT 'ACCESS EXCLUSIVE')
RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    callers_timeout text := current_setting('lock_timeout');
    give_up_at timestamptz := clock_timestamp() + nullif(callers_timeout::interval, '0');
    moment interval := least('200 ms', current_setting('deadlock_timeout')::interval / 2,
                             give_up_at - clock_timestamp());
    attempt_ends timestamptz;
    relation regclass;
    in_the_way text[];
BEGIN
    -- Those who already wait for this transaction may be the ones in its way. Only a plain wait lets
    -- PostgreSQL see that deadlock.
    WHILE in_the_way IS NULL OR NOT _holds_others_up() LOOP
        BEGIN
            attempt_ends := clock_timestamp() + moment;
            FOREACH relation IN ARRAY relations LOOP
                PERFORM set_config('lock_timeout', greatest(
                    1, 1000 * extract(epoch FROM attempt_ends - clock_timestamp()))::int::text, true);
                EXECUTE coalesce(_lock_command(relation, table_mode), '');
            END LOOP;
            PERFORM set_config('lock_timeout', callers_timeout, true);
            RETURN;
        EXCEPTION WHEN lock_not_available THEN
            relations := relation || array_remove(relations, relation);
        END;
        in_the_way := _lock_holders(relation);
        LOOP
            IF clock_timestamp() > give_up_at THEN
                RAISE lock_not_available USING
                    MESSAGE = format('could not lock %s within lock_timeout', relation);
            END IF;
            PERFORM pg_sleep_for(moment * random());
            EXIT WHEN NOT in_the_way && _lock_holders(relation) OR _holds_others_up();
        END LOOP;
    END LOOP;
    FOREACH relation IN ARRAY relations LOOP
        EXECUTE coalesce(_lock_command(relation, table_mode), '');
    END LOOP;
END
$$;

-- The objects of a schema that stand in one catalog. Only pg_depend has an index to find them by.
CREATE OR REPLACE FUNCTION _members(schema oid, catalog regclass) RETURNS oid[]
LANGUAGE sql STABLE
RETURN ARRAY(SELECT objid FROM pg_depend
             WHERE refclassid = 'pg_namespace'::regclass AND refobjid = schema AND classid = catalog
               -- A function elsewhere can name the schema in its body.
               AND (classid <> 'pg_proc'::regclass
                    OR (SELECT pronamespace FROM pg_proc WHERE oid = objid) = schema));

CREATE OR REPLACE FUNCTION _views_in(schema oid) RETURNS regclass[]
LANGUAGE sql STABLE
RETURN ARRAY(SELECT oid FROM pg_class WHERE oid = ANY (_members(schema, 'pg_class')) AND relkind = 'v');
