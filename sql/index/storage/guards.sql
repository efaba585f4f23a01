-- A data-only restore, or a publication FOR ALL TABLES, brings the rows of another index's tables as well as
-- the user's rows. Our triggers index those anyway, so every document would count twice. These guards
-- discard each change that does not come from this store's own functions.

CREATE OR REPLACE FUNCTION _discard() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    RETURN NULL;
END
$$;

DO $$
DECLARE
    guarded regclass;
BEGIN
    FOR guarded IN
        SELECT oid FROM pg_class
        WHERE relnamespace = '@store@'::regnamespace AND relkind = 'r' AND relpersistence = 'p'
          AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = pg_class.oid AND tgname = 'guard_inserts')
    LOOP
        EXECUTE format($sql$
            CREATE TRIGGER guard_inserts BEFORE INSERT ON %1$s FOR EACH ROW
                WHEN (current_schema IS DISTINCT FROM '@store@') EXECUTE FUNCTION _discard();
            CREATE TRIGGER guard_changes BEFORE UPDATE OR DELETE ON %1$s FOR EACH ROW
                WHEN (current_schema IS DISTINCT FROM '@store@') EXECUTE FUNCTION _discard();
            ALTER TABLE %1$s ENABLE ALWAYS TRIGGER guard_inserts, ENABLE REPLICA TRIGGER guard_changes;
            $sql$, guarded);
    END LOOP;
END
$$;
