-- The parts of an index: one for a plain table, or one for each partition that holds rows.

-- The *leaves*: the table, or its partitions however deeply nested. None may be missed where Citus hides its
-- shards from pg_class.
CREATE OR REPLACE VIEW _leaves AS
WITH RECURSIVE tree AS (
    SELECT _table()::oid AS member, _is_partitioned() AS is_parent
    UNION ALL
    SELECT inhrelid, EXISTS (SELECT FROM pg_partitioned_table WHERE partrelid = inhrelid OFFSET 0)
    FROM tree, LATERAL (SELECT inhrelid FROM pg_inherits
                        WHERE inhparent = member AND NOT inhdetachpending OFFSET 0) AS child
    WHERE is_parent
)
SELECT member::regclass AS leaf,
       CASE WHEN _is_partitioned()
            THEN coalesce((SELECT part FROM _partitions WHERE leaf = member), _first_part(member))
            ELSE 0 END AS part
FROM tree WHERE NOT is_parent;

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
