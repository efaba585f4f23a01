-- Running the files of sql/index in a store, at its creation and at every upgrade.

-- The files have four tokens: @store@ for the store's name, KEY_TYPE, KEY_COLLATION for the clause that gives a
-- text key its column's collation, and FIXED_PLANS for the settings under which a function reads the store.
-- Those named tables.sql run only in a new store.
CREATE OR REPLACE FUNCTION _run_template(schema name, with_tables boolean) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT
SET client_min_messages = warning SET array_nulls = on SET standard_conforming_strings = on
SET check_function_bodies = off AS $$  -- checking would compile every function, and the session keep them all
DECLARE
    key pg_attribute := _column(format('%I._source', schema)::regclass, 'id');
    key_collation text := CASE WHEN key.attcollation = 0 THEN '' ELSE (
        SELECT format('COLLATE %s.%I', collnamespace::regnamespace, collname)
        FROM pg_collation WHERE oid = key.attcollation) END;
    is_distributed boolean := _is_distributed(_named_by(schema::regnamespace, '_table'))
                              AND (with_tables OR to_regproc(schema || '._shard_prefix') IS NOT NULL);
    -- One cached plan must suit an index of any size, even if it was made while the index was empty.
    fixed_plans CONSTANT text := 'SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off'
                                 ' SET enable_bitmapscan = off SET work_mem = ''64MB''';
    body text;
BEGIN
    PERFORM _note(schema::regnamespace, '_template', _template_checksum());
    PERFORM _enter_schema(schema);
    FOR body IN SELECT file.body FROM pgir._template_files() AS file
                WHERE (with_tables OR name NOT LIKE '% tables.sql')
                  AND (name NOT LIKE '% coordinator_%' OR is_distributed) ORDER BY name LOOP
        body := replace(replace(body, '@store@', schema), 'FIXED_PLANS', fixed_plans);
        EXECUTE replace(replace(body, 'KEY_TYPE', key.atttypid::regtype::text), 'KEY_COLLATION', key_collation);
    END LOOP;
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
