-- What PostgreSQL checks when a query names a table, but not when it runs a view or a plan that it has kept.

-- IMMUTABLE, since a plan that names a table is made again when the table moves.
CREATE OR REPLACE FUNCTION _schema_of(source regclass) RETURNS oid
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN (pg_identify_object('pg_class'::regclass, source, 0)).schema::regnamespace;
END
$$;

CREATE OR REPLACE FUNCTION _refuse_schema(schema regnamespace) RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RAISE insufficient_privilege USING MESSAGE = format('permission denied for schema %s', schema);
END
$$;

-- True, or an error. PostgreSQL checks a schema only as it looks a name up, and a view has done that already.
CREATE OR REPLACE FUNCTION _check_schema_usage(source regclass) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN has_schema_privilege(_schema_of(source), 'USAGE') OR _refuse_schema(_schema_of(source));

-- {role: whether the current one holds it}, for the roles that the policies name; NULL if no policy binds it.
CREATE OR REPLACE FUNCTION _roles_when_planned(source regclass) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN (SELECT coalesce(jsonb_object_agg(role, _holds_role(role)), '{}')
            FROM pg_policy, unnest(polroles) AS role WHERE polrelid = source AND role <> 0
            HAVING row_security_active(source));
END
$$;

CREATE OR REPLACE FUNCTION _discard_plans() RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    DISCARD PLANS;
END
$$;

CREATE OR REPLACE FUNCTION _has_same_roles(planned jsonb) RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL RESTRICTED SET search_path FROM CURRENT AS $$
BEGIN
    IF planned IS NULL OR EXISTS (SELECT FROM jsonb_each(planned) WHERE _holds_role(key::oid) <> value::boolean) THEN
        PERFORM _discard_plans();
        RETURN false;
    END IF;
    RETURN true;
END
$$;

-- Whether the running plan has the reader's present policies. Older minor releases of PostgreSQL keep a plan
-- after its role has joined or left a group. If so, the session's next plans are made anew.
CREATE OR REPLACE FUNCTION _is_plan_current(source regclass) RETURNS boolean
LANGUAGE sql STABLE PARALLEL RESTRICTED
RETURN NOT row_security_active(source) OR _roles_when_planned(source) IS NOT DISTINCT FROM '{}'
       OR _has_same_roles(_roles_when_planned(source));

CREATE OR REPLACE FUNCTION _refuse_old_plan() RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    RAISE serialization_failure USING
        MESSAGE = 'your roles have changed since this statement was planned', HINT = 'Run it again.';
END
$$;
