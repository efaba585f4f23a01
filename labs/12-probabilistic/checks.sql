-- task: contingency
-- hint: The four add up to N, and a + b is the df.
SELECT * FROM contingency;

-- task: odds_ratio
-- hint: The odds in relevant documents are a to c.
SELECT qid, id, grade, rsj(grade, qid, id, 40) FROM qrels;

-- task: idf
-- hint: a and c are 0. Keep negative weights.
SELECT * FROM prior_weights;

-- task: ranking
-- hint: The model is binary: tf plays no part.
SELECT * FROM bim_scores;

-- task: feedback
-- hint: The prior is the last round's p, not 0.5 again. A PL/pgSQL loop will do as well as a recursive query.
SELECT qid, estimate.* FROM queries, iterate(qid, 4, 5, 3) AS estimate;
