-- Searching a table that Citus distributes. Files named coordinator_*.sql run only for such a table.
--
-- The coordinator's store holds no documents. It plans, drives and collects as any store does. This file is the
-- whole boundary: the functions that read the lists ask the shards instead, and _table_for fetches the rows.

CREATE OR REPLACE FUNCTION _shard_prefix() RETURNS text
LANGUAGE sql IMMUTABLE
RETURN left('@store@', -1) || 'shard_';

CREATE OR REPLACE FUNCTION _answers(query text, VARIADIC arguments text[]) RETURNS jsonb[]
LANGUAGE sql STABLE
RETURN _ask_shards(_index(), _shard_prefix(), _table(), query, arguments);

-- A permit from here opens only this store, which is empty and so needs no secret. Each shard gives its own.
CREATE OR REPLACE FUNCTION _the_secret() RETURNS bigint
LANGUAGE sql STABLE
RETURN NULL::bigint;

CREATE OR REPLACE FUNCTION _permit() RETURNS _permit
LANGUAGE sql STABLE COST 1
RETURN CASE WHEN _check_usable() AND _check_may_search(_index())
            THEN _sealed(CASE WHEN NOT has_table_privilege(_table(), 'SELECT') THEN _readable_prefixes() END,
                         NULL, NULL, NULL, NULL) END;

SELECT _ask_every_shard('@store@', name, merge, coalesce(changed::jsonb, '{}'))
FROM (VALUES
    ('_term_statistics', 'SELECT _summed_statistics(array_agg(answer)) FROM found', NULL),
    ('_rank', 'TABLE found ORDER BY score DESC, _tie_order(id) LIMIT depth',
     '{"plan": "CASE WHEN (plan).scoring.statistics.dfs IS NULL THEN _with_statistics(permit, plan) ELSE plan END"}'),
    ('_count', 'SELECT sum(answer) FROM found', NULL),
    ('_counts_by_level', 'SELECT ARRAY(SELECT sum(count) FROM found, unnest(answer) WITH ORDINALITY AS level (count, n)
                                       GROUP BY n ORDER BY n)', NULL),
    ('_keys', 'SELECT ARRAY(SELECT unnest(answer) FROM found)', NULL),
    ('_passing', 'SELECT ARRAY(SELECT unnest(answer) FROM found LIMIT most)', NULL),
    ('_stored_documents', 'SELECT ARRAY(SELECT unnest(answer) FROM found)', NULL),
    ('_source_among', 'TABLE found', NULL),
    ('_terms_in_rows', $$SELECT term, sum(documents), sum(cf), string_agg(spellings, '') FROM found GROUP BY 1$$, NULL),
    ('_tallies_from_index', 'SELECT ARRAY(SELECT _summed_tally(array_agg(answer[n]), k)
                                          FROM found, generate_subscripts(tallies, 1) AS n GROUP BY n ORDER BY n)',
     '{"k": "_every_hit()"}'),
    -- A shard that gives no word of a term may still spell it in a way that does not fit, so none is whole.
    ('_wildcard_words', 'SELECT word, term, sum(occurrences), false FROM found GROUP BY 1, 2', NULL),
    ('_fuzzy_words', 'SELECT word, term, sum(occurrences), false FROM found GROUP BY 1, 2', NULL),
    ('_starting_terms', 'SELECT term, sum(df), is_stray FROM found GROUP BY 1, 3',
     '{"most": "CASE most WHEN 0 THEN 0 END"}'),
    ('_nearest_rows', 'SELECT _concatenation(ids), _concatenation(distances), every(is_exact) FROM found', NULL)
) AS boundary (name, merge, changed);

-- Slots mean something only in their own shard. So rows stay a selection, and the table says which of them lead.
CREATE OR REPLACE FUNCTION _found(permit _permit, rows _rows) RETURNS _rows
LANGUAGE sql IMMUTABLE
RETURN rows;

CREATE OR REPLACE FUNCTION _leaders_from_index(permit _permit, rows _rows, key _sort_key, wanted bigint, is_boost boolean)
RETURNS _leaders
LANGUAGE sql IMMUTABLE
RETURN NULL::_leaders;

-- A query for at least the rows with some keys, or with NULL for all, that has NULL in all but some columns.
CREATE OR REPLACE FUNCTION _query_for(ids KEY_TYPE[], columns text[]) RETURNS text
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM _column(_table(), unnest(columns));
    RETURN format('SELECT %s FROM %s WHERE %s',
        (SELECT string_agg(CASE WHEN attname <> ALL (columns) THEN 'NULL::' || format_type(atttypid, atttypmod)
                                ELSE quote_ident(attname) END, ', ' ORDER BY attnum)
         FROM pg_attribute WHERE attrelid = _table() AND attnum > 0 AND NOT attisdropped),
        _table(),
        (SELECT coalesce(string_agg(format('%I = ANY (%L)', name, ARRAY(
                    SELECT DISTINCT to_jsonb(id) ->> number::int - 1 FROM unnest(ids) AS id)), ' AND '), 'true')
         FROM unnest(_key_names()) WITH ORDINALITY AS listed (name, number)
         WHERE ids IS NOT NULL));
END
$$;

-- Citus cannot plan a lookup for each hit, nor call this store's functions on a worker. But it can run such a query.
DO $$
BEGIN
    EXECUTE format($sql$
        CREATE OR REPLACE FUNCTION _fetch(ids KEY_TYPE[], columns text[]) RETURNS SETOF %1$s
            LANGUAGE plpgsql STABLE ROWS 10 AS 'BEGIN RETURN QUERY EXECUTE @store@._query_for(ids, columns); END';
        CREATE OR REPLACE FUNCTION source_row(id KEY_TYPE, columns text[] DEFAULT NULL) RETURNS SETOF %1$s
            LANGUAGE sql STABLE ROWS 1 AS 'SELECT * FROM @store@._fetch(ARRAY[id], columns)';
        $sql$, _table());
END
$$;
COMMENT ON FUNCTION source_row IS 'The row with this id. If "columns" is given, its other columns are NULL.';

CREATE OR REPLACE FUNCTION _table_for(keys text, VARIADIC names text[]) RETURNS text
LANGUAGE sql STABLE
RETURN format('@store@._fetch(%s, %L)', keys, _key_names() || ARRAY(
    SELECT column_name FROM unnest(array_remove(names, NULL)) AS name, _column_path(_table(), name, 'columns')));

CREATE OR REPLACE VIEW stats WITH (security_barrier) AS
SELECT documents::bigint, tokens::bigint, tokens / nullif(documents, 0) AS avg_length
FROM _term_statistics(_permit(), NULL);

SELECT _withdraw('@store@', name, name)
FROM unnest('{suggest, complete, unembedded, store_embeddings,
              documents, terms, postings, bm25, positions, field_postings}'::name[]) AS name;
-- Whatever else would read the lists here must fail, and not find them empty.
SELECT _withdraw('@store@', '_open_part', 'this'),
       _withdraw('@store@', '_pinned_analysis', 'searching before rebuild() after an upgrade of PostgreSQL');
