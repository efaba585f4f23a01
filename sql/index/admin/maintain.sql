-- What the index's owner can ask for. Neither is needed for right results.

CREATE OR REPLACE FUNCTION maintain() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM _require_read_committed('maintain'), _lock_source();
    LOCK _definition IN SHARE UPDATE EXCLUSIVE MODE;
    PERFORM _become_maintainer();
    PERFORM _fold(NULL);
    PERFORM _merge(ARRAY(SELECT term FROM _terms
                         WHERE coalesce(removed, new_once, new_twice, new_more) IS NOT NULL));
END
$$;
COMMENT ON FUNCTION maintain IS
    'Folds the pending changes in and merges each term''s segments. Blocks no search and no write.';

CREATE OR REPLACE FUNCTION rebuild() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET row_security = off AS $$
DECLARE
    forced boolean;
BEGIN
    PERFORM _require_read_committed('rebuild');
    forced := _lift_forced_row_security(_table());
    -- This also locks writers out. ALWAYS covers writes by logical replication.
    EXECUTE (SELECT format('ALTER TABLE %s %s', _table(),
                           string_agg(format('ENABLE ALWAYS TRIGGER %I', name), ', ')) FROM _triggers);
    LOCK _definition IN SHARE UPDATE EXCLUSIVE MODE;
    PERFORM _become_maintainer(), setval('_folded_position', last_value) FROM _log_position;

    -- Unlike TRUNCATE, these leave the old index readable to the searches that are under way.
    DELETE FROM _log WHERE true;
    DELETE FROM _terms WHERE true;
    DELETE FROM _documents WHERE true;
    DELETE FROM _keys WHERE true;
    DELETE FROM _words WHERE true;
    DELETE FROM _totals WHERE true;
    DELETE FROM _definition WHERE true;
    INSERT INTO _definition VALUES (_analysis_version());

    PERFORM _build();
    ANALYZE _terms (term), _documents (block), _keys (first_id);
    PERFORM _force_row_security(_table()) WHERE forced;
END
$$;
COMMENT ON FUNCTION rebuild IS 'Indexes the table afresh. Writes wait for it; searches go on.';
