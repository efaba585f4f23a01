-- The triggers that tell a store of its table's writes.

CREATE OR REPLACE FUNCTION _create_triggers(store name, source regclass) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    -- Always true. Naming these two makes DROP COLUMN ... CASCADE and DROP SCHEMA ... CASCADE take the
    -- triggers along, rather than leave them to fail.
    intact text := format('%L::regclass <> %L::regclass', store || '._source', store || '._log');
BEGIN
    -- UPDATE OF would miss what a BEFORE trigger changes.
    EXECUTE format($sql$
        CREATE TRIGGER %1$s_update AFTER UPDATE ON %2$s FOR EACH ROW
            WHEN (%3$s AND (%1$I._id(OLD) <> %1$I._id(NEW)
                            OR %1$I._fields(OLD) COLLATE "C" <> %1$I._fields(NEW)))
            EXECUTE FUNCTION %1$I._after_row();
        CREATE TRIGGER %1$s_write AFTER INSERT OR DELETE ON %2$s FOR EACH ROW
            WHEN (%3$s) EXECUTE FUNCTION %1$I._after_row();
        CREATE TRIGGER %1$s_statement AFTER INSERT OR UPDATE OR DELETE ON %2$s
            WHEN (%3$s) EXECUTE FUNCTION %1$I._after_statement();
        CREATE TRIGGER %1$s_truncate AFTER TRUNCATE ON %2$s
            WHEN (%3$s) EXECUTE FUNCTION %1$I._after_truncate();
        $sql$, store, source, intact);
    -- ALWAYS covers writes by logical replication.
    EXECUTE (SELECT format('ALTER TABLE %s %s', source,
                           string_agg(format('ENABLE ALWAYS TRIGGER %I', tgname), ', '))
             FROM pg_trigger WHERE tgrelid = source AND tgname ^@ (store || '_'));
END
$$;
