-- Ranking by tf-idf.
--
-- Under "lnc" a score is a sum over the posting lists, divided by the norm of the document's vector. Slots
-- say little of that norm, so the few documents with small ones are always scored. Any other needs a large
-- sum, and merging the lists finds those that may have one.

-- The best of some slots, or with NULL of all. This serves "lnc", and the schemes in which a term's weight
-- needs nothing else from its document.
CREATE OR REPLACE FUNCTION _best_by_tfidf(
    of_part int, terms text[], weights float8[], model ranking, k int, statistics _statistics,
    pending _segment[], kept int[], excluded int[], OUT best_slots int[], OUT best_scores float8[]
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET enable_mergejoin = off AS $$
#variable_conflict use_column
DECLARE
    tf_letter text := left(model.variant, 1);
    df_letter text := substr(model.variant, 2, 1);
    is_cosine boolean := model.variant ^@ 'lnc';
BEGIN
    WITH lists AS MATERIALIZED (
        SELECT weights[number] AS weight, min_tf, _in_memory(slots) AS slots, _in_memory(tfs) AS tfs,
               _smart_df(df_letter, statistics.dfs[number], statistics.documents) AS idf,
               _narrowed(slots, kept) - coalesce(_union(stale, excluded), '{}') AS live
        FROM _lists(of_part, terms, pending) WHERE statistics.dfs[number] > 0
    ),
    postings AS (
        SELECT slot, weight, idf, coalesce(tfs[width_bucket(slot, slots)], min_tf) AS tf
        FROM (SELECT *, unnest(live) AS slot FROM lists) AS unpacked
    ),
    norms AS (
        SELECT slot, sqrt(greatest(squared_norm, 1)) AS norm
        FROM (SELECT _distinct(_sorted(_concatenation(live))) AS slots FROM lists WHERE is_cosine) AS matched,
             _documents_at(of_part, slots)
    )
    SELECT array_agg(slot), array_agg(score) INTO best_slots, best_scores
    FROM (SELECT slot, sum(_rounded(_smart_tf(tf_letter, tf, NULL, NULL) * idf / coalesce(norm, 1) * weight))
          FROM postings FULL JOIN norms USING (slot)
          GROUP BY slot ORDER BY 2 DESC FETCH FIRST k ROWS WITH TIES) AS best (slot, score);
END
$$;

-- The slots whose sum may reach "needed". Sums are counted in sixteenths of that, rounded up.
CREATE OR REPLACE FUNCTION _slots_reaching(
    of_part int, terms text[], weights float8[], pending _segment[], needed float8
) RETURNS int[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    list record;
    reached _int_list[] := array_fill('{}'::_int_list, '{16}');  -- reached[n]: a sum of at least n so far
BEGIN
    FOR list IN
        WITH lists AS MATERIALIZED (
            SELECT number, weights[number] AS weight, slots,
                   ceil(least(16 * weights[number] * _smart_tf('l', max_tf, NULL, NULL) / needed, 16))::int AS adds
            FROM _lists(of_part, terms, pending)
        )
        SELECT _in_memory(slots) AS slots, adds, to_come
        FROM (SELECT number, sum(max(adds)) OVER (ORDER BY weight, number) - max(adds) AS to_come
              FROM lists GROUP BY number, weight) AS by_term
        JOIN lists USING (number)
        ORDER BY weight DESC, number DESC
    LOOP
        -- A sum that the terms to come cannot complete is not worth keeping.
        FOR n IN REVERSE 16 .. greatest(16 - list.to_come, 1) LOOP
            reached[n] := reached[n] | CASE WHEN n <= list.adds THEN list.slots
                                            ELSE reached[n - list.adds] & list.slots END;
        END LOOP;
    END LOOP;
    RETURN reached[16];
END
$$;

-- Slots that hold at least the top k under "lnc"; NULL where scoring everything costs less.
CREATE OR REPLACE FUNCTION _cosine_candidates(
    scope _scope, scoring _scoring, weights float8[], model ranking, k int, pending _segment[], listed _length_table
) RETURNS int[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    statistics _statistics := scoring.statistics;
    lists refcursor;
    threshold float8;
    short int;  -- a length that few matches fall below
BEGIN
    IF cardinality(scoring.terms) > 32
       OR (SELECT sum(df) FROM unnest(statistics.dfs) AS df) < 3000 + statistics.documents / 100 + 40::bigint * k
    THEN
        RETURN NULL;
    END IF;
    -- Any k documents give a threshold, and BM25's best give a high one.
    OPEN lists NO SCROLL FOR SELECT * FROM _lists(scope.part, scoring.terms, pending);
    threshold := (_best_by_tfidf(
        scope.part, scoring.terms, weights, model, k, statistics, pending,
        _sorted((_top_k(lists, scoring, pgir.bm25(), k + 10, listed, NULL, NULL, 0)).best_slots),
        NULL)).best_scores[k];
    IF (threshold > 1e-6) IS NOT TRUE THEN
        RETURN NULL;
    END IF;
    SELECT _length_at(greatest(slots[1 + cardinality(slots) / 30], 0)) INTO short
    FROM _lists(scope.part, scoring.terms, pending) ORDER BY df DESC, min_tf, stale IS NULL LIMIT 1;
    RETURN _slots_reaching(scope.part, scoring.terms, weights, pending,
                           (threshold - 1e-7) * (1 - 1e-9) * sqrt(_least_squared_norm(short)))
           | ARRAY(SELECT slot FROM _documents
                   WHERE part = scope.part AND _is_repetitive(squared_norm, length)
                     AND squared_norm < _least_squared_norm(short))
           | (SELECT _union(slots[:width_bucket(_first_slot(short) - 1, slots)])
              FROM _lists(scope.part, scoring.terms, pending));
END
$$;

CREATE OR REPLACE FUNCTION _top_k_by_tfidf(
    scope _scope, scoring _scoring, model ranking, k int, pending _segment[],
    listed _length_table, kept int[], excluded int[], OUT best_slots int[], OUT best_scores float8[]
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    weights float8[] := _tfidf_query_weights(scoring, model);
BEGIN
    IF model.variant ^@ 'lnc' AND coalesce(kept, excluded) IS NULL THEN
        kept := _cosine_candidates(scope, scoring, weights, model, k, pending, listed);
    END IF;
    SELECT * INTO best_slots, best_scores
    FROM _best_by_tfidf(scope.part, scoring.terms, weights, model, k, scoring.statistics, pending, kept, excluded);
END
$$;
