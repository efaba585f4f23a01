-- Creating and changing an index while its table's readers and writers carry on.

-- Takes the steps that a rebuild has left. A build that fails leaves nothing behind.
CREATE OR REPLACE PROCEDURE _finish_rebuild(index_schema oid, blocking boolean)
LANGUAGE plpgsql AS $$
DECLARE
    name text := (pgir._index_at(index_schema)).name;
    failure jsonb;
BEGIN
    WHILE pgir._spare_store(index_schema) IS NOT NULL LOOP
        RAISE NOTICE 'index "%": %', name, pgir._phase(pgir._stage_of_rebuild(index_schema));
        CALL pgir._await_step(index_schema, blocking);
        failure := coalesce(pgir._advance_rebuild(index_schema), failure);
    END LOOP;
    IF failure IS NOT NULL THEN
        PERFORM pgir.drop_index(name) WHERE NOT EXISTS (SELECT FROM pgir._stores WHERE schema = index_schema);
        CALL pgir._next_transaction(blocking);
        RAISE USING MESSAGE = failure ->> 0, ERRCODE = failure ->> 1,
                    HINT = coalesce(failure ->> 2, 'Nothing has been changed.');
    END IF;
END
$$;

CREATE OR REPLACE PROCEDURE _clear_up(index_schema oid, blocking boolean)
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pgir._claim_index(index_schema), pgir._give_up_rebuild(index_schema);
    CALL pgir._finish_rebuild(index_schema, blocking);
    CALL pgir._await_step(index_schema, blocking);
END
$$;

-- Takes a rebuild from its beginning to its end.
CREATE OR REPLACE PROCEDURE _rebuild(index_schema oid, definition pgir._index_definition, blocking boolean)
LANGUAGE plpgsql AS $$
DECLARE
    store oid;
BEGIN
    PERFORM pgir._begin_rebuild(index_schema, definition);
    store := pgir._spare_store(index_schema);
    CALL pgir._finish_rebuild(index_schema, blocking);
    IF (pgir._index_at(index_schema)).store IS DISTINCT FROM store THEN
        RAISE object_in_use USING MESSAGE = pg_catalog.format(
            'another session changed index %s while it was being built', index_schema::regnamespace);
    END IF;
END
$$;

CREATE OR REPLACE PROCEDURE create_index_concurrently(
    source regclass, fields text[], key text DEFAULT NULL, INOUT name text DEFAULT NULL,
    analyzer text DEFAULT 'english', weights int[] DEFAULT NULL, if_not_exists boolean DEFAULT false,
    attributes text[] DEFAULT NULL
) LANGUAGE plpgsql AS $$
DECLARE
    asked record;
    existing pgir._index_schemas;
BEGIN
    CALL pgir._next_transaction(blocking => false);
    PERFORM pgir._refuse_on_shards('building beside writers') WHERE pgir._is_distributed(source);
    asked := pgir._asked_index(source, fields, key, name, analyzer, weights, if_not_exists, attributes);
    name := asked.name;
    existing := pgir._index_named(name);
    IF asked.definition IS NULL THEN
        RETURN;
    ELSIF existing.source IS NULL AND pg_catalog.pg_has_role(existing.owner, 'USAGE') THEN
        -- Dropping the index outright would shut the table's users out for longer.
        CALL pgir._clear_up(existing.schema, blocking => false);
    END IF;
    CALL pgir._rebuild(pgir._create_index_schema(name), asked.definition, blocking => false);
END
$$;
COMMENT ON PROCEDURE create_index_concurrently IS
    'As create_index, while readers and writers carry on. It commits, so call it outside a transaction.';

-- An index's definition, with what is given in place of what it had.
CREATE OR REPLACE FUNCTION _altered(index _index_schemas, given _index_definition) RETURNS _index_definition
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    old _index_definition := _definition_of_store(index.store);
    new _index_definition := jsonb_populate_record(old, jsonb_strip_nulls(to_jsonb(given) - 'analysis'));
BEGIN
    IF old.source IS NULL OR new.key IS NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('index %L has lost its table or its key, or was never finished', index.name),
            HINT = 'Create it again.';
    ELSIF NOT pg_has_role(index.owner, (SELECT relowner FROM pg_class WHERE oid = new.source), 'USAGE') THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('table %s must belong to the owner of index %L', new.source, index.name);
    END IF;
    PERFORM _refuse_on_shards('building beside writers')
    WHERE _is_distributed(old.source) OR _is_distributed(new.source);
    PERFORM _check_vector_column(new.source, embedding, metric) FROM _attachments
    WHERE schema = index.schema AND source <> new.source;
    new.weights := coalesce(given.weights, ARRAY(
        SELECT coalesce(old.weights[array_position(old.fields, field)], 1) FROM unnest(new.fields) AS field));
    IF given.analyzer IS NOT NULL THEN
        new.analysis := _definition_of(given.analyzer);
    END IF;
    RETURN new;
END
$$;

CREATE OR REPLACE PROCEDURE alter_index(
    name text, fields text[] DEFAULT NULL, weights int[] DEFAULT NULL, analyzer text DEFAULT NULL,
    attributes text[] DEFAULT NULL, source regclass DEFAULT NULL, key text DEFAULT NULL,
    blocking boolean DEFAULT false
) LANGUAGE plpgsql AS $$
DECLARE
    given pgir._index_definition := ROW(source, key, fields, weights, analyzer, NULL, attributes, NULL);
    index pgir._index_schemas;
BEGIN
    blocking := coalesce(blocking, false);
    CALL pgir._next_transaction(blocking);
    PERFORM pgir._require_read_committed('alter_index');
    index := pgir._own_index(name, 'alter');
    PERFORM pgir._claim_index(index.schema), pgir._follow_table_owner(index);
    given := pgir._altered(pgir._index_at(index.schema), given);
    CALL pgir._clear_up(index.schema, blocking);
    CALL pgir._rebuild(index.schema, given, blocking);
END
$$;
COMMENT ON PROCEDURE alter_index IS
    'Builds an index anew beside the old one, then switches over. What is left out stays as it is.';
