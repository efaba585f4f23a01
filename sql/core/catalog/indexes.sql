-- Finding indexes. There is no registry to share between roles or to drift: an index is a schema that
-- holds our tables, and what it reads is recorded in PostgreSQL's own dependencies.

CREATE OR REPLACE VIEW _index_schemas AS
SELECT namespace.oid AS schema, nspname::text COLLATE "default" AS name, nspowner AS owner,
       -- NULL once DROP ... CASCADE has taken the table or an indexed column.
       (SELECT min(tgrelid)::regclass FROM pg_proc JOIN pg_trigger ON tgfoid = pg_proc.oid
        WHERE proname = '_after_row' AND pronamespace = namespace.oid
          AND EXISTS (SELECT FROM pg_class WHERE relname = '_source' AND relnamespace = namespace.oid)
       ) AS source
FROM pg_class JOIN pg_namespace AS namespace ON namespace.oid = relnamespace
WHERE relname = '_folding_transaction' AND relkind = 'S';

-- The present name of the column that one of an index's functions reads.
CREATE OR REPLACE FUNCTION _column_read_by(schema oid, function name) RETURNS text
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN (SELECT attname FROM pg_proc
            JOIN pg_depend ON classid = 'pg_proc'::regclass AND objid = pg_proc.oid
                          AND refclassid = 'pg_class'::regclass
            JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid
            WHERE proname = function AND pronamespace = schema);
END
$$;

-- Any role can make a schema that looks like an index. Calling only SECURITY DEFINER functions there
-- means that its code never runs with our caller's rights.
CREATE OR REPLACE FUNCTION _can_call_safely(schema oid, function name) RETURNS boolean
LANGUAGE sql STABLE
RETURN has_schema_privilege(schema, 'USAGE') AND coalesce(
    (SELECT every(prosecdef AND pronargs = 0 AND has_function_privilege(oid, 'EXECUTE')
                  AND prorettype = 'jsonb'::regtype)
     FROM pg_proc WHERE proname = function AND pronamespace = schema), false);

-- What such a function returns; NULL if the caller may not run it.
CREATE OR REPLACE FUNCTION _ask(schema oid, function name) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    answer jsonb;
BEGIN
    IF _can_call_safely(schema, function) THEN
        EXECUTE format('SELECT %s.%I()', schema::regnamespace, function) INTO answer;
    END IF;
    RETURN answer;
END
$$;

-- What marks the objects that an index has put on its table.
CREATE OR REPLACE FUNCTION _name_prefix(index text) RETURNS text
LANGUAGE sql STABLE
RETURN 'pgir_' || left(to_hex(_digest(index)), 8) || '_';

CREATE OR REPLACE VIEW indexes AS
SELECT name, source, _column_read_by(schema, '_id') AS key,
       ARRAY(SELECT _column_read_by(schema, '_field_' || field)
             FROM generate_series(1, jsonb_array_length(summary -> 'weights')) AS field) AS fields,
       ARRAY(SELECT jsonb_array_elements(summary -> 'weights')::int) AS weights,
       summary ->> 'analyzer' AS analyzer,
       CASE WHEN sees_all THEN (summary ->> 'documents')::bigint END AS documents,
       (SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class
        WHERE relnamespace = schema AND relkind = 'r') AS size,
       CASE WHEN sees_all THEN (summary ->> 'pending')::bigint END AS pending
FROM _index_schemas,
     LATERAL (SELECT CASE WHEN source IS NOT NULL THEN _ask(schema, '_summary') END AS summary OFFSET 0) AS s,
     LATERAL (SELECT has_any_column_privilege(source, 'SELECT') AND NOT row_security_active(source)
              AS sees_all) AS reader;
COMMENT ON VIEW indexes IS
    'Every index: what it reads, its documents, its size in bytes and its changes not yet folded in.';
GRANT SELECT ON indexes, _index_schemas TO PUBLIC;

-- The user's own objects that DROP SCHEMA ... CASCADE would take along, as a list to show them.
CREATE OR REPLACE FUNCTION _dependents(schema oid) RETURNS text
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH members AS (
        SELECT classid, objid FROM pg_depend
        WHERE refclassid = 'pg_namespace'::regclass AND refobjid = schema
        UNION ALL
        SELECT 'pg_type'::regclass, oid FROM pg_type WHERE typnamespace = schema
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
          WHERE relnamespace = schema AND relkind IN ('r', 'p', 'm') AND relname NOT IN (
              '_definition', '_totals', '_terms', '_documents', '_keys', '_words', '_log')) AS theirs
    WHERE classid <> 'pg_class'::regclass
       OR NOT EXISTS (SELECT FROM pg_class WHERE oid = objid AND relnamespace = schema AND relkind = 'c');
END;
