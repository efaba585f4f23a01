-- An index on a table that Citus distributes. Each shard has an ordinary index beside it, on its node.
--
-- The calls reach them through Citus's own planner and connections. The index has a table, _shards, which is
-- co-located with the user's and has one row in each shard. Citus runs a function in a query on that table
-- next to each row, as the caller and in the caller's transaction.

-- Runs a query for one jsonb value in a shard's store, for which it writes SHARD. NULL if there is no index.
CREATE OR REPLACE FUNCTION _ask_shard(prefix text, shard bigint, query text, arguments text[]) RETURNS jsonb
LANGUAGE plpgsql SET extra_float_digits = 1 AS $$
DECLARE
    former jsonb := pgir._stay_on_this_node();
    store text := pgir._named_by(to_regnamespace(prefix || shard), '_store')::regnamespace;
    answer jsonb;
BEGIN
    IF to_regclass(store || '._source_rows') IS NOT NULL OR strpos(query, 'SHARD.') = 0 THEN
        EXECUTE format('SELECT coalesce((%s), ''null'')',
                       replace(query, 'SHARD.', coalesce(store, '') || '.'))
        INTO answer USING arguments, prefix, shard;
    END IF;
    former := pgir._swap_settings(former);
    RETURN answer;
END
$$;

-- The shards of a table that an index's _shards can reach; none if the two have been moved apart.
CREATE OR REPLACE FUNCTION _colocated_shards(source regclass, carrier regclass) RETURNS bigint[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN ARRAY(SELECT shardid FROM pg_dist_shard
                 WHERE logicalrelid = source
                   AND (SELECT count(*) = 2 AND min(colocationid) = max(colocationid)
                        FROM pg_dist_partition WHERE logicalrelid IN (source, carrier))
                 ORDER BY 1);
END
$$;

-- Every shard's answer to such a query, or an error. After a move or a split, a shard has no index.
CREATE OR REPLACE FUNCTION _ask_shards(
    index regnamespace, prefix text, source regclass, query text, arguments text[]
) RETURNS jsonb[]
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    carrier regclass := to_regclass(index || '._shards');
    expected bigint[] := pgir._colocated_shards(source, carrier);
    answered bigint[];
    answers jsonb[];
    reply record;
BEGIN
    IF cardinality(expected) > 0 THEN
        FOR reply IN EXECUTE format(
            'SELECT shard, pgir._ask_shard($1, shard, $2, $3) AS answer FROM %s ORDER BY 1', carrier
        ) USING prefix, query, arguments LOOP
            CONTINUE WHEN reply.answer IS NULL;
            answered := array_append(answered, reply.shard);
            answers := array_append(answers, reply.answer);
        END LOOP;
    END IF;
    IF answered IS DISTINCT FROM expected THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('index %s does not cover every shard of table %s, since shards have moved',
                             index, source),
            HINT = format('Run: SELECT %s.maintain()', index);
    END IF;
    RETURN answers;
END
$$;

-- A value of a table's distribution column that falls in each shard. Most are found by trying numbers.
CREATE OR REPLACE FUNCTION _shard_values(source regclass, column_name text)
RETURNS TABLE (shard bigint, value text)
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    type regtype := _base_type((_column(source, column_name)).atttypid);
    tried jsonb := '{}';
    each record;
BEGIN
    IF type = ANY ('{int2, int4, int8, numeric, text, varchar, uuid}'::regtype[]) THEN
        EXECUTE format($sql$
            SELECT jsonb_object_agg(get_shard_id_for_distribution_column($1, value::%s), value)
            FROM (SELECT CASE WHEN $2 THEN lpad(n::text, 32, '0') ELSE n::text END AS value
                  FROM generate_series(1, $3) AS n) AS numbers
            $sql$, type)
        INTO tried USING source, type = 'uuid'::regtype,
                         (SELECT least(40 * count(*), 32767)::int FROM pg_dist_shard
                          WHERE logicalrelid = source);
    END IF;
    FOR each IN SELECT * FROM pg_dist_shard WHERE logicalrelid = source LOOP
        shard := each.shardid;
        value := tried ->> shard::text;
        IF value IS NULL THEN
            EXECUTE format(
                'SELECT %1$I::text FROM %2$s WHERE worker_hash(%1$I) BETWEEN %3$s AND %4$s LIMIT 1',
                column_name, source, each.shardminvalue, each.shardmaxvalue) INTO value;
        END IF;
        IF value IS NULL THEN
            PERFORM _refuse(format('cannot find a value of column %L for shard %s', column_name, shard),
                            'Give that shard a row.');
        END IF;
        RETURN NEXT;
    END LOOP;
END
$$;

-- Makes an index's _shards, unless it is right as it is.
CREATE OR REPLACE FUNCTION _reach_shards(index regnamespace, source regclass) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET client_min_messages = warning AS $$
DECLARE
    carrier text := index || '._shards';
    column_name text := (SELECT column_to_column_name(source, partkey) FROM pg_dist_partition
                         WHERE logicalrelid = source);
    key pg_attribute := _column(source, column_name);
    listed bigint[];
    found_values record;
    former jsonb;
BEGIN
    IF to_regclass(carrier) IS NOT NULL THEN
        EXECUTE format('SELECT array_agg(shard ORDER BY shard) FROM %s', carrier) INTO listed;
    END IF;
    IF listed = _colocated_shards(source, to_regclass(carrier)) THEN
        RETURN;
    END IF;
    -- A shard stays with the connection that first writes to it, so each gets its own, to build in parallel.
    former := _swap_settings('{"citus.enable_ddl_propagation": "on",
        "citus.force_max_query_parallelization": "on"}');
    SELECT array_agg(shard) AS shards, array_agg(value) AS texts INTO found_values
    FROM _shard_values(source, column_name);
    EXECUTE format($sql$
        DROP TABLE IF EXISTS %1$s;
        CREATE TABLE %1$s (value %2$s PRIMARY KEY, shard bigint NOT NULL);
        ALTER TABLE %1$s OWNER TO %3$s;
        GRANT SELECT ON %1$s TO PUBLIC;
        $sql$, carrier, concat_ws(' COLLATE ', format_type(key.atttypid, key.atttypmod),
                                  nullif(key.attcollation, 0)::regcollation),
        (SELECT nspowner::regrole FROM pg_namespace WHERE oid = index));
    PERFORM create_distributed_table(carrier, 'value', colocate_with => source::text);
    EXECUTE format('INSERT INTO %s SELECT unnest($1)::%s, unnest($2)', carrier, format_type(key.atttypid, -1))
    USING found_values.texts, found_values.shards;
    former := _swap_settings(former);
END
$$;

-- On a shard's node: drops the indexes of shards that have left it.
CREATE OR REPLACE FUNCTION _drop_stranded(prefix text) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    index record;
BEGIN
    FOR index IN SELECT schema, name FROM _index_schemas WHERE name ^@ prefix AND source IS NULL LOOP
        -- The node's other shards are being asked at the same time.
        IF pg_try_advisory_xact_lock(_lock_class(), index.schema::int) THEN
            PERFORM drop_index(index.name, if_exists => true);
        END IF;
    END LOOP;
END
$$;

-- On a shard's node: gives it an index like the coordinator's, unless it has one.
CREATE OR REPLACE FUNCTION _index_shard(name text, shard regclass, definition _index_definition, vectors jsonb)
RETURNS jsonb
LANGUAGE plpgsql SET search_path FROM CURRENT SET client_min_messages = warning AS $$
DECLARE
    index _index_schemas := _index_named(name);
    is_alike boolean;
BEGIN
    IF index.source = shard THEN
        EXECUTE format('SELECT %s._attribute_list() @> $1', index.store::regnamespace)
        INTO is_alike USING definition.described;
    END IF;
    IF is_alike IS NOT TRUE THEN
        definition.source := shard;
        PERFORM drop_index(name, if_exists => true);
        PERFORM _build_index(name, definition);
        index := _index_named(name);
        PERFORM _hand_over(unnest(ARRAY[index.schema, index.store]), _table_owner(index));
    END IF;
    PERFORM attach_vectors(name, vectors ->> 'embedding', vectors ->> 'metric', vectors ->> 'method')
    WHERE vectors IS NOT NULL
      AND NOT EXISTS (SELECT FROM _attachments AS attached WHERE schema = index.schema AND vectors <@ to_jsonb(attached));
    RETURN 'true';
END
$$;

-- Makes a function or a view of a store refuse every use.
CREATE OR REPLACE FUNCTION _withdraw(store regnamespace, name name, what text) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    command text;
BEGIN
    FOR command IN
        SELECT format('CREATE OR REPLACE FUNCTION %s.%I(%s) RETURNS %s LANGUAGE plpgsql STABLE AS %L',
                      store, name,
                      pg_get_function_arguments(oid), pg_get_function_result(oid),
                      format('BEGIN PERFORM pgir._refuse_on_shards(%L); END', what))
        FROM pg_proc WHERE proname = name AND pronamespace = store
        UNION ALL
        SELECT format('CREATE OR REPLACE VIEW %s WITH (security_barrier) AS %s WHERE _refuse_on_shards(%L) OFFSET 0',
                      view, _null_row_query(view), what)
        FROM to_regclass(format('%s.%I', store, name)) AS view WHERE view IS NOT NULL
    LOOP
        EXECUTE command;
    END LOOP;
END
$$;

-- Replaces a function of the coordinator's store by one that calls it on every shard, with the caller's rights and
-- the shard's own permit. "merge" is a query over what they return, which is the table "found"; a result that has
-- no name is "answer" there. "changed" has expressions to send in place of some arguments. Values travel as text.
CREATE OR REPLACE FUNCTION _ask_every_shard(store name, name name, merge text, changed jsonb DEFAULT '{}') RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    routine pg_proc := (SELECT p FROM pg_proc AS p WHERE proname = name AND pronamespace = store::regnamespace);
    code record;
    call text;
BEGIN
    PERFORM _enter_schema(store);
    SELECT string_agg(CASE type WHEN 'SHARD._permit' THEN 'SHARD._permit()' ELSE format('$1[%s]::%s', place, type) END,
                      ', ') FILTER (WHERE is_input) AS passed,
           string_agg(format('(%s)::text', coalesce(changed ->> argument, quote_ident(argument))), ', ')
               FILTER (WHERE is_input) AS sent,
           string_agg(format('%I::text', argument), ', ') FILTER (WHERE NOT is_input) AS returned,
           string_agg(format('(reply ->> %s)::%s AS %I', place - routine.pronargs - 1, declared::regtype, argument), ', ')
               FILTER (WHERE NOT is_input) AS received
    INTO code
    FROM unnest(routine.proargnames || CASE WHEN routine.proallargtypes IS NULL THEN ARRAY['answer'] END,
                coalesce(routine.proallargtypes, routine.proargtypes::oid[] || routine.prorettype))
             WITH ORDINALITY AS listed (argument, declared, place),
         LATERAL (SELECT place <= routine.pronargs AS is_input, replace(identity, store || '.', 'SHARD.') AS type
                  FROM pg_identify_object('pg_type'::regclass, declared, 0)) AS named;
    call := format(CASE WHEN routine.proallargtypes IS NULL THEN '(SELECT SHARD.%I(%s) AS answer OFFSET 0)'
                        ELSE 'SHARD.%I(%s)' END, name, code.passed);
    EXECUTE format('CREATE OR REPLACE FUNCTION %I(%s) RETURNS %s LANGUAGE sql STABLE SET extra_float_digits = 1
                    BEGIN ATOMIC
                        WITH found AS (SELECT %s FROM unnest(_answers(%L, VARIADIC ARRAY[%s]::text[])) AS replies,
                                                      jsonb_array_elements(nullif(replies, ''null'')) AS reply) %s;
                    END', name, pg_get_function_arguments(routine.oid), pg_get_function_result(routine.oid), code.received,
                   format('SELECT jsonb_agg(ARRAY[%s]) FROM %s AS found', code.returned, call), code.sent, merge);
END
$$;

-- The sum of the shards' statistics.
CREATE OR REPLACE FUNCTION _summed_statistics(shares _statistics[]) RETURNS _statistics
LANGUAGE sql IMMUTABLE
RETURN (SELECT ROW((SELECT sum(documents) FROM unnest(shares)), (SELECT sum(tokens) FROM unnest(shares)),
                   array_agg(df ORDER BY number), array_agg(cf ORDER BY number))::_statistics
        FROM (SELECT number, sum(df)::bigint AS df, sum(cf)::bigint AS cf
              FROM unnest(shares), unnest(dfs, cfs) WITH ORDINALITY AS counts (df, cf, number) GROUP BY 1) AS terms);

-- The sum of the shards' answers to a facet, with its k commonest values. NULL if one could not tell.
CREATE OR REPLACE FUNCTION _summed_tally(shares jsonb[], k int) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN (SELECT coalesce(jsonb_agg(commonest), '[]')
        FROM (SELECT value COLLATE "C", sum(count) AS count
              FROM unnest(shares) AS share, jsonb_to_recordset(share) AS counted (value text, count bigint)
              GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT k) AS commonest
        HAVING num_nulls(VARIADIC shares) = 0);
