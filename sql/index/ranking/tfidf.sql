-- Ranking by tf-idf. Under "lnc" a score is a sum over the posting lists, divided by the norm of the document's
-- vector. Slots say little of that norm, so there is no bound to prune by, and every match is scored.

-- The best of some slots, or with NULL of all. This serves "lnc", and the schemes in which a term's weight
-- needs nothing else from its document.
CREATE OR REPLACE FUNCTION _top_k_by_tfidf(
    of_part int, scoring _scoring, model ranking, k int, pending _segment[], kept int[], excluded int[],
    OUT best_slots int[], OUT best_scores float8[]
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET enable_mergejoin = off AS $$
#variable_conflict use_column
DECLARE
    weights float8[] := _tfidf_query_weights(scoring, model);
    statistics _statistics := scoring.statistics;
    tf_letter text := left(model.variant, 1);
    df_letter text := substr(model.variant, 2, 1);
    is_cosine boolean := model.variant ^@ 'lnc';
BEGIN
    WITH lists AS MATERIALIZED (
        SELECT weights[number] AS weight, min_tf, _in_memory(slots) AS slots, _in_memory(tfs) AS tfs,
               _smart_df(df_letter, statistics.dfs[number], statistics.documents) AS idf,
               _narrowed(slots, kept) - coalesce(_union(stale, excluded), '{}') AS live
        FROM _lists(of_part, scoring.terms, pending) WHERE statistics.dfs[number] > 0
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
