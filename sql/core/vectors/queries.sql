-- Reading a query vector, and deciding how much of a vector index to search.

-- What nearest and hybrid ask of the vectors, but for "among", whose type is the index's own.
SELECT _define_type('_vector_query', $$
    embedding text, filter jsonb, exact boolean, ef_search int, probes int, max_distance float8
$$);

CREATE OR REPLACE FUNCTION _check_vector_query(query _vector_query) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE
    WHEN (query).exact IS NULL THEN _refuse('exact must be true or false, not NULL')
    WHEN (query).ef_search NOT BETWEEN 1 AND 1000
        THEN _refuse(format('ef_search must be between 1 and 1000, not %s', (query).ef_search))
    WHEN (query).probes < 1 THEN _refuse(format('probes must be 1 or more, not %s', (query).probes))
    WHEN (query).max_distance = 'NaN' THEN _refuse('max_distance must be a number, not NaN')
    ELSE true
END;

-- Text that the column's type can read, from the text of an array or of any vector type.
CREATE OR REPLACE FUNCTION _vector_text(attached _attachments, given text) RETURNS text
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    is_sparse boolean := strpos(given, '}/') > 0;
BEGIN
    given := replace(given, '"', '');  -- some drivers quote each element, as in {"0.1","0.2"}
    IF attached.type_name = 'bit' THEN
        given := translate(given, '{}[], ', '');
        -- A cast would pad or cut it without a word.
        IF length(given) <> attached.dimensions THEN
            RAISE data_exception USING
                MESSAGE = format('expected %s dimensions, not %s', attached.dimensions, length(given));
        END IF;
        RETURN given;
    ELSIF NOT is_sparse AND given ^@ '{' THEN
        given := '[' || btrim(given, '{}') || ']';
    END IF;
    IF is_sparse <> (attached.type_name = 'sparsevec') THEN
        EXECUTE format(CASE WHEN is_sparse THEN 'SELECT $1::%1$s.sparsevec::%1$s.vector::text'
                            ELSE 'SELECT $1::%1$s.vector::%1$s.sparsevec::text' END, attached.pgvector)
        INTO given USING given;
    END IF;
    RETURN given;
END
$$;

-- Of such a text, dense or sparse.
CREATE OR REPLACE FUNCTION _is_zero_vector(vector text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN vector COLLATE "C" ~ '^ *(?:[[][-+0.eE, ]+[]] *$|[{](?: *[0-9]+:[-+0.eE ]+,?)*[}]/)';

-- How to get a query's nearest "neighbours" from an index, with recall above 0.95 unless the caller
-- sets ef_search or probes. docs/vectors.md has the measurements.
CREATE OR REPLACE FUNCTION _plan_vector_scan(
    method text, lists int, all_rows float8, neighbours float8, ef_search int, probes int,
    may_iterate boolean,
    OUT settings jsonb,
    OUT candidates bigint,  -- read no further than this: past it, the index misses too many
    OUT iterates boolean,
    OUT cost float8         -- in rows of an exact scan
)
LANGUAGE plpgsql IMMUTABLE SET search_path FROM CURRENT AS $$
DECLARE
    beam float8 := CASE WHEN ef_search IS NULL THEN ceil(130 + 2 * neighbours)
                        ELSE greatest(ef_search, ceil(neighbours)) END;
    probed int := least(lists, coalesce(probes, ceil(10 * sqrt(lists))));
BEGIN
    iterates := method = 'hnsw' AND beam > 1000;
    IF method = 'ivfflat' THEN
        cost := all_rows * probed / lists;
        candidates := CASE WHEN probes IS NULL THEN least(20 * neighbours, 1e18) END;
    ELSIF iterates AND (beam > 20000 OR NOT may_iterate) THEN
        cost := 'Infinity';
    ELSE
        cost := 40 * beam;
        candidates := CASE WHEN ef_search IS NULL AND NOT iterates THEN beam / 2 ELSE beam END;
    END IF;
    -- For both methods, since the planner chooses if the table has an index of each. At its own limits
    -- an iterative scan would hand over whatever it has seen, so "candidates" ends it instead.
    settings := jsonb_build_object(
        'hnsw.ef_search', least(beam, 1000), 'ivfflat.probes', probed, 'ivfflat.iterative_scan', 'off',
        'hnsw.iterative_scan', CASE WHEN iterates THEN 'relaxed_order' ELSE 'off' END,
        'enable_sort', 'off', 'enable_indexscan', 'on', 'max_parallel_workers_per_gather', 0);
    IF iterates THEN
        settings := settings || '{"hnsw.max_scan_tuples": 2147483647, "hnsw.scan_mem_multiplier": 1000}';
    END IF;
END
$$;
