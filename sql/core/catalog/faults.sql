-- What makes a table unfit for an index. create_index refuses such a table, and if one becomes so later,
-- searches fail with the cause. For rows that change unseen, see foundations.sql.

-- What could change a table's rows without a trigger firing, and its cure; no row if nothing.
CREATE OR REPLACE FUNCTION _objections_to(source regclass) RETURNS TABLE (cause text, remedy text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT 'it is unlogged, so a crash would empty it but not its index',
           format('ALTER TABLE %s SET LOGGED', source)
    FROM pg_class WHERE oid = source AND relpersistence = 'u'
    UNION ALL
    SELECT format('table %s inherits from it, and does not fire its triggers', inhrelid::regclass),
           format('ALTER TABLE %s NO INHERIT %s', inhrelid::regclass, source)
    FROM pg_inherits WHERE inhparent = source AND (SELECT relkind = 'r' FROM pg_class WHERE oid = source);
END;

-- Why a store cannot serve its table, and the SQL that cures it; no row if it can.
CREATE OR REPLACE FUNCTION _fault_of(store oid) RETURNS TABLE (cause text, remedy text)
LANGUAGE plpgsql STABLE ROWS 1 SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    source regclass := _named_by(store, '_table');
    key text[] := _key_columns_of(store);
    rebuild text := format('CALL pgir.alter_index(%L', (SELECT nspname FROM pg_namespace
                                                        WHERE oid = _named_by(store, '_index')));
BEGIN
    IF source IS NULL THEN
        cause := 'its table has been dropped';
    ELSIF NOT EXISTS (SELECT FROM pg_class WHERE relname = '_source_rows' AND relnamespace = store) THEN
        cause := format('a column that it reads has been dropped from table %s', source);
        remedy := rebuild || CASE WHEN key IS NULL THEN ', key => ...)' ELSE ')' END;
    ELSIF NOT _identifies_rows(source, key) THEN
        cause := format('its key (%s) is no longer unique and NOT NULL in table %s', _key_text(key), source);
        remedy := rebuild || format(', key => %L)', coalesce(_key_text(_named_key_columns(source, NULL)), '...'));
    ELSIF _citus_method(source) IS NOT NULL
          AND NOT EXISTS (SELECT FROM pg_proc WHERE proname = '_shard_prefix' AND pronamespace = store) THEN
        cause := format('Citus has taken over table %s since', source);
    ELSE
        RETURN QUERY SELECT format('table %s has changed: %s', source, objection.cause),
                            format('%s; %s)', objection.remedy, rebuild)
                     FROM _objections_to(source) AS objection LIMIT 1;
        RETURN;
    END IF;
    RETURN NEXT;
END
$$;

CREATE OR REPLACE FUNCTION _refuse_use(index regnamespace, cause text, remedy text) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = format('index %L cannot be used: %s', (_index_at(index)).name, cause),
        HINT = coalesce('Run: ' || remedy, 'Drop the index, and create it again.');
END
$$;

-- True, or an error. VOLATILE, so that it reads the catalog as it is now.
CREATE OR REPLACE FUNCTION _check_table(store oid) RETURNS boolean
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    -- A snapshot that is older than the store sees nothing of it, and is refused for that.
    PERFORM _refuse_use(_named_by(store, '_index'), cause, remedy) FROM _fault_of(store)
    WHERE EXISTS (SELECT FROM pg_namespace WHERE oid = store);
    RETURN true;
END
$$;
