-- Keeping the list of partitions, and clearing up after those that have gone. The caller must have the right
-- to fold.

CREATE OR REPLACE FUNCTION _list_partitions() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO _partitions SELECT leaf, part FROM _leaves WHERE leaf NOT IN (SELECT leaf FROM _partitions)
    ON CONFLICT (leaf) DO NOTHING;
END
$$;

-- A partition inherits the table's row triggers, but not this one.
CREATE OR REPLACE FUNCTION _create_truncate_trigger(leaf regclass) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    -- The condition ties the trigger to our table, so that the two are dropped together.
    EXECUTE format($sql$
        CREATE OR REPLACE TRIGGER @store@_truncate AFTER TRUNCATE ON %s
            WHEN ('_partitions'::regclass IS NOT NULL) EXECUTE FUNCTION _after_partition_truncate()
        $sql$, leaf);
    PERFORM _fire_always('@store@', ARRAY[leaf]);
END
$$;

-- For a store whose triggers have just been put on the table.
CREATE OR REPLACE FUNCTION _watch_partitions() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET client_min_messages = warning AS $$
BEGIN
    CREATE INDEX IF NOT EXISTS _segments_part_idx ON _segments (part);
    PERFORM _list_partitions();
    PERFORM _create_truncate_trigger(leaf) FROM _leaves WHERE _owns(leaf);
END
$$;

-- Deletes the parts that no partition has any more: at most so many rows of each table, or with NULL all.
CREATE OR REPLACE FUNCTION _sweep_parts(most int) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
DECLARE
    gone int[] := ARRAY(SELECT part FROM _totals UNION SELECT part FROM _log EXCEPT SELECT part FROM _leaves);
BEGIN
    IF cardinality(gone) = 0 THEN
        RETURN;
    END IF;
    -- A table that is attached again must not find its part half deleted.
    DELETE FROM _partitions WHERE NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = leaf);
    DELETE FROM _stamps WHERE leaf NOT IN (SELECT leaf FROM _leaves);
    PERFORM _renew_part(leaf) FROM _partitions WHERE part = ANY (gone);

    DELETE FROM _log WHERE part = ANY (gone);
    DELETE FROM _columns WHERE part = ANY (gone);
    DELETE FROM _segments
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM _segments WHERE part = ANY (gone) LIMIT most));
    DELETE FROM _documents
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM _documents WHERE part = ANY (gone) LIMIT most));
    DELETE FROM _totals
    WHERE part = ANY (gone) AND NOT EXISTS (SELECT FROM _segments WHERE part = _totals.part)
      AND NOT EXISTS (SELECT FROM _documents WHERE part = _totals.part);
    UPDATE _totals SET has_removals = true WHERE NOT has_removals;
END
$$;

CREATE OR REPLACE FUNCTION _release_detached() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    detached regclass;
BEGIN
    FOR detached IN SELECT tgrelid FROM pg_trigger
                    WHERE tgfoid = '_after_partition_truncate'::regproc AND _owns(tgrelid)
                      AND tgrelid NOT IN (SELECT leaf FROM _leaves) LOOP
        PERFORM _lock_gently(ARRAY[detached]);
        EXECUTE format('DROP TRIGGER @store@_truncate ON %s', detached);
    END LOOP;
END
$$;
