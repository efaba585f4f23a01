-- Dropping an index.

-- The user's own objects that dropping these schemas would take along, as a list to show them.
CREATE OR REPLACE FUNCTION _dependents(schemas oid[]) RETURNS text
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH members AS (
        SELECT classid, objid FROM pg_depend
        WHERE refclassid = 'pg_namespace'::regclass AND refobjid = ANY (schemas)
        UNION ALL
        SELECT 'pg_type'::regclass, oid FROM pg_type WHERE typnamespace = ANY (schemas)
    ),
    -- A view depends on things through its rule.
    users AS (
        SELECT CASE WHEN ev_class IS NULL THEN d.classid ELSE 'pg_class'::regclass END AS classid,
               coalesce(ev_class, d.objid) AS objid
        FROM members
        JOIN pg_depend AS d ON (refclassid, refobjid) = (members.classid, members.objid) AND deptype = 'n'
        LEFT JOIN pg_rewrite ON d.classid = 'pg_rewrite'::regclass AND pg_rewrite.oid = d.objid
        WHERE d.classid <> 'pg_trigger'::regclass
    )
    SELECT string_agg(pg_describe_object(classid, objid, 0), ', ')
    FROM ((SELECT * FROM users EXCEPT SELECT * FROM members)
          UNION
          SELECT 'pg_class'::regclass, oid FROM pg_class
          WHERE relnamespace = ANY (schemas) AND relkind IN ('r', 'p', 'm') AND NOT relname ^@ '_') AS theirs
    WHERE classid <> 'pg_class'::regclass
       OR NOT EXISTS (SELECT FROM pg_class
                      WHERE oid = objid AND relnamespace = ANY (schemas) AND relkind = 'c');
END;

CREATE OR REPLACE FUNCTION drop_index(name text, if_exists boolean DEFAULT false) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET client_min_messages = warning AS $$
DECLARE
    index _index_schemas := (SELECT i FROM _index_schemas AS i WHERE i.name = drop_index.name);
    schemas oid[];
    dependents text;
BEGIN
    IF index.schema IS NULL THEN
        IF if_exists THEN
            RETURN;
        END IF;
        RAISE undefined_object USING
            MESSAGE = format('index %L does not exist', name), HINT = 'pgir.indexes lists them.';
    ELSIF NOT pg_has_role(index.owner, 'USAGE') THEN
        RAISE insufficient_privilege USING MESSAGE = format('only the owner of index %L can drop it', name);
    END IF;
    IF index.source IS NOT NULL THEN
        EXECUTE format('LOCK ONLY %s', index.source);
    END IF;
    schemas := index.schema || ARRAY(SELECT store FROM _stores WHERE schema = index.schema);
    dependents := _dependents(schemas);
    IF dependents IS NOT NULL THEN
        RAISE dependent_objects_still_exist USING
            MESSAGE = format('cannot drop index %L: it would take with it %s', name, dependents),
            HINT = 'Drop or move those first.';
    END IF;
    EXECUTE format('DROP SCHEMA %s CASCADE', array_to_string(schemas::regnamespace[], ', '));
END
$$;
COMMENT ON FUNCTION drop_index IS 'Removes an index and its triggers, never the table''s rows.';
