-- Removing the functions, views and types that an upgrade has superseded, once nothing needs them.

CREATE OR REPLACE FUNCTION _leftovers(schema oid)
RETURNS TABLE (catalog regclass, object oid, kind text, identity text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT tableoid, oid, 'ROUTINE', (pg_identify_object(tableoid, oid, 0)).identity FROM pg_proc
    WHERE oid = ANY (_members(schema, 'pg_proc'))
      AND (proname ^@ '_former_' OR obj_description(oid, 'pg_proc') = 'Obsolete')
    UNION ALL
    SELECT tableoid, oid, 'VIEW', oid::regclass::text FROM pg_class
    WHERE oid = ANY (_views_in(schema)) AND obj_description(oid, 'pg_class') = 'Obsolete'
    UNION ALL
    SELECT 'pg_type'::regclass, type, 'TYPE', type::text FROM _private_types()
    WHERE schema = 'pgir'::regnamespace AND obj_description(type, 'pg_type') = 'Obsolete';
END;

-- The views and functions that are bound to a former function, and how to define them anew.
-- Defining can run their owner's code, so those of other roles are left to call through the forwarder.
CREATE OR REPLACE FUNCTION _bound_to(former oid) RETURNS TABLE (view regclass, definition text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT DISTINCT bound_view.oid,
           CASE WHEN routine.oid IS NOT NULL THEN pg_get_functiondef(routine.oid)
                ELSE format('CREATE OR REPLACE VIEW %s %s AS %s', bound_view.oid::regclass,
                            'WITH (' || array_to_string(reloptions, ', ') || ')',
                            pg_get_viewdef(bound_view.oid)) END
    FROM pg_depend
    LEFT JOIN pg_rewrite AS rule ON classid = 'pg_rewrite'::regclass AND rule.oid = objid
    LEFT JOIN pg_class AS bound_view ON bound_view.oid = ev_class AND relkind = 'v' AND rulename = '_RETURN'
    LEFT JOIN pg_proc AS routine ON classid = 'pg_proc'::regclass AND routine.oid = objid
                                AND routine.prokind <> 'a'
    WHERE refclassid = 'pg_proc'::regclass AND refobjid = former
      AND pg_get_userbyid(coalesce(relowner, routine.proowner))
          IN (current_user, pg_get_userbyid(_installer()))
      AND pg_has_role(coalesce(relowner, routine.proowner), 'USAGE');
END;

-- PostgreSQL can bind a view to another function only by defining it anew. A former function's name has its
-- OID in it, so it stands in a definition only where it is called.
CREATE OR REPLACE FUNCTION _bind_to_successors(schema oid) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET standard_conforming_strings = on SET array_nulls = on AS $$
DECLARE
    formers oid[] := ARRAY(SELECT oid FROM pg_proc WHERE oid = ANY (_members(schema, 'pg_proc'))
                           AND NOT _name_before(proname) ^@ '_' ORDER BY oid);
    former name;
    definition text;
BEGIN
    PERFORM _lock_gently(ARRAY(SELECT view FROM unnest(formers) AS each, _bound_to(each) WHERE view IS NOT NULL));
    FOR number IN 1 .. cardinality(formers) LOOP
        FOR former, definition IN SELECT proname, bound.definition FROM pg_proc, _bound_to(oid) AS bound
                                  WHERE oid = formers[number] LOOP
            BEGIN
                EXECUTE replace(definition, former, _name_before(former));
            EXCEPTION WHEN syntax_error_or_access_rule_violation OR feature_not_supported THEN
                NULL;  -- it does not fit the successor, and keeps the forwarder
            END;
        END LOOP;
    END LOOP;
END
$$;

-- A view's own rule does not count as a use of it. Whatever uses its row type, or a type's array, does.
CREATE OR REPLACE FUNCTION _is_used(catalog oid, object oid) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN EXISTS (SELECT FROM pg_depend
                   WHERE refclassid = catalog AND refobjid = object AND deptype = 'n'
                     AND (classid, objid) NOT IN (SELECT tableoid, oid FROM pg_rewrite
                                                  WHERE ev_class = object))
        OR EXISTS (SELECT FROM pg_depend
                   WHERE refclassid = 'pg_type'::regclass AND deptype = 'n'
                     AND refobjid IN (
                         SELECT reltype FROM pg_class WHERE oid = object AND tableoid = catalog
                         UNION ALL SELECT typarray FROM pg_type WHERE oid = object AND tableoid = catalog));
END
$$;

CREATE OR REPLACE FUNCTION _unused_leftovers(schema oid) RETURNS TABLE (kind text, identity text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT kind, identity FROM _leftovers(schema)
    WHERE NOT _is_used(catalog, object);
END;

CREATE OR REPLACE FUNCTION _drop_leftovers(schema oid) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    commands text;
BEGIN
    PERFORM _bind_to_successors(schema);
    -- Each round frees those that only the last round's were bound to.
    LOOP
        commands := (SELECT string_agg(format('DROP %s %s', kind, identity), ';')
                     FROM _unused_leftovers(schema));
        EXIT WHEN commands IS NULL;
        EXECUTE commands;
    END LOOP;
END
$$;
