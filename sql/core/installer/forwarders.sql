-- Forwarders: functions and views that only pass a call on. The planner inlines them, so they cost nothing.

-- Makes a function with the arguments and result of "model" that calls "target" with as many of them as that
-- takes. Arguments and columns go by their places, since a function gains or loses them only at the end.
CREATE OR REPLACE FUNCTION _write_forwarder(name text, model oid, target oid) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET array_nulls = on SET standard_conforming_strings = on
AS $$
DECLARE
    routine pg_proc := (SELECT p FROM pg_proc AS p WHERE oid = model);
    call text := (
        SELECT format('%s.%I(%s)', pronamespace::regnamespace, proname,
                      (SELECT string_agg('$' || n, ', ') FROM generate_series(1, least(pronargs, routine.pronargs)) AS n))
        FROM pg_proc WHERE oid = target);
    columns text := (SELECT string_agg('column_' || place, ', ')
                     FROM unnest(routine.proargmodes) WITH ORDINALITY AS listed (mode, place) WHERE mode IN ('o', 't'));
    query text := coalesce('SELECT ' || columns || format(' FROM %s AS forwarded (%s)', call, columns), 'SELECT ' || call);
BEGIN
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

-- Gives the grants of a function that was set aside to those that have its name now, which it returns. If
-- "forwards", it also passes its calls on, and leaves it to them to check the caller.
CREATE OR REPLACE FUNCTION _hand_down(former oid, forwards boolean) RETURNS oid[]
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    old pg_proc := (SELECT p FROM pg_proc AS p WHERE oid = former);
    successors oid[] := ARRAY(SELECT oid FROM pg_proc
                              WHERE proname = substring(old.proname FROM '^_former_[0-9]+_(.*)')::name
                                AND pronamespace = old.pronamespace ORDER BY pronargs DESC);
BEGIN
    EXECUTE concat((
        SELECT string_agg(format(CASE oid WHEN former THEN 'GRANT EXECUTE ON ROUTINE %s TO %s %s'
                                          ELSE 'REVOKE ALL ON ROUTINE %s FROM %s' END, successor::regprocedure,
                                 CASE WHEN grantee = 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
                                 CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END), ';' ORDER BY oid = former)
        FROM unnest(successors) AS successor, pg_proc, aclexplode(coalesce(proacl, acldefault('f', proowner)))
        WHERE oid IN (former, successor) AND grantee <> proowner));
    -- Nothing can be bound to a procedure.
    IF forwards AND old.prokind = 'f' THEN
        PERFORM _write_forwarder(format('%s.%I', old.pronamespace::regnamespace, old.proname), former, successors[1]);
        EXECUTE format('GRANT EXECUTE ON FUNCTION %s TO PUBLIC', former::regprocedure);
    END IF;
    RETURN successors;
END
$$;

-- A query for one row of NULLs that has the columns of a view, and so can replace it.
CREATE OR REPLACE FUNCTION _null_row_query(view regclass) RETURNS text
LANGUAGE sql STABLE
RETURN (SELECT 'SELECT ' || string_agg(format('NULL::%s %s AS %I', format_type(atttypid, atttypmod),
                                              'COLLATE ' || nullif(attcollation, 0)::regcollation, attname),
                                       ', ' ORDER BY attnum)
        FROM pg_attribute WHERE attrelid = view);
