-- Bringing indexes up to date after an install.

CREATE OR REPLACE FUNCTION _refresh_index(index_schema oid) RETURNS jsonb
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    store oid := _named_by(index_schema, '_store');
    settled oid[] := _settled(index_schema, store);
BEGIN
    PERFORM _run_template(store::regnamespace::name, with_tables => false);
    PERFORM _grant_by_rule(store, settled);
    PERFORM _serve_from(index_schema, store::regnamespace::name);
    RETURN NULL;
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
