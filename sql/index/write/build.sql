-- Filling an empty index. Workers invert parts of the table, slots and all, so that what is left for
-- the one process that may write is little more than the writing.

-- Inverts one of several equal ranges of the table's pages.
CREATE OR REPLACE FUNCTION _table_part(part int, parts int, pages bigint) RETURNS SETOF _run
LANGUAGE plpgsql STABLE PARALLEL SAFE COST 1000000 SET search_path FROM CURRENT AS $$
DECLARE
    changes refcursor;
BEGIN
    IF part <= parts THEN
        OPEN changes NO SCROLL FOR
            SELECT id, 1, fields FROM _source_rows
            WHERE place >= format('(%s,0)', pages * (part - 1) / parts)::tid
              AND place < format('(%s,0)', pages * part / parts)::tid;
        RETURN QUERY SELECT * FROM _runs(changes, part, parts);
    END IF;
END
$$;

-- Inverts the whole table, with as many workers as CREATE INDEX may use, up to eight.
CREATE OR REPLACE FUNCTION _table_runs() RETURNS SETOF _run
LANGUAGE plpgsql SET search_path FROM CURRENT
SET max_parallel_workers_per_gather = 0 SET parallel_leader_participation = off
SET parallel_setup_cost = 0 SET parallel_tuple_cost = 0
AS $$
DECLARE
    parts int := greatest(1, least(current_setting('max_parallel_maintenance_workers')::int, 8,
                                   pg_table_size(_table()) / 1000000));
    pages bigint := pg_relation_size(_table()) / current_setting('block_size')::int;
BEGIN
    PERFORM set_config('max_parallel_workers_per_gather', CASE WHEN parts > 1 THEN parts ELSE 0 END::text,
                       true);
    -- The planner deals a UNION ALL's branches out to workers, and grants one more for each doubling.
    RETURN QUERY EXECUTE (
        SELECT string_agg(format('SELECT * FROM _table_part(%s, %s, %s)', part, parts, pages), ' UNION ALL ')
        FROM generate_series(1, 1 << parts - 1) AS part);
END
$$;

-- The settings hold for all that it calls, in the workers too.
CREATE OR REPLACE FUNCTION _build() RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan
SET enable_hashjoin = off SET enable_mergejoin = off SET enable_memoize = off
SET jit = off SET max_parallel_workers_per_gather = 0
SET work_mem = '96MB' SET hash_mem_multiplier = 8
AS $$
BEGIN
    WITH runs AS MATERIALIZED (SELECT * FROM _table_runs()),
    blocks AS MATERIALIZED (SELECT (lot).* FROM runs WHERE term IS NULL),
    stored_blocks AS (
        INSERT INTO _documents
        SELECT docs[1] / 128, lengths[1], cardinality(ids) < 128, ids, different,
               ARRAY(SELECT (width_bucket(unnest(squares), different) - 1)::"char")
        FROM (SELECT *, ARRAY(SELECT DISTINCT unnest(squares) ORDER BY 1) AS different
              FROM blocks ORDER BY docs[1]) AS in_order
    ),
    stored_keys AS (
        INSERT INTO _keys
        SELECT (array_agg(id))[1], array_agg(id), array_agg(slot), array_agg(fingerprint)
        FROM (SELECT *, sum(_room_for(id)) OVER (ORDER BY id ROWS UNBOUNDED PRECEDING) / _row_room() AS part
              FROM (SELECT unnest(ids) AS id, unnest(docs) AS slot, unnest(fingerprints) AS fingerprint
                    FROM blocks) AS documents
              ORDER BY part, id) AS numbered
        GROUP BY part
    ),
    stored_totals AS (
        INSERT INTO _totals (documents, tokens)
        SELECT sum(cardinality(ids)), sum(cardinality(ids)::bigint * lengths[1]) FROM blocks
        HAVING count(*) > 0
    ),
    combined AS (
        SELECT term, count(*) AS batches, _concatenation(once) AS once, _concatenation(twice) AS twice,
               _concatenation(more) AS more, _concatenation(tfs) AS tfs,
               _concatenation(words) AS words, _concatenation(counts) AS counts, bool_or(written) AS written,
               sum(df ORDER BY term)::int AS df, sum(cf - df)::bigint AS repeats
        FROM runs WHERE term IS NOT NULL
        GROUP BY term
    )
    INSERT INTO _terms (term, df, repeats, once, twice, more, tfs, max_tf, unwritten, spellings)
    SELECT term, df, nullif(repeats, 0), _sorted(once), _sorted(twice), _sorted(more),
           CASE WHEN batches = 1 OR more IS NULL THEN tfs
                ELSE ARRAY(SELECT tf FROM (SELECT unnest(more), unnest(tfs)) AS postings (slot, tf)
                           ORDER BY slot) END,
           (_sorted(tfs))[cardinality(tfs)], nullif(NOT written, false),
           CASE WHEN cardinality(words) = 1 THEN _label(words[1], term) || counts[1]
                WHEN words IS NOT NULL
                THEN (SELECT string_agg(_label(word, term) || total, '')
                      FROM (SELECT word COLLATE "C", sum(count) AS total
                            FROM (SELECT unnest(words), unnest(counts)) AS parts (word, count)
                            GROUP BY 1) AS totals) END
    FROM combined;

    PERFORM _chart_lengths();
    INSERT INTO _words
    SELECT shelf, size, string_agg(word, ' ')
    FROM (SELECT word, unnest(_shelves(plain)) COLLATE "C" AS shelf, _size_class(length(plain)) AS size
          FROM (SELECT word, _shelved_as(word) AS plain
                FROM (SELECT term FROM _terms WHERE unwritten IS NULL
                      UNION ALL
                      SELECT jsonb_object_keys(_unpacked(spellings, term)) FROM _terms
                      WHERE spellings IS NOT NULL) AS written (word)
                OFFSET 0) AS plainly
          WHERE plain IS NOT NULL) AS entries
    GROUP BY shelf, size ORDER BY shelf, size;  -- which fills the B-tree's pages
END
$$;
