-- Counting some rows by the values of a column: from an attribute's lists or its column, or else from the table.
-- A facet is [{"value", "count"}], the commonest first. With "collapse" it counts groups.

-- How many of some rows hold each of an attribute's keys, by merging their slots with every key's list: at least
-- the "most" commonest keys. NULL unless that is quicker than reading its column.
CREATE OR REPLACE FUNCTION _counts_from_lists(
    scopes _scope[], rows _rows, prefix text, most bigint, OUT entries text[], OUT counts bigint[]
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
#variable_conflict use_column
DECLARE
    scope _scope;
    selected _slot_set;
    size float8;
    most_lists int;
    terms text[];
    pending _segment[];
    all_terms text[];
    all_counts bigint[];
BEGIN
    FOREACH scope IN ARRAY scopes LOOP
        selected := _slots_in(scope, rows);
        size := cardinality(selected.slots);
        -- In nanoseconds, the column costs 150 for each row. The lists cost 1.5 for each document, and then each
        -- costs 3,000, and 9 for each slot that it is merged with.
        most_lists := (150 * CASE WHEN selected.is_complement THEN scope.documents - size ELSE size END
                       - 1.5 * scope.documents * sign(size)) / (3000 + 9 * size);
        CONTINUE WHEN size = 0 AND NOT selected.is_complement;
        terms := CASE WHEN most_lists > 1 THEN _attribute_terms_in(scope, prefix, most_lists + 1) END;
        -- One JSON array could hold both 1 and "1", and would be counted twice.
        IF terms IS NULL OR cardinality(terms) > most_lists OR array_to_string(terms, '') ~ (prefix || '@=[^"]') THEN
            RETURN;
        END IF;
        pending := CASE WHEN scope.has_log THEN (_pending_segments(scope, terms)).segments END;
        SELECT all_terms || array_agg(terms[number]), all_counts || array_agg(count) INTO all_terms, all_counts
        FROM (SELECT number, CASE WHEN selected.is_complement THEN min(df) - sum(held) ELSE sum(held) END AS count
              FROM (SELECT number, df, CASE WHEN size = 0 THEN 0 ELSE
                               cardinality((slots & selected.slots) - coalesce(stale, '{}')) END AS held
                    FROM _lists(scope.part, terms, pending)) AS lists
              GROUP BY number) AS counted;
    END LOOP;
    SELECT coalesce(array_agg(substr(term, 3)), '{}'), array_agg(count) INTO entries, counts
    FROM (SELECT term, sum(count) AS count FROM unnest(all_terms, all_counts) AS counted (term, count)
          WHERE count > 0 GROUP BY term ORDER BY 2 DESC FETCH FIRST (most) ROWS WITH TIES) AS commonest
    HAVING bool_or(_is_bin(substr(term, 3))) IS NOT TRUE;
END
$$;

-- The same for each entry, from the column. That tells entries apart, and one document of each says what it is.
CREATE OR REPLACE FUNCTION _counts_from_column(
    parts _part_slots[], prefix text, group_prefix text, most bigint, OUT entries text[], OUT counts bigint[]
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
#variable_conflict use_column
DECLARE
    examples bigint[];
    of_prefix CONSTANT text := prefix;
BEGIN
    IF group_prefix IS NULL THEN
        SELECT array_agg(example), array_agg(count) INTO examples, counts
        FROM (SELECT min(address) AS example, count(*) FROM _values_at(parts, of_prefix, 'text')
              GROUP BY identity ORDER BY 2 DESC FETCH FIRST (most) ROWS WITH TIES) AS commonest;
    ELSE
        SELECT array_agg(example), array_agg(count) INTO examples, counts
        FROM (SELECT min(address) AS example, count(DISTINCT group_identity)
              FROM _grouped_values_at(parts, of_prefix, 'text', group_prefix)
              GROUP BY identity ORDER BY 2 DESC FETCH FIRST (most) ROWS WITH TIES) AS commonest;
    END IF;
    entries := ARRAY(SELECT (SELECT _entry(attributes, of_prefix)
                             FROM _documents_at(_part_at(example), ARRAY[_slot_at(example)]) LIMIT 1)
                     FROM unnest(examples) AS example);
END
$$;

-- NULL if the index cannot tell. It does not know how a long text, a fraction or a time is written.
CREATE OR REPLACE FUNCTION _facet_from_index(permit _permit, rows _rows, name text, collapse text, k int)
RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off
SET work_mem = '64MB'
AS $$
DECLARE
    attributes jsonb := CASE WHEN _check_permit(permit, NULL, rows.selection) THEN _readable_attributes(permit) END;
    attribute jsonb := attributes -> name;
    kind text := attribute ->> 'kind';
    -- One more, for the rows with no value.
    most bigint := CASE WHEN _is_single_valued(attribute) THEN k + 1 ELSE _every_hit() END;
    scopes _scope[];
    counted record;
BEGIN
    IF (NOT _is_ordered(kind) OR kind IN ('int8', 'date')) IS NOT TRUE OR collapse IS NOT NULL
       AND (_is_single_valued(attribute) AND _is_single_valued(attributes -> collapse)) IS NOT TRUE THEN
        RETURN NULL;
    END IF;
    scopes := _open_parts(permit);
    IF collapse IS NULL THEN
        counted := _counts_from_lists(scopes, rows, attribute ->> 'prefix', most);
    END IF;
    IF collapse IS NOT NULL OR counted IS NULL THEN
        counted := _counts_from_column(_slots_by_part(scopes, rows), attribute ->> 'prefix',
                                       attributes -> collapse ->> 'prefix', most);
    END IF;
    RETURN _facet_of(counted.entries, counted.counts, kind, k);
END
$$;

-- Values that are equal, as 1.0 and 1.00 are, count as one.
CREATE OR REPLACE FUNCTION _facet_from_table(ids _key[], name text, collapse text, k int) RETURNS jsonb
LANGUAGE plpgsql STABLE SET jit = off SET work_mem = '64MB' SET extra_float_digits = 1 AS $$
DECLARE
    path record := pgir._row_operand(@store@._table(), name, 'facets');
    facet jsonb;
BEGIN
    EXECUTE format($sql$
        SELECT coalesce(jsonb_agg(commonest.*), '[]')
        FROM (SELECT min(each.value::text COLLATE "C") AS value, %s AS count
              FROM %s AS r, LATERAL (%s) AS each (value) WHERE %s AND each.value IS NOT NULL
              GROUP BY each.value ORDER BY 2 DESC, 1 LIMIT $2) AS commonest
        $sql$, @store@._row_counter(path.type, collapse), @store@._table(),
        CASE WHEN path.type = 'jsonb'::regtype THEN format('SELECT pgir._json_values(%s)', path.operand)
             ELSE pgir._elements_query(path.operand, path.type) END,
        @store@._among_keys(ids))
    INTO facet USING ids::KEY_TYPE[], k;
    RETURN facet;
END
$$;

-- {name: facet}
CREATE OR REPLACE FUNCTION _facets(permit _permit, rows _rows, names text[], collapse text, k int) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    name text;
    facet jsonb;
    facets jsonb := '{}';
    ids @store@._key[];
BEGIN
    FOREACH name IN ARRAY names LOOP
        facet := @store@._facet_from_index(permit, rows, name, collapse, k);
        IF facet IS NULL THEN
            ids := coalesce(ids, @store@._keys_unless_all(permit, rows));
            facet := @store@._facet_from_table(ids, name, collapse, k);
        END IF;
        facets := facets || jsonb_build_object(name, facet);
    END LOOP;
    RETURN facets;
END
$$;

CREATE OR REPLACE FUNCTION facets(
    query text, columns text[], k bigint DEFAULT 10, mode text DEFAULT 'any',
    filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT pgir._not_given()::KEY_TYPE[]
) RETURNS TABLE (facet text, value text, count bigint)
LANGUAGE plpgsql STABLE ROWS 20 SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    permit @store@._permit := CASE WHEN pgir._check_search(query, pgir.bm25(), mode, k) THEN @store@._permit() END;
    names text[] := pgir._distinct_names(coalesce(columns, '{NULL}'), 'columns');
    plan pgir._plan := @store@._plan(permit, query, mode, NULL, filter, pgir._given(among)::@store@._key[]);
    counted jsonb := @store@._facets(permit, @store@._found(permit, @store@._matching(permit, plan)), names, NULL,
                                     pgir._depth(k, 0));
BEGIN
    RETURN QUERY SELECT name, each.value, each.count
                 FROM unnest(names) AS name, jsonb_to_recordset(counted -> name) AS each (value text, count bigint);
END
$$;
COMMENT ON FUNCTION facets IS
    'The k commonest values of each column among the matches. A NULL query matches every row.';
