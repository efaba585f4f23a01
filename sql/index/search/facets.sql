-- Counting the matches by the values of a column.

-- How many of a selection's documents hold each term of some attributes.
CREATE OR REPLACE FUNCTION _attribute_counts(permit _permit, rows _rows, prefixes text[])
RETURNS TABLE (term text, count bigint)
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 100 SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off
SET work_mem = '64MB'
AS $$
#variable_conflict use_column
DECLARE
    -- Reading a document's row costs about as much as passing so many slots through a merge.
    slots_per_row CONSTANT int := 300;
    of_part int;
    scope _scope;
    selected _slot_set;
    most_lists int;
    prefix text;
    terms text[];
    pending _segment[];
BEGIN
    PERFORM _check_permit(permit, prefixes, rows.selection);
    FOREACH of_part IN ARRAY _parts() LOOP
        scope := _open_part(permit, of_part);
        selected := _slots_in(scope, rows);
        -- Merging with every value's list passes over all the documents once, and the matches each time.
        most_lists := CASE WHEN NOT selected.is_complement THEN greatest(
            0, slots_per_row - scope.documents / greatest(cardinality(selected.slots), 1)) END;
        FOREACH prefix IN ARRAY prefixes LOOP
            CONTINUE WHEN NOT _is_attribute_term(prefix) OR length(prefix) <> 2;
            terms := CASE WHEN most_lists IS DISTINCT FROM 0
                          THEN _attribute_terms_in(scope, prefix, most_lists + 1) END;
            IF terms IS NULL OR cardinality(terms) > most_lists THEN
                RETURN QUERY
                SELECT prefix || key, count(*)
                FROM (SELECT split_part(unnest((string_to_array(attributes, prefix))[2:]), chr(10), 1) AS key
                      FROM _documents_at(of_part, selected.slots)) AS keys
                WHERE key <> '' AND NOT _is_magnitude(key) GROUP BY key;
                CONTINUE;
            END IF;
            pending := CASE WHEN scope.has_log THEN (_pending_segments(scope, terms)).segments END;
            RETURN QUERY
            SELECT terms[number], CASE WHEN selected.is_complement THEN min(df) - sum(held) ELSE sum(held) END
            FROM (SELECT number, df, CASE WHEN cardinality(selected.slots) = 0 THEN 0 ELSE
                             cardinality((slots & selected.slots) - coalesce(stale, '{}')) END AS held
                  FROM _lists(of_part, terms, pending)) AS lists
            GROUP BY number;
        END LOOP;
    END LOOP;
END
$$;

-- A column's values among some rows, or with NULL among all, by reading the table.
CREATE OR REPLACE FUNCTION _column_counts(name text, ids _key[]) RETURNS TABLE (value text, count bigint)
LANGUAGE plpgsql STABLE SET enable_seqscan = on SET enable_bitmapscan = on AS $$
DECLARE
    path record := pgir._column_path(@store@._table(), name, 'facets');
    operand text := format(path.operand, format('source.%I', path.column_name));
BEGIN
    RETURN QUERY EXECUTE format(
        'SELECT min(facet.value::text COLLATE "C") COLLATE "default", pg_catalog.count(*)'
        ' FROM %1$s AS source, LATERAL (%2$s) AS facet (value)'
        ' WHERE %3$s AND facet.value IS NOT NULL GROUP BY facet.value',
        @store@._table(), format(CASE
            WHEN path.type = 'jsonb'::regtype THEN 'SELECT pgir._json_values(%s)'
            WHEN path.type::text LIKE '%[]' THEN 'SELECT DISTINCT unnest(%s)'
            ELSE 'SELECT %s' END, operand),
        @store@._key_among('source', '$1'))
    USING ids::KEY_TYPE[];
END
$$;

CREATE OR REPLACE FUNCTION facets(
    query text, columns text[], k bigint DEFAULT 10, mode text DEFAULT 'any',
    filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT pgir._not_given()::KEY_TYPE[]
) RETURNS TABLE (facet text, value text, count bigint)
LANGUAGE plpgsql STABLE ROWS 20 SET plan_cache_mode = force_generic_plan SET jit = off AS $$
#variable_conflict use_column
DECLARE
    permit @store@._permit := CASE WHEN pgir._check_search(query, pgir.bm25(), mode, k) THEN @store@._permit() END;
    rows pgir._rows := @store@._matching(
        permit, @store@._plan(permit, query, mode, NULL, filter, pgir._given(among)::@store@._key[]));
    attributes jsonb := @store@._readable_attributes(permit);
    ids @store@._key[];
    prefixes text[] := '{}';
    name text;
    terms text[];
    counts bigint[];
    best record;
BEGIN
    IF columns IS NULL OR num_nulls(VARIADIC columns) > 0 THEN
        PERFORM pgir._refuse('columns must name the columns to count by', 'For example: ''{brand,tags}''.');
    END IF;
    columns := ARRAY(SELECT each FROM unnest(columns) WITH ORDINALITY AS each GROUP BY 1 ORDER BY min(ordinality));
    IF attributes ?| columns THEN
        prefixes := ARRAY(SELECT attributes -> each ->> 'prefix' FROM unnest(columns) AS each WHERE attributes ? each);
        SELECT array_agg(term), array_agg(count) INTO terms, counts
        FROM @store@._attribute_counts(permit, rows, prefixes)
        WHERE count > 0;
    END IF;

    FOREACH name IN ARRAY columns LOOP
        -- A bin or a digest has no value to show, and then the table must be read after all.
        SELECT bool_or(value IS NULL OR elements > 1) AS needs_table, array_agg(value) AS values, array_agg(total) AS counts
        INTO best
        FROM (SELECT pgir._key_value(substr(term, 3), attributes -> name ->> 'kind') COLLATE "C" AS value,
                     sum(count)::bigint AS total, count(DISTINCT term) FILTER (WHERE substr(term, 3) ^@ '@') AS elements
              FROM unnest(terms, counts) AS counted (term, count) WHERE term ^@ (attributes -> name ->> 'prefix')
              GROUP BY 1) AS decoded;
        IF best.needs_table OR (attributes -> name ->> 'prefix' = ANY (prefixes)) IS NOT TRUE THEN
            ids := coalesce(ids, @store@._keys(permit, rows));
            SELECT false AS needs_table, array_agg(value COLLATE "C") AS values, array_agg(count) AS counts
            INTO best FROM @store@._column_counts(name, ids);
        END IF;
        RETURN QUERY SELECT name, value COLLATE "default", total
                     FROM unnest(best.values, best.counts) AS v (value, total)
                     ORDER BY total DESC, v.value COLLATE "C" LIMIT k;
    END LOOP;
END
$$;
COMMENT ON FUNCTION facets IS
    'The k commonest values of each column among the matches. A NULL query matches every row.';
