-- Task 1, unigram.
CREATE VIEW unigrams (id, term, p) AS
SELECT id, term, tf::float8 / length FROM postings JOIN docs USING (id);

CREATE VIEW unsmoothed (qid, id, p) AS
SELECT qid, id, exp(sum(ln(p))) FROM asked JOIN unigrams USING (term)
GROUP BY qid, id HAVING count(*) = (SELECT count(*) FROM asked AS whole WHERE whole.qid = asked.qid);

-- Task 2, smoothing.
CREATE FUNCTION jelinek_mercer(tf float8, length float8, collection float8, lambda float8)
RETURNS float8 LANGUAGE sql AS $$
    SELECT (1 - lambda) * tf / length + lambda * collection
$$;

CREATE FUNCTION dirichlet(tf float8, length float8, collection float8, mu float8)
RETURNS float8 LANGUAGE sql AS $$
    SELECT (tf + mu * collection) / (length + mu)
$$;

-- Task 3, query_likelihood.
CREATE FUNCTION query_likelihood(mu float8)
RETURNS TABLE (qid int, id int, score float8) LANGUAGE sql AS $$
    SELECT qid, id, sum(ln(dirichlet(coalesce(tf, 0), length, p, mu)))
    FROM asked JOIN background USING (term) CROSS JOIN docs LEFT JOIN postings USING (term, id)
    WHERE length > 0 GROUP BY qid, id
$$;

-- Task 4, bigram.
CREATE FUNCTION bigram_likelihood(mu float8, beta float8)
RETURNS TABLE (qid int, id int, score float8) LANGUAGE sql AS $$
    WITH steps AS (SELECT qid, term,
                          lag(term) OVER (PARTITION BY qid ORDER BY position) AS previous FROM asked),
    bigrams AS (
        SELECT id, previous, term,
               count(*)::float8 / (SELECT tf FROM postings WHERE term = previous AND id = pairs.id) AS p
        FROM (SELECT id, term, lag(term) OVER (PARTITION BY id ORDER BY position) AS previous
              FROM tokens) AS pairs
        WHERE (previous, term) IN (SELECT previous, term FROM steps) GROUP BY id, previous, term
    )
    SELECT qid, id, sum(ln(CASE WHEN previous IS NULL THEN unigram
                                ELSE beta * coalesce(bigrams.p, 0) + (1 - beta) * unigram END))
    FROM steps JOIN background USING (term) CROSS JOIN docs
    LEFT JOIN postings USING (term, id) LEFT JOIN bigrams USING (id, previous, term),
         dirichlet(coalesce(tf, 0), length, background.p, mu) AS unigram
    WHERE length > 0 GROUP BY qid, id
$$;

-- Task 5, document_likelihood.
CREATE FUNCTION document_likelihood(lambda float8)
RETURNS TABLE (qid int, id int, score float8) LANGUAGE sql AS $$
    -- Score each document as if the query had none of its words, then correct for those that it has.
    WITH unrelated AS (
        SELECT id, sum(tf * ln(lambda * p)) AS score FROM postings JOIN background USING (term) GROUP BY id
    ), corrections AS (
        SELECT qid, id, sum(tf * ln(jelinek_mercer(n, size, p, lambda) / (lambda * p))) AS gain
        FROM (SELECT qid, term, count(*) AS n, sum(count(*)) OVER (PARTITION BY qid) AS size
              FROM asked GROUP BY qid, term) AS counted
        JOIN background USING (term) JOIN postings USING (term) GROUP BY qid, id
    )
    SELECT qid, id, score + coalesce(gain, 0)
    FROM (SELECT DISTINCT qid FROM asked) AS each_query CROSS JOIN unrelated
    LEFT JOIN corrections USING (qid, id)
$$;

-- Task 6, kl_divergence.
CREATE FUNCTION kl_divergence(mu float8)
RETURNS TABLE (qid int, id int, divergence float8) LANGUAGE sql AS $$
    SELECT qid, id, sum(q * ln(q / dirichlet(coalesce(tf, 0), length, p, mu)))
    FROM (SELECT qid, term, count(*)::float8 / sum(count(*)) OVER (PARTITION BY qid) AS q
          FROM asked GROUP BY qid, term) AS query_model
    JOIN background USING (term) CROSS JOIN docs LEFT JOIN postings USING (term, id)
    WHERE length > 0 GROUP BY qid, id
$$;

-- Task 7, add_one.
CREATE FUNCTION add_alpha_likelihood(alpha float8)
RETURNS TABLE (qid int, id int, score float8) LANGUAGE sql AS $$
    SELECT qid, id, sum(ln((coalesce(tf, 0) + alpha) / (length + alpha * (SELECT count(*) FROM terms))))
    FROM asked CROSS JOIN docs LEFT JOIN postings USING (term, id)
    WHERE length > 0 GROUP BY qid, id
$$;

-- Task 8, generate.
CREATE FUNCTION babble(first text, draws float8[])
RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
    words text[] := ARRAY[first];
    word text := first;
    draw float8;
BEGIN
    FOREACH draw IN ARRAY draws LOOP
        SELECT term INTO word
        FROM (SELECT next.term, sum(count(*)) OVER (ORDER BY next.term) AS running,
                     sum(count(*)) OVER () AS total
              FROM tokens AS one JOIN tokens AS next ON next.id = one.id AND next.position = one.position + 1
              WHERE one.term = word GROUP BY next.term) AS followers
        WHERE running > draw * total ORDER BY term LIMIT 1;
        EXIT WHEN NOT FOUND;
        words := words || word;
    END LOOP;
    RETURN words;
END
$$;

-- Task 9, automaton.
CREATE FUNCTION emits(words text[], stop float8)
RETURNS TABLE (id int, p float8) LANGUAGE sql AS $$
    -- It goes on after each word but the last.
    SELECT docs.id, CASE WHEN n > 0 AND count(p) = n THEN exp(sum(ln(p))) * (1 - stop) ^ (n - 1) * stop
                         ELSE 0 END
    FROM docs CROSS JOIN cardinality(words) AS n LEFT JOIN unnest(words) AS word ON true
    LEFT JOIN unigrams ON unigrams.id = docs.id AND term = word
    WHERE length > 0 GROUP BY docs.id, n
$$;
