-- Task 1, graph.
CREATE VIEW edges (source, target) AS
SELECT DISTINCT source, target FROM links WHERE source <> target AND target IN (SELECT id FROM docs);

CREATE VIEW degrees (id, incoming, outgoing) AS
SELECT id, coalesce(incoming, 0), coalesce(outgoing, 0)
FROM docs
LEFT JOIN (SELECT target AS id, count(*)::int AS incoming FROM edges GROUP BY 1) AS arriving USING (id)
LEFT JOIN (SELECT source AS id, count(*)::int AS outgoing FROM edges GROUP BY 1) AS leaving USING (id);

-- Task 2, surfer.
CREATE FUNCTION next_step(here int, teleport float8)
RETURNS TABLE (id int, p float8) LANGUAGE sql AS $$
    SELECT docs.id, CASE WHEN outgoing = 0 THEN 1 / n
                         ELSE teleport / n + (1 - teleport) * (target IS NOT NULL)::int / outgoing END
    FROM docs LEFT JOIN edges ON source = here AND target = docs.id,
         (SELECT outgoing FROM degrees WHERE id = here) AS origin,
         (SELECT count(*)::float8 AS n FROM docs) AS collection
$$;

-- Task 3, power.
CREATE FUNCTION pagerank(teleport float8, rounds int)
RETURNS TABLE (round int, id int, p float8) LANGUAGE sql AS $$
    WITH RECURSIVE jumps AS (SELECT id, 1::float8 / count(*) OVER () AS chance FROM docs),
    shares AS (SELECT source, target, 1::float8 / count(*) OVER (PARTITION BY source) AS share FROM edges),
    walk AS (
        SELECT 0 AS round, id, chance AS p FROM jumps
        UNION ALL (
            WITH previous AS (SELECT * FROM walk WHERE round < rounds),
            followed AS (
                SELECT target AS id, (1 - teleport) * sum(p * share) AS p
                FROM previous JOIN shares ON source = id GROUP BY target
            )
            -- Whatever did not follow an edge jumps, from a dead end or by choice.
            SELECT round + 1, id,
                   coalesce(followed.p, 0) + chance * (1 - coalesce(sum(followed.p) OVER (), 0))
            FROM previous JOIN jumps USING (id) LEFT JOIN followed USING (id)
        )
    )
    SELECT round, id, p FROM walk
$$;

-- Task 4, convergence.
CREATE FUNCTION movement(teleport float8, rounds int)
RETURNS TABLE (round int, moved float8) LANGUAGE sql AS $$
    SELECT round, sum(abs(change))
    FROM (SELECT round, p - lag(p) OVER (PARTITION BY id ORDER BY round) AS change
          FROM pagerank(teleport, rounds)) AS changes
    WHERE round > 0 GROUP BY round
$$;

CREATE FUNCTION rounds_needed(teleport float8, tolerance float8)
RETURNS int LANGUAGE sql AS $$
    SELECT min(round) FROM movement(teleport, 50) WHERE moved < tolerance
$$;

-- Task 5, topic.
CREATE FUNCTION topic_rank(word text, teleport float8, rounds int)
RETURNS TABLE (id int, p float8) LANGUAGE sql AS $$
    WITH RECURSIVE jumps AS (
        SELECT docs.id, (tf IS NOT NULL)::int::float8 / count(tf) OVER () AS chance
        FROM docs LEFT JOIN postings ON postings.id = docs.id AND term = word
    ),
    shares AS (SELECT source, target, 1::float8 / count(*) OVER (PARTITION BY source) AS share FROM edges),
    walk AS (
        SELECT 0 AS round, id, chance AS p FROM jumps
        UNION ALL (
            WITH previous AS (SELECT * FROM walk WHERE round < rounds),
            followed AS (
                SELECT target AS id, (1 - teleport) * sum(p * share) AS p
                FROM previous JOIN shares ON source = id GROUP BY target
            )
            -- Whatever did not follow an edge jumps, from a dead end or by choice.
            SELECT round + 1, id,
                   coalesce(followed.p, 0) + chance * (1 - coalesce(sum(followed.p) OVER (), 0))
            FROM previous JOIN jumps USING (id) LEFT JOIN followed USING (id)
        )
    )
    SELECT id, p FROM walk WHERE round = rounds
$$;

-- Task 6, net_score.
CREATE VIEW quality (id, g) AS
SELECT id, p / max(p) OVER () FROM pagerank(0.15, 20) WHERE round = 20;

CREATE FUNCTION net_top(weight float8, k int)
RETURNS TABLE (qid int, rank int, id int, net float8) LANGUAGE sql AS $$
    SELECT *
    FROM (SELECT qid,
                 row_number() OVER (PARTITION BY qid ORDER BY round(net::numeric, 9) DESC, id)::int AS rank,
                 id, net
          FROM (SELECT qid, id, (1 - weight) * score / max(score) OVER (PARTITION BY qid) + weight * g AS net
                FROM text_scores JOIN quality USING (id)) AS mixed) AS ranked
    WHERE rank <= k
$$;
