-- Reading an attribute's entries by slot. See write/columns.sql.

-- The entries of some live documents, and which of those have each. An entry can come several times. Where the
-- documents are few, reading each one costs less than fetching a block.
CREATE OR REPLACE FUNCTION _entries_at(of_part int, slots int[], of_prefix text, only_counts boolean DEFAULT false)
RETURNS TABLE (entry text, holders int[], count bigint)
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH blocks AS (
        SELECT sliced.*, CASE WHEN cardinality(inside) < (pg_column_size(codes) + pg_column_size(entries)) / 10000
                              THEN inside ELSE inside & changed END AS to_look_up
        FROM (SELECT _in_memory(slots) AS wanted WHERE cardinality(slots) > 100 OFFSET 0) AS many,
             LATERAL (SELECT *, _slots_between(wanted, first_slot, last_slot) AS inside
                      FROM _columns WHERE part = of_part AND prefix = of_prefix OFFSET 0) AS sliced
    )
    SELECT entries ->> code, holders, count
    -- These fetch each stored value once, where each subscript would fetch it again.
    FROM (SELECT inside - to_look_up AS coded, array_cat(starts, NULL) AS starts, array_cat(shifts, NULL) AS shifts,
                 array_cat(codes, NULL) AS codes, entries #> '{}' AS entries
          FROM blocks WHERE cardinality(inside) > cardinality(to_look_up) OFFSET 0) AS fetched,
         -- Without the series the planner would expect ten rows, and sort them where it should hash.
         LATERAL (SELECT codes[slot - shifts[width_bucket(slot, starts)]] AS code, count(*),
                         array_agg(slot) FILTER (WHERE NOT only_counts) AS holders
                  FROM (SELECT unnest(coded) AS slot, generate_series(1, sign(cardinality(coded))::int)) AS each
                  GROUP BY 1) AS alike
    UNION ALL
    SELECT _entry(attributes, of_prefix) COLLATE "default", ARRAY[slot], 1
    FROM (SELECT to_look_up FROM blocks
          UNION ALL
          SELECT CASE WHEN cardinality(slots) > 100 THEN _slots_between(slots, _first_overflow_slot(), -1) ELSE slots END
         ) AS others,
         LATERAL (SELECT slot, attributes FROM _documents_at(of_part, to_look_up) OFFSET 0) AS documents
    WHERE to_look_up <> '{}';
END;

-- The documents in some bins of one attribute whose own number is among some numbers. A permit is checked only
-- against attributes' terms, so no other term may say what is read.
CREATE OR REPLACE FUNCTION _in_bins_with(scope _scope, bins text[], numbers nummultirange, within int[]) RETURNS int[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    slots int[] := _holding_any(scope, bins, within);
BEGIN
    RETURN _sorted(ARRAY(SELECT unnest(holders) FROM _entries_at(scope.part, slots, left(bins[1], 2))
                         WHERE _is_attribute_term(bins[1]) AND _key_number(entry, 'numeric') <@ numbers));
END
$$;

-- For verify(): the stored documents for which a column says something else than their row.
CREATE OR REPLACE FUNCTION _wrong_in_columns() RETURNS SETOF _key
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT id
    FROM jsonb_to_recordset(_attribute_list()) AS attribute (prefix text, kind text),
         (SELECT part, _sorted(array_agg(slot)) AS slots FROM _documents GROUP BY part) AS stored,
         LATERAL (SELECT id FROM (SELECT * FROM _documents WHERE part = stored.part) AS documents
                  FULL JOIN (SELECT entry, unnest(holders) AS slot FROM _entries_at(stored.part, slots, prefix))
                      AS coded USING (slot)
                  WHERE entry IS DISTINCT FROM _entry(attributes, prefix)) AS wrong
    WHERE kind IS NOT NULL AND part = ANY (_parts());
END;
