-- Reading posting lists.

-- A term's segments below a level, and then its part of the log, merged into one.
CREATE OR REPLACE FUNCTION _newer_segments(of_part int, of_term text, below int, pending _segment)
RETURNS _segment
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    newer _segment;
    merged _segment;
BEGIN
    FOR newer IN (SELECT term, df, cf, removed, once, twice, more, tfs, max_tf, NULL::text FROM _segments
                  WHERE term = of_term AND part = of_part AND level < below ORDER BY level DESC)
                 UNION ALL
                 SELECT pending.* WHERE pending.df IS NOT NULL LOOP
        merged := CASE WHEN merged.df IS NULL THEN newer ELSE _merged(merged, newer) END;
    END LOOP;
    RETURN merged;
END
$$;

-- Up to six lists for each term, in the order of the terms: those where tf is 1, 2 and more, for the term's
-- oldest segment and again for the newer ones. A small oldest segment is merged with those. The "stale" slots
-- have been removed. They are taken out later, from the few that matter, which saves a pass over a long list.
CREATE OR REPLACE FUNCTION _lists(of_part int, terms text[], pending _segment[])
RETURNS TABLE (number int, df int, cf bigint, min_tf int, max_tf int, slots int[], tfs int[], stale int[])
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT number, df, cf, list % 3 + 1,
           CASE list WHEN 2 THEN max_tf WHEN 5 THEN (newer).max_tf ELSE list % 3 + 1 END, slots,
           CASE list WHEN 2 THEN tfs WHEN 5 THEN (newer).tfs END, CASE WHEN list < 3 THEN (newer).removed END
    FROM (SELECT number, once, twice, more, tfs, max_tf, newer,
                 CASE WHEN level > 1 THEN df + coalesce((newer).df, 0) ELSE coalesce((newer).df, df) END AS df,
                 CASE WHEN level > 1 THEN cf + coalesce((newer).cf, 0) ELSE coalesce((newer).cf, cf) END AS cf,
                 generate_series(CASE WHEN level > 1 OR (newer).df IS NULL THEN 0 ELSE 3 END,
                                 CASE WHEN (newer).df IS NULL THEN 2 ELSE 5 END) AS list
          FROM (SELECT number, oldest.*, CASE
                           WHEN pending[number].df IS NOT NULL OR level > 0 AND EXISTS (
                               SELECT FROM _segments
                               WHERE term = wanted.term AND part = of_part AND level < oldest.level OFFSET 0)
                           THEN _newer_segments(of_part, wanted.term, greatest(level, 2), pending[number])
                       END AS newer
                FROM (SELECT generate_series(1, cardinality(terms)) AS number, unnest(terms) AS term) AS wanted
                LEFT JOIN LATERAL (SELECT level, df, cf, once, twice, more, tfs, max_tf FROM _segments
                                   WHERE term = wanted.term AND part = of_part
                                   ORDER BY level DESC LIMIT 1) AS oldest ON true
                OFFSET 0) AS stacks) AS terms,
         LATERAL (SELECT CASE list WHEN 0 THEN once WHEN 1 THEN twice WHEN 2 THEN more WHEN 3 THEN (newer).once
                                   WHEN 4 THEN (newer).twice ELSE (newer).more END AS slots) AS chosen
    WHERE slots IS NOT NULL AND df > 0;
END;

-- The same lists with only the kept slots. With "recount", df and cf count only those.
CREATE OR REPLACE FUNCTION _narrowed_lists(
    of_part int, terms text[], pending _segment[], kept int[], recount boolean
) RETURNS TABLE (number int, df int, cf bigint, min_tf int, max_tf int, slots int[], tfs int[], stale int[])
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT number, CASE WHEN recount THEN (sum(cardinality(live)) OVER same_term)::int ELSE df END,
           CASE WHEN recount THEN (sum(coalesce((SELECT sum(tf) FROM unnest(tfs) AS tf),
                                                min_tf * cardinality(live))) OVER same_term)::bigint ELSE cf END,
           min_tf, max_tf, live, tfs, NULL::int[]
    FROM (SELECT number, df, cf, min_tf, max_tf, live, CASE WHEN tfs IS NOT NULL THEN
                     ARRAY(SELECT tfs[width_bucket(slot, whole)] FROM unnest(live) AS slot) END AS tfs
          FROM (SELECT number, df, cf, min_tf, max_tf,
                       _in_memory(tfs) AS tfs, CASE WHEN tfs IS NOT NULL THEN _in_memory(slots) END AS whole,
                       -- The stored size is known without fetching the list, at four bytes a slot.
                       CASE WHEN cardinality(kept) / 60 > pg_column_size(slots) / 4 + 200
                            THEN ARRAY(SELECT slot
                                       FROM (SELECT unnest(slots) AS slot, (SELECT _in_memory(kept)) AS many) AS few
                                       WHERE _holds(many, slot))
                            ELSE slots & kept END - coalesce(stale, '{}') AS live
                FROM _lists(of_part, terms, pending) OFFSET 0) AS narrowed
          -- Without a recount, even an empty list tells its term's df.
          WHERE cardinality(live) > 0 OR NOT recount OFFSET 0) AS lists
    WINDOW same_term AS (PARTITION BY number);
END;

-- The df and cf of some terms within a scope, in their order.
CREATE OR REPLACE FUNCTION _frequencies(scope _scope, terms text[]) RETURNS TABLE (df bigint, cf bigint)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
#variable_conflict use_column
DECLARE
    pending _segment[] := _newest_segments(scope, terms);
BEGIN
    IF scope.visible IS NULL THEN
        RETURN QUERY
        SELECT coalesce(stored.df, 0) + coalesce(pending[number].df, 0),
               coalesce(stored.cf, 0)::bigint + coalesce(pending[number].cf, 0)
        FROM unnest(terms) WITH ORDINALITY AS wanted (term, number),
             LATERAL (SELECT sum(df) AS df, sum(cf) AS cf FROM _segments
                      WHERE term = wanted.term AND part = scope.part) AS stored
        ORDER BY number;
    ELSE
        RETURN QUERY
        SELECT coalesce(max(df), 0)::bigint, coalesce(max(cf), 0)
        FROM generate_series(1, cardinality(terms)) AS number
        FULL JOIN _narrowed_lists(scope.part, terms, pending, scope.visible, true) USING (number)
        GROUP BY number ORDER BY number;
    END IF;
END
$$;

-- An attribute's terms with keys in a range, in order, and at most so many. Some may hold no document.
CREATE OR REPLACE FUNCTION _attribute_terms_in(scope _scope, prefix text, lowest text, below text, most int)
RETURNS text[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN ARRAY(
        (SELECT DISTINCT term FROM _segments
         WHERE term >= prefix || lowest AND term < prefix || below AND part = scope.part
         ORDER BY term LIMIT most)
        UNION
        SELECT term FROM _log, unnest(_attribute_terms(attributes)) AS term
        WHERE scope.has_log AND part = scope.part AND sign > 0
          AND term >= prefix || lowest AND term < prefix || below
        ORDER BY 1 LIMIT most);
END
$$;
