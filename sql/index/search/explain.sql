-- One document's score, word by word.

-- A row for each word of a plan, and in a search box for each part of the bonus. A word's row shows the use that
-- adds, or failing that one whose term the document has.
CREATE OR REPLACE FUNCTION _explained(permit _permit, plan _plan, key _key)
RETURNS TABLE (word text, term text, tf int, df bigint, length int, idf float8, score float8)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET jit = off AS $$
#variable_conflict use_column
DECLARE
    ids @store@._key[] := ARRAY[key];
    is_match boolean := cardinality(@store@._matching_keys(permit, @store@._restricted(permit, plan, NULL, ids, false))) > 0;
    statistics pgir._statistics;
BEGIN
    plan := @store@._with_statistics(permit, plan);
    statistics := (plan.scoring).statistics;
    RETURN QUERY
    SELECT DISTINCT ON (line) min(written) OVER same_line COLLATE "default",
           pgir._spelt(coalesce(member, (members).terms[1], term), NULL) COLLATE "default",
           coalesce(tf, 0), coalesce(statistics.dfs[number], 0), length,
           pgir._shown_idf(plan.model, nullif(statistics.dfs[number], 0), statistics.documents),
           CASE WHEN is_match THEN sum(score) OVER same_line ELSE 0 END
    FROM (SELECT *, ordinality AS use, pg_catalog.count(written) OVER (ORDER BY ordinality) AS line
          FROM unnest(plan.uses) WITH ORDINALITY) AS uses
    JOIN @store@._shares(permit, plan, ids) USING (use)
    WINDOW same_line AS (PARTITION BY line)
    ORDER BY line, adds DESC, tf IS NULL, use;

    IF key::text = ANY (plan.leaders) AND plan.bonuses IS NOT NULL THEN
        RETURN QUERY
        SELECT reason, NULL, 0, 0::bigint, documents[1].length, NULL::float8, bonus
        FROM (SELECT @store@._stored_documents(permit, ids) AS documents) AS stored,
             pgir._bonuses(documents, plan.uses, @store@._analysis()),
             LATERAL (VALUES ('(words)', words), ('(in order)', pairs), ('(best field)', best_field))
                 AS parts (reason, bonus)
        WHERE bonus > 0;
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION explain(
    query text, id KEY_TYPE, model ranking DEFAULT pgir.bm25(), mode text DEFAULT 'any', boost text DEFAULT NULL,
    filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT pgir._not_given()::KEY_TYPE[]
) RETURNS TABLE (word text, term text, tf int, df bigint, length int, idf float8, score float8)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET jit = off AS $$
#variable_conflict use_column
DECLARE
    permit @store@._permit := CASE WHEN pgir._check_search(query, model, mode) THEN @store@._permit() END;
    plan pgir._plan := @store@._plan(permit, query, mode, model, filter, pgir._given(among)::@store@._key[]);
BEGIN
    RETURN QUERY
    WITH words AS MATERIALIZED (SELECT * FROM @store@._explained(permit, plan, explain.id))
    SELECT * FROM words
    UNION ALL
    SELECT '(boost)', boost, 0, 0, length, factor, total * (factor - 1)
    FROM (SELECT min(length) AS length, sum(score) AS total FROM words) AS unboosted,
         unnest((@store@._reordered(ARRAY[explain.id], '{1}', 1, boost, NULL, NULL)).best_scores) AS factor
    WHERE boost IS NOT NULL AND total IS NOT NULL;
END
$$;
COMMENT ON FUNCTION explain IS
    'Why a document has its score: a row for each word of the query. A term''s share is in its first row.';
