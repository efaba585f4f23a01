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
        merge_due = false
    WHERE term = ANY (merged);
END
$$;

-- Applies (id, sign, fields) rows, given in order of id and sign, to the index. The settings hold for
-- all that it calls: these plans suit a batch of any size, and must not change with the statistics.
CREATE OR REPLACE FUNCTION _apply(changes refcursor) RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off SET enable_bitmapscan = off
SET enable_hashjoin = off SET enable_mergejoin = off SET enable_memoize = off
SET jit = off SET max_parallel_workers_per_gather = 0
SET work_mem = '96MB' SET hash_mem_multiplier = 3
AS $$
BEGIN
    MERGE INTO _terms AS stored
    USING (
        SELECT term, removed, once, twice, more, df, cf, words,
               CASE WHEN all_more = more THEN all_tfs ELSE _tfs_of(more, all_more, all_tfs) END AS tfs,
               CASE WHEN more IS NOT NULL THEN (SELECT max(tf) FROM unnest(all_tfs) AS tf) END AS max_tf
        FROM (SELECT term, _union(removed) AS removed, _union(once) AS once, _union(twice) AS twice,
                     _union(more) AS more,
                     _concatenation(more) AS all_more, _concatenation(tfs) AS all_tfs,
                     sum(df)::int AS df, sum(cf)::bigint AS cf, _concatenation(words) AS words
              FROM (SELECT * FROM _runs(changes) ORDER BY term OFFSET 0) AS runs
              GROUP BY term) AS combined
        OFFSET 0
    ) AS change ON stored.term = change.term
    WHEN NOT MATCHED AND change.df > 0 THEN
        INSERT (term, df, cf, once, twice, more, tfs, max_tf, words)
        VALUES (change.term, change.df, change.cf, change.once, change.twice, change.more, change.tfs,
                change.max_tf,
                CASE WHEN change.words[2] IS NULL THEN change.words[1]
                     ELSE (SELECT words FROM _tally(change.words)) END)
    WHEN MATCHED AND stored.df + change.df <= 0 THEN
        DELETE
    WHEN MATCHED THEN UPDATE SET
        df = stored.df + change.df,
        cf = stored.cf + change.cf,
        max_tf = greatest(stored.max_tf, change.max_tf),
        removed = _joined(stored.removed, change.removed),
        new_once = _edited(stored.new_once, change.removed, change.once),
        new_twice = _edited(stored.new_twice, change.removed, change.twice),
        new_more = _edited(stored.new_more, change.removed, change.more),
        new_tfs = CASE WHEN stored.new_more IS NULL THEN change.tfs
                       WHEN change.more IS NULL AND change.removed IS NULL THEN stored.new_tfs
                       ELSE _tfs_of(_edited(stored.new_more, change.removed, change.more),
                                    stored.new_more || change.more, stored.new_tfs || change.tfs) END,
        words = CASE WHEN change.words IS NULL THEN stored.words
                     ELSE (SELECT words FROM _tally(change.words || stored.words)) END,
        -- A merge rewrites the whole list and a fold the recent part: a square root balances the two.
        merge_due = _count(stored.removed) + _count(stored.new_once) + _count(stored.new_twice)
                    + _count(stored.new_more) + _count(change.removed) + _count(change.once)
                    + _count(change.twice) + _count(change.more) > 16 + sqrt(stored.df);

    PERFORM _merge(ARRAY(SELECT term FROM _terms WHERE merge_due));
END
$$;
