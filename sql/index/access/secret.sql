-- The index's secret: a random number that its owner's views and functions know, and its readers do not.

CREATE OR REPLACE FUNCTION _choose_secret() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM setval('_secret', greatest(abs(_digest(gen_random_uuid()::text) / 2), 2))
    WHERE pg_sequence_last_value('_secret') IS NULL;
END
$$;

-- Only the owner's functions can read this.
CREATE OR REPLACE FUNCTION _the_secret() RETURNS bigint
LANGUAGE sql
RETURN coalesce(pg_sequence_last_value('_secret'), 1);

CREATE OR REPLACE FUNCTION _refuse_reader() RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RAISE insufficient_privilege USING MESSAGE = format('permission denied for index %s', _name());
END
$$;

CREATE OR REPLACE FUNCTION _check_secret(secret bigint) RETURNS boolean
LANGUAGE sql
RETURN secret IS NOT DISTINCT FROM _the_secret() OR _refuse_reader();
