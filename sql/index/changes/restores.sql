-- A restore writes the catalog anew, which puts every leaf in doubt. Its last step is to refresh the
-- materialized views, so one of them is a hook that settles the doubt.

-- A dump of the store brings its stamps. With none, the triggers have indexed the rows as they came.
CREATE OR REPLACE FUNCTION _after_restore() RETURNS boolean
LANGUAGE plpgsql SET search_path FROM CURRENT SET client_min_messages = warning AS $$
BEGIN
    IF pg_trigger_depth() = 0 AND EXISTS (SELECT FROM _stamps) THEN
        IF _try_to_lock_folding() THEN
            DELETE FROM _stamps WHERE true;
            PERFORM _catch_up();
        END IF;
    END IF;
    RETURN true;
EXCEPTION WHEN OTHERS THEN
    RAISE WARNING 'index % was not compared with its table: %', _index(), SQLERRM
        USING HINT = format('Run: SELECT %s.maintain()', _index());
    RETURN false;
END
$$;

CREATE MATERIALIZED VIEW IF NOT EXISTS _restore_hook AS SELECT _after_restore();

-- A parallel restore can make the table's triggers before its partitions have their rows. The store comes
-- with those rows already. A restore's sessions turn check_function_bodies off, which is quick to ask.
CREATE OR REPLACE FUNCTION _is_being_restored() RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN (SELECT NOT relispopulated FROM pg_class WHERE oid = '_restore_hook'::regclass) AND EXISTS (SELECT FROM _stamps);
END
$$;
