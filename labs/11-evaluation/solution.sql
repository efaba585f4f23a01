-- Task 1, precision_recall.
CREATE FUNCTION at_k(k int, beta float8)
RETURNS TABLE (qid int, p float8, r float8, f float8) LANGUAGE sql AS $$
    SELECT qid, p, r, coalesce((1 + beta ^ 2) * p * r / nullif(beta ^ 2 * p + r, 0), 0)
    FROM judged, LATERAL (
        SELECT count(*)::float8 / k AS p, count(*)::float8 / relevant AS r
        FROM run JOIN qrels USING (qid, id) WHERE qid = judged.qid AND rank <= k AND grade > 0) AS hits
$$;

-- Task 2, accuracy.
CREATE FUNCTION accuracy(k int)
RETURNS TABLE (qid int, accuracy float8) LANGUAGE sql AS $$
    SELECT qid, 1 - (returned - hits + relevant - hits)::float8 / (SELECT count(*) FROM docs)
    FROM judged, LATERAL (
        SELECT count(*) AS returned, count(*) FILTER (WHERE grade > 0) AS hits
        FROM run LEFT JOIN qrels USING (qid, id) WHERE qid = judged.qid AND rank <= k) AS counted
$$;

-- Task 3, eleven_points.
CREATE VIEW eleven_points (qid, tenths, p) AS
WITH hits AS (
    SELECT qid, rank, row_number() OVER (PARTITION BY qid ORDER BY rank) AS found
    FROM run JOIN qrels USING (qid, id) WHERE grade > 0
)
SELECT judged.qid, tenths, coalesce(max(found::float8 / rank), 0)
FROM judged CROSS JOIN generate_series(0, 10) AS tenths
LEFT JOIN hits ON hits.qid = judged.qid AND 10 * found >= tenths * relevant
GROUP BY judged.qid, tenths;

-- Task 4, map.
CREATE VIEW average_precision (qid, ap) AS
WITH hits AS (
    SELECT qid, row_number() OVER (PARTITION BY qid ORDER BY rank)::float8 / rank AS p
    FROM run JOIN qrels USING (qid, id) WHERE grade > 0
)
SELECT qid, coalesce(sum(p), 0) / relevant FROM judged LEFT JOIN hits USING (qid) GROUP BY qid, relevant;

CREATE VIEW mean_average_precision (map) AS
SELECT avg(ap) FROM average_precision;

-- Task 5, r_precision.
CREATE VIEW r_precision (qid, p) AS
SELECT qid, (SELECT count(*)::float8 FROM run JOIN qrels USING (qid, id)
             WHERE qid = judged.qid AND grade > 0 AND rank <= relevant) / relevant
FROM judged;

-- Task 6, ndcg.
CREATE FUNCTION ndcg(k int)
RETURNS TABLE (qid int, ndcg float8) LANGUAGE sql AS $$
    WITH best AS (
        SELECT qid, id, grade, row_number() OVER (PARTITION BY qid ORDER BY grade DESC) AS ideal_rank
        FROM qrels WHERE grade > 0
    )
    -- The base of the logarithm cancels.
    SELECT qid, coalesce(sum(grade / ln(rank + 1)) FILTER (WHERE rank <= k), 0)
                / sum(grade / ln(ideal_rank + 1)) FILTER (WHERE ideal_rank <= k)
    FROM best LEFT JOIN run USING (qid, id) GROUP BY qid
$$;

-- Task 7, roc.
CREATE VIEW roc (qid, rank, false_rate, true_rate) AS
SELECT qid, rank, (rank - found)::float8 / ((SELECT count(*) FROM docs) - relevant), found::float8 / relevant
FROM (SELECT qid, rank, count(*) FILTER (WHERE grade > 0) OVER (PARTITION BY qid ORDER BY rank) AS found
      FROM run LEFT JOIN qrels USING (qid, id)) AS so_far
JOIN judged USING (qid);

CREATE VIEW auc (qid, area) AS
SELECT qid, sum(area)
FROM (SELECT qid, (x - lag(x, 1, 0) OVER along) * (y + lag(y, 1, 0) OVER along) / 2 AS area
      FROM (SELECT qid, false_rate AS x, true_rate AS y FROM roc
            UNION ALL SELECT qid, 1, 1 FROM judged) AS points
      WINDOW along AS (PARTITION BY qid ORDER BY x, y)) AS trapezoids
GROUP BY qid;
