-- Replacing the functions and views of schema pgir, while whatever is bound to the old ones goes on working.

-- The functions and views that the files of sql/core look after. The rest were made by format steps.
CREATE OR REPLACE FUNCTION _core_objects(steps text)
RETURNS TABLE (object oid, kind text, name name, identity text, signature text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT oid, 'ROUTINE', proname, oid::regprocedure::text, _call_signature(oid) FROM pg_proc
    WHERE oid = ANY (_members('pgir'::regnamespace, 'pg_proc')) AND NOT proname ^@ '_former_'
      AND steps !~ format('CREATE \w+ (pgir\.)?%s\(', proname)
    UNION ALL
    SELECT oid, 'VIEW', relname, oid::regclass::text, '' FROM pg_class
    WHERE oid = ANY (_views_in('pgir'::regnamespace));
END;

-- What the files would make of an empty schema, learnt by running them and taking that back.
CREATE OR REPLACE FUNCTION _rehearse(files text[], steps text, OUT identities text[], OUT signatures text[])
LANGUAGE plpgsql SET search_path FROM CURRENT SET check_function_bodies = off AS $$
DECLARE
    command text;
BEGIN
    FOREACH command IN ARRAY ARRAY(
        SELECT format('ALTER %s %s RENAME TO _former_%s', kind, identity, object)
        FROM _core_objects(steps) ORDER BY kind
    ) || files LOOP
        EXECUTE command;
    END LOOP;
    SELECT array_agg(identity), array_agg(name || signature) INTO identities, signatures
    FROM _core_objects(steps);
    RAISE SQLSTATE 'UNDO1';
EXCEPTION WHEN SQLSTATE 'UNDO1' THEN
    RETURN;
END
$$;

-- Runs the files. An old public function whose arguments have changed forwards to the new one. An old
-- private one is only marked, since indexes of the old format call it until they are rebuilt.
CREATE OR REPLACE FUNCTION _replace_core(files text[], steps text) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET standard_conforming_strings = on SET array_nulls = on AS $$
DECLARE
    is_upgrade boolean := to_regclass('pgir.indexes') IS NOT NULL;
    coming record;
    old record;
    file text;
    superseded oid[] := '{}';
    withheld oid[] := ARRAY(SELECT object FROM _core_objects(steps)
                            WHERE CASE WHEN kind = 'ROUTINE' AND NOT name ^@ '_'
                                       THEN NOT has_function_privilege('public', object, 'EXECUTE') END);
BEGIN
    IF is_upgrade THEN
        coming := _rehearse(files, steps);
        FOR old IN SELECT * FROM _core_objects(steps) WHERE name || signature <> ALL (coming.signatures) LOOP
            IF old.kind = 'ROUTINE' AND NOT old.name ^@ '_'
               AND EXISTS (SELECT FROM unnest(coming.signatures) AS new WHERE new ^@ (old.name || '(')) THEN
                superseded := superseded || old.object;
                PERFORM _set_aside(old.object);
            ELSIF old.identity = ANY (coming.identities) THEN
                PERFORM _set_aside(old.object);
            ELSIF old.name ^@ '_' THEN
                EXECUTE format('COMMENT ON %s %s IS %L', old.kind, old.identity, 'Obsolete');
            END IF;
        END LOOP;
    END IF;
    -- Those that the files declare lose the mark again.
    FOR old IN SELECT type FROM _private_types() LOOP
        EXECUTE format('COMMENT ON TYPE %s IS %L', old.type, 'Obsolete');
    END LOOP;
    FOREACH file IN ARRAY files LOOP
        EXECUTE file;
    END LOOP;
    FOR old IN SELECT unnest(withheld)::regprocedure AS routine LOOP
        EXECUTE format('REVOKE EXECUTE ON ROUTINE %s FROM PUBLIC', old.routine);
    END LOOP;
    PERFORM _hand_down(unnest(superseded), forwards => true);
END
$$;
