CREATE TABLE judged AS SELECT qid, count(*)::int AS relevant FROM qrels WHERE grade > 0 GROUP BY qid;

-- A plain tf-idf ranking.
CREATE TABLE run AS
SELECT qid, id, rank::int
FROM (SELECT qid, id, row_number() OVER (PARTITION BY qid ORDER BY round(score::numeric, 9) DESC, id) AS rank
      FROM (SELECT qid, id,
                   sum((1 + ln(tf)) * ln((SELECT count(*) FROM docs)::float8 / df) / sqrt(length)) AS score
            FROM query_tokens JOIN judged USING (qid) JOIN terms USING (term)
            JOIN postings USING (term) JOIN docs USING (id)
            GROUP BY qid, id) AS scored) AS ranked
WHERE rank <= 100;
CREATE UNIQUE INDEX ON run (qid, id);
ANALYZE run, judged;
