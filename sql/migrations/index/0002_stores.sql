-- From format 0001, in which an index's tables and code stood in the schema that bears its name.
--
-- An index is derived from its table, so the step is a rebuild: sql/core/upgrade/indexes.sql makes one of
-- every store whose format is older than this.

CREATE OR REPLACE FUNCTION _index_format() RETURNS text
LANGUAGE sql STABLE
RETURN '0002';

-- What _refresh() calls in an index of format 0001. It is how an upgrade first gets the owner's rights.
CREATE OR REPLACE FUNCTION _run_index_files(schema name, with_tables boolean) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM _refresh_index(quote_ident(schema)::regnamespace);
END
$$;

-- Drops the private objects of format 0001, once forwarders have taken the place of the public ones.
CREATE OR REPLACE FUNCTION _drop_first_format(schema oid) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET client_min_messages = warning AS $$
DECLARE
    command text;
BEGIN
    PERFORM _record_vector_column(_index_at(schema), embedding)
    FROM _column_read_by(schema, '_attached_vectors') AS embedding WHERE embedding IS NOT NULL;
    FOR command IN
        SELECT format('DROP %s IF EXISTS %s CASCADE', type, string_agg(identity, ', '))
        FROM pg_depend, pg_identify_object(classid, objid, 0) AS object
        WHERE refclassid = 'pg_namespace'::regclass AND refobjid = _drop_first_format.schema
          AND object.schema = _drop_first_format.schema::regnamespace::text
          AND _is_private(classid, objid)
          AND identity !~ '[.]_(store|refresh|give_up|attached_vectors|vector_settings|synonyms)[(]'
          AND (type <> 'table'
               OR name IN ('_definition', '_totals', '_terms', '_documents', '_keys', '_words', '_log'))
        GROUP BY type ORDER BY type
    LOOP
        EXECUTE command;
    END LOOP;
END
$$;
