-- Permits under row-level security: for an audience if the lists can give one, and else for the visible keys.
-- See core/filters/policies.sql.

-- It pins no search path, since it passes on the caller's.
CREATE OR REPLACE FUNCTION _policies_now() RETURNS _prepared_policies
LANGUAGE sql
RETURN _prepare_policies(_table(), _attributes_now(), current_schema);

-- A plan that applies a table's policies is made again when they or the role change. So, as IMMUTABLE, this
-- is worked out once for each such plan. Under an older snapshot it could be out of date, and is NULL.
CREATE OR REPLACE FUNCTION _policies_when_planned() RETURNS _prepared_policies
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN CASE WHEN pgir._reads_committed() THEN @store@._policies_now() END;
END
$$;

-- A transaction that began after such a plan was made has the present policies in its snapshot.
CREATE OR REPLACE FUNCTION _time_of_planning() RETURNS timestamptz
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN pg_catalog.clock_timestamp();
END
$$;

-- {prefix: {term: value}} for every value of some attributes; NULL if they are too many, or a term does not tell
-- its value. Only a view can call it, since it takes the secret.
CREATE OR REPLACE FUNCTION _attribute_values(secret bigint, attributes jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT FIXED_PLANS AS $$
DECLARE
    most_values CONSTANT int := 20000;
BEGIN
    PERFORM _check_secret(secret);
    RETURN (SELECT jsonb_object_agg(prefix, coalesce(known, '{}'))
            FROM jsonb_each(attributes), jsonb_to_record(value) AS attribute (prefix text, kind text),
                 LATERAL (SELECT jsonb_object_agg(term, held) AS known,
                                 count(*) >= most_values OR bool_or(held IS NULL AND term <> prefix) AS is_unknown
                          FROM (SELECT DISTINCT unnest(_attribute_terms_in(scope, prefix, '', '~', most_values)) AS term
                                FROM unnest(_open_parts(NULL)) AS scope) AS terms,
                               _value_of_key(nullif(substr(term, 3), ''), kind) AS held) AS listed
            HAVING bool_or(is_unknown) IS NOT TRUE);
END
$$;

-- No row if the reader's rows must be listed instead. Policies that hide nothing give a permit for all.
CREATE OR REPLACE VIEW _permit_for_audience WITH (security_barrier) AS
SELECT _sealed(prefixes, nullif(audience, 'true'), NULL, NULL, secret) AS permit
FROM (SELECT prefixes, secret,
             CASE WHEN _is_plan_current(_table()) AND (policies).audience IS NOT NULL THEN _run_audience(
                 policies, CASE WHEN (policies).tried IS NULL THEN '{}'
                                ELSE _attribute_values(secret, (policies).tried) END) END AS audience
      FROM (SELECT prefixes, (SELECT min(secret) FROM _secret) AS secret, coalesce(
                       _policies_when_planned(), CASE WHEN _time_of_planning() < now() THEN _policies_now() END
                   ) AS policies
            FROM _admitted WHERE row_security_active(_table()) OFFSET 0) AS reader
      OFFSET 0) AS reader
WHERE audience IS NOT NULL;

-- Under any policy. A transaction that has written may hold a hidden row's key under a deferred constraint, so
-- there the texts must match too.
CREATE OR REPLACE VIEW _permit_for_rows WITH (security_barrier) AS
SELECT _sealed(prefixes, NULL, ids, fingerprints, secret) AS permit
FROM (SELECT prefixes, (SELECT min(secret) FROM _secret) AS secret, visible.*
      FROM _admitted,
           (SELECT coalesce(array_agg(id::_key), '{}') AS ids,
                   array_agg(_fingerprint(fields))
                       FILTER (WHERE (SELECT pg_current_xact_id_if_assigned() IS NOT NULL)) AS fingerprints
            FROM _source) AS visible
      OFFSET 0) AS reader;

-- The list is planned afresh, since the best way to it depends on the reader's settings.
CREATE OR REPLACE FUNCTION _restricted_permit() RETURNS @store@._permit
LANGUAGE plpgsql STABLE SET jit = off SET enable_seqscan = on SET enable_bitmapscan = on AS $$
DECLARE
    permit @store@._permit := (SELECT p.permit FROM @store@._permit_for_audience AS p);
BEGIN
    IF permit.seal IS NULL THEN
        EXECUTE 'SELECT (permit).* FROM (TABLE @store@._permit_for_rows OFFSET 0) AS p' INTO permit;
    END IF;
    RETURN permit;
END
$$;

-- The caller's permit, or an error. A policy's functions may count on the caller's search path, so this and
-- whatever else can meet a policy pins no path of its own, and names our objects in full.
CREATE OR REPLACE FUNCTION _permit() RETURNS @store@._permit
LANGUAGE plpgsql STABLE COST 1 AS $$
BEGIN
    IF @store@._check_usable() AND NOT row_security_active(@store@._table()) THEN
        RETURN (SELECT permit FROM @store@._permit_for_all);
    END IF;
    RETURN @store@._restricted_permit();
END
$$;

CREATE OR REPLACE FUNCTION _is_restricted(permit _permit) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN (permit).audience IS NOT NULL OR (permit).ids IS NOT NULL;

-- What a public view starts from: one row, if its reader may read the table.
CREATE OR REPLACE VIEW _reader AS
SELECT (SELECT _is_restricted(permit) FROM _permit() AS permit) AS is_restricted FROM _admitted;
