-- task: unigram
-- hint: A product is exp(sum(ln(p))). One missing word makes it 0, and a repeated word counts each time.
SELECT * FROM unigrams;

-- task: unigram
SELECT qid, id, ln(p) FROM unsmoothed;

-- task: unigram
-- expect: [[3, 5, 0.0009766], [3, 12, 0.0002441], [3, 15, 0.0026667], [3, 4, 0.0009766], [4, 9, 1]]
SELECT * FROM unsmoothed WHERE qid IN (3, 4);

-- task: smoothing
-- hint: lambda weighs the collection. mu is added to the length too.
SELECT term, id, jelinek_mercer(tf, length, p, 0.2), dirichlet(tf, length, p, 50)
FROM samples JOIN postings USING (term) JOIN docs USING (id) JOIN background USING (term);

-- task: smoothing
-- expect: [[0.162, 0.002, 0.048]]
SELECT jelinek_mercer(2, 10, 0.01, 0.2), jelinek_mercer(0, 10, 0.01, 0.2), dirichlet(2, 10, 0.01, 40);

-- task: query_likelihood
-- hint: A word that the document lacks still has a probability, at tf = 0.
SELECT * FROM query_likelihood(30);

-- task: query_likelihood
-- expect: [[3, 9, -9.944956], [3, 4, -7.550464]]
SELECT * FROM query_likelihood(10) WHERE qid = 3 AND id IN (3, 4, 9);

-- task: bigram
-- hint: The first token has only its Dirichlet probability, at full weight. Positions in asked have gaps: use lag().
SELECT * FROM bigram_likelihood(30, 0.4);

-- task: bigram
-- expect: [[0, 1, -2.321265], [0, 9, -7.3067255]]
SELECT * FROM bigram_likelihood(10, 0.5) WHERE qid = 0 AND id IN (1, 3, 9);

-- task: document_likelihood
-- hint: The query takes the document's place: its counts are tf and length. A posting counts tf times.
SELECT * FROM document_likelihood(0.6);

-- task: document_likelihood
-- expect: [[3, 14, -8.562864], [3, 9, -18.130398]]
SELECT * FROM document_likelihood(0.5) WHERE qid = 3 AND id IN (3, 9, 14);

-- task: kl_divergence
-- hint: A repeated word is one term with a larger q.
SELECT * FROM kl_divergence(30);

-- task: kl_divergence
-- expect: [[3, 9, 2.6784712], [3, 4, 1.8803072]]
SELECT * FROM kl_divergence(10) WHERE qid = 3 AND id IN (3, 4, 9);

-- task: add_one
-- hint: A document grows by alpha for each term of the whole vocabulary, not only for its own.
SELECT alpha, scored.* FROM unnest('{1,0.1}'::float8[]) AS alpha, add_alpha_likelihood(alpha) AS scored;

-- task: add_one
-- expect: [[4, 9, -2.1747517], [4, 6, -3.7135721]]
SELECT * FROM add_alpha_likelihood(1) WHERE qid = 4 AND id IN (3, 6, 9);

-- task: generate
-- hint: sum(count(*)) OVER (ORDER BY term) is a running total. A word that follows twice is twice as likely.
SELECT term, babble(term, ARRAY(SELECT chance(term || n) FROM generate_series(1, 5) AS n)) FROM samples;

-- task: generate
-- expect: [[["stars", "and"], ["café", "the"], ["1", "banana"], ["the"]]]
SELECT babble('stars', '{0}'), babble('café', '{0.5}'), babble('1', '{0.3,0.3,0.3}'), babble('the', '{}');

-- task: automaton
-- hint: For n words, it goes on n − 1 times and stops once. A repeated word is emitted each time.
SELECT qid, id, p = 0 AS impossible, ln(nullif(p, 0))
FROM (SELECT qid, array_agg(term ORDER BY position) AS words FROM asked GROUP BY qid) AS strings,
     emits(words, 0.2);

-- task: automaton
-- expect: [[1, 9, 0.2], [2, 9, 0.128], [3, 14, 0.02], [4, 14, 0], [5, 9, 0]]
SELECT string, id, p
FROM (VALUES (1, '{quartz}', 9), (2, '{quartz,quartz,quartz}', 9), (3, '{the,moon}', 14), (4, '{the,quartz}', 14),
             (5, '{}', 9)) AS strings (string, words, document),
     emits(words::text[], 0.2)
WHERE id = document;
