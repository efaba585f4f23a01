-- Building, mending and dropping the indexes of a distributed table's shards.

CREATE OR REPLACE FUNCTION _index_shards() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    definition _index_definition := _definition_of_store('@store@'::regnamespace);
BEGIN
    definition.source := NULL;
    definition.described := _attribute_list();
    PERFORM _reach_shards(_index(), _table());
    PERFORM _answers(
        'SELECT pgir._index_shard($2 || $3, ($1[1]::jsonb ->> $3::text)::regclass,'
        ' $1[2]::pgir._index_definition, $1[3]::jsonb)',
        (SELECT jsonb_object_agg(shardid,
                                 format('%s.%I', relnamespace::regnamespace, name[cardinality(name)]))::text
         FROM pg_dist_shard JOIN pg_class ON oid = logicalrelid, parse_ident(shard_name(oid, shardid)) AS name
         WHERE logicalrelid = _table()),
        definition::text,
        (SELECT jsonb_build_object('embedding', embedding, 'metric', metric, 'method', method)::text
         FROM _attachments WHERE schema = _index()));
END
$$;

CREATE OR REPLACE FUNCTION _drop_shard_indexes() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    call text;
BEGIN
    -- Citus needs this for dropping the index's schema, and would keep it until the transaction ends itself.
    SET LOCAL citus.multi_shard_modify_mode = sequential;
    FOREACH call IN ARRAY ARRAY['drop_index($2 || $3, true)', '_drop_stranded($2)'] LOOP
        EXECUTE format('SELECT pgir._ask_shard($1, shard, $2, NULL) FROM %s._shards', _index())
        USING _shard_prefix(), format('SELECT to_jsonb(pgir.%s::text)', call);
    END LOOP;
END
$$;

-- Each shard's index watches and counts its own rows. So pgir.indexes asks no other node, and works while one is down.
CREATE OR REPLACE VIEW _leaves AS SELECT NULL::regclass AS leaf, NULL::int AS part WHERE false;

-- Citus would take the lock on every node.
CREATE OR REPLACE FUNCTION _lock_source() RETURNS void
LANGUAGE sql
BEGIN ATOMIC END;

-- Each shard checks its own.
CREATE OR REPLACE FUNCTION _check_documents() RETURNS void
LANGUAGE sql
BEGIN ATOMIC END;

CREATE OR REPLACE FUNCTION _build() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM _index_shards();
    DELETE FROM _state WHERE true;
    INSERT INTO _state VALUES (true, _stemmer_version());
END
$$;

CREATE OR REPLACE FUNCTION maintain() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM _require_read_committed('maintain'), _lock_folding();
    PERFORM _index_shards();
    PERFORM _answers('SELECT to_jsonb(SHARD.maintain()::text || pgir._drop_stranded($2)::text)', NULL);
END
$$;

CREATE OR REPLACE FUNCTION rebuild() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM _require_read_committed('rebuild'), _lock_folding();
    PERFORM _build();
    PERFORM _answers('SELECT to_jsonb(SHARD.rebuild()::text)', NULL);
END
$$;

CREATE OR REPLACE FUNCTION verify() RETURNS TABLE (problem text, id KEY_TYPE, term text, detail text)
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    RETURN QUERY SELECT each.*
                 FROM unnest(_answers('SELECT jsonb_agg(found) FROM SHARD.verify() AS found', NULL)) AS answer,
                      jsonb_to_recordset(nullif(answer, 'null')) AS each (problem text, id KEY_TYPE, term text, detail text);
EXCEPTION WHEN object_not_in_prerequisite_state THEN
    RETURN QUERY SELECT 'shard', NULL::KEY_TYPE, NULL, SQLERRM;
END
$$;
