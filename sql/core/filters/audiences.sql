-- Preparing and running the query for a reader's audience: see policies.sql.
--
-- A reader must have no say in what that query means. So the policies are written out and read back as pg_dump
-- does it, under fixed settings and with no schema on the search path that the reader could add to.

SELECT _define_type('_prepared_policies', $$
    audience    text,   -- SQL; NULL if the reader's rows must be listed
    tried       jsonb,  -- the attributes whose values it needs
    search_path text
$$);

CREATE OR REPLACE FUNCTION _reads_committed() RETURNS boolean
LANGUAGE sql STABLE
RETURN current_setting('transaction_isolation') = 'read committed';

-- What a row must meet for the current role: any of the permissive policies, and then each restrictive one.
CREATE OR REPLACE FUNCTION _policy_conditions(of_table regclass) RETURNS text[]
LANGUAGE sql STABLE
SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on SET quote_all_identifiers = off
SET DateStyle = 'ISO' SET IntervalStyle = 'iso_8601' SET extra_float_digits = 1
BEGIN ATOMIC
    SELECT format(CASE WHEN count(*) FILTER (WHERE is_permissive) > 1 THEN '(%s)' ELSE '%s' END,
                  coalesce(string_agg(written, ' OR ') FILTER (WHERE is_permissive), 'false'))
           || coalesce(array_agg(written) FILTER (WHERE NOT is_permissive), '{}')
    FROM _reading_policies, pg_get_expr(condition, source) AS written
    WHERE source = of_table AND EXISTS (SELECT FROM unnest(roles) AS role WHERE _holds_role(role));
END;

-- The planner reads the text of an SQL function, which may name what lies beside the table with no schema. So the
-- table's schema is on the path if it comes first on the caller's, and only its owner or the table's can add to it.
CREATE OR REPLACE FUNCTION _path_for_policies(of_table regclass, first_schema name) RETURNS text
LANGUAGE sql STABLE
RETURN concat_ws(', ', 'pg_catalog', (
    SELECT quote_ident(nspname) FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE pg_class.oid = of_table AND nspname = first_schema AND NOT EXISTS (
        SELECT FROM aclexplode(nspacl) WHERE privilege_type = 'CREATE' AND grantee <> nspowner
                                         AND pg_has_role(nullif(grantee, 0), relowner, 'USAGE') IS NOT TRUE)
), 'pg_temp');

-- VOLATILE, so that it reads the catalog as it is now, and not as the calling statement first saw it.
CREATE OR REPLACE FUNCTION _prepare_policies(of_table regclass, attributes jsonb, first_schema name)
RETURNS _prepared_policies
LANGUAGE plpgsql SET search_path FROM CURRENT
SET standard_conforming_strings = on SET array_nulls = on SET quote_all_identifiers = off SET jit = off
AS $$
DECLARE
    conditions text[] := _policy_conditions(of_table);
    prepared _prepared_policies;
BEGIN
    prepared.search_path := _path_for_policies(of_table, first_schema);
    attributes := (SELECT coalesce(jsonb_object_agg(name, attributes -> name), '{}') FROM _policy_columns
                   WHERE source = of_table AND attributes ? name);
    BEGIN
        -- A whole row is written as docs.*, and holds every column.
        SELECT audience, nullif(tried, '{}') INTO prepared.audience, prepared.tried
        FROM _audience_of('and', conditions, of_table, attributes, prepared.search_path)
        WHERE strpos(array_to_string(conditions, ' '), '.*') = 0;
    EXCEPTION WHEN OTHERS THEN
        prepared.audience := NULL;
    END;
    RETURN prepared;
END
$$;

-- A plan would show the values, of which some are not the reader's.
CREATE OR REPLACE FUNCTION _plan_audience(prepared _prepared_policies, attribute_values jsonb) RETURNS refcursor
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
SET standard_conforming_strings = on SET array_nulls = on SET jit = off SET debug_print_plan = off
AS $$
DECLARE
    planned refcursor;
    path text := set_config('search_path', prepared.search_path, true);
BEGIN
    OPEN planned NO SCROLL FOR EXECUTE 'SELECT ' || prepared.audience USING attribute_values;
    RETURN planned;
END
$$;

-- NULL after any error, which the table will raise too if it is the policy's own. Once planned, the query runs
-- under the caller's search path, as a policy's functions expect.
CREATE OR REPLACE FUNCTION _run_audience(prepared _prepared_policies, attribute_values jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT AS $$
DECLARE
    planned pg_catalog.refcursor;
    audience pg_catalog.jsonb;
BEGIN
    planned := pgir._plan_audience(prepared, attribute_values);
    FETCH planned INTO audience;
    CLOSE planned;
    RETURN audience;
EXCEPTION WHEN OTHERS THEN
    RETURN NULL;
END
$$;
