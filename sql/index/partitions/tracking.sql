-- Catching up with the partitions that have come and gone. The caller must have the right to fold.

CREATE OR REPLACE FUNCTION _list_partitions() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO _partitions SELECT leaf, part FROM _leaves WHERE leaf NOT IN (SELECT leaf FROM _partitions)
    ON CONFLICT (leaf) DO NOTHING;
END
$$;

-- Gives a partition its TRUNCATE trigger and its mark. Its writers wait until the transaction ends.
CREATE OR REPLACE FUNCTION _track(leaf regclass) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    -- The condition ties the trigger to our table, so that the two are dropped together.
    EXECUTE format($sql$
        CREATE OR REPLACE TRIGGER @store@_truncate AFTER TRUNCATE ON %1$s
            WHEN ('_partitions'::regclass IS NOT NULL) EXECUTE FUNCTION _after_partition_truncate();
        ALTER TABLE %1$s ENABLE ALWAYS TRIGGER @store@_truncate, ENABLE ALWAYS TRIGGER @store@_write,
                         ENABLE ALWAYS TRIGGER @store@_update, ENABLE ALWAYS TRIGGER indexed_by_@store@;
        $sql$, leaf);
END
$$;

CREATE OR REPLACE VIEW _trackable_leaves AS
SELECT leaf, part FROM _leaves WHERE NOT is_tracked AND is_logged AND _owns(leaf);

-- For a new store, whose triggers are in place and which is about to be built.
CREATE OR REPLACE FUNCTION _start_tracking() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    EXECUTE format($sql$
        CREATE TRIGGER indexed_by_@store@ AFTER DELETE ON %s FOR EACH ROW
            WHEN ('_partitions'::regclass IS NULL) EXECUTE FUNCTION _discard()
        $sql$, _table());
    CREATE INDEX ON _segments (part);
    PERFORM _list_partitions();
    PERFORM _track(leaf) FROM _trackable_leaves;
END
$$;

-- Makes sure that a part holds its partition's rows, if need be by building it. Returns whether it does.
CREATE OR REPLACE FUNCTION _catch_up(of_part int, leaf regclass, may_build boolean) RETURNS boolean
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    forced boolean := CASE WHEN _owns(leaf) THEN _lift_forced_row_security(leaf) END;
    agrees boolean := _holds_rows_of(of_part, leaf);
BEGIN
    IF may_build AND NOT agrees THEN
        DELETE FROM _segments WHERE part = of_part;
        DELETE FROM _documents WHERE part = of_part;
        DELETE FROM _totals WHERE part = of_part;
        PERFORM _choose_secret(), _build_part(of_part, leaf);
        PERFORM _list_words_of(ARRAY[of_part]);
        UPDATE _totals SET has_removals = true WHERE part = of_part;
    END IF;
    PERFORM _force_row_security(leaf) WHERE forced;
    RETURN agrees OR may_build;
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

-- All of the work, for maintain(). The partitions are locked last, so that their writers wait least.
CREATE OR REPLACE FUNCTION _maintain_partitions() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    caught_up regclass[];
    detached regclass;
BEGIN
    PERFORM _list_partitions();
    PERFORM _sweep_parts(NULL);
    caught_up := ARRAY(SELECT leaf FROM (SELECT * FROM _leaves WHERE NOT is_tracked OFFSET 0) AS untracked
                       WHERE _catch_up(part, leaf, true));
    caught_up := ARRAY(SELECT leaf FROM _trackable_leaves WHERE leaf = ANY (caught_up));
    PERFORM _lock_gently(caught_up, 'SHARE ROW EXCLUSIVE');
    PERFORM _track(unnest(caught_up));
    FOR detached IN SELECT tgrelid FROM pg_trigger
                    WHERE tgfoid = '_after_partition_truncate'::regproc AND _owns(tgrelid)
                      AND tgrelid NOT IN (SELECT leaf FROM _leaves) LOOP
        PERFORM _lock_gently(ARRAY[detached]);
        EXECUTE format('DROP TRIGGER @store@_truncate ON %s', detached);
    END LOOP;
END
$$;

-- As much of it as a writer can spare at COMMIT. Whatever fails is tried again at the next fold.
CREATE OR REPLACE FUNCTION _tend_partitions() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET lock_timeout = '100ms' AS $$
DECLARE
    small CONSTANT int := 1 << 20;
    is_fresh boolean := current_setting('transaction_isolation') = 'read committed';
    each record;
BEGIN
    PERFORM _list_partitions();
    PERFORM _sweep_parts(5000) WHERE is_fresh;
    FOR each IN SELECT * FROM _trackable_leaves LOOP
        BEGIN
            -- Only a partition that is in use is worth a lock. To wait for one while others wait for us
            -- could deadlock.
            CONTINUE WHEN pg_relation_size(each.leaf) = 0 OR _holds_others_up();
            EXECUTE format('LOCK %s IN ACCESS SHARE MODE', each.leaf);
            CONTINUE WHEN _part_for_writer(each.leaf) <> each.part;
            IF _catch_up(each.part, each.leaf, is_fresh AND pg_table_size(each.leaf) < small) THEN
                PERFORM _track(each.leaf) WHERE NOT _holds_others_up();
            END IF;
        EXCEPTION WHEN OTHERS THEN
            RAISE DEBUG 'partition % is not tracked yet: %', each.leaf, SQLERRM;
        END;
    END LOOP;
END
$$;
