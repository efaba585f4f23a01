-- Adding up a document's score, use by use.

-- What one of a plan's uses gives a document. "member" is its term, or of a set the one that is there most often.
SELECT _define_type('_share', $$
    id text COLLATE "C", length int, use int, member text COLLATE "C", tf int, adds boolean, score float8
$$);

-- A use adds where the document holds its term, its condition is met, and no other alternative of its word gives
-- more. A term's whole share goes to its first use that adds, or failing that to its first use.
CREATE OR REPLACE FUNCTION _document_shares(
    plan _plan, documents _document[], field_weights int[], conditions_met jsonb, vectors jsonb
) RETURNS SETOF _share
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off SET work_mem = '64MB' AS $$
DECLARE
    model ranking := plan.model;
    scoring _scoring := plan.scoring;
    statistics _statistics := scoring.statistics;
    query_vector float8[] := CASE WHEN model.name = 'tfidf' THEN _tfidf_query_weights(scoring, model) END;
BEGIN
    RETURN QUERY
    WITH uses AS MATERIALIZED (
        SELECT ordinality::int AS use, word, alternative, weight, number, condition IS NOT NULL AS is_conditional,
               coalesce((members).terms, ARRAY[term]) AS members, statistics.dfs[number] AS df, statistics.cfs[number] AS cf
        FROM unnest(plan.uses) WITH ORDINALITY
    ),
    held AS (
        SELECT DISTINCT ON (id, use) id, use, term AS member, CASE WHEN _is_stop_term(term) THEN 1 ELSE tf END AS tf
        FROM (SELECT id, counted.* FROM unnest(documents), _term_frequencies(terms, extras, field_weights) AS counted
              WHERE (term IN (SELECT unnest(members) FROM uses)) IS TRUE) AS postings
        FULL JOIN (SELECT use, unnest(members) AS term FROM uses WHERE df > 0) AS wanted USING (term)
        ORDER BY id, use, tf DESC, term
    ),
    gains AS (
        SELECT id, length, uses.*, member, tf,
               CASE WHEN tf IS NULL OR is_conditional AND NOT conditions_met -> use::text ? id THEN NULL
                    WHEN model.name = 'tfidf' THEN coalesce(
                        (vectors -> id -> member)::float8 * query_vector[number] / nullif(scoring.weights[number], 0), 0)
                    ELSE _term_gain(model, 1, df, cf, statistics, tf, length) END AS unit_gain
        FROM (unnest(documents) CROSS JOIN uses) FULL JOIN held USING (id, use)
        WHERE length IS NOT NULL AND word IS NOT NULL OFFSET 0
    ),
    judged AS (
        SELECT *, unit_gain IS NOT NULL AND (alternative = first_value(alternative) OVER (
                      PARTITION BY id, word ORDER BY alternative_gain DESC NULLS LAST, alternative)) IS NOT FALSE AS adds
        FROM (SELECT *, sum(weight * unit_gain) OVER (PARTITION BY id, word, alternative) AS alternative_gain
              FROM gains) AS summed
    ),
    weighed AS (
        SELECT *, use = coalesce(min(use) FILTER (WHERE adds) OVER same_term, min(use) OVER same_term) AS has_share,
               array_agg(weight) FILTER (WHERE adds) OVER same_term AS boosts
        FROM judged WINDOW same_term AS (PARTITION BY id, number)
    )
    SELECT id, length, use, member, tf, adds, CASE
        WHEN (has_share AND df > 0) IS NOT TRUE THEN 0
        WHEN model.name = 'tfidf' THEN coalesce(_rounded(unit_gain * _repeated_weight(model, boosts)), 0)
        ELSE CASE WHEN adds THEN _term_gain(model, _repeated_weight(model, boosts), df, cf, statistics, tf, length)
                  ELSE 0 END
             + _term_background(model, scoring.weights[number], cf, statistics, length) END
    FROM weighed;
END
$$;
