-- Reading a table's row-level security, to learn whether an attribute's lists can stand for it.
--
-- If the policies read one column and are not volatile, rows that agree on that column are all visible or
-- all hidden. One row can then speak for a value. Nothing here decides what a reader may see: that row is
-- always put to the table's own policies.

CREATE OR REPLACE VIEW _reading_policies AS
SELECT oid AS policy, polrelid AS source, polpermissive AS is_permissive, polroles AS roles,
       polqual AS condition
FROM pg_policy WHERE polcmd IN ('r', '*') AND polqual IS NOT NULL;

CREATE OR REPLACE VIEW _policy_columns AS
SELECT policy, source, attname::text AS name
FROM _reading_policies
JOIN pg_depend ON classid = 'pg_policy'::regclass AND objid = policy
              AND refclassid = 'pg_class'::regclass AND refobjid = source
JOIN pg_attribute ON attrelid = source AND attnum = refobjsubid;

-- Whether a condition's verdict follows from the columns that it names, compared byte for byte.
CREATE OR REPLACE FUNCTION _depends_only_on_columns(condition text) RETURNS boolean
LANGUAGE sql STABLE
RETURN condition NOT LIKE '%:varattno 0 %'  -- the whole row
    AND NOT EXISTS (
        SELECT FROM regexp_matches(condition, ':(?:op)?funcid ([0-9]+)', 'g') AS found
        JOIN pg_proc ON oid = found[1]::oid WHERE provolatile = 'v')
    AND NOT EXISTS (
        SELECT FROM regexp_matches(condition, ':inputcollid ([0-9]+)', 'g') AS found
        JOIN pg_collation ON oid = found[1]::oid WHERE NOT collisdeterministic);

-- A query for the values that a condition lets through, if it has the form "column = something",
-- "column = ANY (something)" or "column IN (SELECT something)".
CREATE OR REPLACE FUNCTION _admitted_values(condition text, column_name text) RETURNS text
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    start text;
    rest text;
    listing text;
BEGIN
    FOREACH start IN ARRAY ARRAY[format('(%I ', column_name), format('((%I)::text ', column_name)] LOOP
        IF condition ^@ start THEN
            rest := left(substr(condition, length(start) + 1), -1);
        END IF;
    END LOOP;
    listing := CASE WHEN rest ^@ '= ANY (' THEN 'SELECT unnest' || substr(rest, 7)
                  WHEN rest ^@ '= ' THEN 'SELECT ' || substr(rest, 3)
                  WHEN rest ^@ 'IN (' THEN substr(rest, 4) END;
    IF listing IS NULL THEN
        RETURN NULL;
    END IF;
    listing := format('SELECT value::text FROM (%s) AS admitted (value)', listing);
    EXECUTE listing || ' LIMIT 0';
    RETURN listing;
EXCEPTION WHEN OTHERS THEN
    RETURN NULL;  -- such as a "something" that names the row again
END
$$;

-- For the current role: {"usable": false} if only the rows themselves can say what it sees. Otherwise the
-- "attribute" that decides, if any does, and perhaps a query for the only "values" worth trying.
-- VOLATILE, so that it reads the catalog as it is now, and not as the calling statement first saw it.
CREATE OR REPLACE FUNCTION _read_policies(table_id regclass, attributes jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    policies oid[] := ARRAY(
        SELECT policy FROM _reading_policies
        WHERE source = table_id AND EXISTS (
            SELECT FROM unnest(roles) AS role WHERE role = 0 OR pg_has_role(nullif(role, 0), 'USAGE')));
    columns text[] := ARRAY(SELECT DISTINCT name FROM _policy_columns WHERE policy = ANY (policies));
    attribute jsonb := attributes -> columns[1];
BEGIN
    IF cardinality(columns) > 1
       OR cardinality(columns) = 1 AND (attribute ->> 'kind' IN ('int8', 'text', 'uuid', 'bool', 'date')
                                        AND attribute -> 'is_array' = 'false') IS NOT TRUE
       OR EXISTS (SELECT FROM _reading_policies
                  WHERE policy = ANY (policies) AND NOT _depends_only_on_columns(condition::text)) THEN
        RETURN '{"usable": false}';
    END IF;
    -- Restrictive policies can only take values away.
    RETURN jsonb_strip_nulls(jsonb_build_object('usable', true, 'attribute', attribute, 'values', (
        SELECT string_agg(query, ' UNION ')
        FROM (SELECT _admitted_values(pg_get_expr(condition, source), columns[1]) AS query
              FROM _reading_policies
              WHERE policy = ANY (policies) AND is_permissive
                AND attribute ->> 'kind' IN ('int8', 'text', 'uuid') OFFSET 0) AS queries
        HAVING every(query IS NOT NULL))));
END
$$;

-- The terms of the values worth trying; NULL for all. It runs part of a policy, and so under the caller's
-- search path.
CREATE OR REPLACE FUNCTION _admitted_terms(policies jsonb) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    listed jsonb;
BEGIN
    IF policies ? 'values' THEN
        EXECUTE format('SELECT pg_catalog.to_jsonb(ARRAY(%s))', policies ->> 'values') INTO listed;
    END IF;
    RETURN CASE WHEN listed IS NOT NULL THEN pgir._terms_for(listed, policies -> 'attribute', '') END;
END
$$;
