-- The model that fills a vector column, and the trigger that clears an embedding when its text changes.

-- BEFORE triggers fire in name order, and this one has to see what the others did to the text.
CREATE OR REPLACE FUNCTION _clearing_trigger(index _index_schemas) RETURNS text
LANGUAGE sql STABLE
RETURN 'zz_' || _prefix_of(index.schema) || 'clear_embedding';

CREATE OR REPLACE FUNCTION _drop_clearing_trigger(index _index_schemas) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    -- IF EXISTS would shut readers out even with nothing to drop.
    IF EXISTS (SELECT FROM pg_trigger WHERE tgrelid = index.source AND tgname = _clearing_trigger(index)) THEN
        EXECUTE format('DROP TRIGGER %I ON %s', _clearing_trigger(index), index.source);
    END IF;
END
$$;

-- The columns that an index's text comes from. A generated field has no value yet in a BEFORE trigger,
-- so its inputs stand for it.
CREATE OR REPLACE FUNCTION _text_columns(index _index_schemas) RETURNS SETOF name
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH fields AS (
        SELECT _column(index.source, _column_read_by(index.store, proname)) AS field
        FROM pg_proc WHERE pronamespace = index.store AND proname ~ '^_field_[0-9]+$'
    )
    SELECT DISTINCT attname FROM fields, pg_attribute
    WHERE attrelid = index.source AND attnum > 0 AND attgenerated = ''
      AND (attnum = (field).attnum OR attnum IN (
          SELECT refobjsubid FROM pg_attrdef
          JOIN pg_depend ON classid = 'pg_attrdef'::regclass AND objid = pg_attrdef.oid AND refobjid = adrelid
          WHERE adrelid = index.source AND adnum = (field).attnum));
END;

-- Makes the trigger if the settings ask for it, for the store and the fields that the index has now. Else drops it.
CREATE OR REPLACE FUNCTION _follow_text_changes(index _index_schemas) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    attribute pg_attribute := (SELECT _column(index.source, embedding) FROM _attachments
                               WHERE schema = index.schema AND (settings -> 'clear_on_change')::boolean);
    old_text text;
    new_text text;
BEGIN
    IF attribute.attname IS NULL THEN
        PERFORM _drop_clearing_trigger(index);
        RETURN;
    ELSIF attribute.attnotnull OR attribute.attgenerated <> '' THEN
        PERFORM _refuse(format('column %L cannot be cleared when its text changes: it is %s', attribute.attname,
                               CASE WHEN attribute.attnotnull THEN 'NOT NULL' ELSE 'generated' END),
                        'If you keep it up to date yourself, pass clear_on_change => false.');
    END IF;
    SELECT string_agg(format('OLD.%I', name), ', '), string_agg(format('NEW.%I', name), ', ')
    INTO old_text, new_text FROM _text_columns(index) AS name;
    -- Comparing bytes works for every type, whatever its collation.
    EXECUTE format($sql$
        CREATE OR REPLACE TRIGGER %1$I BEFORE UPDATE ON %2$s FOR EACH ROW
            WHEN (NEW.%3$I IS NOT NULL AND record_image_ne(ROW(%4$s), ROW(%5$s))
                  AND record_image_eq(ROW(OLD.%3$I), ROW(NEW.%3$I)))
            EXECUTE FUNCTION %6$s._clear_embedding();
        ALTER TABLE %2$s ENABLE ALWAYS TRIGGER %1$I;
        $sql$, _clearing_trigger(index), index.source, attribute.attname, old_text, new_text, index.store::regnamespace);
END
$$;

CREATE OR REPLACE FUNCTION set_embedding_model(
    name text, model text, query_prefix text DEFAULT '', passage_prefix text DEFAULT '',
    clear_on_change boolean DEFAULT true
) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    index _index_schemas := _lock_own_index(name);
    attached _attachments := _attachment(name);
    recorded jsonb := jsonb_build_object(
        'model', model, 'query_prefix', query_prefix, 'passage_prefix', passage_prefix,
        'clear_on_change', clear_on_change);
BEGIN
    IF model = '' OR num_nulls(query_prefix, passage_prefix, clear_on_change) > 0 THEN
        PERFORM _refuse('model must not be empty, and no other argument may be NULL');
    END IF;
    IF model IS NOT NULL AND (attached.settings ->> 'model', attached.settings ->> 'passage_prefix')
                             <> (model, passage_prefix) THEN
        IF count_embeddings(name) > 0 THEN
            RAISE object_not_in_prerequisite_state USING
                MESSAGE = format('column %L holds embeddings made by model %L with passage prefix %L',
                                 attached.embedding, attached.settings ->> 'model',
                                 attached.settings ->> 'passage_prefix'),
                HINT = format('They cannot be mixed with others. First run: UPDATE %s SET %I = NULL',
                              index.source, attached.embedding);
        END IF;
    END IF;

    PERFORM _record_vector_settings(index, CASE
        WHEN model IS NULL THEN attached.settings - ARRAY(SELECT jsonb_object_keys(recorded))
        ELSE attached.settings || recorded END);
    PERFORM _follow_text_changes(index);
END
$$;
COMMENT ON FUNCTION set_embedding_model IS
    'Records the model of an index''s vectors; NULL forgets it. A row whose text changes then loses its own.';
