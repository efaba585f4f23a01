-- The triggers that tell a store of its table's writes.

-- A data-only restore, or a publication FOR ALL TABLES, brings the rows of another index's tables as well as
-- the user's rows. Our triggers index those anyway, so every document would count twice. So a store's tables have
-- *guards*, which discard each change that does not come from the store's own functions.
CREATE OR REPLACE FUNCTION _discard() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    RETURN NULL;
END
$$;

-- The commands that would give some tables a store's triggers, where they are missing, and have them all fire for
-- replicas too. A partition inherits the row triggers, but needs its own for TRUNCATE.
CREATE OR REPLACE FUNCTION _trigger_repairs(store name, tables regclass[])
RETURNS TABLE (relation regclass, command text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT relation,
           -- The first condition is always true. It makes DROP COLUMN ... CASCADE and DROP SCHEMA ... CASCADE take
           -- the triggers along, rather than leave them to fail. It also has a restore bring the stamps first.
           format('CREATE TRIGGER %1$s_%s AFTER %s ON %s FOR EACH %s
                       WHEN (''%1$s._source_rows''::regclass <> ''%1$s._stamps''::regclass %6$s)
                       EXECUTE FUNCTION %1$s.%7$s();
                   ALTER TABLE %4$s ENABLE ALWAYS TRIGGER %1$s_%2$s',
                  store, suffix, events, relation, unit, condition, function)
    FROM unnest(tables) AS relation, _named_by(store::regnamespace, '_table') AS source,
         -- UPDATE OF would miss what a BEFORE trigger changes. Comparing bytes works for every type.
         (SELECT format('AND record_image_ne(ROW(%s), ROW(%s))', string_agg(format('OLD.%I', name), ', '),
                        string_agg(format('NEW.%I', name), ', '))
          FROM unnest(_columns_read_by(store::regnamespace)) AS name) AS comparison (has_changed),
         LATERAL (VALUES ('update', 'UPDATE', 'ROW', has_changed, '_after_row'),
                         ('write', 'INSERT OR DELETE', 'ROW', NULL, '_after_row'),
                         ('truncate', 'TRUNCATE', 'STATEMENT', NULL,
                          CASE relation WHEN source THEN '_after_truncate' ELSE '_after_partition_truncate' END)
                 ) AS wanted (suffix, events, unit, condition, function)
    WHERE (relation = source OR unit = 'STATEMENT' AND source IN (SELECT pg_partition_ancestors(relation)))
      AND NOT _is_distributed(source)  -- its shards get them
      AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = relation AND tgname = store || '_' || suffix)
    UNION ALL
    SELECT tgrelid, format('ALTER TABLE %s ENABLE %s TRIGGER %I', tgrelid::regclass, mode, tgname)
    FROM pg_trigger, LATERAL (SELECT CASE tgname WHEN 'guard_changes' THEN 'REPLICA' ELSE 'ALWAYS' END) AS wanted (mode)
    WHERE tgrelid = ANY (tables) AND tgenabled::text <> left(mode, 1)
      AND (tgfoid = '_discard'::regproc OR (SELECT pronamespace FROM pg_proc WHERE oid = tgfoid) = store::regnamespace);
END;

-- Makes those repairs: by default on the table, its partitions and the store's own tables. Writers of the tables
-- that need any wait until the commit.
CREATE OR REPLACE FUNCTION _watch(store name, tables regclass[] DEFAULT NULL) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    source regclass := _named_by(store::regnamespace, '_table');
BEGIN
    tables := coalesce(tables, ARRAY(
        SELECT source UNION SELECT relid FROM pg_partition_tree(source) WHERE isleaf AND _owns(relid)
        UNION SELECT unnest(_members(store::regnamespace, 'pg_class'))));
    PERFORM _lock_gently(ARRAY(SELECT DISTINCT relation FROM _trigger_repairs(store, tables)), 'SHARE ROW EXCLUSIVE');
    EXECUTE concat((SELECT string_agg(command, ';') FROM _trigger_repairs(store, tables)));
EXCEPTION WHEN OTHERS THEN
    RAISE;  -- the handler makes a subtransaction, whose xmin no later change by the caller can share
END
$$;

-- Takes a store's triggers off all of the user's tables but some.
CREATE OR REPLACE FUNCTION _unwatch(store oid, kept regclass[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    triggers record;
BEGIN
    SELECT coalesce(array_agg(DISTINCT tgrelid::regclass), '{}') AS tables,
           concat(string_agg(format('DROP TRIGGER %I ON %s', tgname, tgrelid::regclass), ';')) AS commands
    INTO triggers FROM pg_trigger
    WHERE tgfoid = ANY (_members(store, 'pg_proc')) AND tgparentid = 0 AND _owns(tgrelid)
      AND tgrelid <> ALL (kept || _members(store, 'pg_class')::regclass[]);
    PERFORM _lock_gently(triggers.tables);
    EXECUTE triggers.commands;
END
$$;
