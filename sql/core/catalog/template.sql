-- Running the files of sql/index in a store, at its creation and at every upgrade.

-- A policy on the user's table may call functions that count on the caller's search path. So whatever
-- can meet a policy runs under that path, and cannot pin its own. This writes the schema before each
-- private name in such a function, and before each call of a public one.
CREATE OR REPLACE FUNCTION _qualify_names(schema name) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET standard_conforming_strings = on AS $$
DECLARE
    -- Spelt so that no character of it means anything in a string or a format.
    quoted text := CASE WHEN quote_ident(schema) ~ '^\w+$' THEN schema::text ELSE (
        SELECT 'U&"' || string_agg('\+' || lpad(to_hex(ascii(letter)), 6, '0'), '') || '"'
        FROM string_to_table(schema, NULL) AS letter) END;
    prefixes jsonb := (
        SELECT jsonb_object_agg(name, CASE WHEN nspname = schema THEN quoted ELSE 'pgir' END || '.'
                                ORDER BY nspname = schema)
        FROM (SELECT proname || '(', pronamespace FROM pg_proc
              UNION ALL
              SELECT typname, typnamespace FROM pg_type WHERE typname ^@ '_' AND typcategory <> 'A'
                                                           OR typtype = 'd') AS objects (name, namespace)
        JOIN pg_namespace ON oid = namespace AND nspname IN (schema, 'pgir'));
    unpinned record;
BEGIN
    FOR unpinned IN
        SELECT oid, prosrc FROM pg_proc
        WHERE pronamespace = quote_ident(schema)::regnamespace
          AND prolang = (SELECT oid FROM pg_language WHERE lanname = 'plpgsql')
          AND NOT EXISTS (SELECT FROM unnest(proconfig) AS setting WHERE setting ^@ 'search_path=')
    LOOP
        EXECUTE replace(pg_get_functiondef(unpinned.oid), unpinned.prosrc, (
            SELECT string_agg(concat(prefixes ->> token[1], token[1]), '')
            FROM regexp_matches(unpinned.prosrc COLLATE "C",
                                '''[^'']*''|--[^\n]*|[.]?\w+\(?|[^''\w.-]+|.', 'g') AS token));
    END LOOP;
END
$$;

CREATE OR REPLACE FUNCTION _template_checksum() RETURNS text
LANGUAGE sql STABLE
RETURN (SELECT encode(sha256(convert_to(string_agg(body, '' ORDER BY name), 'UTF8')), 'hex') FROM _index_files);

-- The files have three tokens: @store@ for the store's name, KEY_TYPE, and KEY_COLLATION for the clause
-- that gives a text key its column's collation. Those named tables.sql run only in a new store.
CREATE OR REPLACE FUNCTION _run_template(schema name, with_tables boolean) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT
SET client_min_messages = warning SET array_nulls = on SET standard_conforming_strings = on
AS $$
DECLARE
    key pg_attribute := _column(format('%I._source', schema)::regclass, 'id');
    key_collation text := CASE WHEN key.attcollation = 0 THEN '' ELSE (
        SELECT format('COLLATE %s.%I', collnamespace::regnamespace, collname)
        FROM pg_collation WHERE oid = key.attcollation) END;
    body text;
BEGIN
    PERFORM _note(schema::regnamespace, '_template', _template_checksum());
    PERFORM _enter_schema(schema);
    FOR body IN SELECT file.body FROM pgir._index_files AS file
                WHERE with_tables OR name NOT LIKE '% tables.sql' ORDER BY name LOOP
        EXECUTE replace(replace(replace(body, '@store@', schema), 'KEY_TYPE', key.atttypid::regtype::text),
                        'KEY_COLLATION', key_collation);
    END LOOP;
    PERFORM _qualify_names(schema);
END
$$;

-- Lasts until the calling function returns, provided that it has a SET search_path of its own.
CREATE OR REPLACE FUNCTION _enter_schema(schema name) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_catalog.set_config('search_path', pg_catalog.format('%I, pgir, pg_temp', schema), true);
    IF pg_catalog.current_schema() IS DISTINCT FROM schema THEN
        RAISE invalid_schema_name USING MESSAGE = pg_catalog.format('cannot name an index %L', schema);
    END IF;
END
$$;
