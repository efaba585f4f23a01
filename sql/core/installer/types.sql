-- Private composite types that no table stores. They are declared beside their code, and replaced with it.

CREATE OR REPLACE FUNCTION _private_types() RETURNS TABLE (type regtype, name name)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT reltype, relname FROM pg_class
    WHERE relnamespace = 'pgir'::regnamespace AND relkind = 'c' AND relname ^@ '_';
END;

CREATE OR REPLACE FUNCTION _shape_of(type regtype) RETURNS text
LANGUAGE sql STABLE
RETURN (SELECT array_agg((attname, atttypid, atttypmod, attcollation) ORDER BY attnum)::text
        FROM pg_type JOIN pg_attribute ON attrelid = typrelid WHERE pg_type.oid = type AND NOT attisdropped);

-- Whatever is bound to the type stays bound to it, under another name, until nothing needs it.
CREATE OR REPLACE FUNCTION _set_type_aside(type regtype) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM _set_aside(routine.oid)
    FROM pg_proc AS routine, pg_type AS old
    WHERE old.oid = type AND routine.oid = ANY (_members('pgir'::regnamespace, 'pg_proc'))
      AND NOT proname ^@ '_former_'
      AND (prorettype || coalesce(proallargtypes, proargtypes::oid[])) && ARRAY[old.oid, old.typarray];
    EXECUTE format('ALTER TYPE %s RENAME TO %I', type, '_former_' || type::oid);
END
$$;

-- CREATE OR REPLACE TYPE, which PostgreSQL lacks. "attributes" is what stands in CREATE TYPE's brackets.
CREATE OR REPLACE FUNCTION _define_type(name name, attributes text) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    old regtype := (SELECT type FROM _private_types() AS present WHERE present.name = _define_type.name);
BEGIN
    IF old IS NOT NULL THEN
        EXECUTE format(E'CREATE TYPE _wanted AS (%s\n)', attributes);
        IF _shape_of(old) = _shape_of(to_regtype('_wanted')) THEN
            EXECUTE format('DROP TYPE _wanted; COMMENT ON TYPE %s IS NULL', old);
            RETURN;
        END IF;
        DROP TYPE _wanted;
        PERFORM _set_type_aside(old);
    END IF;
    EXECUTE format(E'CREATE TYPE %I AS (%s\n)', name, attributes);
END
$$;

-- Such a store cannot have its functions replaced where they stand, and is rebuilt.
CREATE OR REPLACE FUNCTION _uses_former_type(store oid) RETURNS boolean
LANGUAGE sql STABLE
RETURN EXISTS (SELECT FROM pg_type AS former
               JOIN pg_depend ON refclassid = 'pg_type'::regclass AND refobjid IN (former.oid, typarray)
               WHERE typname ~ '^_former_' AND typnamespace = 'pgir'::regnamespace
                 AND (pg_identify_object(classid, objid, 0)).schema = store::regnamespace::text);
