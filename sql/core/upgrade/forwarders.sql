-- Forwarders: functions and views that only pass a call on. The planner inlines them, so they cost nothing.

-- Makes a function with the arguments and result of "model" that calls "target" with them.
CREATE OR REPLACE FUNCTION _write_forwarder(name text, model oid, target text) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET array_nulls = on SET standard_conforming_strings = on
AS $$
DECLARE
    routine pg_proc := (SELECT p FROM pg_proc AS p WHERE oid = model);
    -- A composite key's functions bear the names of its columns, which may have been renamed.
    by_place boolean := target ~ '[.](make|split)_key$';
    arguments text;
    columns text;
    query text;
BEGIN
    SELECT string_agg(format(CASE WHEN by_place THEN '$%2$s' ELSE '%I => $%s' END, argument, place), ', '
                      ORDER BY place) FILTER (WHERE is_input),
           string_agg(format('forwarded.%I', argument), ', ' ORDER BY place) FILTER (WHERE NOT is_input)
    INTO arguments, columns
    FROM (SELECT argument, is_input, row_number() OVER (PARTITION BY is_input ORDER BY ordinality) AS place
          FROM unnest(routine.proargnames, routine.proargmodes) WITH ORDINALITY AS named (argument, mode),
               coalesce(mode NOT IN ('o', 't'), true) AS is_input) AS numbered;
    query := CASE WHEN columns IS NULL THEN format('SELECT %s(%s)', target, arguments)
                  ELSE format('SELECT %s FROM %s(%s) AS forwarded',
                              CASE WHEN by_place THEN '*' ELSE columns END, target, arguments) END;
    EXECUTE format(
        'CREATE OR REPLACE FUNCTION %s(%s) RETURNS %s LANGUAGE sql %s PARALLEL %s %s %s',
        name, pg_get_function_arguments(model), pg_get_function_result(model),
        CASE routine.provolatile WHEN 'i' THEN 'IMMUTABLE' WHEN 's' THEN 'STABLE' ELSE 'VOLATILE' END,
        CASE routine.proparallel WHEN 's' THEN 'SAFE' WHEN 'r' THEN 'RESTRICTED' ELSE 'UNSAFE' END,
        CASE WHEN routine.proretset THEN 'ROWS ' || routine.prorows END,
        -- A body cannot be bound while an argument's type is open.
        CASE WHEN EXISTS (SELECT FROM pg_type WHERE oid = ANY (routine.proargtypes) AND typtype = 'p')
             THEN format('AS %L', query) ELSE format('BEGIN ATOMIC %s; END', query) END);
END
$$;

-- What a caller relies on. CREATE OR REPLACE can change anything else.
CREATE OR REPLACE FUNCTION _call_signature(routine oid) RETURNS text
LANGUAGE sql STABLE
RETURN format('(%s) %s', pg_get_function_identity_arguments(routine), pg_get_function_result(routine));

-- Makes way for a function of the same name. Whatever is bound to this one goes on calling it.
CREATE OR REPLACE FUNCTION _set_aside(routine oid) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    EXECUTE (SELECT format('ALTER ROUTINE %s RENAME TO %I', oid::regprocedure,
                           format('_former_%s_%s', oid, proname))
             FROM pg_proc WHERE oid = routine);
END
$$;

-- The name that a function had before it was set aside, and that its successor has now. NULL for any other.
CREATE OR REPLACE FUNCTION _name_before(former name) RETURNS name
LANGUAGE sql IMMUTABLE
RETURN substring(former FROM '^_former_[0-9]+_(.*)');

-- More than one, if that name is overloaded.
CREATE OR REPLACE FUNCTION _successors(former oid) RETURNS oid[]
LANGUAGE sql STABLE
RETURN ARRAY(SELECT new.oid FROM pg_proc AS old JOIN pg_proc AS new USING (pronamespace)
             WHERE old.oid = former AND new.proname = _name_before(old.proname));

CREATE OR REPLACE FUNCTION _copy_grants(former oid, successor oid) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    command text;
BEGIN
    FOR command IN
        SELECT format(CASE WHEN oid = successor THEN 'REVOKE ALL ON ROUTINE %s FROM %s'
                           ELSE 'GRANT EXECUTE ON ROUTINE %s TO %s %s' END,
                      successor::regprocedure,
                      CASE WHEN grantee = 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
                      CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END)
        FROM pg_proc, aclexplode(coalesce(proacl, acldefault('f', proowner)))
        WHERE oid IN (former, successor) AND grantee <> proowner
        ORDER BY oid = former
    LOOP
        EXECUTE command;
    END LOOP;
END
$$;

-- Has a function that was set aside pass its calls on. Nothing can be bound to a procedure.
CREATE OR REPLACE FUNCTION _forward_to_successor(former oid) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM _write_forwarder(format('%s.%I', pronamespace::regnamespace, proname), former,
                             format('%s.%I', pronamespace::regnamespace, _name_before(proname)))
    FROM pg_proc WHERE oid = former AND prokind = 'f';
END
$$;

-- A query for one row of NULLs that has the columns of a view, and so can replace it.
CREATE OR REPLACE FUNCTION _null_row_query(view regclass) RETURNS text
LANGUAGE sql STABLE
RETURN (SELECT 'SELECT ' || string_agg(format('NULL::%s %s AS %I', format_type(atttypid, atttypmod),
                                              'COLLATE ' || nullif(attcollation, 0)::regcollation, attname),
                                       ', ' ORDER BY attnum)
        FROM pg_attribute WHERE attrelid = view);
