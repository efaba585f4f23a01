-- The rows that lead by a column, so that a sort or a boost need score only those.
--
-- For a sort, ties are whole, so every other row sorts after them. For a boost, no other row's boost lies beyond
-- "bound". NULL counts as 1 there, and a negative boost as the most extreme of all, so that none goes unnoticed.

-- A part's slots, cut down to those in the attribute's first lists, if enough are there to lead. Where most rows
-- match, a few lists spare a pass over them all. Their sizes are not for a restricted reader to learn.
CREATE OR REPLACE FUNCTION _in_leading_lists(
    scope _scope, selected _slot_set, prefix text, descending boolean, wanted bigint
) RETURNS int[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    size float8 := CASE WHEN selected.is_complement THEN scope.documents - cardinality(selected.slots)
                        ELSE cardinality(selected.slots) END;
    needed float8 := (1.5 * wanted + 10) * scope.documents / greatest(size, 1);
    most_lists int := size / 50;  -- a list costs about as much as so many rows of the column
    last_term text;
    slots int[];
BEGIN
    IF scope.visible IS NOT NULL OR needed > 3 * size THEN
        RETURN NULL;
    END IF;
    SELECT term INTO last_term
    FROM (SELECT term, sum(df) OVER (ROWS UNBOUNDED PRECEDING) AS held
          FROM ((SELECT term, df FROM _segments WHERE descending AND term > prefix AND term < prefix || '~'
                   AND part = scope.part ORDER BY term DESC LIMIT most_lists)
                UNION ALL
                (SELECT term, df FROM _segments WHERE NOT descending AND term > prefix AND term < prefix || '~'
                   AND part = scope.part ORDER BY term LIMIT most_lists)) AS lists) AS walked
    WHERE held >= needed LIMIT 1;
    IF last_term IS NULL THEN
        RETURN NULL;
    END IF;
    slots := _holding_any(scope, CASE
        WHEN descending THEN _attribute_terms_in(scope, prefix, substr(last_term, 3), '~', NULL)
        ELSE _attribute_terms_in(scope, prefix, '-', substr(last_term, 3) || '~', NULL) END, NULL);
    slots := (_in_both(ROW(slots, false), selected)).slots;
    RETURN CASE WHEN cardinality(slots) >= wanted THEN slots END;
END
$$;

-- The slots to seek the leaders among: in each part those of its first lists, or else all.
CREATE OR REPLACE FUNCTION _contenders(
    scopes _scope[], rows _rows, attribute jsonb, descending boolean, wanted bigint, is_boost boolean
) RETURNS _part_slots[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    prefix text := attribute ->> 'prefix';
    scope _scope;
    selected _slot_set;
    slots int[];
    parts _part_slots[] := '{}';
BEGIN
    FOREACH scope IN ARRAY scopes LOOP
        selected := _slots_in(scope, rows);
        slots := CASE WHEN _is_ordered(attribute ->> 'kind') AND (descending OR NOT is_boost)
                      THEN _in_leading_lists(scope, selected, prefix, descending, wanted) END;
        IF slots IS NOT NULL AND is_boost THEN
            -- The rows with NULL, and those whose keys sort before zero's.
            slots := slots | (_in_both(selected, ROW(_holding_any(
                scope, _attribute_terms_in(scope, prefix, '', 'A', NULL), NULL), false))).slots;
        END IF;
        parts := parts || CASE WHEN slots IS NULL THEN _slots_by_part(ARRAY[scope], rows)
                               ELSE ARRAY[ROW(scope.part, slots, false)::_part_slots] END;
    END LOOP;
    RETURN parts;
END
$$;

-- "has_others" is NULL if the index cannot tell, as when a value to sort by is not a number.
CREATE OR REPLACE FUNCTION _leaders_from_index(
    permit _permit, rows _rows, name text, descending boolean, wanted bigint, is_boost boolean,
    OUT leaders _rows, OUT has_others boolean, OUT bound float8
)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off
SET work_mem = '64MB'
AS $$
DECLARE
    attribute jsonb := CASE WHEN _check_permit(permit, NULL, rows.selection)
                            THEN _readable_attributes(permit) -> name END;
    prefix text := attribute ->> 'prefix';
    kind text := attribute ->> 'kind';
    sign float8 := CASE WHEN descending THEN 1 ELSE -1 END;
    parts _part_slots[];
    taken bigint := CASE WHEN is_boost THEN wanted ELSE 4 * wanted END;
    addresses bigint[];
    extents float8[];  -- the higher, the sooner; NaN is the highest
    cut float8;
BEGIN
    IF _has_numbers(attribute) IS NOT TRUE THEN
        RETURN;
    END IF;
    parts := _contenders(_open_parts(permit), rows, attribute, descending, wanted, is_boost);
    -- Keeping the first few is much quicker than sorting all, so more are taken only for a long tie.
    LOOP
        SELECT array_agg(address), array_agg(extent) INTO addresses, extents
        FROM (SELECT address, CASE WHEN NOT is_boost THEN sign * number
                                   WHEN number < 0 THEN 'NaN' ELSE sign * coalesce(number, 1) END AS extent
              FROM _values_at(parts, prefix, kind) ORDER BY 2 DESC NULLS LAST LIMIT taken) AS first;
        cut := extents[wanted];
        IF extents[1] = 'NaN' AND NOT is_boost THEN
            RETURN;
        END IF;
        EXIT WHEN is_boost OR (extents[taken] = cut) IS NOT TRUE;
        taken := 30 * taken;
    END LOOP;

    has_others := cut IS NOT NULL;
    bound := sign * cut;
    leaders := rows;
    IF has_others THEN
        leaders := ROW(NULL, ARRAY(
            SELECT ROW(_part_at(address), _sorted(array_agg(_slot_at(address))), false)::_part_slots
            FROM unnest(addresses, extents) AS first (address, extent) WHERE extent >= cut
            GROUP BY _part_at(address)));
    END IF;
END
$$;

-- The table can find its own leaders by a B-tree or a scan, of which only some match. Or it can read each match.
CREATE OR REPLACE FUNCTION _leaders_from_table(
    permit _permit, rows _rows, key _sort_key, wanted bigint, is_boost boolean,
    OUT leaders _rows, OUT has_others boolean, OUT bound float8
)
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
BEGIN
    IF matches < needed + (CASE WHEN has_btree THEN 0 ELSE documents / rows_per_lookup END) THEN
        among := @store@._keys(permit, rows);
        needed := wanted;
        has_btree := false;
    END IF;
    EXECUTE format('WITH held AS NOT MATERIALIZED (SELECT %s AS id, %s AS value FROM %s AS r WHERE %s) ',
                   @store@._key_of('r'), coalesce(key.operand, pgir._boost_operand(@store@._table(), key.name)),
                   @store@._table(), @store@._among_keys(among))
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
    has_others := (cardinality(ids) >= needed) IS TRUE;
    leaders := CASE WHEN has_others THEN pgir._within(rows, pgir._holding_keys(ids)) ELSE rows END;
END
$$;

-- About "wanted" of some rows. Without "has_others", they are all of them.
CREATE OR REPLACE FUNCTION _leading_rows(
    permit _permit, rows _rows, key _sort_key, wanted bigint, is_boost boolean,
    OUT leaders _rows, OUT has_others boolean, OUT bound float8
)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    found record;
BEGIN
    wanted := least(wanted, pgir._every_hit());
    found := @store@._leaders_from_index(permit, rows, key.name, key.is_descending, wanted, is_boost);
    IF found.has_others IS NULL THEN
        found := @store@._leaders_from_table(permit, rows, key, wanted, is_boost);
    END IF;
    leaders := found.leaders;
    has_others := found.has_others;
    bound := found.bound;
END
$$;
