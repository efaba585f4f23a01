-- Finding an index's vector column. Nothing here is bound to pgvector, which may arrive later, in any
-- schema, or never: its names are looked up when they are needed.

CREATE OR REPLACE VIEW _metrics (metric, operator, short_name) AS
VALUES ('cosine', '<=>', 'cosine'), ('l2', '<->', 'l2'), ('inner_product', '<#>', 'ip'),
       ('l1', '<+>', 'l1'), ('hamming', '<~>', 'hamming'), ('jaccard', '<%>', 'jaccard');

-- The column is the one that _attached_vectors reads. Dropping it takes that function and no other.
CREATE OR REPLACE VIEW _attachments AS
SELECT pronamespace AS schema, attrelid::regclass AS source, attnum, attname::text AS embedding,
       atttypid AS type, typname::text AS type_name, nullif(atttypmod, -1) AS dimensions,
       format_type(atttypid, atttypmod) AS declared_type,
       (SELECT extnamespace FROM pg_extension WHERE extname = 'vector')::regnamespace::text AS pgvector,
       settings, settings ->> 'metric' AS metric, settings ->> 'method' AS method,
       operator, format('%s_%s_ops', typname, short_name)::name AS operator_class
FROM pg_proc
JOIN pg_depend ON classid = 'pg_proc'::regclass AND objid = pg_proc.oid AND refclassid = 'pg_class'::regclass
JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid
JOIN pg_type ON pg_type.oid = atttypid,
LATERAL (SELECT _ask(pronamespace, '_vector_settings') AS settings OFFSET 0) AS recorded
LEFT JOIN _metrics ON metric = settings ->> 'metric'
WHERE proname = '_attached_vectors';

CREATE OR REPLACE FUNCTION require_vectors(name text DEFAULT NULL) RETURNS void
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_extension WHERE extname = 'vector') THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'vector search needs the pgvector extension, which this database does not have',
            HINT = CASE WHEN EXISTS (SELECT FROM pg_available_extensions AS e WHERE e.name = 'vector')
                        THEN 'As an administrator, run: CREATE EXTENSION vector'
                        ELSE 'Install pgvector on the server, then run: CREATE EXTENSION vector' END;
    ELSIF name IS NOT NULL AND NOT EXISTS (SELECT FROM _attachments WHERE schema = quote_ident(name)::regnamespace) THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('index %L has no vector column', name),
            HINT = 'Name one with pgir.attach_vectors, or make one with "pgir embed".';
    END IF;
END
$$;
COMMENT ON FUNCTION require_vectors IS
    'Raises an error unless the database has pgvector, and the named index a vector column.';

CREATE OR REPLACE FUNCTION _attachment(name text) RETURNS _attachments
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    attached _attachments;
BEGIN
    SELECT * INTO attached FROM _attachments WHERE schema = quote_ident(name)::regnamespace;
    IF attached.pgvector IS NULL THEN
        PERFORM require_vectors(name);
    END IF;
    RETURN attached;
END
$$;

-- SQL for the distance from a row to another vector.
CREATE OR REPLACE FUNCTION _distance(attached _attachments, other text) RETURNS text
LANGUAGE sql STABLE
RETURN format('(%I OPERATOR(%s.%s) %s)', (attached).embedding, (attached).pgvector, (attached).operator, other);

-- The table's indexes that can order all its rows by this metric, with pgvector's defaults filled in.
CREATE OR REPLACE FUNCTION _fitting_indexes(attached _attachments)
RETURNS TABLE (index regclass, method text, options jsonb)
LANGUAGE plpgsql STABLE ROWS 1 SET search_path FROM CURRENT AS $$
BEGIN
    RETURN QUERY
    SELECT indexrelid::regclass, (SELECT amname::text COLLATE "default" FROM pg_am WHERE oid = opcmethod),
           '{"m": 16, "ef_construction": 64, "lists": 100}' || (
               SELECT coalesce(jsonb_object_agg(option_name, option_value::numeric), '{}')
               FROM pg_class, pg_options_to_table(reloptions)
               WHERE oid = indexrelid AND option_name IN ('m', 'ef_construction', 'lists'))
    FROM pg_index JOIN pg_opclass ON pg_opclass.oid = indclass[0]
    WHERE indrelid = attached.source AND indkey[0] = attached.attnum AND indisvalid AND indpred IS NULL
      AND opcname = attached.operator_class
      -- Asking this also loads pgvector's library, without which its settings do not exist.
      AND pg_index_has_property(indexrelid, 'index_scan');
END
$$;

CREATE OR REPLACE VIEW vectors AS
SELECT name, indexed.source, embedding COLLATE "default", type_name COLLATE "default" AS type, dimensions,
       metric, method,
       (SELECT min(index)::regclass FROM _fitting_indexes(attached) AS fitting
        WHERE fitting.method = attached.method) AS index,
       settings ->> 'model' AS model, settings ->> 'query_prefix' AS query_prefix,
       settings ->> 'passage_prefix' AS passage_prefix,
       coalesce((settings -> 'clear_on_change')::boolean, false) AS clear_on_change
FROM _index_schemas AS indexed JOIN _attachments AS attached USING (schema);
COMMENT ON VIEW vectors IS
    'Every index that has a vector column: how it is searched, and the model that fills it.';
