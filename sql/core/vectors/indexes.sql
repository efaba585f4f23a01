-- Building, reusing and dropping pgvector's indexes on the user's table.

CREATE OR REPLACE FUNCTION _own_vector_indexes(index _index_schemas) RETURNS SETOF regclass
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT oid::regclass FROM pg_index JOIN pg_class ON oid = indexrelid
    WHERE indrelid = index.source AND relname::text ^@ (_prefix_of(index.schema) || 'vectors_');
END;

CREATE OR REPLACE FUNCTION _drop_vector_indexes(index _index_schemas, keep regclass) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    built regclass;
BEGIN
    FOR built IN SELECT * FROM _own_vector_indexes(index) AS own WHERE own IS DISTINCT FROM keep LOOP
        EXECUTE format('DROP INDEX %s', built);
    END LOOP;
END
$$;

CREATE OR REPLACE FUNCTION _check_method(method text, options jsonb) RETURNS boolean
LANGUAGE sql STABLE
RETURN CASE
    WHEN (method IN ('hnsw', 'ivfflat', 'none')) IS NOT TRUE
        THEN _refuse(format('unknown method %L', method), 'Choose one of: hnsw, ivfflat, none.')
    WHEN method <> 'hnsw' AND options ?| '{m, ef_construction}'
        THEN _refuse(format('m and ef_construction are for method hnsw, not %s', method))
    WHEN method <> 'ivfflat' AND options ? 'lists'
        THEN _refuse(format('lists is for method ivfflat, not %s', method))
    ELSE true
END;

CREATE OR REPLACE FUNCTION _check_indexable(attached _attachments) RETURNS void
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    most int := CASE attached.type_name WHEN 'vector' THEN 2000 WHEN 'halfvec' THEN 4000
                                        WHEN 'bit' THEN 64000 END;
    hint text := 'method => ''none'' searches exactly, with no index.';
BEGIN
    IF NOT EXISTS (SELECT FROM pg_opclass JOIN pg_am ON pg_am.oid = opcmethod
                   WHERE amname = attached.method AND opcname = attached.operator_class) THEN
        RAISE feature_not_supported USING
            MESSAGE = format('pgvector %s has no %s index for type %s with metric %s',
                             (SELECT extversion FROM pg_extension WHERE extname = 'vector'),
                             attached.method, attached.type_name, attached.metric),
            HINT = 'Choose another method. ' || hint;
    ELSIF attached.dimensions IS NULL THEN
        PERFORM _refuse(format('column %L has no fixed number of dimensions, which an index needs',
                               attached.embedding),
                        format('Give it a type such as %s(384). %s', attached.type_name, hint));
    ELSIF attached.dimensions > most THEN
        RAISE program_limit_exceeded USING
            MESSAGE = format('column %L has %s dimensions, but an index on type %s takes at most %s',
                             attached.embedding, attached.dimensions, attached.type_name, most),
            HINT = CASE WHEN attached.dimensions <= 4000
                        THEN format('Type halfvec(%s) can be indexed. ', attached.dimensions)
                        ELSE '' END || hint;
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION count_embeddings(name text) RETURNS bigint
LANGUAGE plpgsql SET search_path FROM CURRENT SET row_security = off AS $$
DECLARE
    attached _attachments := _attachment(name);
    forced boolean := _lift_forced_row_security(attached.source);
    vectors bigint;
BEGIN
    EXECUTE format('SELECT count(%I) FROM %s', attached.embedding, attached.source) INTO vectors;
    PERFORM _force_row_security(attached.source) WHERE forced;
    RETURN vectors;
END
$$;
COMMENT ON FUNCTION count_embeddings IS
    'For the table''s owner: how many rows have an embedding, with those that a forced policy hides.';

CREATE OR REPLACE FUNCTION _build_settings(attached _attachments, lists bigint) RETURNS jsonb
LANGUAGE sql STABLE
RETURN CASE
    -- Clustering fails unless its sample, and a distance from each row of it to each list, fit in memory.
    WHEN attached.method = 'ivfflat' THEN jsonb_build_object('maintenance_work_mem', greatest(
        pg_size_bytes(current_setting('maintenance_work_mem')),
        least(5 * greatest(50 * lists, 10000) * (attached.dimensions + lists), 2 ^ 30)::bigint) / 1024)
    -- Before 0.8.2, a parallel HNSW build could overflow a buffer.
    WHEN (SELECT string_to_array(substring(extversion FROM '^[0-9]+(?:\.[0-9]+)*'), '.')::int[] < '{0, 8, 2}'
          FROM pg_extension WHERE extname = 'vector') THEN '{"max_parallel_maintenance_workers": 0}'
    ELSE '{}'
END;

CREATE OR REPLACE FUNCTION _build_vector_index(index _index_schemas, attached _attachments, options jsonb)
RETURNS regclass
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    schema regnamespace := (SELECT relnamespace FROM pg_class WHERE oid = index.source);
    former jsonb := _swap_settings(_build_settings(attached, (options -> 'lists')::bigint));
    name text := (SELECT free FROM generate_series(1, 1000) AS n, concat(_prefix_of(index.schema), 'vectors_', n) AS free
                  WHERE to_regclass(format('%s.%I', schema, free)) IS NULL LIMIT 1);
BEGIN
    EXECUTE format('CREATE INDEX %I ON %s USING %I (%I %s.%I) WITH (%s)',
                   name, index.source, attached.method, attached.embedding, attached.pgvector, attached.operator_class,
                   (SELECT string_agg(format('%I = %s', key, value), ', ') FROM jsonb_each(options)));
    PERFORM _swap_settings(former);
    IF options @> '{"lists": 1}' THEN
        RAISE NOTICE 'the IVFFlat index on % has one list, so every search reads every row', index.source
            USING HINT = 'Call attach_vectors again when the table has grown.';
    END IF;
    RETURN format('%s.%I', schema, name)::regclass;
END
$$;

-- An IVFFlat index made before its table was loaded has random lists, and the catalog does not show it.
-- So some rows are looked up through the index, and again without it.
CREATE OR REPLACE FUNCTION _warn_of_poor_lists(attached _attachments, reused regclass, lists int) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    former jsonb := _swap_settings((_plan_vector_scan('ivfflat', lists, 0, 10, NULL, NULL, false)).settings);
    recall float8;
BEGIN
    EXECUTE format($sql$
        SELECT avg((SELECT count(*) FROM (SELECT %3$s AS distance FROM %2$s ORDER BY 1 LIMIT 11) AS found
                    WHERE distance <= tenth) - 1) / 10
        FROM (SELECT %1$I AS vector FROM %2$s WHERE %1$I IS NOT NULL
              ORDER BY random() LIMIT 20) AS query,
             LATERAL (SELECT %3$s + 0 AS tenth FROM %2$s ORDER BY 1 OFFSET 10 LIMIT 1) AS exact
        WHERE tenth < 'Infinity'
        $sql$, attached.embedding, attached.source || ' AS stored', _distance(attached, 'query.vector'))
    INTO recall;
    PERFORM _swap_settings(former);
    IF recall < 0.9 THEN
        RAISE WARNING 'index % finds only % of the nearest rows', reused, round(100 * recall) || '%'
            USING HINT = format('If it was built before the rows were loaded, run: REINDEX INDEX %s', reused);
    END IF;
END
$$;

-- An index that fits the column, the metric, the method and the options given: found, or else built.
CREATE OR REPLACE FUNCTION _provide_vector_index(index _index_schemas, attached _attachments, given jsonb)
RETURNS regclass
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    vectors bigint := CASE WHEN attached.method = 'ivfflat' THEN count_embeddings(index.name) END;
    wanted jsonb := CASE attached.method
        WHEN 'hnsw' THEN jsonb_build_object('m', 16, 'ef_construction', greatest(128, 2 * (given -> 'm')::bigint))
        ELSE jsonb_build_object('lists', greatest(1, least(vectors / 100, 2 * sqrt(vectors), 32768))::int) END || given;
    existing record;
    own regclass[] := ARRAY(SELECT * FROM _own_vector_indexes(index));
BEGIN
    PERFORM _check_indexable(attached);
    -- IVFFlat clusters the rows that it is built on, so it cannot have more lists than they can fill.
    IF (given -> 'lists')::int > greatest(vectors / 10, 1) THEN
        PERFORM _refuse(format('%s vectors are too few for %s lists', vectors, given -> 'lists'),
                        'Load the rows first, or leave "lists" out.');
    END IF;
    SELECT fitting.index, (options -> 'lists')::int AS lists INTO existing
    FROM _fitting_indexes(attached) AS fitting
    WHERE method = attached.method AND options @> given
      -- Our own IVFFlat index is replaced once the table has outgrown it.
      AND (fitting.index = ANY (own)
           AND (wanted -> 'lists')::int >= 2 * (options -> 'lists')::int) IS NOT TRUE
    ORDER BY fitting.index = ANY (own), fitting.index LIMIT 1;
    IF NOT FOUND THEN
        RETURN _build_vector_index(index, attached, wanted);
    ELSIF attached.method = 'ivfflat' THEN
        PERFORM _warn_of_poor_lists(attached, existing.index, existing.lists);
    END IF;
    RETURN existing.index;
END
$$;
