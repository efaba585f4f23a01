-- Which part a partition's rows belong to.

-- The part of a partition that _partitions does not list yet. Its first writers agree on this without
-- waiting for each other. Our own table's OID keeps it apart from the numbers that came in a dump.
CREATE OR REPLACE FUNCTION _first_part(leaf oid) RETURNS int
LANGUAGE sql STABLE
RETURN _digest(leaf::text || ' ' || '_partitions'::regclass::oid::text) >> 32;

CREATE OR REPLACE FUNCTION _part_for_writer(of_leaf oid) RETURNS int
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    -- A partition that has been truncated or attached since the snapshot may have another part by now.
    IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
        PERFORM FROM pg_class JOIN pg_trigger ON tgrelid = pg_class.oid AND tgname = '@store@_write'
        WHERE pg_class.oid = of_leaf AND relfilenode = pg_relation_filenode(of_leaf)
          AND pg_get_triggerdef(pg_trigger.oid) IS NOT NULL;
        IF NOT FOUND AND EXISTS (SELECT FROM pg_class WHERE oid = '_partitions'::regclass) THEN
            RAISE serialization_failure USING
                MESSAGE = format('partition %s has changed since this transaction began', of_leaf::regclass),
                HINT = 'Run the transaction again.';
        END IF;
    END IF;
    RETURN coalesce((SELECT part FROM _partitions WHERE leaf = of_leaf), _first_part(of_leaf));
END
$$;

-- Gives a table an empty part. Its old one is swept away later.
CREATE OR REPLACE FUNCTION _renew_part(of_leaf oid) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO _partitions VALUES (of_leaf, _digest(gen_random_uuid()::text) >> 32)
    ON CONFLICT (leaf) DO UPDATE SET part = excluded.part;
END
$$;

CREATE OR REPLACE FUNCTION _after_partition_truncate() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT SET debug_print_plan = off AS $$
BEGIN
    PERFORM _renew_part(TG_RELID);
    RETURN NULL;
END
$$;
