-- A data-only restore with --disable-triggers misses no write, since it fills the store as well as the
-- table. A script that disables every trigger to load rows does. Only the restore brings a row of _state.

CREATE OR REPLACE FUNCTION _has_restored_rows() RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    RETURN (SELECT to_jsonb(count(*) > 1 OR bool_or(written_in <> tableoid) IS TRUE) FROM _state);
END
$$;

-- Once the triggers are as they should be, a past restore must not excuse a later disabling.
CREATE OR REPLACE FUNCTION _forget_restore() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    IF _has_restored_rows() = 'true' THEN
        WITH restored AS (DELETE FROM _state WHERE NOT _was_restored_whole('@store@'::regnamespace)
                          RETURNING *)
        INSERT INTO _state
        SELECT true,
               CASE WHEN min(stemmer_version) = max(stemmer_version) THEN min(stemmer_version) ELSE 0 END
        FROM restored HAVING count(*) > 0;
    END IF;
END
$$;
