-- Following the table's writes. A writer analyses its rows and appends them to the log, which takes no lock
-- that another writer wants. Now and then one also folds the log, as it commits: see pacing.sql.

CREATE OR REPLACE FUNCTION _request_fold() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off AS $$
DECLARE
    request tid;
BEGIN
    PERFORM _set_own('requested', 1);
    -- In the middle of a statement, the log would lack the rows whose triggers have yet to fire.
    SET CONSTRAINTS @store@.fold_at_commit DEFERRED;
    INSERT INTO _fold_requests DEFAULT VALUES RETURNING ctid INTO request;
    DELETE FROM _fold_requests WHERE ctid = request;
END
$$;

-- Logs a version that comes (sign 1) or goes (sign -1), and returns whether a fold is due. If the index has stored
-- one that goes, its terms come from there, whatever has happened to the text or the stemmer since.
CREATE OR REPLACE FUNCTION _log_version(
    part int, sign int, id _key, fingerprint bigint, attributes text, fields text[]
) RETURNS boolean
LANGUAGE plpgsql SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan SET enable_seqscan = off
AS $$
DECLARE
    pinned _analyzer_settings;
    weight int;
BEGIN
    IF sign < 0 THEN
        INSERT INTO _log AS entry (part, sign, id, fingerprint, attributes, length, terms, extras)
        SELECT part, sign, id, fingerprint, attributes, length, terms, extras
        FROM _stored_version(part, id, fingerprint, attributes)
        RETURNING _entry_weight(entry.terms) INTO weight;
    END IF;
    -- A version that is too large cannot have come, so it goes without a trace.
    IF NOT FOUND AND (_fits(fields) OR sign > 0 AND _check_size(id, fields)) THEN
        pinned := CASE WHEN _needs_pins() THEN _pinned_analysis(fields) END;
        INSERT INTO _log AS entry (part, sign, id, fingerprint, attributes, stemmer_version, length, terms,
                                   spellings, extras, words, letters)
        SELECT part, sign, id, fingerprint, attributes, _stemmer_version(), length, terms, spellings, extras,
               words, nullif(_letters(words), words)
        FROM _stored_terms(fields, _weights(), _analysis(pinned))
        RETURNING _entry_weight(entry.terms) INTO weight;
    END IF;
    RETURN _count_entry(coalesce(weight, 0));
END
$$;

CREATE OR REPLACE FUNCTION _after_row() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    part int := CASE WHEN _is_partitioned() THEN _part_for_writer(TG_RELID) ELSE 0 END;
    went _row := CASE WHEN TG_OP <> 'INSERT' THEN ROW(_id(OLD), _fields(OLD), _attributes(OLD))::_row END;
    came _row := CASE WHEN TG_OP <> 'DELETE' THEN ROW(_id(NEW), _fields(NEW), _attributes(NEW))::_row END;
    is_fold_due boolean := false;
BEGIN
    IF record_image_eq(went, came) THEN
        RETURN NULL;  -- such as a change to another key of a JSON column
    ELSIF current_setting('check_function_bodies') = 'off' AND _is_being_restored() THEN
        RETURN NULL;
    ELSIF pg_sequence_last_value('_folding_since') IS NULL THEN
        PERFORM _choose_secret();  -- the store came from a dump with no data
    END IF;
    IF came.id IS NOT NULL THEN
        is_fold_due := _log_version(part, 1, came.id, _fingerprint(came.fields), came.attributes, came.fields);
    END IF;
    IF went.id IS NOT NULL THEN
        is_fold_due := _log_version(part, -1, went.id, _fingerprint(went.fields), went.attributes, went.fields)
                       OR is_fold_due;
    END IF;
    IF _own('requested') = 0 AND (is_fold_due OR _has_former_owner() OR _awaits_stamp(TG_RELID)) THEN
        PERFORM _request_fold();
    END IF;
    RETURN NULL;
END
$$;

-- At COMMIT no statement_timeout runs, a transaction folds once however much it wrote, and it keeps others
-- from folding only for that moment.
CREATE OR REPLACE FUNCTION _at_commit() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT SET debug_print_plan = off AS $$
DECLARE
    is_requested boolean := _own('requested') > 0;
    entries int := _own('entries');
BEGIN
    PERFORM _set_own('requested', 0), _set_own('entries', 0);
    IF (CASE WHEN is_requested THEN _wait_to_fold(entries) END) THEN
        PERFORM _fold(most => 3 * _entries_per_fold() + 2::bigint * entries);
        PERFORM _tend_leaves();
    END IF;
    IF is_requested AND _has_former_owner() THEN
        PERFORM _close_to_former_owner('@store@'::regnamespace);
    END IF;
    RETURN NULL;
END
$$;

DO $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = '_fold_requests'::regclass) THEN
        CREATE CONSTRAINT TRIGGER fold_at_commit AFTER INSERT ON _fold_requests
            DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION _at_commit();
        ALTER TABLE _fold_requests ENABLE ALWAYS TRIGGER fold_at_commit;
    END IF;
END
$$;

-- A store cannot be dropped while its transaction still owes it a fold.
CREATE OR REPLACE FUNCTION _cancel_fold_requests() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM _set_own('requested', 0);
    SET CONSTRAINTS @store@.fold_at_commit IMMEDIATE;
END
$$;

CREATE OR REPLACE FUNCTION _after_truncate() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT SET debug_print_plan = off AS $$
BEGIN
    TRUNCATE _log, _segments, _documents, _columns, _words, _totals;
    RETURN NULL;
END
$$;
