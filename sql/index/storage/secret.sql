-- The index's secret: a random number that its owner's views and functions know, and its readers do not.
-- It comes with the build, or else with the first document. If several first writers add one, the least counts.

CREATE OR REPLACE FUNCTION _choose_secret() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO _secret SELECT _digest(gen_random_uuid()::text) WHERE NOT EXISTS (SELECT FROM _secret);
END
$$;

-- Only the owner's functions can read this.
CREATE OR REPLACE FUNCTION _the_secret() RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT pg_catalog.min(secret) FROM @store@._secret);
END
$$;

CREATE OR REPLACE FUNCTION _refuse_reader() RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RAISE insufficient_privilege USING MESSAGE = format('permission denied for index %s', _name());
END
$$;

CREATE OR REPLACE FUNCTION _check_secret(secret bigint) RETURNS boolean
LANGUAGE sql
RETURN secret IS NOT DISTINCT FROM _the_secret() OR _refuse_reader();

-- A role such as pg_read_all_data needs no grant to read a store, which holds a copy of every row's text.
-- Row-level security keeps it from the tables. It does not bind their owner, and so not the private views either,
-- which therefore ask this of their reader.
CREATE OR REPLACE FUNCTION _check_direct_reader() RETURNS boolean
LANGUAGE sql STABLE
RETURN NOT has_table_privilege('_secret'::regclass, 'SELECT') OR NOT row_security_active('_secret'::regclass)
       OR _is_readable(_table()) OR _owns('_secret') OR _refuse_reader();

SELECT _close_tables(relnamespace, binds_owner => relforcerowsecurity), _make_synonym_table(_index())
FROM pg_class WHERE oid = '_log'::regclass;
