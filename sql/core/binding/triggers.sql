-- The triggers that tell a store of its table's writes.

CREATE OR REPLACE FUNCTION _create_triggers(store name, source regclass) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    -- Always true. Naming these two makes DROP COLUMN ... CASCADE and DROP SCHEMA ... CASCADE take the
    -- triggers along, rather than leave them to fail.
    intact text := format('%L::regclass <> %L::regclass', store || '._source_rows', store || '._log');
    old_values text;
    new_values text;
BEGIN
    IF _is_distributed(source) THEN
        RETURN;  -- its shards get them
    END IF;
    SELECT string_agg(format('OLD.%I', name), ', '), string_agg(format('NEW.%I', name), ', ')
    INTO old_values, new_values
    FROM (SELECT DISTINCT _column_read_by(pronamespace, proname) FROM pg_proc
          WHERE pronamespace = store::regnamespace AND proname ~ '^_(id|(key|field|attribute)_[0-9]+)$'
          ORDER BY 1) AS indexed (name)
    WHERE name IS NOT NULL;
    -- UPDATE OF would miss what a BEFORE trigger changes. Comparing bytes works for every type.
    EXECUTE format($sql$
        CREATE TRIGGER %1$s_update AFTER UPDATE ON %2$s FOR EACH ROW
            WHEN (%3$s AND record_image_ne(ROW(%4$s), ROW(%5$s)))
            EXECUTE FUNCTION %1$I._after_row();
        CREATE TRIGGER %1$s_write AFTER INSERT OR DELETE ON %2$s FOR EACH ROW
            WHEN (%3$s) EXECUTE FUNCTION %1$I._after_row();
        CREATE TRIGGER %1$s_truncate AFTER TRUNCATE ON %2$s
            WHEN (%3$s) EXECUTE FUNCTION %1$I._after_truncate();
        $sql$, store, source, intact, old_values, new_values);
    -- ALWAYS covers writes by logical replication.
    EXECUTE (SELECT format('ALTER TABLE %s %s', source,
                           string_agg(format('ENABLE ALWAYS TRIGGER %I', tgname), ', '))
             FROM pg_trigger WHERE tgrelid = source AND tgname ^@ (store || '_'));
    EXECUTE format('SELECT %1$I._start_tracking() WHERE %1$I._is_partitioned()', store);
END
$$;
