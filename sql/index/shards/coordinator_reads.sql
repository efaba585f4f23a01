-- Searching a table that Citus distributes. Files named coordinator_*.sql run only for such a table.
--
-- The coordinator's store holds no documents. It parses, checks and merges as any store does, and these
-- functions take the place of those that read the lists or the rows. They run with the reader's rights, so
-- each shard gives its own permit. The readers' text reaches a shard only as an argument.

CREATE OR REPLACE FUNCTION _shard_prefix() RETURNS text
LANGUAGE sql IMMUTABLE
RETURN left('@store@', -1) || 'shard_';

CREATE OR REPLACE FUNCTION _answers(query text, VARIADIC arguments text[]) RETURNS jsonb[]
LANGUAGE sql STABLE
RETURN _ask_shards(_index(), _shard_prefix(), _table(), query, arguments);

-- The rows that a function gives on all the shards together.
CREATE OR REPLACE FUNCTION _gathered(call text, VARIADIC arguments text[]) RETURNS SETOF jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY SELECT jsonb_array_elements(answer)
                 FROM unnest(@store@._answers(format('SELECT jsonb_agg(found) FROM SHARD.%s AS found', call),
                                              VARIADIC arguments)) AS answer
                 WHERE answer <> 'null';
END
$$;

-- The keys that a function gives on all the shards together.
CREATE OR REPLACE FUNCTION _gathered_keys(call text, VARIADIC arguments text[]) RETURNS _key[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(SELECT unnest((answer #>> '{}')::@store@._key[])
                 FROM unnest(@store@._answers(format('SELECT to_jsonb(SHARD.%s::text)', call),
                                                   VARIADIC arguments))
                     AS answer);
END
$$;

CREATE OR REPLACE FUNCTION _permit() RETURNS _permit
LANGUAGE plpgsql STABLE COST 1 SET search_path FROM CURRENT AS $$
BEGIN
    IF _check_usable() AND _check_schema_usage(_table()) AND has_any_column_privilege(_table(), 'SELECT')
       OR _refuse_reader() THEN
        RETURN ROW(CASE WHEN NOT has_table_privilege(_table(), 'SELECT') THEN _readable_prefixes() END,
                   CASE WHEN row_security_active(_table()) THEN '[]'::jsonb END,
                   NULL::_key[], NULL::bigint[], NULL::bytea)::_permit;
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION _check_permit(permit _permit, terms text[], selection jsonb) RETURNS boolean
LANGUAGE sql
RETURN true;

CREATE OR REPLACE FUNCTION _term_statistics(permit _permit, terms text[]) RETURNS _statistics
LANGUAGE plpgsql STABLE COST 1 AS $$
DECLARE
    answer jsonb;
    total pgir._statistics := ROW(0, 0, NULL, NULL);
BEGIN
    FOREACH answer IN ARRAY @store@._answers(
        'SELECT to_jsonb(SHARD._term_statistics(SHARD._permit(), $1[1]::text[]))', terms::text
    ) LOOP
        total.documents := total.documents + (answer -> 'documents')::float8;
        total.tokens := total.tokens + (answer -> 'tokens')::float8;
        FOR term IN 1 .. coalesce(cardinality(terms), 0) LOOP
            total.dfs[term] := coalesce(total.dfs[term], 0)
                               + coalesce((answer -> 'dfs' ->> term - 1)::bigint, 0);
            total.cfs[term] := coalesce(total.cfs[term], 0)
                               + coalesce((answer -> 'cfs' ->> term - 1)::bigint, 0);
        END LOOP;
    END LOOP;
    RETURN total;
END
$$;

CREATE OR REPLACE FUNCTION _rank(permit _permit, request _request, model ranking, among _key[], k int)
RETURNS TABLE (id _key, score float8)
LANGUAGE plpgsql STABLE ROWS 10 SET extra_float_digits = 1 AS $$
BEGIN
    IF request.terms IS NULL OR k = 0 THEN
        RETURN;
    END IF;
    request.statistics := @store@._request_statistics(permit, request);
    RETURN QUERY
    SELECT (hit ->> 'id')::@store@._key, (hit ->> 'score')::float8
    FROM @store@._gathered('_rank(SHARD._permit(), $1[1]::pgir._request, $1[2]::pgir.ranking,'
                           ' $1[3]::SHARD._key[], $1[4]::int)',
                           request::text, model::text, among::text, k::text) AS hit
    ORDER BY 2 DESC, 1 LIMIT k;
END
$$;

CREATE OR REPLACE FUNCTION _selected_keys(permit _permit, selection jsonb, among _key[]) RETURNS _key[]
LANGUAGE sql STABLE
RETURN _gathered_keys('_selected_keys(SHARD._permit(), $1[1]::jsonb, $1[2]::SHARD._key[])',
                      selection::text, among::text);

CREATE OR REPLACE FUNCTION _first_selected_keys(permit _permit, selection jsonb, among _key[], wanted int)
RETURNS _key[]
LANGUAGE sql STABLE
RETURN ARRAY(
    SELECT unnest(_gathered_keys(
        '_first_selected_keys(SHARD._permit(), $1[1]::jsonb, $1[2]::SHARD._key[], $1[3]::int)',
        selection::text, among::text, wanted::text))
    ORDER BY 1 LIMIT wanted);

CREATE OR REPLACE FUNCTION _selected_count(permit _permit, selection jsonb, among _key[]) RETURNS bigint
LANGUAGE sql STABLE
RETURN (SELECT sum(counted::bigint)
        FROM _gathered('_selected_count(SHARD._permit(), $1[1]::jsonb, $1[2]::SHARD._key[])',
                       selection::text, among::text) AS counted);

CREATE OR REPLACE FUNCTION _passing(filter jsonb, candidates _key[], most bigint DEFAULT NULL) RETURNS _key[]
LANGUAGE sql STABLE
RETURN ARRAY(SELECT unnest(_gathered_keys('_passing($1[1]::jsonb, $1[2]::SHARD._key[], $1[3]::bigint)',
                                          filter::text, candidates::text, most::text)) LIMIT most);

CREATE OR REPLACE FUNCTION _satisfying(permit _permit, parsed _parsed, ids _key[]) RETURNS _key[]
LANGUAGE sql STABLE
RETURN _gathered_keys('_satisfying(SHARD._permit(), $1[1]::pgir._parsed, ARRAY(SELECT id::SHARD._key'
                      ' FROM SHARD._source_among($1[2]::KEY_TYPE[])))', parsed::text, ids::text);

CREATE OR REPLACE FUNCTION _attribute_counts(permit _permit, selection jsonb, among _key[], prefixes text[])
RETURNS TABLE (term text, count bigint)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT counted ->> 'term', (counted -> 'count')::bigint
    FROM _gathered('_attribute_counts(SHARD._permit(), $1[1]::jsonb, $1[2]::SHARD._key[], $1[3]::text[])',
                   selection::text, among::text, prefixes::text) AS counted;
END;

CREATE OR REPLACE FUNCTION _column_counts(name text, ids _key[]) RETURNS TABLE (value text, count bigint)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT counted ->> 'value', sum((counted -> 'count')::bigint)
    FROM _gathered('_column_counts($1[1], $1[2]::SHARD._key[])', name, ids::text) AS counted GROUP BY 1;
END;

CREATE OR REPLACE FUNCTION _source_among(wanted KEY_TYPE[]) RETURNS TABLE (id KEY_TYPE, fields text[])
LANGUAGE plpgsql STABLE ROWS 10 AS $$
BEGIN
    RETURN QUERY SELECT (held ->> 'id')::KEY_TYPE, ARRAY(SELECT jsonb_array_elements_text(held -> 'fields'))
                 FROM @store@._gathered('_source_among($1[1]::KEY_TYPE[])', wanted::text) AS held;
END
$$;

CREATE OR REPLACE FUNCTION _source_at(wanted KEY_TYPE) RETURNS TABLE (id KEY_TYPE, fields text[])
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM _source_among(ARRAY[wanted]);
END;

-- A shard that gives no word of a term may still spell it in a way that does not fit, so none is whole.
CREATE OR REPLACE FUNCTION _wildcard_words(permit _permit, pattern text)
RETURNS TABLE (word text, term text, occurrences bigint, is_whole boolean)
LANGUAGE sql STABLE ROWS 20
BEGIN ATOMIC
    SELECT found ->> 'word', found ->> 'term', sum((found -> 'occurrences')::bigint), false
    FROM _gathered('_wildcard_words(SHARD._permit(), $1[1])', pattern) AS found
    GROUP BY 1, 2;
END;

CREATE OR REPLACE FUNCTION _fuzzy_words(permit _permit, typed text, edits int, is_prefix boolean DEFAULT false)
RETURNS TABLE (word text, term text, occurrences bigint, is_whole boolean)
LANGUAGE sql STABLE ROWS 20
BEGIN ATOMIC
    SELECT found ->> 'word', found ->> 'term', sum((found -> 'occurrences')::bigint), false
    FROM _gathered('_fuzzy_words(SHARD._permit(), $1[1], $1[2]::int, $1[3]::boolean)',
                   typed, edits::text, is_prefix::text) AS found
    GROUP BY 1, 2;
END;

CREATE OR REPLACE FUNCTION _nearest_rows(
    query _vector_query, among _key[], k bigint, k_if_exact bigint,
    OUT ids _key[], OUT distances float8[], OUT is_exact boolean
)
LANGUAGE plpgsql STABLE AS $$
BEGIN
    SELECT array_agg(id::@store@._key), array_agg(distance::float8), query.exact INTO ids, distances, is_exact
    FROM (SELECT jsonb_array_elements_text(nullif(answer -> 'ids', 'null')) AS id,
                 jsonb_array_elements_text(nullif(answer -> 'distances', 'null')) AS distance
          FROM @store@._gathered('_nearest_rows($1[1]::pgir._vector_query, $1[2]::KEY_TYPE[], $1[3]::int8, $1[3]::int8)',
                                 query::text, among::text, CASE WHEN query.exact THEN k_if_exact ELSE k END::text)
              AS answer) AS found;
END
$$;

-- A query for one row of the table, with NULL in all but some columns.
CREATE OR REPLACE FUNCTION _row_query(id KEY_TYPE, columns text[]) RETURNS text
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM _column(_table(), unnest(columns));
    RETURN format('SELECT %s FROM %s AS r WHERE (%s) = (%s)',
        (SELECT string_agg(CASE WHEN attname <> ALL (columns)
                                THEN 'NULL::' || format_type(atttypid, atttypmod)
                                ELSE quote_ident(attname) END, ', ' ORDER BY attnum)
         FROM pg_attribute WHERE attrelid = _table() AND attnum > 0 AND NOT attisdropped),
        _table(), _key_columns('r'),
        CASE WHEN _has_composite_key()
             THEN (SELECT string_agg(quote_nullable(value), ', ')
                   FROM jsonb_array_elements_text(to_jsonb(id)))
             ELSE quote_nullable(id) END);
END
$$;

-- Citus cannot plan a lookup for each hit, but it can run one.
DO $$
BEGIN
    EXECUTE format($sql$
        CREATE OR REPLACE FUNCTION source_row(id KEY_TYPE, columns text[] DEFAULT NULL) RETURNS SETOF %s
        LANGUAGE plpgsql STABLE ROWS 1 AS 'BEGIN RETURN QUERY EXECUTE @store@._row_query(id, columns); END'
        $sql$, _table());
END
$$;
COMMENT ON FUNCTION source_row IS 'The row with this id. If "columns" is given, its other columns are NULL.';

CREATE OR REPLACE VIEW stats WITH (security_barrier) AS
SELECT documents::bigint, tokens::bigint, tokens / nullif(documents, 0) AS avg_length
FROM _term_statistics(_permit(), NULL);

DO $$
DECLARE
    routine regprocedure;
BEGIN
    PERFORM _withdraw('@store@', name, name)
    FROM unnest('{suggest, complete, top_terms, unembedded, store_embeddings,
                  documents, terms, postings, bm25, positions, field_postings}'::name[]) AS name;
    PERFORM _withdraw('@store@', name, what)
    FROM (VALUES ('_reordered_by_columns', 'boost or collapse'), ('_extreme_boosts', 'boost'), ('_parts', 'this'),
                 ('_visible_texts', 'this'),
                 ('_pinned_analysis', 'searching before rebuild() after an upgrade of PostgreSQL'))
             AS v (name, what);
    -- The shards must never be asked with the owner's rights for a reader.
    FOR routine IN SELECT oid FROM pg_proc
                   WHERE oid = ANY (_members('@store@'::regnamespace, 'pg_proc')) AND prosecdef
                     AND proargtypes[0] = '_permit'::regtype AND proname <> '_with_filter' LOOP
        EXECUTE format('ALTER FUNCTION %s SECURITY INVOKER', routine);
    END LOOP;
END
$$;
