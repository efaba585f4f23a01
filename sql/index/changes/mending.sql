-- Bringing the leaves that are in doubt (see read/noticing.sql) back into agreement, by indexing only the rows that
-- differ. The caller must have the right to fold.

-- The state must have been read before the leaf's rows, so that no change falls between the two.
CREATE OR REPLACE FUNCTION _stamp(state _leaf_states, agrees boolean) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    IF NOT (SELECT relispopulated FROM pg_class WHERE oid = '_restore_hook'::regclass) THEN
        REFRESH MATERIALIZED VIEW _restore_hook;  -- a schema-only dump left it out
    END IF;
    DELETE FROM _stamps WHERE leaf = state.leaf;
    INSERT INTO _stamps VALUES (state.leaf, state.leaf, _stemmer_version(), state.versions,
                                CASE WHEN NOT (agrees AND state.is_watched) THEN state.doubt END);
END
$$;

-- For a caller who knows that the index holds every leaf's rows, or is about to build it.
CREATE OR REPLACE FUNCTION _stamp_every_leaf() RETURNS void
LANGUAGE sql
BEGIN ATOMIC
    SELECT _stamp(state, agrees => true) FROM _leaf_states AS state;
END;

-- Logs what a part lacks of its leaf, and what it has too much. Writers may go on meanwhile: this reads the
-- table and the log in one snapshot, and their entries add to ours in any order.
CREATE OR REPLACE FUNCTION _reconcile(of_part int, leaf regclass) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET row_security = off SET jit = off SET work_mem = '96MB' AS $$
DECLARE
    each record;
BEGIN
    IF _is_partitioned() AND NOT EXISTS (SELECT FROM _totals WHERE part = of_part) THEN
        PERFORM _build_part(of_part, leaf);  -- every row differs, and this is quicker
        PERFORM _list_words_of(ARRAY[of_part]);
        RETURN;
    END IF;
    FOR each IN EXECUTE format($sql$
        WITH differing AS MATERIALIZED (%s),
        withdrawn AS (
            DELETE FROM _log AS entry USING differing AS d
            WHERE part = $1 AND (entry.id, entry.fingerprint, entry.attributes) = (d.id, d.fingerprint, d.attributes)
        )
        SELECT d.id, fingerprint, d.attributes, fields,
               in_table - (SELECT count(*) FROM _stored_version($1, d.id, d.fingerprint, d.attributes)) AS lacking
        FROM differing AS d LEFT JOIN (%s) AS held USING (place)
        $sql$, _differences_query(leaf), _rows_query(leaf)) USING of_part
    LOOP
        PERFORM _log_version(of_part, sign(each.lacking)::int, each.id, each.fingerprint, each.attributes, each.fields)
        FROM generate_series(1, abs(each.lacking));
    END LOOP;
    PERFORM _fold();
END
$$;

-- Settles any doubt about a leaf, and stamps it with the outcome.
CREATE OR REPLACE FUNCTION _settle(state _leaf_states, may_mend boolean) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    agrees boolean := state.doubt IS NULL;
    forced boolean;
BEGIN
    IF NOT agrees AND (may_mend OR state.is_watched) THEN
        forced := CASE WHEN _owns(state.leaf) THEN _lift_forced_row_security(state.leaf) END;
        PERFORM _reconcile(state.part, state.leaf) WHERE may_mend;
        agrees := may_mend OR _holds_rows_of(state.part, state.leaf);
        PERFORM _force_row_security(state.leaf) WHERE forced;
    END IF;
    PERFORM _stamp(state, agrees);
END
$$;

-- All of the work, for maintain(). New partitions get their triggers last, so that their writers wait least.
CREATE OR REPLACE FUNCTION _catch_up() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    IF EXISTS (SELECT FROM _leaf_states WHERE NOT is_watched) THEN
        PERFORM _watch('@store@');
    END IF;
    PERFORM _list_partitions(), _sweep_parts(NULL) WHERE _is_partitioned();
    PERFORM _settle(state, may_mend => true) FROM _leaf_states AS state WHERE doubt IS NOT NULL OR NOT is_stamped;
    PERFORM _watch('@store@'), _unwatch('@store@'::regnamespace, _table() || ARRAY(SELECT leaf FROM _leaves));
    PERFORM _settle(state, may_mend => true) FROM _leaf_states AS state WHERE NOT is_stamped;
    PERFORM _define_row_readers('@store@') WHERE _has_renamed_columns('@store@'::regnamespace);
END
$$;

-- Whether "pgir install" should do that work.
CREATE OR REPLACE FUNCTION _is_behind() RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    RETURN to_jsonb(_owns(_table()) AND (EXISTS (SELECT FROM _leaf_states WHERE NOT is_stamped)
                                         OR _has_renamed_columns('@store@'::regnamespace)));
END
$$;

-- As much of the work as a writer can spare at COMMIT. Whatever fails is tried again at the next fold.
CREATE OR REPLACE FUNCTION _tend_leaves() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET lock_timeout = '100ms' AS $$
DECLARE
    small CONSTANT int := 1 << 20;
    is_fresh boolean := current_setting('transaction_isolation') = 'read committed';
    state _leaf_states;
BEGIN
    PERFORM _list_partitions() WHERE _is_partitioned();
    PERFORM _sweep_parts(5000) WHERE _is_partitioned() AND is_fresh;
    FOR state IN SELECT * FROM _leaf_states WHERE NOT (is_stamped AND is_watched AND sees_truncate) LOOP
        -- Only a partition that is in use is worth a lock. To wait for one while others wait for us
        -- could deadlock.
        CONTINUE WHEN _is_partitioned() AND pg_relation_size(state.leaf) = 0 OR _holds_others_up();
        BEGIN
            CONTINUE WHEN _is_partitioned() AND _part_for_writer(state.leaf) <> state.part;
            PERFORM _settle(state, is_fresh AND state.is_watched AND pg_table_size(state.leaf) < small)
            WHERE NOT state.is_stamped;
            BEGIN
                -- Whoever has disabled a trigger wants it so.
                PERFORM _watch('@store@', ARRAY[state.leaf]) WHERE _owns(state.leaf)
                    AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = state.leaf AND tgenabled = 'D');
            EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
                NULL;
            END;
        EXCEPTION WHEN OTHERS THEN
            RAISE DEBUG 'table % is still in doubt: %', state.leaf, SQLERRM;
        END;
    END LOOP;
EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
    RETURN;  -- an upgrade has the views
END
$$;
