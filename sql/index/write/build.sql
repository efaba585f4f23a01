-- Filling an empty store. Workers invert ranges of the table, slots and all, so that what is left for
-- the one process that may write is little more than the writing.

-- Inverts a table or a partition, with as many workers as CREATE INDEX may use, up to eight. STABLE, so that it
-- shares its caller's snapshot.
CREATE OR REPLACE FUNCTION _table_runs(leaf regclass) RETURNS SETOF _run
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT
SET max_parallel_workers_per_gather = 0 SET parallel_leader_participation = off
SET parallel_setup_cost = 0 SET parallel_tuple_cost = 0
AS $$
DECLARE
    workers int := greatest(1, least(current_setting('max_parallel_maintenance_workers')::int, 8,
                                     pg_table_size(leaf) / 1000000));
    pages bigint := pg_relation_size(leaf) / current_setting('block_size')::int;
BEGIN
    PERFORM set_config('max_parallel_workers_per_gather', CASE WHEN workers > 1 THEN workers ELSE 0 END::text,
                       true);
    -- The planner deals a UNION ALL's branches out to workers, and grants one more for each doubling. The
    -- branches beyond the last worker have no pages.
    RETURN QUERY EXECUTE (
        SELECT string_agg(format('SELECT * FROM _runs(%s, %s, %s, %s)', leaf::oid, worker, workers, pages),
                          ' UNION ALL ')
        FROM generate_series(1, 1 << workers - 1) AS worker);
END
$$;

-- Keeps writers from folding, and readers from reading, until _build has committed.
CREATE OR REPLACE FUNCTION _hold_folding() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM _lock_folding();
    INSERT INTO _state VALUES (false, _stemmer_version());
END
$$;

-- Refuses a table with a document that no write could add.
CREATE OR REPLACE FUNCTION _check_documents() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET jit = off AS $$
BEGIN
    PERFORM FROM _source WHERE NOT _check_size(id, fields);
END
$$;

-- Writers may go on logging meanwhile. The table and the log are read in one snapshot, so the entries that
-- it deletes are exactly those whose rows it has seen. The settings hold in the workers too.
CREATE OR REPLACE FUNCTION _build_part(of_part int, leaf regclass) RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT SET row_security = off
SET plan_cache_mode = force_generic_plan
SET enable_hashjoin = off SET enable_mergejoin = off SET enable_memoize = off
SET jit = off SET max_parallel_workers_per_gather = 0
SET work_mem = '96MB' SET hash_mem_multiplier = 8
AS $$
BEGIN
    WITH runs AS MATERIALIZED (SELECT * FROM _table_runs(leaf)),
    covered AS (DELETE FROM _log WHERE part = of_part),
    stored_documents AS (
        INSERT INTO _documents (part, slot, id, fingerprint, attributes, length, squared_norm, terms, spellings,
                                extras)
        SELECT of_part, slot, id, fingerprint, attributes, length, squared_norm, terms, spellings, extras
        FROM (SELECT (document).* FROM runs) AS documents WHERE slot IS NOT NULL ORDER BY slot
        RETURNING slot, length
    ),
    stored_totals AS (
        INSERT INTO _totals (part, documents, tokens, has_overflow, has_removals)
        SELECT of_part, count(*), sum(length), bool_or(slot < 0), false FROM stored_documents HAVING count(*) > 0
    ),
    combined AS (
        SELECT term, count(*) AS batches, sum(df ORDER BY term)::int AS df, sum(cf)::bigint AS cf,
               _concatenation(once) AS once, _concatenation(twice) AS twice, _concatenation(more) AS more,
               _concatenation(tfs) AS tfs, string_agg(spellings, '') AS spellings
        FROM (SELECT (segment).* FROM runs) AS segments WHERE term IS NOT NULL
        GROUP BY term
    )
    INSERT INTO _segments (part, level, term, df, cf, once, twice, more, tfs, max_tf, spellings)
    SELECT of_part, _level_for(df), term, df, cf,
           _sorted(once), _sorted(twice), _sorted(more),
           CASE WHEN batches = 1 OR more IS NULL THEN tfs
                ELSE ARRAY(SELECT tf FROM (SELECT unnest(more), unnest(tfs)) AS postings (slot, tf)
                           ORDER BY slot) END,
           (_sorted(tfs))[cardinality(tfs)],
           CASE WHEN _has_one_entry(spellings) THEN spellings ELSE _repacked(spellings) END
    FROM combined;
    PERFORM _write_columns(of_part);
END
$$;

-- Lists the words of some parts that have just been built, unless they are listed already.
CREATE OR REPLACE FUNCTION _list_words_of(parts int[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET jit = off SET max_parallel_workers_per_gather = 0
SET work_mem = '96MB' SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    has_others boolean := EXISTS (SELECT FROM _totals WHERE part <> ALL (parts));
BEGIN
    -- Two million words at a time, so that no array outgrows memory.
    WITH spelt AS (
        SELECT * FROM (SELECT DISTINCT word, term FROM _segments, _spelling_entries(spellings, term)
                       WHERE part = ANY (parts) OFFSET 0) AS used
        WHERE NOT has_others OR NOT EXISTS (SELECT FROM _listed_term(word))
    )
    INSERT INTO _words
    SELECT listed.*
    FROM (SELECT array_agg(word) AS words, array_agg(term) AS terms
          FROM (SELECT row_number() OVER () / 2000000 AS batch, word, term FROM spelt) AS numbered
          GROUP BY batch) AS batches,
         _word_rows(words, terms) AS listed;
END
$$;

CREATE OR REPLACE FUNCTION _build() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM _lock_folding();
    EXECUTE format('LOCK ONLY %s IN ACCESS SHARE MODE', _table());
    PERFORM _list_partitions() WHERE _is_partitioned();
    PERFORM _build_part(part, leaf) FROM _leaves;
    PERFORM _list_words_of(ARRAY(SELECT part FROM _totals));
    DELETE FROM _state WHERE true;
    INSERT INTO _state VALUES (true, _stemmer_version());
    ANALYZE _segments (term), _documents (slot);
END
$$;
