-- Counting some rows by the values of a column. A *tally* is a facet or a range, and with "collapse" it counts groups.
-- The index gives a plain facet of an attribute, and the table all the rest.
--
--     a facet   [{"value", "count"}], the commonest first
--     a range   {"min", "max", "counts"}, with a count for each interval between its edges

-- How many of some documents have each entry of an attribute. Its lines may be counted apart. Beyond the "most"
-- commonest, entries may be left out.
CREATE OR REPLACE FUNCTION _entry_counts(chosen _chosen_rows, prefix text, most bigint)
RETURNS TABLE (entry text, count bigint)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
#variable_conflict use_column
DECLARE
    scope _scope := chosen.scope;
    slots int[] := chosen.slots;
    size float8 := cardinality(slots);
    -- In nanoseconds, the column costs 130 for each row. The lists cost 1.5 for each document, and then each
    -- costs 3,000, and 9 for each slot that it is merged with.
    most_lists int := (130 * CASE WHEN chosen.is_complement THEN scope.documents - size ELSE size END
                       - 1.5 * scope.documents * sign(size)) / (3000 + 9 * size);
    terms text[] := CASE WHEN most_lists > 1 THEN _attribute_terms_in(scope, prefix, ' ', '~', most_lists + 1) END;
    pending _segment[];
BEGIN
    -- A bin does not tell its values. One JSON array could hold both 1 and "1", and would be counted twice.
    IF cardinality(terms) <= most_lists AND array_to_string(terms, chr(10)) !~ '(?n)^..(@=[^"]|[^=@].*[+]$)' THEN
        pending := _newest_segments(scope, terms);
        RETURN QUERY
        SELECT substr(terms[number], 3), CASE WHEN chosen.is_complement THEN min(df) - sum(held) ELSE sum(held) END
        FROM (SELECT number, df, CASE WHEN size = 0 THEN 0 ELSE
                         cardinality(_without(list.slots & chosen.slots, stale)) END AS held
              FROM _lists(scope.part, terms, pending) AS list) AS lists
        GROUP BY number;
    ELSE
        slots := _listed(chosen);
        RETURN QUERY SELECT entry COLLATE "C", sum(count)::bigint FROM _entries_at(scope.part, slots, prefix, only_counts => true)
                     GROUP BY 1 ORDER BY 2 DESC FETCH FIRST (most) ROWS WITH TIES;
    END IF;
END
$$;

-- NULL if the index cannot tell. It does not know how a long text, a fraction or a time is written.
CREATE OR REPLACE FUNCTION _facet_from_index(chosen _chosen_rows[], attribute jsonb, k int) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT SET search_path FROM CURRENT AS $$
DECLARE
    kind text := attribute ->> 'kind';
    -- Where no counts are added up, the first k are enough, and one for the rows with no value.
    most bigint := CASE WHEN cardinality(chosen) = 1 AND attribute -> 'is_array' = 'false' AND kind <> 'jsonb'
                        THEN k + 1::bigint ELSE _every_hit() END;
BEGIN
    RETURN (SELECT coalesce(jsonb_agg(commonest.*), '[]')
            FROM (SELECT value COLLATE "C", sum(count)::bigint AS count
                  FROM (SELECT unnest(chosen) AS each) AS parts, _entry_counts(each, attribute ->> 'prefix', most),
                       LATERAL (SELECT _value_of_key(entry, kind) WHERE strpos(entry, chr(10)) = 0
                                UNION ALL
                                SELECT DISTINCT _value_of_key(line, kind) FROM string_to_table(entry, chr(10)) AS line
                                WHERE strpos(entry, chr(10)) > 0) AS held (value)
                  WHERE entry <> '' AND count > 0
                  GROUP BY 1 ORDER BY value COLLATE "C" IS NULL DESC, 2 DESC, 1 LIMIT k) AS commonest
            HAVING bool_or(value IS NULL) IS NOT TRUE);
END
$$;

-- The answer to each tally, or NULL.
CREATE OR REPLACE FUNCTION _tallies_from_index(permit _permit, rows _rows, tallies _tally[], k int) RETURNS jsonb[]
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT FIXED_PLANS AS $$
DECLARE
    attributes jsonb := CASE WHEN _check_permit(permit, NULL, NULL) THEN _readable_attributes(permit) END;
    chosen _chosen_rows[];
    tally _tally;
    attribute jsonb;
    answers jsonb[];
BEGIN
    FOREACH tally IN ARRAY tallies LOOP
        attribute := CASE WHEN tally.edges IS NULL THEN attributes -> tally.name END;
        chosen := coalesce(chosen, CASE WHEN attribute IS NOT NULL THEN _choose_rows(permit, rows) END);
        answers := array_append(answers, _facet_from_index(chosen, attribute, k));
    END LOOP;
    RETURN answers;
END
$$;

-- A row counts once for each value or interval that it has an element in. Equal values, as 1.0 and 1.00, are one.
CREATE OR REPLACE FUNCTION _tally_from_table(ids _key[], tally _tally, collapse text, k int) RETURNS jsonb
LANGUAGE plpgsql STABLE SET jit = off SET work_mem = '64MB' SET extra_float_digits = 1 AS $$
DECLARE
    path record := pgir._row_operand(@store@._table(), tally.name, 'facets');
    is_json boolean := path.type = 'jsonb'::regtype;
    compared regtype := pgir._range_type(path.type, tally.name, tally.edges);
    elements text := pgir._elements_query(path.operand, path.type);
    counted text := coalesce('DISTINCT ' || pgir._group_operand(@store@._table(), collapse, @store@._key_of('r')), CASE
        WHEN is_json OR path.type::text LIKE '%[]' THEN 'DISTINCT ' || @store@._key_of('r') ELSE '*' END);
    answer jsonb;
BEGIN
    IF is_json THEN
        elements := CASE WHEN compared IS NULL THEN format('SELECT pgir._json_values(%s)', path.operand) ELSE format(
            'SELECT (element #>> ''{}'')::%s FROM (%s) AS each (element) WHERE jsonb_typeof(element) = %L',
            compared, elements, CASE WHEN compared = 'text'::regtype THEN 'string' ELSE 'number' END) END;
    END IF;
    EXECUTE format(CASE WHEN compared IS NULL THEN $sql$
        SELECT coalesce(jsonb_agg(commonest.*), '[]')
        FROM (SELECT min(each.value::text COLLATE "C") AS value, pg_catalog.count(%s) AS count
              FROM %s AS r, LATERAL (%s) AS each (value) WHERE %s AND each.value IS NOT NULL
              GROUP BY each.value ORDER BY 2 DESC, 1 LIMIT $2) AS commonest
        $sql$ ELSE $sql$
        SELECT jsonb_build_object('min', min(lowest), 'max', max(highest),
                                  'counts', jsonb_agg(coalesce(count, 0) ORDER BY bucket))
        FROM generate_series(0, cardinality(%6$L::text[])) AS bucket LEFT JOIN (
            SELECT width_bucket(each.value::%5$s, %6$L::%5$s[]) AS bucket, pg_catalog.count(%1$s) AS count,
                   min(each.value) AS lowest, max(each.value) AS highest
            FROM %2$s AS r, LATERAL (%3$s) AS each (value) WHERE %4$s GROUP BY 1) AS buckets USING (bucket)
        $sql$ END, counted, @store@._table_for('$1', tally.name, collapse), elements, @store@._among_keys(ids),
        compared, pgir._strings(tally.edges))
    INTO answer USING ids::KEY_TYPE[], k;
    RETURN answer;
END
$$;

CREATE OR REPLACE FUNCTION _tallies(permit _permit, rows _rows, tallies _tally[], collapse text, k int) RETURNS jsonb[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    answers jsonb[] := CASE WHEN collapse IS NULL THEN @store@._tallies_from_index(permit, rows, tallies, k) END;
    ids @store@._key[];
BEGIN
    FOR n IN 1 .. cardinality(tallies) LOOP
        CONTINUE WHEN answers[n] IS NOT NULL;
        ids := coalesce(ids, @store@._keys_unless_all(permit, rows));
        answers[n] := @store@._tally_from_table(ids, tallies[n], collapse, k);
    END LOOP;
    RETURN answers;
END
$$;

CREATE OR REPLACE FUNCTION facets(
    query text, columns text[], k bigint DEFAULT 10, mode text DEFAULT 'any',
    filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT pgir._not_given()::KEY_TYPE[]
) RETURNS TABLE (facet text, value text, count bigint)
LANGUAGE plpgsql STABLE ROWS 20 SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    permit @store@._permit := CASE WHEN pgir._check_search(query, pgir.bm25(), mode, k) THEN @store@._permit() END;
    tallies pgir._tally[] := pgir._asked_tallies(
        @store@._table(), pgir._distinct_names(coalesce(columns, '{NULL}'), 'columns'), NULL);
    plan pgir._plan := @store@._plan(permit, query, mode, NULL, filter, pgir._given(among)::@store@._key[]);
    answers jsonb[] := @store@._tallies(permit, @store@._matching(permit, plan), tallies, NULL, pgir._depth(k, 0));
BEGIN
    RETURN QUERY SELECT tallies[n].name, each.value, each.count
                 FROM generate_subscripts(tallies, 1) AS n, jsonb_to_recordset(answers[n]) AS each (value text, count bigint);
END
$$;
COMMENT ON FUNCTION facets IS
    'The k commonest values of each column among the matches. A NULL query matches every row.';
