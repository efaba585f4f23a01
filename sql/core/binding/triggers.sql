-- The triggers that tell a store of its table's writes.

-- Has a store's triggers on some tables fire for replicas too, such as logical replication.
CREATE OR REPLACE FUNCTION _fire_always(store name, tables regclass[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    command text;
BEGIN
    FOR command IN
        SELECT format('ALTER TABLE %s ENABLE %s TRIGGER %I', tgrelid::regclass,
                      CASE tgname WHEN 'guard_changes' THEN 'REPLICA' ELSE 'ALWAYS' END, tgname)
        FROM pg_trigger
        WHERE tgrelid = ANY (tables) AND tgenabled <> CASE tgname WHEN 'guard_changes' THEN 'R' ELSE 'A' END
          AND (SELECT pronamespace FROM pg_proc WHERE oid = tgfoid) = store::regnamespace
    LOOP
        EXECUTE command;
    END LOOP;
EXCEPTION WHEN OTHERS THEN
    RAISE;  -- the handler makes a subtransaction, whose xmin no later change by the caller can share
END
$$;

CREATE OR REPLACE FUNCTION _create_triggers(store name, source regclass) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    -- Always true. Naming these two makes DROP COLUMN ... CASCADE and DROP SCHEMA ... CASCADE take the
    -- triggers along, rather than leave them to fail. It also has a restore bring the stamps first.
    intact text := format('%L::regclass <> %L::regclass', store || '._source_rows', store || '._stamps');
    old_values text;
    new_values text;
BEGIN
    IF _is_distributed(source) THEN
        RETURN;  -- its shards get them
    END IF;
    SELECT string_agg(format('OLD.%I', name), ', '), string_agg(format('NEW.%I', name), ', ')
    INTO old_values, new_values FROM unnest(_columns_read_by(store::regnamespace)) AS name;
    -- UPDATE OF would miss what a BEFORE trigger changes. Comparing bytes works for every type.
    EXECUTE format($sql$
        CREATE OR REPLACE TRIGGER %1$s_update AFTER UPDATE ON %2$s FOR EACH ROW
            WHEN (%3$s AND record_image_ne(ROW(%4$s), ROW(%5$s)))
            EXECUTE FUNCTION %1$I._after_row();
        CREATE OR REPLACE TRIGGER %1$s_write AFTER INSERT OR DELETE ON %2$s FOR EACH ROW
            WHEN (%3$s) EXECUTE FUNCTION %1$I._after_row();
        CREATE OR REPLACE TRIGGER %1$s_truncate AFTER TRUNCATE ON %2$s
            WHEN (%3$s) EXECUTE FUNCTION %1$I._after_truncate();
        $sql$, store, source, intact, old_values, new_values);
    PERFORM _fire_always(store, ARRAY[source]);
    EXECUTE format('SELECT %1$I._watch_partitions() WHERE %1$I._is_partitioned()', store);
END
$$;

-- Puts back the triggers that have been dropped or disabled, on the table and on the store's own. If there
-- are any, writers wait until the commit.
CREATE OR REPLACE FUNCTION _restore_triggers(store name) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    source regclass := _named_by(store::regnamespace, '_table');
    tables regclass[] := ARRAY(SELECT source UNION SELECT relid FROM pg_partition_tree(source) WHERE _owns(relid));
BEGIN
    IF (SELECT count(*) FROM pg_trigger WHERE tgrelid = source AND starts_with(tgname, store)) < 3 THEN
        PERFORM _create_triggers(store, source);
    END IF;
    PERFORM _lock_gently(ARRAY(SELECT DISTINCT tgrelid::regclass FROM pg_trigger
                               WHERE tgrelid = ANY (tables) AND starts_with(tgname, store) AND tgenabled <> 'A'),
                         'SHARE ROW EXCLUSIVE');
    PERFORM _fire_always(store, tables || _members(store::regnamespace, 'pg_class')::regclass[]);
END
$$;
