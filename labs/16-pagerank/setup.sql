-- One document in six links nowhere. Of the others' links, a third go to documents judged relevant.
CREATE TABLE links AS
WITH good AS (SELECT array_agg(DISTINCT id ORDER BY id) AS ids FROM qrels WHERE grade > 0)
SELECT id AS source,
       CASE WHEN chance(concat('kind', id, ' ', n)) < 0.33 THEN ids[1 + floor(draw * cardinality(ids))::int]
            ELSE 1 + floor(draw ^ 2 * (SELECT count(*) + 2 FROM docs))::int END AS target
FROM good, docs, generate_series(1, floor(chance('links' || id) * 6)::int) AS n,
     chance(concat('target', id, ' ', n)) AS draw;

CREATE TABLE text_scores AS
SELECT qid, best.*
FROM queries, LATERAL (
    SELECT id, round(sum((1 + ln(tf)) * ln(1 + n / df) / sqrt(length))::numeric, 6)::float8 AS score
    FROM query_tokens JOIN terms USING (term) JOIN postings USING (term) JOIN docs USING (id),
         (SELECT count(*)::float8 AS n FROM docs) AS collection
    WHERE qid = queries.qid GROUP BY id ORDER BY score DESC, id LIMIT 100) AS best;
ANALYZE links, text_scores;
