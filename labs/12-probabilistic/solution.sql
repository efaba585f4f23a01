-- Task 1, contingency.
CREATE VIEW contingency (qid, term, a, b, c, d) AS
SELECT qid, term, a, df - a, relevant - a, (SELECT count(*)::int FROM docs) - df - relevant + a
FROM asked JOIN terms USING (term), LATERAL (
    SELECT count(*)::int AS relevant, count(tf)::int AS a
    FROM qrels LEFT JOIN postings ON postings.id = qrels.id AND postings.term = asked.term
    WHERE qid = asked.qid AND grade > 0) AS counted;

-- Task 2, odds_ratio.
CREATE FUNCTION rsj(a int, b int, c int, d int)
RETURNS float8 LANGUAGE sql AS $$
    SELECT ln(((a + 0.5) / (c + 0.5)) / ((b + 0.5) / (d + 0.5)))::float8
$$;

-- Task 3, idf.
CREATE VIEW prior_weights (term, weight, idf) AS
SELECT term, rsj(0, df, 0, n - df), ln(n::float8 / df)
FROM terms, (SELECT count(*)::int AS n FROM docs) AS collection;

-- Task 4, ranking.
CREATE VIEW bim_scores (qid, id, score) AS
SELECT qid, id, sum(weight) FROM asked JOIN prior_weights USING (term) JOIN postings USING (term)
GROUP BY qid, id;

-- Task 5, feedback.
CREATE FUNCTION iterate(query_id int, top int, kappa float8, rounds int)
RETURNS TABLE (round int, term text, p float8, u float8, weight float8) LANGUAGE sql AS $$
    WITH RECURSIVE collection AS (SELECT count(*)::float8 AS n FROM docs),
    estimates AS (
        SELECT 0 AS round, term, df, 0.5::float8 AS p, (df + 0.5) / (n + 1) AS u
        FROM asked JOIN terms USING (term), collection WHERE qid = query_id
        UNION ALL (
            WITH previous AS (SELECT * FROM estimates WHERE round < rounds),
            taken AS (
                SELECT id FROM previous JOIN postings USING (term) GROUP BY id
                ORDER BY round(sum(ln(p / (1 - p)) + ln((1 - u) / u))::numeric, 9) DESC, id LIMIT top
            )
            SELECT round + 1, term, df, (v + kappa * p) / (size + kappa), (df - v + 0.5) / (n - size + 1)
            FROM previous, collection, LATERAL (
                SELECT count(*) AS size, count(tf) AS v
                FROM taken
                LEFT JOIN postings ON postings.id = taken.id AND postings.term = previous.term) AS counted
        )
    )
    SELECT round, term, p, u, ln(p / (1 - p)) + ln((1 - u) / u) FROM estimates
$$;

-- Task 6, bayes.
CREATE VIEW relevance (qid, id, prior_odds, odds, probability) AS
WITH estimates AS (
    SELECT qid, term, (a + c + 0.5)::float8 / (b + d + 0.5) AS prior_odds,
           (a + 0.5)::float8 / (a + c + 1) AS p, (b + 0.5)::float8 / (b + d + 1) AS u
    FROM contingency
), updated AS (
    -- P(document) is in both rules, and cancels.
    SELECT qid, id, prior_odds,
           prior_odds * exp(sum(ln(CASE WHEN tf > 0 THEN p / u ELSE (1 - p) / (1 - u) END))) AS odds
    FROM estimates CROSS JOIN docs LEFT JOIN postings USING (term, id) GROUP BY qid, id, prior_odds
)
SELECT qid, id, prior_odds, odds, odds / (1 + odds) FROM updated;
