-- Who may use an index's objects. Users grant on their table alone: everyone may try to read the index,
-- and its views then ask for the right to read the table.

CREATE OR REPLACE FUNCTION _installer() RETURNS regrole
LANGUAGE sql STABLE
RETURN (SELECT relowner FROM pg_class WHERE oid = 'alembic_version'::regclass);

-- Everything in a schema that can be granted, and to whom the rule grants it; NULL stands for nobody.
CREATE OR REPLACE FUNCTION _grantable(schema oid)
RETURNS TABLE (catalog oid, object oid, kind text, owner oid, acl aclitem[], privilege text, grantee text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT tableoid, oid, 'SCHEMA', nspowner, nspacl, 'USAGE', 'PUBLIC'
    FROM pg_namespace WHERE oid = schema
    UNION ALL
    -- A store's view is safe to read if it checks its reader, or has only its reader's rights.
    SELECT tableoid, oid, 'TABLE', relowner, relacl, 'SELECT',
           CASE WHEN relkind = 'v' AND (reloptions::text ~ 'security_(barrier|invoker)=(true|on)'
                                        OR NOT relname ^@ '_' AND _named_by(schema, '_index') IS NULL)
                     OR relname = '_synonym_sets'  -- which has a policy
                THEN 'PUBLIC' END
    FROM pg_class WHERE oid = ANY (_members(schema, 'pg_class')) AND relkind IN ('r', 'p', 'v', 'S')
    UNION ALL
    -- A function either checks its caller or can do only what its caller could.
    SELECT tableoid, oid, 'ROUTINE', proowner, proacl, 'EXECUTE',
           CASE WHEN proname = '_refresh' THEN _installer()::text
                WHEN prorettype <> 'trigger'::regtype AND proname NOT IN ('maintain', 'rebuild', 'verify')
                THEN 'PUBLIC' END
    FROM pg_proc WHERE oid = ANY (_members(schema, 'pg_proc'));
END;

-- Gives a schema's objects exactly the rule's grants, whatever default privileges gave them. The settled
-- ones keep what their owner has granted or revoked since.
CREATE OR REPLACE FUNCTION _grant_by_rule(schema oid, settled oid[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    command text;
BEGIN
    FOR command IN
        WITH objects AS MATERIALIZED (
            SELECT *, (pg_identify_object(catalog, object, 0)).identity AS name FROM _grantable(schema)
            WHERE object <> ALL (settled)
              -- Everyone may run a new function, unless default privileges say otherwise.
              AND (kind = 'ROUTINE' AND acl IS NULL AND grantee = 'PUBLIC') IS NOT TRUE
        )
        SELECT format('REVOKE ALL ON %s %s FROM %s CASCADE', kind, string_agg(DISTINCT name, ', '),
                      CASE WHEN held.grantee = 0 THEN 'PUBLIC' ELSE held.grantee::regrole::text END)
        FROM objects,
             aclexplode(coalesce(acl, CASE WHEN kind = 'ROUTINE' THEN acldefault('f', owner) END)) AS held
        WHERE held.grantee <> owner GROUP BY kind, held.grantee
        UNION ALL
        SELECT format('GRANT %s ON %s %s TO %s', privilege, kind, string_agg(name, ', '), grantee)
        FROM objects WHERE grantee IS NOT NULL GROUP BY privilege, kind, grantee
        ORDER BY 1 DESC
    LOOP
        EXECUTE command;
    END LOOP;
END
$$;

CREATE OR REPLACE FUNCTION _objects_in(schema oid) RETURNS oid[]
LANGUAGE sql STABLE
RETURN ARRAY(SELECT object FROM _grantable(schema));

-- A restore without grants lets everyone call every function, and nobody into the store.
CREATE OR REPLACE FUNCTION _has_lost_grants(index _index_schemas) RETURNS boolean
LANGUAGE sql STABLE
RETURN EXISTS (SELECT FROM pg_namespace WHERE oid = index.store AND nspacl IS NULL)
       OR EXISTS (SELECT FROM pg_proc WHERE proname = '_refresh' AND proargtypes = ''
                  AND pronamespace = index.schema AND has_function_privilege('public', oid, 'EXECUTE'));
