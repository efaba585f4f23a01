-- Lab 14: Language models. Keep the names and the order of the columns.
-- To check this file: pgir lab check 14

-- Task 1, unigram. The view unigrams has tf / length for each posting. unsmoothed has the
-- probability of each query of asked, a product over its tokens, in the documents where that is
-- above 0.
CREATE VIEW unigrams (id, term, p) AS
SELECT NULL::int, NULL::text, NULL::float8 WHERE false;  -- replace this line

CREATE VIEW unsmoothed (qid, id, p) AS
SELECT NULL::int, NULL::int, NULL::float8 WHERE false;  -- replace this line

-- Task 2, smoothing. Write a term's smoothed probability in a document, given its probability in
-- the collection. jelinek_mercer gives the collection the share lambda, and tf / length the rest.
-- dirichlet adds mu imaginary tokens to the document, drawn from the collection's model.
CREATE FUNCTION jelinek_mercer(tf float8, length float8, collection float8, lambda float8)
RETURNS float8 LANGUAGE sql AS $$
    SELECT NULL::float8;  -- replace this line
$$;

CREATE FUNCTION dirichlet(tf float8, length float8, collection float8, mu float8)
RETURNS float8 LANGUAGE sql AS $$
    SELECT NULL::float8;  -- replace this line
$$;

-- Task 3, query_likelihood. query_likelihood(mu) is the sum, over the query's tokens, of the
-- logarithm of the Dirichlet probability.
CREATE FUNCTION query_likelihood(mu float8)
RETURNS TABLE (qid int, id int, score float8) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::int, NULL::float8 WHERE false;  -- replace this line
$$;

-- Task 4, bigram. bigram_likelihood(mu, beta) is the same sum, but a token that has one before it
-- in asked gets the probability beta × its bigram probability + (1 − beta) × its Dirichlet
-- probability. The word before is that of the query's previous row in asked, even across a gap in
-- the positions. The bigram probability is how often the token comes directly after that word in
-- the document, divided by that word's tf; or 0 if the document lacks that word.
CREATE FUNCTION bigram_likelihood(mu float8, beta float8)
RETURNS TABLE (qid int, id int, score float8) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::int, NULL::float8 WHERE false;  -- replace this line
$$;

-- Task 5, document_likelihood. document_likelihood(lambda) turns the question round. Smooth the
-- query's own model with Jelinek-Mercer, taking tf and length from the query's rows in asked, and
-- sum the logarithm of its probability over the document's tokens.
CREATE FUNCTION document_likelihood(lambda float8)
RETURNS TABLE (qid int, id int, score float8) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::int, NULL::float8 WHERE false;  -- replace this line
$$;

-- Task 6, kl_divergence. kl_divergence(mu) is Σ q ln(q / d) over the query's distinct terms, where
-- q is the term's share of the query's tokens and d is its Dirichlet probability. Lower is better.
CREATE FUNCTION kl_divergence(mu float8)
RETURNS TABLE (qid int, id int, divergence float8) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::int, NULL::float8 WHERE false;  -- replace this line
$$;

-- Task 7, add_one. add_alpha_likelihood(alpha) is the query likelihood when every term of terms is
-- counted alpha more times in every document, and the document is that much longer. Alpha = 1 is
-- Laplace's add-one smoothing.
CREATE FUNCTION add_alpha_likelihood(alpha float8)
RETURNS TABLE (qid int, id int, score float8) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::int, NULL::float8 WHERE false;  -- replace this line
$$;

-- Task 8, generate. babble(first, draws) runs the whole collection's bigram model forwards, and
-- returns an array of words that starts with first. Each draw, from 0 to below 1, adds a word. List
-- the words that directly follow the last one within a document, alphabetically, and take the first
-- whose running total of occurrences is above the draw × the whole total. Stop early if nothing
-- ever follows the last word.
CREATE FUNCTION babble(first text, draws float8[])
RETURNS text[] LANGUAGE plpgsql AS $$
BEGIN
    RETURN NULL;  -- replace this line
END
$$;

-- Task 9, automaton. A document's unigram model is a finite automaton with one state. It emits a
-- word, with the probability tf / length. Then it stops, with the probability stop, or else goes
-- round again. emits(words, stop) returns every document that is not empty, with the probability
-- that its automaton emits exactly those words and then stops. That may be 0, as it always is for
-- no words at all. stop is above 0 and at most 1.
CREATE FUNCTION emits(words text[], stop float8)
RETURNS TABLE (id int, p float8) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::float8 WHERE false;  -- replace this line
$$;
