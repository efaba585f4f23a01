-- measure: The prior weight and idf, by df
-- plot: line
SELECT DISTINCT df, weight, idf FROM prior_weights JOIN terms USING (term) ORDER BY df;

-- measure: Weights without judgments and with them
SELECT qid, term, weight AS without, rsj(a, b, c, d) AS with_judgments
FROM contingency JOIN prior_weights USING (term) WHERE qid <= 3 ORDER BY qid, term;

-- measure: The first query's mean weight in each round, under a weak and a strong prior
-- plot: line
SELECT round, avg(weak.weight) AS kappa_1, avg(strong.weight) AS kappa_20
FROM iterate(1, 3, 1, 6) AS weak JOIN iterate(1, 3, 20, 6) AS strong USING (round, term) GROUP BY round
ORDER BY round;
