-- Task 1, elimination.
CREATE FUNCTION eliminated(most_df int, least_terms int)
RETURNS TABLE (qid int, id int) LANGUAGE sql AS $$
    SELECT qid, id FROM asked JOIN terms USING (term) JOIN impacts USING (term)
    WHERE df <= most_df GROUP BY qid, id HAVING count(*) >= least_terms
$$;

-- Task 2, champions.
CREATE FUNCTION champions(r int)
RETURNS TABLE (qid int, id int) LANGUAGE sql AS $$
    SELECT DISTINCT qid, id
    FROM asked, LATERAL (SELECT id FROM impacts WHERE term = asked.term
                         ORDER BY weight DESC, id LIMIT r) AS best
$$;

-- Task 3, impact_order.
CREATE FUNCTION by_impact(budget int)
RETURNS TABLE (qid int, id int) LANGUAGE sql AS $$
    SELECT DISTINCT qid, id
    FROM (SELECT qid, id,
                 row_number() OVER (PARTITION BY qid ORDER BY asked.weight * impacts.weight DESC, id) AS n
          FROM asked JOIN impacts USING (term)) AS in_order
    WHERE n <= budget
$$;

-- Task 4, tiers.
CREATE FUNCTION tiered(high numeric, low numeric, k int)
RETURNS TABLE (qid int, id int) LANGUAGE sql AS $$
    WITH met AS (
        SELECT qid, id, min(CASE WHEN impacts.weight >= high THEN 1 WHEN impacts.weight >= low THEN 2
                            ELSE 3 END) AS tier
        FROM asked JOIN impacts USING (term) GROUP BY qid, id
    )
    -- A tier is read if the tiers before it gave fewer than k documents.
    SELECT qid, id FROM (SELECT *, rank() OVER (PARTITION BY qid ORDER BY tier) AS place FROM met) AS placed
    WHERE place <= k
$$;

-- Task 5, clusters.
CREATE VIEW followers (id, leader) AS
WITH products AS (
    SELECT document.id, leaders.id AS leader, sum(document.weight * theirs.weight) AS product
    FROM leaders JOIN impacts AS theirs USING (id) JOIN impacts AS document USING (term) GROUP BY 1, 2
)
SELECT DISTINCT ON (docs.id) docs.id, leaders.id
FROM docs CROSS JOIN leaders LEFT JOIN products ON products.id = docs.id AND leader = leaders.id
ORDER BY docs.id, coalesce(product, 0) DESC, leaders.id;

CREATE FUNCTION pruned(probes int)
RETURNS TABLE (qid int, id int) LANGUAGE sql AS $$
    SELECT qid, followers.id
    FROM (SELECT qid, id AS leader,
                 row_number() OVER (PARTITION BY qid ORDER BY coalesce(score, 0) DESC, id) AS n
          FROM queries CROSS JOIN leaders LEFT JOIN exact_scores USING (qid, id)) AS nearest
    JOIN followers USING (leader) WHERE n <= probes
$$;

-- Task 6, trade_off.
CREATE VIEW trade_off (method, recall, work_saved) AS
WITH best AS (
    SELECT qid, id FROM (SELECT *, row_number() OVER (PARTITION BY qid ORDER BY score DESC, id) AS rank
                         FROM exact_scores) AS ranked
    WHERE rank <= 5
)
SELECT method, count(best.id)::float8 / (SELECT count(*) FROM best),
       1 - count(*)::float8 / (SELECT count(*) FROM exact_scores)
FROM candidates LEFT JOIN best USING (qid, id) GROUP BY method;
