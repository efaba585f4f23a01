-- Attaching a table's vector column to its index, and detaching it.

-- An index that the caller may alter. Writers wait from here on, and so do other such callers.
CREATE OR REPLACE FUNCTION _lock_own_index(name text) RETURNS _index_schemas
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    index _index_schemas := _own_index(name, 'change the vectors of');
BEGIN
    PERFORM _refuse(format('the table of index %L is gone', name)) WHERE index.source IS NULL;
    EXECUTE format('LOCK ONLY %s IN SHARE ROW EXCLUSIVE MODE', index.source);
    RETURN index;
END
$$;

CREATE OR REPLACE FUNCTION _check_vector_column(source regclass, embedding text, metric text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    type regtype := (_column(source, embedding)).atttypid;
    pgvector pg_extension := (SELECT e FROM pg_extension AS e WHERE extname = 'vector');
    metrics text[] := CASE WHEN type = 'bit'::regtype THEN ARRAY['hamming', 'jaccard']
                           ELSE ARRAY['cosine', 'l2', 'inner_product', 'l1'] END;
BEGIN
    IF type <> 'bit'::regtype AND NOT EXISTS (
        SELECT FROM pg_type WHERE oid = type AND typnamespace = pgvector.extnamespace
                              AND typname IN ('vector', 'halfvec', 'sparsevec')
    ) THEN
        RAISE datatype_mismatch USING
            MESSAGE = format('column %L has type %s, which is not a vector type', embedding, type),
            HINT = 'It must be vector, halfvec, sparsevec or bit.';
    ELSIF (metric = ANY (metrics)) IS NOT TRUE THEN
        PERFORM _refuse(format('there is no metric %L for type %s', metric, type),
                        format('Choose one of: %s.', array_to_string(metrics, ', ')));
    ELSIF NOT EXISTS (SELECT FROM _metrics AS known JOIN pg_operator ON oprname = known.operator
                      WHERE known.metric = _check_vector_column.metric AND oprleft = type) THEN
        RAISE feature_not_supported USING
            MESSAGE = format('pgvector %s has no metric %L', pgvector.extversion, metric),
            HINT = 'Install a newer pgvector, then run: ALTER EXTENSION vector UPDATE';
    END IF;
END
$$;

-- Records a fact about an index as a function, which a dump carries along and drop_index removes.
CREATE OR REPLACE FUNCTION _record(index _index_schemas, signature text, definition text) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    former jsonb := _stay_on_this_node();
BEGIN
    EXECUTE format($sql$
        CREATE OR REPLACE FUNCTION %1$I.%2$s %3$s;
        ALTER FUNCTION %1$I.%2$s OWNER TO %4$s;
        GRANT EXECUTE ON FUNCTION %1$I.%2$s TO PUBLIC;
        $sql$, index.name, signature, definition, index.owner::regrole);
    former := _swap_settings(former);
END
$$;

-- It is never called. Reading its argument would keep the table from gaining a column: see row_readers.sql.
CREATE OR REPLACE FUNCTION _record_vector_column(index _index_schemas, embedding text) RETURNS void
LANGUAGE sql
RETURN _record(index, format('_attached_vectors(%s)', index.source), format(
    'RETURNS boolean LANGUAGE sql RETURN EXISTS (SELECT t.%I FROM %s AS t WHERE false)',
    embedding, index.source));

-- An index that has moved to another table takes the column of the same name there.
CREATE OR REPLACE FUNCTION _move_attachment(index _index_schemas) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    attached _attachments := (SELECT a FROM _attachments AS a WHERE schema = index.schema);
BEGIN
    IF attached.source <> index.source THEN
        PERFORM _check_vector_column(index.source, attached.embedding, attached.metric);
        EXECUTE format('DROP FUNCTION %I._attached_vectors', index.name);
        PERFORM _record_vector_column(index, attached.embedding);
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION _record_vector_settings(index _index_schemas, settings jsonb) RETURNS void
LANGUAGE sql
RETURN _record(index, '_vector_settings()', format(
    'RETURNS jsonb LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog RETURN %L::jsonb',
    settings));

CREATE OR REPLACE FUNCTION detach_vectors(name text) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET client_min_messages = warning AS $$
DECLARE
    index _index_schemas := _lock_own_index(name);
BEGIN
    PERFORM _drop_clearing_trigger(index), _drop_vector_indexes(index, keep => NULL);
    EXECUTE format('DROP FUNCTION IF EXISTS %1$I._attached_vectors, %1$I._vector_settings', name);
END
$$;
COMMENT ON FUNCTION detach_vectors IS
    'Undoes attach_vectors, and drops the vector index if pgir built it. The column and its values stay.';

CREATE OR REPLACE FUNCTION attach_vectors(
    name text, embedding text, metric text DEFAULT 'cosine', method text DEFAULT 'hnsw',
    m int DEFAULT NULL, ef_construction int DEFAULT NULL, lists int DEFAULT NULL
) RETURNS regclass
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    index _index_schemas := _lock_own_index(name);
    options jsonb := jsonb_strip_nulls(
        jsonb_build_object('m', m, 'ef_construction', ef_construction, 'lists', lists));
    attached _attachments := (SELECT a FROM _attachments AS a WHERE schema = index.schema);
    settings jsonb := jsonb_build_object('metric', metric, 'method', method);
    vector_index regclass;
BEGIN
    PERFORM require_vectors(), _check_vector_column(index.source, embedding, metric),
            _check_method(method, options);
    IF attached.embedding = embedding THEN
        settings := attached.settings || settings;
    ELSE
        -- A recorded model was the other column's.
        PERFORM _drop_clearing_trigger(index);
        PERFORM _record_vector_column(index, embedding);
    END IF;
    PERFORM _record_vector_settings(index, settings);

    IF method <> 'none' THEN
        vector_index := _provide_vector_index(index, _attachment(name), options);
    END IF;
    -- Last, because dropping an index shuts readers out until the commit.
    PERFORM _drop_vector_indexes(index, keep => vector_index);
    IF _is_distributed(index.source) THEN
        EXECUTE format('SELECT %s._index_shards()', index.store::regnamespace);
    END IF;
    RETURN vector_index;
END
$$;
COMMENT ON FUNCTION attach_vectors IS
    'Names the vector column for nearest and hybrid. Returns the vector index that it built or reused.';
