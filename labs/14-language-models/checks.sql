-- task: unigram
-- hint: A product is exp(sum(ln(p))). One missing word makes it 0, and a repeated word counts each time.
SELECT * FROM unigrams;

-- task: unigram
SELECT qid, id, ln(p) FROM unsmoothed;

-- task: smoothing
-- hint: lambda weighs the collection. mu is added to the length too.
SELECT term, id, jelinek_mercer(tf, length, p, 0.2), dirichlet(tf, length, p, 50)
FROM samples JOIN postings USING (term) JOIN docs USING (id) JOIN background USING (term);

-- task: query_likelihood
-- hint: A word that the document lacks still has a probability, at tf = 0.
SELECT * FROM query_likelihood(30);

-- task: bigram
-- hint: The first token has only its Dirichlet probability, at full weight. Positions in asked have gaps: use lag().
SELECT * FROM bigram_likelihood(30, 0.4);

-- task: document_likelihood
-- hint: The query takes the document's place: its counts are tf and length. A posting counts tf times.
SELECT * FROM document_likelihood(0.6);

-- task: kl_divergence
-- hint: A repeated word is one term with a larger q.
SELECT * FROM kl_divergence(30);
