-- Lab 12: The binary independence model. Keep the names and the order of the columns.
-- To check this file: pgir lab check 12

-- Task 1, contingency. The view contingency has four counts of documents for each row of asked:
-- relevant with the term (a), not relevant with it (b), relevant without it (c), and neither (d).
-- An unjudged document is not relevant.
CREATE VIEW contingency (qid, term, a, b, c, d) AS
SELECT NULL::int, NULL::text, NULL::int, NULL::int, NULL::int, NULL::int WHERE false;  -- replace this line

-- Task 2, odds_ratio. rsj(a, b, c, d) is the logarithm of the odds of the term in a relevant
-- document, over its odds in another. Add 0.5 to each count first.
CREATE FUNCTION rsj(a int, b int, c int, d int)
RETURNS float8 LANGUAGE sql AS $$
    SELECT NULL::float8;  -- replace this line
$$;

-- Task 3, idf. With no judgments, no document is known to be relevant. The view prior_weights has
-- the rsj weight that each term then gets, beside ln(N / df).
CREATE VIEW prior_weights (term, weight, idf) AS
SELECT NULL::text, NULL::float8, NULL::float8 WHERE false;  -- replace this line

-- Task 4, ranking. The view bim_scores has the sum of the prior weights of the query's terms that a
-- document holds, for each document that holds any.
CREATE VIEW bim_scores (qid, id, score) AS
SELECT NULL::int, NULL::int, NULL::float8 WHERE false;  -- replace this line

-- Task 5, feedback. iterate(query_id, top, kappa, rounds) returns p, u and the weight ln(p / (1 −
-- p)) + ln((1 − u) / u) of each of the query's terms, in every round from 0 to rounds. In round 0,
-- p = 0.5 and u = (df + 0.5) / (N + 1). Each later round ranks the matching documents by the
-- weights before, comparing round(score::numeric, 9) and then the lower id, and takes the first top
-- as relevant. If it took V documents, of which v have the term, then p = (v + kappa × the previous
-- p) / (V + kappa) and u = (df − v + 0.5) / (N − V + 1).
CREATE FUNCTION iterate(query_id int, top int, kappa float8, rounds int)
RETURNS TABLE (round int, term text, p float8, u float8, weight float8) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::text, NULL::float8, NULL::float8, NULL::float8 WHERE false;  -- replace this line
$$;

-- Task 6, bayes. Write Bayes' rule for P(relevant | document) and for P(not relevant | document),
-- and divide one by the other. That gives the odds of relevance as the prior odds times a factor
-- for each of the query's terms, whether the document has the term or lacks it. A relevant document
-- has a term with the probability (a + 0.5) / (a + c + 1), and another with (b + 0.5) / (b + d +
-- 1). The prior odds are the relevant documents + 0.5, over the others + 0.5. The view relevance
-- has the prior odds, the odds and the probability of relevance of every document, for each query
-- of contingency.
CREATE VIEW relevance (qid, id, prior_odds, odds, probability) AS
SELECT NULL::int, NULL::int, NULL::float8, NULL::float8, NULL::float8 WHERE false;  -- replace this line
