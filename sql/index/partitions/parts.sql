-- The parts of a partitioned table: one for each partition that holds rows.
--
-- A new partition inherits our row triggers, but nothing tells us that it has come, that it brought rows,
-- or that it has been truncated. So a partition is *tracked* only once its part has been checked against
-- its rows, and it has been given a TRUNCATE trigger and a mark. The mark is the state ALWAYS on a trigger
-- that never fires. A dump keeps that, and DETACH removes it. Until then, every search checks it afresh.

-- Every partition that holds rows, however deeply nested. None may be missed where Citus hides its shards
-- from pg_class.
CREATE OR REPLACE VIEW _leaves AS
WITH RECURSIVE tree AS (
    SELECT _table()::oid AS member, true AS is_parent, true AS is_logged
    UNION ALL
    SELECT inhrelid, coalesce(relkind = 'p',
                              EXISTS (SELECT FROM pg_partitioned_table WHERE partrelid = inhrelid)),
           relpersistence IS DISTINCT FROM 'u'
    FROM tree, LATERAL (SELECT inhrelid FROM pg_inherits
                        WHERE inhparent = member AND NOT inhdetachpending OFFSET 0) AS child
    LEFT JOIN LATERAL (SELECT relkind, relpersistence FROM pg_class WHERE oid = inhrelid
                       OFFSET 0) AS class ON true
    WHERE is_parent
)
SELECT member::regclass AS leaf, coalesce(part, _first_part(member)) AS part, is_logged,
       is_logged AND part IS NOT NULL
       AND (SELECT count(*) = 4 FROM pg_trigger
            WHERE tgrelid = member AND tgenabled = 'A' AND strpos(tgname, '@store@') > 0) AS is_tracked
FROM tree LEFT JOIN LATERAL (SELECT part FROM _partitions WHERE leaf = member OFFSET 0) AS listed ON true
WHERE NOT is_parent;

-- A query for the rows of the table or of one partition, with the columns of _source_rows.
CREATE OR REPLACE FUNCTION _rows_query(leaf regclass) RETURNS text
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    IF leaf = _table() THEN
        RETURN 'TABLE _source_rows';
    END IF;
    -- A partition may order its columns differently, or belong to a role that has granted nothing on it.
    RETURN format(
        'SELECT ctid AS place, _id(%1$s) AS id, _fields(%1$s) AS fields,'
        ' _attributes(%1$s) AS attributes FROM %2$s',
        (SELECT format('ROW(%s)::%s', string_agg(quote_ident(attname), ', ' ORDER BY attnum), _table())
         FROM pg_attribute WHERE attrelid = _table() AND attnum > 0 AND NOT attisdropped),
        CASE WHEN _is_readable(leaf) THEN leaf::text
             ELSE format('%s WHERE tableoid = %s AND %s', _table(), leaf::oid,
                         coalesce(pg_get_partition_constraintdef(leaf), 'true')) END);
END
$$;

-- Whether a part holds exactly a partition's rows. Counting comes first, and stops early.
CREATE OR REPLACE FUNCTION _holds_rows_of(of_part int, leaf regclass) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET enable_seqscan = on SET jit = off AS $$
DECLARE
    documents bigint := (SELECT totals.documents FROM _part_totals(of_part) AS totals);
    agrees boolean;
BEGIN
    IF documents < 0 OR NOT (_is_readable(leaf) OR _is_readable(_table())) THEN
        RETURN false;
    END IF;
    EXECUTE format($sql$
        SELECT CASE WHEN $2 = (SELECT count(*) FROM (SELECT FROM (%1$s) AS held LIMIT $2 + 1) AS counted)
        THEN NOT EXISTS (
            SELECT FROM (SELECT id::_key, _fingerprint(fields), attributes COLLATE "C", -1 FROM (%1$s) AS held
                         UNION ALL
                         SELECT id, fingerprint, attributes, 1 FROM _documents WHERE part = $1
                         UNION ALL
                         SELECT id, fingerprint, attributes, sign FROM _log WHERE part = $1
                        ) AS versions (id, fingerprint, attributes, sign)
            GROUP BY id, fingerprint, attributes HAVING sum(sign) <> 0) ELSE false END
        $sql$, _rows_query(leaf))
    INTO agrees USING of_part, documents;
    RETURN agrees;
END
$$;

-- The parts to search, or an error if one is incomplete. An empty partition needs none.
CREATE OR REPLACE FUNCTION _parts_of_leaves() RETURNS int[]
LANGUAGE plpgsql STABLE SECURITY DEFINER COST 1 SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off
AS $$
DECLARE
    each record;
    parts int[] := '{}';
BEGIN
    FOR each IN SELECT leaf, part, is_tracked FROM _leaves LOOP
        IF NOT each.is_tracked THEN
            CONTINUE WHEN coalesce(pg_relation_size(each.leaf), 0) = 0;
            IF NOT _holds_rows_of(each.part, each.leaf) THEN
                RAISE object_not_in_prerequisite_state USING
                    MESSAGE = format('index %L has yet to read partition %s', _name(), each.leaf),
                    HINT = format('Run: SELECT %I.maintain()', _name());
            END IF;
        END IF;
        parts := array_append(parts, each.part);
    END LOOP;
    RETURN parts;
END
$$;

-- The parts as they are, complete or not.
CREATE OR REPLACE FUNCTION _unchecked_parts() RETURNS int[]
LANGUAGE sql STABLE
RETURN CASE WHEN _is_partitioned() THEN ARRAY(SELECT part FROM _leaves) ELSE ARRAY[0] END;

-- The parts that hold the table's rows. For a plain table the planner reduces this to a constant.
CREATE OR REPLACE FUNCTION _parts() RETURNS int[]
LANGUAGE sql STABLE
RETURN CASE WHEN _is_partitioned() THEN _parts_of_leaves() ELSE ARRAY[0] END;
