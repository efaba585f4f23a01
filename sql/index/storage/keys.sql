-- The key in dynamic SQL on the table, where its columns must have the names that they have now.

-- In order. Only the dependency is read from a table, so the names are those of now even under an older snapshot.
CREATE OR REPLACE FUNCTION _key_names() RETURNS text[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    names text[] := '{}';
BEGIN
    WHILE to_regproc('@store@._key_' || cardinality(names) + 1) IS NOT NULL LOOP
        names := names || (SELECT (pg_identify_object_as_address(refclassid, refobjid, refobjsubid)).object_names[3]
                           FROM pg_depend WHERE classid = 'pg_proc'::regclass AND refobjsubid > 0
                             AND objid = to_regproc('@store@._key_' || cardinality(names) + 1));
    END LOOP;
    RETURN names;
END
$$;

CREATE OR REPLACE FUNCTION _key_columns(alias text) RETURNS text
LANGUAGE sql STABLE
RETURN (SELECT string_agg(format('%s.%I', alias, name), ', ') FROM unnest(_key_names()) AS name);

CREATE OR REPLACE FUNCTION _has_composite_key() RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN 'KEY_TYPE' = 'jsonb';

-- _tie_order(id) is what orders equal scores. A text key has collation "C", but JSON compares its strings by the
-- database's collation. So a composite key with text in it orders as a row of its parts.
DO $$
DECLARE
    code record;
BEGIN
    SELECT bool_or(is_text) AS has_text,
           string_agg(format('key_%s %s', n, CASE WHEN is_text THEN 'text COLLATE "C"' ELSE 'jsonb' END), ', ')
               AS declared,
           string_agg(format('id %s %s', CASE WHEN is_text THEN '->>' ELSE '->' END, n), ', ') AS parts
    INTO code
    FROM pg_proc, generate_series(0, pronargs - 1) AS n,
         LATERAL (SELECT typcategory IN ('S', 'E') AS is_text FROM pg_type WHERE oid = proargtypes[n]) AS kind
    WHERE pg_proc.oid = to_regproc('@store@.make_key');
    IF code.has_text IS NOT TRUE THEN
        CREATE OR REPLACE FUNCTION _tie_order(id _key) RETURNS _key LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN id;
    ELSIF to_regtype('@store@._key_parts') IS NULL THEN
        EXECUTE format($sql$
            CREATE TYPE _key_parts AS (%s);
            CREATE FUNCTION _tie_order(id _key) RETURNS _key_parts LANGUAGE sql IMMUTABLE PARALLEL SAFE
                RETURN ROW(%s)::_key_parts;
            CREATE INDEX ON _documents (_tie_order(id));
            $sql$, code.declared, code.parts);
    END IF;
END
$$;

-- The row's key.
CREATE OR REPLACE FUNCTION _key_of(alias text) RETURNS text
LANGUAGE sql
RETURN format(CASE WHEN _has_composite_key() THEN '@store@.make_key(%s)' ELSE '%s::KEY_TYPE' END,
              _key_columns(alias));

-- A key as values to compare with those columns.
CREATE OR REPLACE FUNCTION _key_values(key text) RETURNS text
LANGUAGE sql STABLE
RETURN format(CASE WHEN _has_composite_key() THEN 'SELECT * FROM @store@.split_key(%s)' ELSE '%s' END, key);

-- The condition that the row's key is in an array of keys, so written that the table's index can serve.
CREATE OR REPLACE FUNCTION _key_among(alias text, keys text) RETURNS text
LANGUAGE sql
RETURN format(CASE WHEN _has_composite_key()
                   THEN '(%s) IN (SELECT split.* FROM unnest(%s) AS given, @store@.split_key(given) AS split)'
                   ELSE '%s::KEY_TYPE = ANY (%s)' END, _key_columns(alias), keys);

-- What to select from to read some columns or paths in the rows with an array of keys, where NULL stands for all.
-- It may have other rows too.
CREATE OR REPLACE FUNCTION _table_for(keys text, VARIADIC names text[]) RETURNS text
LANGUAGE sql STABLE
RETURN _table()::text;
