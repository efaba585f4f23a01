-- Changing the type of a column that an index reads. PostgreSQL refuses that while anything is bound to the
-- column. So each store lets go of its columns, and is bound to them again in the same transaction.

-- Replaces the functions and views of a store that name a column by empty ones of the same types.
CREATE OR REPLACE FUNCTION _release_columns(index _index_schemas) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET client_min_messages = warning AS $$
DECLARE
    command text;
BEGIN
    PERFORM _drop_clearing_trigger(index);
    EXECUTE format('DROP TRIGGER IF EXISTS %s_update ON %s', index.store::regnamespace, index.source);
    FOR command IN
        WITH bound AS (SELECT classid, objid FROM pg_depend
                       WHERE refclassid = 'pg_class'::regclass AND refobjid = index.source AND refobjsubid > 0)
        SELECT format('CREATE OR REPLACE FUNCTION %s RETURNS %2$s LANGUAGE sql RETURN NULL::%2$s',
                      oid::regprocedure, prorettype::regtype)
        FROM pg_proc WHERE (tableoid, oid) IN (TABLE bound) AND pronamespace = index.store
        UNION ALL
        SELECT format('CREATE OR REPLACE VIEW %s AS %s', ev_class::regclass, _null_row_query(ev_class))
        FROM pg_rewrite WHERE (tableoid, oid) IN (TABLE bound) AND ev_class = ANY (_views_in(index.store))
    LOOP
        EXECUTE command;
    END LOOP;
END
$$;

-- While this stays the same, so does the text of the rows: no file has been rewritten, this transaction has
-- written no row, and each column's type differs at most in its length.
CREATE OR REPLACE FUNCTION _contents_of(source regclass, columns name[]) RETURNS text
LANGUAGE sql
RETURN ARRAY(SELECT (pg_relation_filenode(member), pg_stat_get_xact_tuples_inserted(member),
                     pg_stat_get_xact_tuples_updated(member), pg_stat_get_xact_tuples_deleted(member))
             FROM (SELECT source UNION SELECT relid FROM pg_partition_tree(source)) AS tree (member)
             ORDER BY member)::text
       || ARRAY(SELECT _key_column_type(source, unnest(columns)))::text;

-- Returns false if the store cannot take the columns as they are now, and must be built anew.
CREATE OR REPLACE FUNCTION _bind_again(index _index_schemas, definition _index_definition, is_same boolean)
RETURNS boolean
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    store name := index.store::regnamespace;
    key_shape text := _key_shape(index.store);
    attributes jsonb;
BEGIN
    EXECUTE format('SELECT %I._attribute_list()', store) INTO attributes;
    BEGIN
        IF _bind_columns(store, definition) <> attributes OR _key_shape(index.store) <> key_shape THEN
            RAISE invalid_table_definition;
        END IF;
    EXCEPTION WHEN syntax_error_or_access_rule_violation THEN
        RETURN false;
    END;
    PERFORM _watch(store), _follow_text_changes(index);
    EXECUTE format(CASE WHEN is_same THEN 'SELECT %I._stamp_every_leaf()' ELSE 'SELECT %I._catch_up()' END, store);
    RETURN true;
END
$$;

-- Locks a table with its indexes, and leaves each in agreement with it.
CREATE OR REPLACE FUNCTION _hold_indexes_of(source regclass) RETURNS _index_schemas[]
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    indexes _index_schemas[] := ARRAY(SELECT _own_index(name, 'alter') FROM _index_schemas AS index
                                      WHERE index.source = _hold_indexes_of.source);
    index _index_schemas;
BEGIN
    PERFORM _claim_index(schema) FROM unnest(indexes);
    PERFORM _lock_gently(source || ARRAY(SELECT unnest(_views_in(schema) || _views_in(store)) FROM unnest(indexes)));
    FOREACH index IN ARRAY indexes LOOP
        PERFORM _require_read_committed('alter_table');
        PERFORM _refuse_on_shards('alter_table') WHERE _is_distributed(source);
        IF _spare_store(index.schema) IS NOT NULL
           OR _noted(index.store, '_template') IS DISTINCT FROM _template_checksum() THEN
            RAISE object_not_in_prerequisite_state USING
                MESSAGE = format('index %L is in the middle of a rebuild or an upgrade', index.name),
                HINT = format('First run: CALL pgir.alter_index(%L)', index.name);
        END IF;
        EXECUTE format('SELECT %1$s._lock_folding(), %1$s._catch_up()', index.store::regnamespace);
    END LOOP;
    RETURN indexes;
END
$$;

-- It runs under the caller's search path, on which "actions" names its types.
CREATE OR REPLACE PROCEDURE alter_table(source regclass, actions text)
LANGUAGE plpgsql AS $$
DECLARE
    indexes pgir._index_schemas[] := pgir._hold_indexes_of(source);
    definitions pgir._index_definition[] := ARRAY(SELECT pgir._definition_of_store(store) FROM unnest(indexes));
    columns name[] := ARRAY(SELECT unnest(pgir._columns_read_by(store)) FROM unnest(indexes));
    contents text := pgir._contents_of(source, columns);
    is_same boolean;
BEGIN
    PERFORM pgir._release_columns(index) FROM unnest(indexes) AS index;
    EXECUTE format('ALTER TABLE %s %s', source, actions);
    is_same := pgir._contents_of(source, columns) = contents;
    FOR number IN 1 .. cardinality(indexes) LOOP
        IF NOT pgir._bind_again(indexes[number], definitions[number], is_same) THEN
            CALL pgir._rebuild((indexes[number]).schema, definitions[number], blocking => true);
        END IF;
    END LOOP;
END
$$;
COMMENT ON PROCEDURE alter_table IS
    'ALTER TABLE with these actions, which may change the types of columns that the table''s indexes read.';
