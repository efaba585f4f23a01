-- Reading an attribute's values by slot. See write/columns.sql.

-- The entry of each of some live documents, as pgir._entry_values gives it. A query pays only for the values that
-- it uses.
CREATE OR REPLACE FUNCTION _values_at(of_part int, slots int[], of_prefix text, kind text)
RETURNS TABLE (slot int, identity bigint, number float8, is_rounded boolean)
LANGUAGE sql STABLE
BEGIN ATOMIC
    -- Fetching a block costs as much as reading several documents.
    WITH blocks AS (
        SELECT *, CASE WHEN cardinality(inside) < 6 THEN inside ELSE inside & changed END AS to_look_up
        FROM (SELECT *, _slots_between(slots, first_slot, last_slot) AS inside
              FROM _columns WHERE part = of_part AND prefix = of_prefix OFFSET 0) AS sliced
    )
    SELECT slot, identities[codes[slot - shifts[width_bucket(slot, starts)]]],
           numbers[codes[slot - shifts[width_bucket(slot, starts)]]], is_rounded
    -- array_cat fetches a stored array once, where each subscript would fetch it again.
    FROM (SELECT inside - to_look_up AS coded, is_rounded, _in_memory(starts) AS starts, _in_memory(shifts) AS shifts,
                 array_cat(codes, NULL) AS codes, array_cat(identities, NULL) AS identities,
                 array_cat(numbers, NULL) AS numbers
          FROM blocks WHERE cardinality(inside) > cardinality(to_look_up) OFFSET 0) AS fetched,
         LATERAL (SELECT unnest(coded) AS slot) AS each
    UNION ALL
    SELECT slot, identity, number, is_rounded
    FROM (SELECT _slots_between(slots, _first_overflow_slot(), -1)
                 + ARRAY(SELECT unnest(to_look_up) FROM blocks ORDER BY 1) AS wanted OFFSET 0) AS others,
         LATERAL (SELECT slot, _entry(attributes, of_prefix) AS entry FROM _documents_at(of_part, wanted)
                  OFFSET 0) AS documents,
         _entry_values(entry, kind);
END;

-- For verify(): the stored documents for which a column says something else than their row.
CREATE OR REPLACE FUNCTION _wrong_in_columns() RETURNS SETOF _key
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT id
    FROM (SELECT part, _sorted(array_agg(slot)) AS slots FROM _documents GROUP BY part) AS stored,
         jsonb_to_recordset(_attribute_list()) AS attribute (prefix text, kind text),
         LATERAL (SELECT id FROM (SELECT * FROM _documents WHERE part = stored.part) AS documents
                  FULL JOIN _values_at(stored.part, slots, prefix, kind) USING (slot)
                  WHERE identity IS DISTINCT FROM _digest(nullif(_entry(attributes, prefix), ''))) AS wrong
    WHERE kind IS NOT NULL AND part = ANY (_parts());
END;
