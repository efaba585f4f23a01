-- Who may read what.
--
-- Readers have no grant on a table of the store. A reader first asks for a *permit*, which says what they
-- may see. It comes from a view that names the user's table with the reader's own rights, so PostgreSQL
-- checks the grants and applies the policies. The functions that read the lists run as the index's owner,
-- and take the permit. It is sealed with a secret, for one snapshot, so nobody can alter or keep one.

CREATE OR REPLACE FUNCTION _seal(
    prefixes text[], audience jsonb, ids _key[], fingerprints bigint[], secret bigint
) RETURNS bytea
LANGUAGE sql STABLE
RETURN sha256(convert_to(ROW(prefixes, audience, ids, fingerprints, pg_current_snapshot(), secret)::text,
                         'UTF8'));

CREATE OR REPLACE FUNCTION _sealed(
    prefixes text[], audience jsonb, ids _key[], fingerprints bigint[], secret bigint
) RETURNS _permit
LANGUAGE sql STABLE
RETURN ROW(prefixes, audience, ids, fingerprints, _seal(prefixes, audience, ids, fingerprints, secret));

-- Whether the terms of a request name only attributes that have one of these prefixes.
CREATE OR REPLACE FUNCTION _names_only(prefixes text[], named jsonb) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN NOT EXISTS (
        SELECT FROM (SELECT jsonb_path_query(named, 'strict $.** ? (@.type() == "string")') #>> '{}') AS s (term)
        WHERE _is_attribute_term(term) AND left(term, 2) <> ALL (prefixes));
END
$$;

-- True, or an error. Every function that runs as the owner starts here.
CREATE OR REPLACE FUNCTION _check_permit(permit _permit, terms text[], selection jsonb) RETURNS boolean
LANGUAGE sql
RETURN CASE
    WHEN (permit).seal IS DISTINCT FROM _seal((permit).prefixes, (permit).audience, (permit).ids,
                                              (permit).fingerprints, _the_secret()) THEN _refuse_reader()
    WHEN (permit).prefixes IS NULL THEN true
    ELSE _names_only((permit).prefixes, jsonb_build_array(terms, selection)) OR _refuse_reader()
END;

CREATE OR REPLACE FUNCTION _readable_prefixes() RETURNS text[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN ARRAY(SELECT value ->> 'prefix' FROM jsonb_each(_attributes_by_name())
                 WHERE has_column_privilege(_table(), value ->> 'column', 'SELECT'));
END
$$;

-- With no row in _state, either the index was restored empty or this snapshot cannot see it yet.
CREATE OR REPLACE FUNCTION _check_snapshot(is_built boolean) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    IF is_built IS NULL AND EXISTS (SELECT FROM pg_class WHERE oid = '_state'::regclass) THEN
        RETURN true;
    END IF;
    RAISE serialization_failure USING
        MESSAGE = format('this transaction''s snapshot is older than index %s', _index()),
        HINT = 'Run the transaction again.';
END
$$;

CREATE OR REPLACE VIEW _built AS SELECT is_built FROM _state;

-- One row, or an error. Naming _source, which has the reader's rights, is what checks their grants. It also locks
-- the user's table, and that must come before the lists or we would deadlock with TRUNCATE. So a view that starts
-- from this one reaches the lists only through other views.
CREATE OR REPLACE VIEW _admitted AS
SELECT CASE WHEN _has_attributes() AND NOT has_table_privilege(_table(), 'SELECT')
            THEN _readable_prefixes() END AS prefixes
FROM (SELECT (TABLE _built LIMIT 1) AS is_built OFFSET 0) AS state
WHERE NOT EXISTS (SELECT FROM _source WHERE false LIMIT 0)  -- neither planned nor run
  AND _check_schema_usage(_table()) AND _check_usable()
  AND (is_built OR _check_snapshot(is_built));

CREATE OR REPLACE VIEW _permit_for_all WITH (security_barrier) AS
SELECT _sealed(prefixes, NULL, NULL, NULL, secret) AS permit
FROM (SELECT prefixes, (SELECT min(secret) FROM _secret) AS secret FROM _admitted OFFSET 0) AS reader
WHERE NOT row_security_active(_table());
