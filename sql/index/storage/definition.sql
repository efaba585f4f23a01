-- What the index is made of. create_index has already bound _index, _table, _source, _id and _fields.

CREATE OR REPLACE FUNCTION _name() RETURNS text
LANGUAGE sql STABLE
RETURN (SELECT nspname FROM pg_namespace WHERE oid = _index());

-- Takes the lock that must come before any on our own tables, without planning the table's policies.
CREATE OR REPLACE FUNCTION _lock_source() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    IF has_table_privilege(_table(), 'SELECT') THEN
        EXECUTE format('LOCK ONLY %s IN ACCESS SHARE MODE', _table());
    END IF;
END
$$;

-- IMMUTABLE, as an index's analyzer never changes, so that plans are made for this one alone.
CREATE OR REPLACE FUNCTION _analysis() RETURNS _analyzer_settings
LANGUAGE plpgsql IMMUTABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN _analyzer_from(_analyzer_definition(), NULL);
END
$$;

CREATE OR REPLACE FUNCTION _field_names() RETURNS text[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN ARRAY(SELECT _column_read_by('@store@'::regnamespace, '_field_' || field)
                 FROM generate_series(1, cardinality(_weights())) AS field);
END
$$;

-- Whether the table has changed hands, and the store's owner has yet to be shut out of the store.
CREATE OR REPLACE FUNCTION _has_former_owner() RETURNS boolean
LANGUAGE sql STABLE
RETURN (row_security_active(_table()) OR NOT has_table_privilege(_table(), 'SELECT'))
       AND NOT row_security_active('_log'::regclass) AND NOT _owns(_table());
