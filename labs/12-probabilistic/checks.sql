-- task: contingency
-- hint: The four add up to N, and a + b is the df.
SELECT * FROM contingency;

-- task: contingency
-- expect: [[1, "high", 3, 0, 1, 12], [6, "stars", 0, 2, 1, 13], [1, "tide", 2, 3, 2, 9]]
SELECT * FROM contingency WHERE qid IN (1, 6);

-- task: odds_ratio
-- hint: The odds in relevant documents are a to c.
SELECT qid, id, grade, rsj(grade, qid, id, 40) FROM qrels;

-- task: odds_ratio
-- expect: [[0, 4.3944492]]
SELECT rsj(0, 0, 0, 0), rsj(4, 1, 0, 13);

-- task: idf
-- hint: a and c are 0. Keep negative weights.
SELECT * FROM prior_weights;

-- task: idf
-- expect: [["quartz", 2.3353749, 2.7725887], ["the", -1.3499267, 0.2076394]]
SELECT * FROM prior_weights WHERE term IN ('the', 'quartz');

-- task: ranking
-- hint: The model is binary: tf plays no part.
SELECT * FROM bim_scores;

-- task: ranking
-- expect: [[3, 4, 0.7159619], [3, 7, 0.4795731], [4, 9, 2.3353749]]
SELECT * FROM bim_scores WHERE qid IN (3, 4) AND id IN (4, 7, 9);

-- task: feedback
-- hint: The prior is the last round's p, not 0.5 again. A PL/pgSQL loop will do as well as a recursive query.
SELECT qid, estimate.* FROM queries, iterate(qid, 4, 5, 3) AS estimate;

-- task: feedback
-- expect: [[0, "quartz", 0.5, 0.0882353, 2.3353749], [1, "quartz", 0.75, 0.03125, 4.5325995], [2, "quartz", 0.875, 0.03125, 5.3798974]]
SELECT * FROM iterate(4, 3, 1, 2);

-- task: feedback
SELECT qid, top, estimate.* FROM queries, generate_series(1, 3) AS top, iterate(qid, top, 0.5, 1) AS estimate;

-- task: feedback
SELECT top, estimate.* FROM generate_series(1, 8) AS top, iterate(10, top, 1, 3) AS estimate;

-- task: feedback
-- expect: [[0, "quartz", 0.5, 0.0882353, 2.3353749], [0, "haze", 0.5, 0.0882353, 2.3353749], [1, "quartz", 0.75, 0.03125, 4.5325995], [1, "haze", 0.25, 0.09375, 1.1700713]]
SELECT * FROM iterate(9, 1, 1, 1);

-- task: bayes
-- hint: A term that the document lacks is evidence too. Odds of 3 are a probability of 3/4.
SELECT qid, id, prior_odds, ln(odds), probability FROM relevance;

-- task: bayes
-- expect: [[13, 0.0967742, 0.1548387, 0.1340782], [3, 0.0967742, 0.0860215, 0.0792079]]
SELECT id, prior_odds, odds, probability FROM relevance WHERE qid = 6 AND id IN (3, 13);
