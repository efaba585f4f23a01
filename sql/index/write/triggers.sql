-- Following the table's writes. A few rows are analysed and logged one by one, and every 256th entry's
-- writer folds the log. A larger statement logs bare text and folds it all at its end.

-- The setting in which a statement counts what it has logged; -1 once it has turned to bulk.
CREATE OR REPLACE FUNCTION _counter() RETURNS text
LANGUAGE sql IMMUTABLE
RETURN 'pgir.logged_' || '_log'::regclass::oid::text;

CREATE OR REPLACE FUNCTION _logged_so_far() RETURNS bigint
LANGUAGE sql STABLE
RETURN coalesce(nullif(current_setting(_counter(), true), '')::bigint, 0);

CREATE OR REPLACE FUNCTION _append(id _key, sign int, fields text[]) RETURNS boolean
LANGUAGE plpgsql SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    logged bigint := _logged_so_far();
    -- A long document counts once for each kilobyte, which bounds the log's size too.
    units int := 1 + _size(fields) / 1024;
    seq bigint;
    fold_due boolean := false;
BEGIN
    FOR unit IN 1 .. units LOOP
        seq := nextval('_log_position');
        fold_due := fold_due OR seq % 256 = 0;
    END LOOP;
    IF logged >= 0 THEN
        logged := logged + units;
        IF logged > 32 AND (logged - units <= 32 OR fold_due) THEN
            -- Statement triggers do not fire on a subscriber, or for writes through a parent table.
            IF current_setting('session_replication_role') <> 'replica'
               AND NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = _table()) THEN
                logged := CASE WHEN _become_maintainer() THEN -1 ELSE logged END;
            END IF;
        END IF;
        logged := set_config(_counter(), logged::text, true);
    END IF;

    IF logged < 0 THEN
        INSERT INTO _log (seq, id, sign, fingerprint, fields)
        VALUES (seq, id, sign, _fingerprint(fields), fields);
        RETURN false;
    END IF;
    INSERT INTO _log (seq, id, sign, fingerprint, fields, length, terms)
    SELECT seq, id, sign, _fingerprint(fields), fields, length, terms
    FROM _bag(fields, _weights(), _analysis());
    RETURN fold_due;
END
$$;

CREATE OR REPLACE FUNCTION _after_row() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    fold_due boolean := false;
BEGIN
    IF TG_OP <> 'INSERT' THEN
        fold_due := _append(_id(OLD), -1, _fields(OLD));
    END IF;
    IF TG_OP <> 'DELETE' THEN
        fold_due := _append(_id(NEW), 1, _fields(NEW)) OR fold_due;
    END IF;
    IF fold_due AND _become_maintainer() THEN
        PERFORM _fold(2048);
    END IF;
    RETURN NULL;
END
$$;

CREATE OR REPLACE FUNCTION _after_statement() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    logged bigint := _logged_so_far();
    maintainer boolean;
BEGIN
    IF logged < 0 OR logged > 2048 THEN
        -- A large write that found another maintainer at work waits for it, about as long again as
        -- it has taken itself. Asking in turns, unlike queueing for the lock, cannot deadlock.
        FOR turn IN 0 .. greatest(logged / 50, 0) LOOP
            maintainer := _become_maintainer();
            EXIT WHEN maintainer IS NOT FALSE;
            PERFORM pg_sleep(0.02);
        END LOOP;
        IF maintainer THEN
            PERFORM _fold(NULL);
        END IF;
    END IF;
    logged := set_config(_counter(), '0', true);
    RETURN NULL;
END
$$;

CREATE OR REPLACE FUNCTION _after_truncate() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    TRUNCATE _log, _terms, _documents, _keys, _words, _totals;
    RETURN NULL;
END
$$;

CREATE OR REPLACE VIEW _triggers AS
SELECT tgname AS name, tgenabled AS enabled FROM pg_trigger
WHERE tgrelid = _table() AND tgfoid IN (
    '_after_row()'::regprocedure, '_after_statement()'::regprocedure, '_after_truncate()'::regprocedure);
