-- Task 1, analyser.
CREATE FUNCTION analysed(input text)
RETURNS TABLE (term text) LANGUAGE sql AS $$
    SELECT coalesce((ts_lexize('english_stem', term))[1], term)
    FROM pgir.tokenize(input, 'simple') WHERE term NOT IN (SELECT word FROM stop_list)
$$;

-- Task 2, index.
CREATE TABLE entries (term text COLLATE "C", id int, tf int, PRIMARY KEY (term, id));
CREATE TABLE lengths (id int PRIMARY KEY, length int);

INSERT INTO entries
SELECT term, id, sum(weight)
FROM docs, LATERAL (VALUES (title, 2), (body, 1)) AS zones (text, weight), analysed(text)
GROUP BY term, id;

INSERT INTO lengths SELECT id, coalesce(sum(tf), 0) FROM docs LEFT JOIN entries USING (id) GROUP BY id;
CREATE INDEX ON entries (id);
ANALYZE entries, lengths;

-- Task 3, parser.
CREATE FUNCTION parsed(query text)
RETURNS TABLE (term text, role text) LANGUAGE sql AS $$
    SELECT DISTINCT term,
           CASE left(piece, 1) WHEN '+' THEN 'required' WHEN '-' THEN 'excluded' ELSE 'optional' END
    FROM string_to_table(query, ' ') AS piece, analysed(piece)
$$;

-- Task 4, ranking.
CREATE TABLE idfs (term text COLLATE "C" PRIMARY KEY, idf float8);
INSERT INTO idfs
SELECT term, ln(1 + ((SELECT count(*) FROM lengths) - count(*) + 0.5) / (count(*) + 0.5))
FROM entries GROUP BY term;
ANALYZE idfs;

CREATE FUNCTION engine(query text, extra text[], k int)
RETURNS TABLE (rank int, id int, score float8) LANGUAGE sql AS $$
    WITH asked AS (SELECT * FROM parsed(query)),
    scoring AS (SELECT term FROM asked WHERE role <> 'excluded' UNION SELECT unnest(extra)),
    scored AS (
        SELECT id, sum(idf * 2.2 * tf / (tf + 1.2 * (0.25 + 0.75 * length / mean))) AS score
        FROM unnest(ARRAY(TABLE scoring)) AS term JOIN idfs USING (term) JOIN entries USING (term)
        JOIN lengths USING (id), (SELECT avg(length)::float8 AS mean FROM lengths) AS collection
        GROUP BY id
        HAVING array_agg(entries.term) @> ARRAY(SELECT term FROM asked WHERE role = 'required')
    )
    SELECT row_number() OVER (ORDER BY round(score::numeric, 9) DESC, id)::int AS rank, id, score
    FROM scored
    WHERE id NOT IN (SELECT id FROM asked JOIN entries USING (term) WHERE role = 'excluded')
    ORDER BY rank LIMIT k
$$;

-- Task 5, feedback.
CREATE FUNCTION expansion(query text, depth int, n int)
RETURNS text[] LANGUAGE sql AS $$
    SELECT ARRAY(SELECT term FROM entries JOIN idfs USING (term)
                 WHERE id = ANY (ARRAY(SELECT id FROM engine(query, '{}', depth)))
                   AND term NOT IN (SELECT term FROM parsed(query))
                 GROUP BY term, idf ORDER BY round((sum(tf) * idf)::numeric, 9) DESC, term LIMIT n)
$$;

-- Task 6, evaluation.
CREATE VIEW runs (system, qid, id, rank) AS
SELECT 'baseline', qid, id, rank FROM baseline
UNION ALL SELECT 'engine', qid, id, rank FROM queries, engine(query, '{}', 10)
UNION ALL SELECT 'feedback', qid, id, rank FROM queries, engine(query, expansion(query, 3, 2), 10);

CREATE VIEW quality (system, qid, ndcg) AS
WITH ideal AS (
    SELECT qid, sum(grade / ln(rank + 1)) AS best
    FROM (SELECT qid, grade, row_number() OVER (PARTITION BY qid ORDER BY grade DESC) AS rank
          FROM qrels WHERE grade > 0) AS judged
    WHERE rank <= 10 GROUP BY qid
), gained AS (
    SELECT system, qid, sum(grade / ln(rank + 1)) AS gain
    FROM runs JOIN qrels USING (qid, id) WHERE grade > 0 GROUP BY system, qid
)
SELECT system, qid, coalesce(gain / best, 0)
FROM unnest('{baseline,engine,feedback}'::text[]) AS system CROSS JOIN queries
LEFT JOIN ideal USING (qid) LEFT JOIN gained USING (system, qid);

-- Task 7, significance.
CREATE FUNCTION compared(old text, new text)
RETURNS TABLE (difference float8, wins int, losses int, t float8) LANGUAGE sql AS $$
    SELECT avg(change)::float8, count(*) FILTER (WHERE change > 0)::int,
           count(*) FILTER (WHERE change < 0)::int,
           avg(change) / nullif(stddev_samp(change) / sqrt(count(*)), 0)
    FROM (SELECT round((max(ndcg) FILTER (WHERE system = new)
                        - max(ndcg) FILTER (WHERE system = old))::numeric, 9) AS change
          FROM quality GROUP BY qid) AS paired
$$;
