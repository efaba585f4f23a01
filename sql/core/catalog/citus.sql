-- What pgir needs to know of Citus. Every node has its own copy of pgir, and its own indexes.

-- How Citus holds a table: 'h' if in hashed shards of one copy, 'n' if otherwise, and NULL if not at all.
CREATE OR REPLACE FUNCTION _citus_method(source regclass) RETURNS text
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    IF to_regclass('pg_catalog.pg_dist_partition') IS NULL THEN
        RETURN NULL;
    END IF;
    RETURN (SELECT CASE WHEN partmethod = 'h' AND repmodel = 's' THEN 'h' ELSE 'n' END
            FROM pg_dist_partition WHERE logicalrelid = source);
END
$$;

CREATE OR REPLACE FUNCTION _is_distributed(source regclass) RETURNS boolean
LANGUAGE sql STABLE
RETURN _citus_method(source) IS NOT DISTINCT FROM 'h';

-- Changes those of some settings that exist, until the transaction ends. Returns what would change them back.
-- A SET clause cannot name the settings of an extension that may not be loaded.
CREATE OR REPLACE FUNCTION _swap_settings(settings jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    former jsonb := '{}';
    name text;
    value text;
BEGIN
    FOR name, value IN SELECT * FROM jsonb_each_text(settings) LOOP
        IF current_setting(name, true) <> value THEN
            former := former || jsonb_build_object(name, current_setting(name));
            value := set_config(name, value, true);
        END IF;
    END LOOP;
    RETURN former;
END
$$;

-- Citus would copy our functions and views to the other nodes, but not the tables that they read. It would also
-- hide this node's shards from a client's session, and refuse changes to them.
CREATE OR REPLACE FUNCTION _stay_on_this_node() RETURNS jsonb
LANGUAGE sql
RETURN _swap_settings('{"citus.enable_ddl_propagation": "off", "citus.show_shards_for_app_name_prefixes": "*",
                        "citus.enable_manual_changes_to_shards": "on"}');

CREATE OR REPLACE FUNCTION _refuse_on_shards(what text) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RAISE feature_not_supported USING
        MESSAGE = format('%s is not available on a table that Citus distributes', what);
END
$$;
