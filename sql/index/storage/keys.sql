-- The map from keys to slots.

-- The bytes of keys in a row of _keys, so that three rows fill a page.
CREATE OR REPLACE FUNCTION _row_room() RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 2590;

-- The bytes that a key takes there, with its slot and fingerprint.
CREATE OR REPLACE FUNCTION _room_for(id _key) RETURNS int
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (pg_column_size(id) + 3) / 4 * 4 + 12;

-- A key's slot and fingerprint, for the maintainer; NULL, or no row, if it has none.
CREATE OR REPLACE FUNCTION _stored(id _key) RETURNS TABLE (slot int, fingerprint bigint)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT slots[place], fingerprints[place]
    FROM (SELECT slots, fingerprints, _place(id, ids) AS place
          FROM _keys WHERE first_id <= id ORDER BY first_id DESC LIMIT 1) AS nearest;
END;

-- A key's slot, for a reader.
CREATE OR REPLACE FUNCTION _slot_of(id _key) RETURNS TABLE (slot int)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT slots[_place(id, ids)] FROM _key_ranges WHERE first_id <= id ORDER BY first_id DESC LIMIT 1;
END;

-- Sets each key's slot and fingerprint. A NULL slot removes the key.
CREATE OR REPLACE FUNCTION _set_keys(new_ids _key[], new_slots int[], new_fingerprints bigint[])
RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    changed record;
    old _keys;
    lowest _key := (SELECT first_id FROM _keys ORDER BY first_id LIMIT 1);
    highest _key := (SELECT first_id FROM _keys ORDER BY first_id DESC LIMIT 1);
BEGIN
    FOR changed IN
        SELECT CASE WHEN id >= highest THEN highest
                    WHEN id >= lowest THEN (SELECT first_id FROM _keys WHERE first_id <= id
                                            ORDER BY first_id DESC LIMIT 1)
                    ELSE lowest END AS first_id,
               array_agg(id) AS ids, array_agg(slot) AS slots, array_agg(fingerprint) AS fingerprints
        FROM unnest(new_ids, new_slots, new_fingerprints) AS given (id, slot, fingerprint)
        GROUP BY 1 ORDER BY 1
    LOOP
        DELETE FROM _keys WHERE first_id = changed.first_id RETURNING * INTO old;
        INSERT INTO _keys
        SELECT (array_agg(id))[1], array_agg(id), array_agg(slot), array_agg(fingerprint)
        FROM (SELECT *, (row_number() OVER (ORDER BY id) - 1)
                        -- Equal parts, so that a split never leaves a row of one key.
                        * ceil(sum(_room_for(id)) OVER () / _row_room()::float8)::int
                        / count(*) OVER () AS part
              FROM (SELECT DISTINCT ON (id) id, slot, fingerprint
                    FROM unnest(changed.ids || old.ids, changed.slots || old.slots,
                                changed.fingerprints || old.fingerprints)
                         WITH ORDINALITY AS entries (id, slot, fingerprint, priority)
                    ORDER BY id, priority) AS newest
              WHERE slot IS NOT NULL
              ORDER BY part, id) AS numbered
        GROUP BY part;
    END LOOP;
END
$$;
