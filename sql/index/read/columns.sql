-- Reading an attribute's values by slot. See write/columns.sql.

-- The slots of some rows in each part that has any, with no complements.
CREATE OR REPLACE FUNCTION _slots_by_part(scopes _scope[], rows _rows) RETURNS _part_slots[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    scope _scope;
    selected _slot_set;
    parts _part_slots[] := '{}';
BEGIN
    FOREACH scope IN ARRAY scopes LOOP
        selected := _slots_in(scope, rows);
        IF selected.is_complement THEN
            selected.slots := (
                SELECT _edited(ARRAY(SELECT slot FROM _documents WHERE part = scope.part ORDER BY slot),
                               array_agg(slot) FILTER (WHERE sign < 0), array_agg(slot) FILTER (WHERE sign > 0))
                FROM _pending(scope.part, NULL)) - selected.slots;
        END IF;
        IF cardinality(selected.slots) > 0 THEN
            parts := array_append(parts, ROW(scope.part, selected.slots, false)::_part_slots);
        END IF;
    END LOOP;
    RETURN parts;
END
$$;

-- The entry of each of some live documents, as pgir._entry_values gives it. A query pays only for the values that
-- it uses.
CREATE OR REPLACE FUNCTION _values_at(parts _part_slots[], of_prefix text, kind text)
RETURNS TABLE (address bigint, identity bigint, number float8, is_rounded boolean)
LANGUAGE sql STABLE
BEGIN ATOMIC
    -- Fetching a block costs as much as reading several documents.
    WITH blocks AS (
        SELECT *, CASE WHEN cardinality(inside) < 6 THEN inside ELSE inside & changed END AS to_look_up
        FROM unnest(parts) AS wanted (of_part, slots),
             LATERAL (SELECT *, _slots_between(slots, first_slot, last_slot) AS inside
                      FROM _columns WHERE part = of_part AND prefix = of_prefix OFFSET 0) AS sliced
    )
    SELECT _address(part, slot), identities[codes[slot - shifts[width_bucket(slot, starts)]]],
           numbers[codes[slot - shifts[width_bucket(slot, starts)]]], is_rounded
    -- array_cat fetches a stored array once, where each subscript would fetch it again.
    FROM (SELECT part, inside - to_look_up AS coded, is_rounded, array_cat(starts, NULL) AS starts,
                 array_cat(shifts, NULL) AS shifts, array_cat(codes, NULL) AS codes,
                 array_cat(identities, NULL) AS identities, array_cat(numbers, NULL) AS numbers
          FROM blocks WHERE cardinality(inside) > cardinality(to_look_up) OFFSET 0) AS fetched,
         LATERAL (SELECT unnest(coded) AS slot) AS each
    UNION ALL
    SELECT _address(part, slot), identity, number, is_rounded
    FROM (SELECT part, to_look_up FROM blocks
          UNION ALL
          SELECT part, _slots_between(slots, _first_overflow_slot(), -1) FROM unnest(parts)) AS others,
         LATERAL (SELECT slot, _entry(attributes, of_prefix) AS entry FROM _documents_at(part, to_look_up)
                  OFFSET 0) AS documents,
         _entry_values(entry, kind)
    WHERE to_look_up <> '{}';
END;

-- The same, with a number that each group shares. A document with no value to group by stands alone.
CREATE OR REPLACE FUNCTION _grouped_values_at(parts _part_slots[], of_prefix text, kind text, group_prefix text)
RETURNS TABLE (address bigint, identity bigint, number float8, is_rounded boolean, group_identity bigint)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT own.*, coalesce(grouped.identity, grouped.address)
    FROM _values_at(parts, of_prefix, kind) AS own
    FULL JOIN _values_at(parts, group_prefix, 'text') AS grouped ON grouped.address = own.address;
END;

-- For verify(): the stored documents for which a column says something else than their row.
CREATE OR REPLACE FUNCTION _wrong_in_columns() RETURNS SETOF _key
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT id
    FROM jsonb_to_recordset(_attribute_list()) AS attribute (prefix text, kind text),
         (SELECT part, _sorted(array_agg(slot)) AS slots FROM _documents GROUP BY part) AS stored,
         LATERAL (SELECT id FROM (SELECT * FROM _documents WHERE part = stored.part) AS documents
                  FULL JOIN _values_at(ARRAY[ROW(stored.part, slots, false)::_part_slots], prefix, kind)
                         ON address = _address(part, slot)
                  WHERE identity IS DISTINCT FROM _digest(nullif(_entry(attributes, prefix), ''))) AS wrong
    WHERE kind IS NOT NULL AND part = ANY (_parts());
END;
