-- What the index is made of. create_index has already bound _table, _source, _id and _fields.

-- IMMUTABLE, as an index's analyzer never changes, so that plans are made for this one alone.
CREATE OR REPLACE FUNCTION _analysis() RETURNS _analyzer
LANGUAGE plpgsql IMMUTABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN _analyzer_from(_analyzer_definition());
END
$$;

CREATE OR REPLACE FUNCTION _key_column() RETURNS text
LANGUAGE sql STABLE SET search_path FROM CURRENT
RETURN _column_read_by(quote_ident(current_schema())::regnamespace, '_id');

CREATE OR REPLACE FUNCTION _field_names() RETURNS text[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN ARRAY(SELECT _column_read_by(quote_ident(current_schema())::regnamespace, '_field_' || field)
                 FROM generate_series(1, cardinality(_weights())) AS field);
END
$$;

-- For the view pgir.indexes.
CREATE OR REPLACE FUNCTION _summary() RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM FROM _reader;
    RETURN jsonb_build_object('analyzer', _analyzer_name(), 'weights', _weights())
           || coalesce((SELECT jsonb_build_object('documents', documents, 'pending', entries)
                        FROM _all_totals WHERE EXISTS (SELECT FROM _definition)), '{}');
END
$$;

-- Lets an upgrade of pgir replace this index's functions and views as the index's owner.
CREATE OR REPLACE FUNCTION _refresh() RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM FROM _reader;
    PERFORM _run_index_files(current_schema(), with_tables => false);
    RETURN NULL;
END
$$;
