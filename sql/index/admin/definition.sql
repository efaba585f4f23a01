-- What the index is made of. create_index has already bound _index, _table, _source, _id and _fields.

CREATE OR REPLACE FUNCTION _name() RETURNS text
LANGUAGE sql STABLE
RETURN (SELECT nspname FROM pg_namespace WHERE oid = _index());

CREATE OR REPLACE FUNCTION _has_phrases() RETURNS boolean LANGUAGE sql IMMUTABLE RETURN false;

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

-- A plan that names the table is made again after any change to it. So, as IMMUTABLE, this is checked once
-- for each such plan. Under an older snapshot it could be out of date, and is NULL.
CREATE OR REPLACE FUNCTION _usable_when_planned() RETURNS boolean
LANGUAGE plpgsql IMMUTABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN CASE WHEN current_setting('transaction_isolation') = 'read committed'
                THEN _check_store('@store@'::regnamespace) END;
END
$$;

CREATE OR REPLACE FUNCTION _usable_now() RETURNS boolean
LANGUAGE plpgsql STABLE COST 1 AS $$
BEGIN
    RETURN pgir._check_store('@store@'::pg_catalog.regnamespace);
END
$$;

-- True, or an error that says why the index may not agree with its table. The caller must name the table too.
CREATE OR REPLACE FUNCTION _check_usable() RETURNS boolean
LANGUAGE sql STABLE
RETURN coalesce(_usable_when_planned(), _usable_now());

-- Whether the table has changed hands, and the store's owner has yet to be shut out of the store.
CREATE OR REPLACE FUNCTION _has_former_owner() RETURNS boolean
LANGUAGE sql STABLE
RETURN (row_security_active(_table()) OR NOT has_table_privilege(_table(), 'SELECT'))
       AND NOT row_security_active('_log'::regclass) AND NOT _owns(_table());

-- For the view pgir.indexes.
CREATE OR REPLACE FUNCTION _summary() RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    summary jsonb := jsonb_build_object('analyzer', _analyzer_name(), 'weights', _weights(),
                                        'attributes', _attribute_names());
BEGIN
    IF NOT _sees_every_row(_session_role(), _table()) THEN
        RETURN summary;
    END IF;
    PERFORM _lock_source();
    RETURN summary || (SELECT jsonb_build_object('documents', coalesce(sum(documents), 0),
                                                 'pending', coalesce(sum(entries), 0))
                       FROM unnest(_unchecked_parts()) AS part, _part_totals(part));
END
$$;
