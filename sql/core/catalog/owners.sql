-- Who owns an index, and what happens when its table changes hands.

CREATE OR REPLACE FUNCTION _own_index(name text, action text) RETURNS _index_schemas
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    index _index_schemas := _index_named(name);
BEGIN
    IF index.schema IS NULL THEN
        RAISE undefined_object USING
            MESSAGE = format('index %L does not exist', name), HINT = 'pgir.indexes lists them.';
    ELSIF NOT pg_has_role(index.owner, 'USAGE') THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('only the owner of index %L can %s it', name, action),
            HINT = format('That is role %s.', index.owner::regrole);
    END IF;
    RETURN index;
END
$$;

-- Makes a role the owner of a schema's objects, and of the schema too unless it is pgir's own.
CREATE OR REPLACE FUNCTION _hand_over(schema oid, owner oid) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    object record;
BEGIN
    FOR object IN
        SELECT replace(type, 'statistics object', 'statistics') AS type, identity
        FROM (SELECT 1, tableoid, oid, nspowner FROM pg_namespace WHERE oid = schema AND nspname <> 'pgir'
              UNION ALL
              -- A table takes its own sequences along, so it goes first.
              SELECT CASE relkind WHEN 'S' THEN 3 ELSE 2 END, tableoid, oid, relowner FROM pg_class
              WHERE oid = ANY (_members(schema, 'pg_class'))
              UNION ALL
              SELECT 3, tableoid, oid, proowner FROM pg_proc WHERE oid = ANY (_members(schema, 'pg_proc'))
              UNION ALL
              SELECT 3, tableoid, oid, typowner FROM pg_type WHERE oid = ANY (_members(schema, 'pg_type'))
             ) AS members (turn, catalog, member, present_owner),
             pg_identify_object(catalog, member, 0)
        WHERE present_owner <> owner ORDER BY turn
    LOOP
        EXECUTE format('ALTER %s %s OWNER TO %s', object.type, object.identity, owner::regrole);
    END LOOP;
END
$$;

-- The owner of an index's table, if that role's rights are not those of the index's owner.
CREATE OR REPLACE FUNCTION _new_table_owner(index _index_schemas) RETURNS oid
LANGUAGE sql STABLE
RETURN (SELECT relowner FROM pg_class
        WHERE oid = _named_by(index.store, '_table') AND NOT pg_has_role(index.owner, relowner, 'USAGE'));

CREATE OR REPLACE FUNCTION _follow_table_owner(index _index_schemas) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    owner oid := _new_table_owner(index);
    schemas oid[] := index.schema || ARRAY(SELECT store FROM _stores WHERE schema = index.schema);
BEGIN
    IF owner IS NULL THEN
        RETURN;
    END IF;
    PERFORM _check_source(_named_by(index.store, '_table'));
    PERFORM _lock_gently(_named_by(index.store, '_table')::regclass
                         || ARRAY(SELECT unnest(_views_in(schema)) FROM unnest(schemas) AS schema));
    PERFORM _hand_over(schema, owner) FROM unnest(schemas) AS schema;
END
$$;
