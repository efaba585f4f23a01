-- The rows that lead by a column, so that a sort or a boost need score only those.
--
-- For a sort, ties are whole, so every other row sorts after them. For a boost, no other row's boost lies beyond
-- "bound". NULL counts as 1 there, and a negative boost as the most extreme of all, so that none goes unnoticed.

-- The slots to seek a part's leaders among. Where many rows match, those in the attribute's first few lists are enough.
CREATE OR REPLACE FUNCTION _contenders(chosen _chosen_rows, prefix text, descending boolean, wanted bigint, is_boost boolean)
RETURNS int[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    scope _scope := chosen.scope;
    selected _slot_set := ROW(chosen.slots, chosen.is_complement);
    size float8 := _row_count(ARRAY[chosen]);
    most_lists int := size / 3;  -- a list costs about as much as reading so many entries
    last_key text;
    slots int[];
BEGIN
    SELECT substr(term, 3) INTO last_key
    FROM (SELECT term, sum(df) OVER (ROWS UNBOUNDED PRECEDING) AS held
          FROM ((SELECT term, df FROM _segments WHERE descending AND term > prefix AND term < prefix || '~'
                   AND part = scope.part ORDER BY term DESC LIMIT most_lists)
                UNION ALL
                (SELECT term, df FROM _segments WHERE NOT (descending OR is_boost) AND term > prefix
                   AND term < prefix || '~' AND part = scope.part ORDER BY term LIMIT most_lists)) AS lists) AS walked
    WHERE held * size >= (1.5 * wanted + 10) * (SELECT documents FROM _totals WHERE part = scope.part) LIMIT 1;
    IF last_key IS NOT NULL THEN
        slots := (_in_both(selected, ROW(_holding_any(scope, _attribute_terms_in(
            scope, prefix, CASE WHEN descending THEN last_key ELSE '-' END,
            CASE WHEN descending THEN '~' ELSE last_key || '~' END, NULL), NULL), false))).slots;
    END IF;
    IF (cardinality(slots) >= wanted) IS NOT TRUE THEN
        RETURN _listed(chosen);
    ELSIF is_boost THEN
        -- The rows with NULL, and those whose keys sort before zero's.
        RETURN slots | (_in_both(selected, ROW(_holding_any(
            scope, _attribute_terms_in(scope, prefix, '', 'A', NULL), NULL), false))).slots;
    END IF;
    RETURN slots;
END
$$;

-- NULL unless the column is an attribute with one number for each row.
CREATE OR REPLACE FUNCTION _leaders_from_index(permit _permit, rows _rows, key _sort_key, wanted bigint, is_boost boolean)
RETURNS _leaders
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT FIXED_PLANS AS $$
DECLARE
    attribute jsonb := CASE WHEN _check_permit(permit, NULL, NULL) THEN _readable_attributes(permit) -> key.name END;
    prefix text := attribute ->> 'prefix';
    kind text := attribute ->> 'kind';
    sign int := CASE WHEN key.is_descending THEN 1 ELSE -1 END;
    parts _part_slots[];
    first_rows _leaders;
BEGIN
    IF (_is_ordered(kind) AND attribute -> 'is_array' = 'false') IS NOT TRUE THEN
        RETURN NULL;
    END IF;
    SELECT array_agg(ROW(part, slots, false)::_part_slots), coalesce(sum(cardinality(slots)), 0) >= wanted,
           sign * CASE WHEN NOT is_boost THEN NULL WHEN kind = 'real' THEN min(last)::real ELSE min(last)::float8 END
    INTO parts, first_rows.has_others, first_rows.bound
    FROM (SELECT part, _sorted(array_agg(slot)) AS slots, min(extent) AS last
          FROM (SELECT part, slot, sign * CASE WHEN NOT is_boost THEN least(number, 'Infinity')  -- NaN ties with that
                                               WHEN number < 0 THEN 'NaN' ELSE coalesce(number, 1) END AS extent
                FROM (SELECT unnest(_choose_rows(permit, rows)) AS chosen) AS parts,
                     LATERAL (SELECT (chosen).scope.part) AS numbered,
                     _contenders(chosen, prefix, key.is_descending, wanted, is_boost) AS contenders,
                     LATERAL (SELECT unnest(holders) AS slot, _key_number(entry, kind) AS number
                              FROM _entries_at(part, contenders, prefix) WHERE is_boost OR entry <> '') AS numbers
                ORDER BY extent DESC, CASE WHEN is_boost THEN slot END FETCH FIRST (wanted) ROWS WITH TIES) AS first
          GROUP BY part) AS by_part;
    first_rows.leaders := CASE WHEN first_rows.has_others THEN ROW(NULL, parts)::_rows ELSE rows END;
    RETURN first_rows;
END
$$;

-- The table can find its own leaders by a B-tree or a scan, of which only some match. Or it can read each match.
CREATE OR REPLACE FUNCTION _leaders_from_table(permit _permit, rows _rows, key _sort_key, wanted bigint, is_boost boolean)
RETURNS _leaders
LANGUAGE plpgsql STABLE SET jit = off SET work_mem = '64MB' AS $$
DECLARE
    rows_per_lookup CONSTANT int := 30;  -- a scan passes so many in the time that it takes to look one up
    matches float8 := @store@._count(permit, rows);
    documents float8 := @store@._count(permit, NULL);
    has_btree boolean := pgir._has_btree(@store@._table(), key.name);
    needed bigint := least(documents + 1, ceil(wanted * documents / greatest(matches, 1)));
    direction text := CASE WHEN key.is_descending THEN 'DESC' END;
    among @store@._key[];
    ids @store@._key[];
    bound float8;
BEGIN
    IF matches < needed + (CASE WHEN has_btree THEN 0 ELSE documents / rows_per_lookup END) THEN
        among := @store@._keys(permit, rows);
        needed := wanted;
        has_btree := false;
    END IF;
    EXECUTE format('WITH held AS NOT MATERIALIZED (SELECT %s AS id, %s AS value FROM %s AS r WHERE %s) ',
                   @store@._key_of('r'), coalesce(key.operand, pgir._boost_operand(@store@._table(), key.name)),
                   @store@._table_for('$1', key.name), @store@._among_keys(among))
        || CASE WHEN is_boost THEN format($sql$
               SELECT array_agg(id), $3 * min(extent)
               FROM (SELECT id, CASE WHEN value < 0 THEN 'NaN' ELSE $3 * coalesce(value::float8, 1) END AS extent
                     FROM (%s) AS boosts ORDER BY 2 DESC LIMIT $2) AS first
               $sql$, CASE WHEN NOT has_btree THEN 'TABLE held' ELSE format(
                   '(SELECT * FROM held WHERE value >= 0 ORDER BY value %s LIMIT $2) UNION ALL'
                   ' (SELECT * FROM held WHERE value IS NULL ORDER BY value LIMIT $2) UNION ALL'
                   ' (SELECT * FROM held WHERE value < 0 ORDER BY value LIMIT $2)', direction) END)
           ELSE format($sql$
               SELECT array_agg(id), NULL::float8
               FROM (SELECT id FROM held WHERE value IS NOT NULL ORDER BY value %s
                     FETCH FIRST $2 ROWS WITH TIES) AS first
               $sql$, direction) END
    INTO ids, bound USING among::KEY_TYPE[], needed, CASE WHEN key.is_descending THEN 1 ELSE -1 END::float8;
    RETURN CASE WHEN cardinality(ids) >= needed THEN ROW(pgir._within(rows, pgir._holding_keys(ids)), true, bound)
                ELSE ROW(rows, false, bound) END;
END
$$;

-- About "wanted" of some rows.
CREATE OR REPLACE FUNCTION _leading_rows(permit _permit, rows _rows, key _sort_key, wanted bigint, is_boost boolean)
RETURNS _leaders
LANGUAGE sql STABLE
RETURN coalesce(_leaders_from_index(permit, rows, key, least(wanted, _every_hit()), is_boost),
                _leaders_from_table(permit, rows, key, least(wanted, _every_hit()), is_boost));
