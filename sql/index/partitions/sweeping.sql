-- Keeping the list of partitions, and clearing up after those that have gone. The caller must have the right
-- to fold.

CREATE OR REPLACE FUNCTION _list_partitions() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO _partitions SELECT leaf, part FROM _leaves WHERE leaf NOT IN (SELECT leaf FROM _partitions)
    ON CONFLICT (leaf) DO NOTHING;
END
$$;

-- Deletes the parts that no partition has any more: at most so many rows of each table, or with NULL all.
CREATE OR REPLACE FUNCTION _sweep_parts(most int) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
DECLARE
    gone int[] := ARRAY(SELECT part FROM _totals UNION SELECT part FROM _log EXCEPT SELECT part FROM _leaves);
BEGIN
    IF cardinality(gone) = 0 THEN
        RETURN;
    END IF;
    -- A table that is attached again must not find its part half deleted.
    DELETE FROM _partitions WHERE NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = leaf);
    DELETE FROM _stamps WHERE leaf NOT IN (SELECT leaf FROM _leaves);
    PERFORM _renew_part(leaf) FROM _partitions WHERE part = ANY (gone);

    DELETE FROM _log WHERE part = ANY (gone);
    DELETE FROM _columns WHERE part = ANY (gone);
    DELETE FROM _segments
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM _segments WHERE part = ANY (gone) LIMIT most));
    DELETE FROM _documents
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM _documents WHERE part = ANY (gone) LIMIT most));
    DELETE FROM _totals
    WHERE part = ANY (gone) AND NOT EXISTS (SELECT FROM _segments WHERE part = _totals.part)
      AND NOT EXISTS (SELECT FROM _documents WHERE part = _totals.part);
    UPDATE _totals SET has_removals = true WHERE NOT has_removals;
END
$$;
