-- Running the files of sql/index in an index's schema, at creation and at every upgrade.

-- The files have unqualified names and two tokens: KEY_TYPE, and KEY_COLLATION for the clause that
-- gives a text key its column's collation.
CREATE OR REPLACE FUNCTION _run_index_files(schema name, with_tables boolean) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET client_min_messages = warning AS $$
DECLARE
    key pg_attribute := _column(format('%I._source', schema)::regclass, 'id');
    key_collation text := CASE WHEN key.attcollation = 0 THEN '' ELSE (
        SELECT format('COLLATE %s.%I', collnamespace::regnamespace, collname)
        FROM pg_collation WHERE oid = key.attcollation) END;
    body text;
BEGIN
    PERFORM _enter_schema(schema);
    FOR body IN SELECT file.body FROM pgir._index_files AS file
                WHERE with_tables OR name <> '00_tables.sql' ORDER BY name LOOP
        EXECUTE replace(replace(body, 'KEY_TYPE', key.atttypid::regtype::text), 'KEY_COLLATION',
                        key_collation);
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

-- Brings every index's functions and views up to date, each as its own owner.
CREATE OR REPLACE FUNCTION _refresh_indexes() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET client_min_messages = warning AS $$
DECLARE
    index record;
BEGIN
    FOR index IN SELECT * FROM _index_schemas WHERE source IS NOT NULL ORDER BY name LOOP
        IF _can_call_safely(index.schema, '_refresh') THEN
            EXECUTE format('SELECT %I._refresh()', index.name);
        ELSE
            RAISE WARNING 'index "%" was not upgraded', index.name
                USING HINT = format('As its owner, run: SELECT %I._refresh()', index.name);
        END IF;
    END LOOP;
END
$$;
