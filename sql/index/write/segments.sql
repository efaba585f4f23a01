-- Writing posting lists: changes go to a term's recent segment, which is merged once it has grown.

-- Merges each term's recent segment into its main one.
CREATE OR REPLACE FUNCTION _merge(merged text[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    UPDATE _terms
    SET once = _edited(once, removed, new_once),
        twice = _edited(twice, removed, new_twice),
        (more, tfs, max_tf) = (
            SELECT kept, kept_tfs, (SELECT max(tf) FROM unnest(kept_tfs) AS tf)
            FROM (SELECT kept, _tfs_of(kept, more || new_more, tfs || new_tfs) AS kept_tfs
                  FROM (SELECT _edited(more, removed, new_more) AS kept) AS edited
                  OFFSET 0) AS merged),
        removed = NULL, new_once = NULL, new_twice = NULL, new_more = NULL, new_tfs = NULL,
        merge_due = NULL
    WHERE term = ANY (merged);
END
$$;

-- Applies a cursor's (id, sign, fields) rows to the index. The settings hold for all that it calls:
-- these plans suit any size, and must not change with the statistics.
CREATE OR REPLACE FUNCTION _apply(changes refcursor) RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off SET enable_bitmapscan = off
SET enable_hashjoin = off SET enable_mergejoin = off SET enable_memoize = off
SET jit = off SET max_parallel_workers_per_gather = 0
SET work_mem = '96MB' SET hash_mem_multiplier = 8
AS $$
BEGIN
    WITH runs AS MATERIALIZED (SELECT * FROM _runs(changes)),
    -- Evictions come first. In order of key, each row of _keys is written about once.
    placed AS MATERIALIZED (
        SELECT unnest(docs) AS doc,
               unnest(CASE WHEN sign < 0 THEN _evict(ids)
                           ELSE _admit(ids, fingerprints, lengths, squares) END) AS slot
        FROM (SELECT sign, array_agg(doc) AS docs, array_agg(id) AS ids, array_agg(square) AS squares,
                     array_agg(fingerprint) AS fingerprints, array_agg(length) AS lengths
              FROM (SELECT *, row_number() OVER (ORDER BY sign, id ROWS UNBOUNDED PRECEDING) / 240000 AS lot
                    FROM (SELECT (lot).sign, unnest((lot).docs) AS doc, unnest((lot).ids) AS id,
                                 unnest((lot).fingerprints) AS fingerprint, unnest((lot).lengths) AS length,
                                 unnest((lot).squares) AS square
                          FROM runs WHERE term IS NULL) AS documents) AS numbered
              GROUP BY sign, lot ORDER BY sign, lot) AS lots
    ),
    slot_of AS MATERIALIZED (
        SELECT ARRAY(SELECT DISTINCT ON (doc) slot
                     FROM (SELECT * FROM placed
                           UNION ALL
                           SELECT generate_series(1, max(doc)), 0 FROM placed) AS with_gaps
                     ORDER BY doc, slot DESC) AS slots
    ),
    spelled AS MATERIALIZED (
        SELECT _edit_words(array_agg(word) FILTER (WHERE NOT gone), array_agg(word) FILTER (WHERE gone))
        FROM (SELECT term, sum(df) AS df, _concatenation(words) AS words, bool_or(written) AS written
              FROM runs WHERE term IS NOT NULL GROUP BY term) AS change
        LEFT JOIN _terms AS stored USING (term),
        LATERAL (SELECT coalesce(stored.df, 0) + change.df <= 0 AS gone) AS fate,
        LATERAL (SELECT term WHERE gone OR change.written AND (stored.df IS NULL OR stored.unwritten)
                 UNION ALL
                 SELECT word FROM (SELECT unnest(change.words)) AS used (word)
                 WHERE strpos(coalesce(stored.spellings, ''), _label(word, term)) = 0
                 UNION ALL
                 SELECT jsonb_object_keys(_unpacked(stored.spellings, term)) WHERE gone
                ) AS affected (word)
    ),
    combined AS (
        SELECT term, _concatenation(removed) AS removed, _concatenation(once) AS once,
               _concatenation(twice) AS twice, _concatenation(more) AS more, _concatenation(tfs) AS tfs,
               _concatenation(words) AS words, _concatenation(counts) AS counts, bool_or(written) AS written,
               sum(df ORDER BY term)::int AS df, sum(cf - df)::bigint AS repeats
        FROM runs WHERE term IS NOT NULL
        GROUP BY term
    )
    MERGE INTO _terms AS stored
    USING (
        SELECT term, df, repeats, words, counts, written, frequent.*,
               CASE WHEN removed IS NOT NULL
                    THEN _sorted(ARRAY(SELECT ((TABLE slot_of))[unnest(removed)])) END AS removed,
               CASE WHEN cardinality(once) = 1 THEN ARRAY[((TABLE slot_of))[once[1]]]
                    WHEN once IS NOT NULL
                    THEN _sorted(ARRAY(SELECT ((TABLE slot_of))[unnest(once)])) END AS once,
               CASE WHEN twice IS NOT NULL
                    THEN _sorted(ARRAY(SELECT ((TABLE slot_of))[unnest(twice)])) END AS twice
        FROM combined,
             LATERAL (SELECT array_agg(slot) AS more, array_agg(tf) AS tfs, max(tf) AS max_tf
                      FROM (SELECT ((TABLE slot_of))[unnest(combined.more)] AS slot,
                                   unnest(combined.tfs) AS tf
                            WHERE combined.more IS NOT NULL ORDER BY 1) AS in_order) AS frequent
        WHERE (TABLE slot_of) IS NOT NULL AND (TABLE spelled)  -- runs both first, even with no term
        OFFSET 0
    ) AS change ON stored.term = change.term
    WHEN NOT MATCHED AND change.df > 0 THEN
        INSERT (term, df, repeats, once, twice, more, tfs, max_tf, unwritten, spellings)
        VALUES (change.term, change.df, nullif(change.repeats, 0), change.once, change.twice, change.more,
                change.tfs, change.max_tf, nullif(NOT change.written, false),
                CASE WHEN change.words IS NOT NULL
                     THEN _recounted(NULL, change.term, change.words, change.counts) END)
    WHEN MATCHED AND stored.df + change.df <= 0 THEN
        DELETE
    WHEN MATCHED THEN UPDATE SET
        df = stored.df + change.df,
        repeats = nullif(coalesce(stored.repeats, 0) + change.repeats, 0),
        unwritten = CASE WHEN NOT change.written THEN stored.unwritten END,
        max_tf = greatest(stored.max_tf, change.max_tf),
        removed = _joined(stored.removed, change.removed),
        new_once = _edited(stored.new_once, change.removed, change.once),
        new_twice = _edited(stored.new_twice, change.removed, change.twice),
        new_more = _edited(stored.new_more, change.removed, change.more),
        new_tfs = CASE WHEN stored.new_more IS NULL THEN change.tfs
                       WHEN change.more IS NULL AND change.removed IS NULL THEN stored.new_tfs
                       ELSE _tfs_of(_edited(stored.new_more, change.removed, change.more),
                                    stored.new_more || change.more, stored.new_tfs || change.tfs) END,
        spellings = CASE WHEN change.words IS NULL THEN stored.spellings
                         ELSE _recounted(stored.spellings, change.term, change.words, change.counts) END,
        -- A merge rewrites the whole list and a fold the recent part: a square root balances the two.
        merge_due = nullif(
            _count(stored.removed) + _count(stored.new_once) + _count(stored.new_twice)
            + _count(stored.new_more) + _count(change.removed) + _count(change.once)
            + _count(change.twice) + _count(change.more) > 16 + sqrt(stored.df), false);

    PERFORM _merge(ARRAY(SELECT term FROM _terms WHERE merge_due));
END
$$;
