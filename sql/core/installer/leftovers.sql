-- Removing the functions, views and types that an upgrade has superseded. PostgreSQL knows which of them are
-- still needed, and refuses to drop those.

CREATE OR REPLACE FUNCTION _drop_leftovers(schema oid) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    has_dropped boolean := true;
    command text;
BEGIN
    -- Each round frees those that only the last round's were bound to.
    WHILE has_dropped LOOP
        has_dropped := false;
        FOR command IN
            SELECT format('DROP %s %s', replace(type, 'composite ', ''), identity)
            FROM pg_depend, pg_identify_object(classid, objid, 0) AS object
            WHERE refclassid = 'pg_namespace'::regclass AND refobjid = _drop_leftovers.schema
              AND object.schema = refobjid::regnamespace::text
              AND (starts_with(identity, object.schema || '._former_')
                   OR (classid, objid, 'Obsolete') IN (SELECT classoid, objoid, description FROM pg_description))
            GROUP BY 1 ORDER BY max(objid) DESC
        LOOP
            BEGIN
                EXECUTE command;
                has_dropped := true;
            EXCEPTION WHEN dependent_objects_still_exist THEN
                NULL;
            END;
        END LOOP;
    END LOOP;
END
$$;
