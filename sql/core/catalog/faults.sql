-- Changes to a table that PostgreSQL allows but that no trigger can follow. A search then fails with the
-- cause, rather than give results that may be wrong.

-- The generated columns that a store reads: their expressions, and the names of its copies.
CREATE OR REPLACE FUNCTION _generated_columns(store oid)
RETURNS TABLE (name name, expression text, source regclass, copy name)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT attname, pg_get_expr(adbin, adrelid), attrelid, '_expression_of' || proname
    FROM pg_attribute
    JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    JOIN pg_depend ON refclassid = 'pg_class'::regclass AND (refobjid, refobjsubid) = (attrelid, attnum)
                  AND classid = 'pg_proc'::regclass
    JOIN pg_proc ON pg_proc.oid = objid
    WHERE attrelid = (SELECT _named_by(store, '_table')) AND attgenerated = 's'
      AND pronamespace = store AND proname ~ '^_(id|(key|field|attribute)_[0-9]+)$';
END;

-- SET EXPRESSION rewrites a column and fires no trigger. So a store keeps a copy of each expression, as a
-- statistics object that gathers nothing: like the original, that follows renames and comes back from a dump.
CREATE OR REPLACE FUNCTION _copy_expressions(store oid) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET standard_conforming_strings = on
SET client_min_messages = warning
AS $$
DECLARE
    generated record;
BEGIN
    FOR generated IN SELECT * FROM _generated_columns(store) LOOP
        EXECUTE format($sql$
            DROP STATISTICS IF EXISTS %1$s.%2$I;
            CREATE STATISTICS %1$s.%2$I ON ((%3$s) IS NULL) FROM %4$s;
            ALTER STATISTICS %1$s.%2$I SET STATISTICS 0;
            ALTER STATISTICS %1$s.%2$I OWNER TO %5$s;
            $sql$, store::regnamespace, generated.copy, generated.expression, generated.source,
            (SELECT nspowner::regrole FROM pg_namespace WHERE oid = store));
    END LOOP;
END
$$;

CREATE OR REPLACE FUNCTION _rewritten_column(store oid) RETURNS text
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN (SELECT min(name) FROM _generated_columns(store)
            LEFT JOIN pg_statistic_ext ON stxname = copy AND stxnamespace = store
            WHERE pg_get_expr(stxexprs, stxrelid) IS DISTINCT FROM '(' || expression || ' IS NULL)');
END
$$;

-- How a store's triggers on a table are enabled, a letter for each: Always, Origin, Replica or Disabled.
CREATE OR REPLACE FUNCTION _trigger_states(store oid, source oid) RETURNS text
LANGUAGE sql STABLE
RETURN (SELECT coalesce(string_agg(tgenabled::text, ''), '') FROM pg_trigger
        WHERE tgrelid = source AND tgname ^@ (store::regnamespace || '_'));

-- A data-only restore with --disable-triggers turns off the triggers of the table and of the store alike,
-- fills both, and turns them on again, though no longer for replicas. Nothing has been missed.
CREATE OR REPLACE FUNCTION _was_restored_whole(store oid) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN _trigger_states(store, _named_by(store, '_table')) = 'OOO' AND EXISTS (
        SELECT FROM pg_class JOIN pg_trigger ON tgrelid = pg_class.oid
        WHERE relname = '_log' AND relnamespace = store AND tgname = 'guard_inserts' AND tgenabled = 'O')
       AND NOT EXISTS (SELECT FROM pg_subscription_rel WHERE srrelid = _named_by(store, '_table'))
       AND _ask(store, '_has_restored_rows') IS NOT DISTINCT FROM 'true';
END
$$;

-- Why a store may not agree with its table, and what to do first; no row if it does.
CREATE OR REPLACE FUNCTION _fault(store oid) RETURNS TABLE (kind text, cause text, remedy text)
LANGUAGE plpgsql STABLE ROWS 1 SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    source regclass := _named_by(store, '_table');
    triggers text := _trigger_states(store, source);
BEGIN
    kind := 'table';
    IF source IS NULL THEN
        cause := 'its table has been dropped';
    ELSIF NOT EXISTS (SELECT FROM pg_class WHERE relname = '_source_rows' AND relnamespace = store) THEN
        cause := format('a column that it reads has been dropped from table %s', source);
    ELSIF (SELECT relpersistence = 'u' FROM pg_class WHERE oid = source) THEN
        cause := format('table %s is unlogged, so a crash would empty it but not its index', source);
        remedy := format('ALTER TABLE %s SET LOGGED', source);
    ELSIF EXISTS (SELECT FROM pg_inherits JOIN pg_class ON oid = inhrelid
                  WHERE inhparent = source AND NOT relispartition) THEN
        SELECT format('table %s inherits from %s, and its rows are not indexed', inhrelid::regclass, source),
               format('ALTER TABLE %s NO INHERIT %s', inhrelid::regclass, source)
        INTO cause, remedy FROM pg_inherits WHERE inhparent = source;
    ELSIF _citus_method(source) IS NOT NULL
          AND NOT EXISTS (SELECT FROM pg_proc WHERE proname = '_shard_prefix' AND pronamespace = store) THEN
        cause := format('Citus has taken over table %s since; drop the index and create it again', source);
    ELSIF _rewritten_column(store) IS NOT NULL THEN
        cause := format('generated column %I has been given a new expression', _rewritten_column(store));
    ELSIF triggers <> 'AAA' AND NOT _was_restored_whole(store) AND NOT _is_distributed(source) THEN
        kind := 'trigger';
        cause := format('its triggers on table %s have been %s, so it may have missed writes', source,
                        CASE WHEN length(triggers) < 3 THEN 'dropped' ELSE 'disabled' END);
    ELSE
        RETURN;
    END IF;
    RETURN NEXT;
END
$$;

-- True, or an error. VOLATILE, so that it reads the catalog as it is now.
CREATE OR REPLACE FUNCTION _check_store(store oid) RETURNS boolean
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    fault record;
    name text;
BEGIN
    -- A snapshot that is older than the store sees nothing of it, and is refused for that.
    SELECT * INTO fault FROM _fault(store) WHERE EXISTS (SELECT FROM pg_namespace WHERE oid = store);
    IF FOUND THEN
        name := (SELECT nspname FROM pg_namespace WHERE oid = _named_by(store, '_index'));
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('index %L cannot be used: %s', name, fault.cause),
            HINT = CASE WHEN _key_columns_of(store) IS NULL THEN 'Drop the index, or create it again.'
                        ELSE format('Run: %sCALL pgir.alter_index(%L)', fault.remedy || '; ', name) END;
    END IF;
    RETURN true;
END
$$;

-- Has a store's triggers fire for replicas too, as they did when they were made.
CREATE OR REPLACE FUNCTION _enable_triggers(store oid) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    command text;
BEGIN
    FOR command IN
        SELECT format('ALTER TABLE %s ENABLE %s TRIGGER %I', tgrelid::regclass,
                      CASE tgname WHEN 'guard_changes' THEN 'REPLICA' ELSE 'ALWAYS' END, tgname)
        FROM pg_trigger
        WHERE tgrelid = ANY (_members(store, 'pg_class') || _named_by(store, '_table'))
          AND tgfoid = ANY (_members(store, 'pg_proc')) AND tgenabled IN ('O', 'D')
          AND NOT tgname ^@ 'indexed_by_'  -- see index/partitions/parts.sql
    LOOP
        EXECUTE command;
    END LOOP;
END
$$;
