-- Keeping a vector column in step with the text, for whoever computes the embeddings.

CREATE OR REPLACE FUNCTION _clear_embedding() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    -- The one way to set a field whose name is known only now.
    RETURN jsonb_populate_record(NEW, jsonb_build_object(
        _column_read_by(_index(), '_attached_vectors'), NULL));
END
$$;

CREATE OR REPLACE FUNCTION unembedded(k bigint, after KEY_TYPE DEFAULT NULL)
RETURNS TABLE (id KEY_TYPE, fingerprint bigint, passage text)
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY EXECUTE format($sql$
        SELECT %1$s, pgir._fingerprint(@store@._fields(r.*)), array_to_string(@store@._fields(r.*), ' ')
        FROM %2$s AS r
        WHERE r.%3$I IS NULL AND ($2 IS NULL OR (%4$s) > (%5$s))
          AND array_to_string(@store@._fields(r.*), '') ~ '[^[:space:]]'
        ORDER BY %4$s LIMIT $1
        $sql$, @store@._key_of('r'), @store@._table(), (pgir._attachment(@store@._name())).embedding,
        @store@._key_columns('r'), @store@._key_values('$2'))
    USING k, after;
END
$$;
COMMENT ON FUNCTION unembedded IS 'The next k rows, in key order, that have text but no embedding.';

CREATE OR REPLACE FUNCTION store_embeddings(
    model text, ids KEY_TYPE[], fingerprints bigint[], embeddings text[]
) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    attached pgir._attachments;
    stored bigint;
BEGIN
    -- Keeps set_embedding_model out between the check and the write.
    EXECUTE format('LOCK ONLY %s IN ROW EXCLUSIVE MODE', @store@._table());
    attached := pgir._attachment(@store@._name());
    IF (attached.settings ->> 'model' = model) IS NOT TRUE THEN
        PERFORM pgir._refuse(format('the model of index %L is %L, not %L',
                               @store@._name(), attached.settings ->> 'model', model));
    ELSIF cardinality(ids) <> ANY (ARRAY[cardinality(fingerprints), cardinality(embeddings)]) THEN
        PERFORM pgir._refuse(format('there are %s keys, %s fingerprints and %s embeddings',
                               cardinality(ids), cardinality(fingerprints), cardinality(embeddings)));
    END IF;
    EXECUTE format($sql$
        UPDATE %2$s AS r SET %3$I = pgir._vector_text($4, made.embedding)::%4$s
        FROM unnest($1, $2, $3) AS made (id, fingerprint, embedding)
        WHERE %1$s AND r.%3$I IS NULL
          AND pgir._fingerprint(@store@._fields(r.*)) = made.fingerprint
        $sql$, format('(%s) = (%s)', @store@._key_columns('r'), @store@._key_values('made.id')),
        @store@._table(), attached.embedding, attached.declared_type)
    USING ids, fingerprints, embeddings, attached;
    GET DIAGNOSTICS stored = ROW_COUNT;
    RETURN stored;
END
$$;
COMMENT ON FUNCTION store_embeddings IS
    'Stores embeddings and counts them. A row is passed over if its text changed since unembedded gave it.';
