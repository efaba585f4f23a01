-- Noticing that a table's rows may have changed without a store's triggers firing.
--
-- A store rests on a few rows of the catalog, its *foundations*: its triggers, the expressions of the generated
-- columns that it reads, and the enum values in its key. What they say does not matter, since a trigger can be
-- disabled and then put back as it was. But any change makes a new version of the row, with another xmin.

-- The present names of the columns that a store reads.
CREATE OR REPLACE FUNCTION _columns_read_by(store oid) RETURNS name[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN ARRAY(SELECT DISTINCT name FROM pg_proc, _column_read_by(store, proname) AS name
                 WHERE pg_proc.oid = ANY (_members(store, 'pg_proc')) AND name IS NOT NULL
                   AND proname ~ '^_(key|field|attribute)_[0-9]+$' ORDER BY 1);
END
$$;

-- The foundations for one table or partition. A version reads "kind oid xmin".
CREATE OR REPLACE FUNCTION _foundations(store name, leaf oid)
RETURNS TABLE (kind text, version text, age int)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT kind, concat_ws(' ', kind, oid, written_by), age(written_by)
    FROM (SELECT substr(tgname, length(store) + 2), oid, xmin FROM pg_trigger
          WHERE tgrelid = leaf AND starts_with(tgname, store) AND tgenabled = 'A'
          UNION ALL
          SELECT 'expression', oid, xmin FROM pg_attrdef
          WHERE adrelid = leaf
            AND (SELECT attname FROM pg_attribute WHERE (attrelid, attnum) = (leaf, adnum) AND attgenerated <> '')
                = ANY ((SELECT _columns_read_by(store::regnamespace))::name[])
          UNION ALL
          SELECT 'enum', oid, xmin FROM pg_enum
          WHERE enumtypid = ANY ((SELECT proargtypes FROM pg_proc WHERE oid = to_regproc(store || '.make_key'))::oid[])
         ) AS catalog_rows (kind, oid, written_by);
END;

-- Why a store is in doubt when this version of a foundation has gone.
CREATE OR REPLACE FUNCTION _doubt_about(version text) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN CASE split_part(version, ' ', 1)
    WHEN 'expression' THEN 'a generated column has been given a new expression'
    WHEN 'enum' THEN 'an enum value in the key has been renamed'
    WHEN 'file' THEN 'it has been truncated or rewritten'
    ELSE 'the index''s triggers on it have been disabled, or were missing for a time'
END;
