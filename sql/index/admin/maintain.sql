-- What the index's owner can ask for. Only a change that went unseen makes either one necessary.

CREATE OR REPLACE FUNCTION maintain() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET jit = off AS $$
BEGIN
    PERFORM _require_read_committed('maintain'), _lock_source();
    PERFORM _check_table('@store@'::regnamespace), _lock_folding();
    PERFORM _fold();
    PERFORM _catch_up();
    PERFORM _merge_segments(), _rewrite_changed_blocks();
    PERFORM _join_word_rows(gram, size, sweep)
    FROM (SELECT DISTINCT gram, size FROM _words) AS listed,
         (SELECT bool_or(has_removals) AS sweep FROM _totals) AS index
    WHERE sweep;
    UPDATE _totals SET has_removals = false WHERE has_removals;
END
$$;
COMMENT ON FUNCTION maintain IS
    'Folds the pending changes in, merges each term''s segments, and indexes the rows that changed unseen.';

CREATE OR REPLACE FUNCTION rebuild() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET row_security = off AS $$
DECLARE
    this oid := '@store@'::regnamespace;
    forced boolean;
BEGIN
    PERFORM _require_read_committed('rebuild');
    forced := _lift_forced_row_security(_table());
    EXECUTE format('LOCK ONLY %s IN SHARE ROW EXCLUSIVE MODE', _table());
    PERFORM _check_table(this), _watch('@store@'), _close_tables(this, binds_owner => false);
    PERFORM _lock_folding();

    -- Unlike TRUNCATE, these leave the old index readable to the searches that are under way.
    DELETE FROM _segments WHERE true;
    DELETE FROM _documents WHERE true;
    DELETE FROM _columns WHERE true;
    DELETE FROM _words WHERE true;
    DELETE FROM _totals WHERE true;

    PERFORM _stamp_every_leaf();
    PERFORM _build();
    PERFORM _catch_up();
    PERFORM _force_row_security(_table()) WHERE forced;
END
$$;
COMMENT ON FUNCTION rebuild IS 'Indexes the table afresh. Writes wait for it; searches go on.';
