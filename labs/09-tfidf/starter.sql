-- Lab 9: tf-idf and the vector space. Keep the names and the order of the columns.
-- To check this file: pgir lab check 9

-- Task 1, idf. The view idf has log(N / df) for each term.
CREATE VIEW idf (term, idf) AS
SELECT NULL::text, NULL::float8 WHERE false;  -- replace this line

-- Task 2, smart. weights(which, scheme) weighs every bag of one side under a scheme such as 'ltc'.
-- A vector of length 0 keeps its zeros.
CREATE FUNCTION weights(which text, scheme text)
RETURNS TABLE (id int, term text, weight float8) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::text, NULL::float8 WHERE false;  -- replace this line
$$;

-- Task 3, cosine. smart_scores(scheme) takes the documents' letters, a dot and the queries', such
-- as 'lnc.ltc'. It returns the dot product of each query with each document that shares a term with
-- it.
CREATE FUNCTION smart_scores(scheme text)
RETURNS TABLE (qid int, id int, score float8) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::int, NULL::float8 WHERE false;  -- replace this line
$$;

-- Task 4, term_at_a_time. In this task and the next, a document scores Σ tf × idf over the distinct
-- words. taat(words) reads one whole list at a time, from the lowest df, alphabetically among
-- equals, and skips unknown words. After each list, with steps from 1, return every accumulator:
-- each document seen so far, with its score so far.
CREATE FUNCTION taat(words text[])
RETURNS TABLE (step int, id int, score float8) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::int, NULL::float8 WHERE false;  -- replace this line
$$;

-- Task 5, document_at_a_time. daat(words, k) finishes one matching document at a time, in order of
-- id, and keeps only the best k so far. After each, return its id and the kept ids, best first.
-- Among equal scores the lower id wins. If floating point splits a tie, round(score::numeric, 9)
-- mends it.
CREATE FUNCTION daat(words text[], k int)
RETURNS TABLE (id int, kept int[]) LANGUAGE plpgsql AS $$
BEGIN
    RETURN;  -- replace this: set the result's columns, then RETURN NEXT, for each row
END
$$;

-- Task 6, pgvector. vectors(which, scheme) makes a pgvector vector of each bag of that side, with
-- an element for each row of dimensions, in order, and 0 for an absent term. An array of numbers
-- casts to vector. distances(scheme) weighs both sides by one scheme, and compares each query with
-- each document by <=>, <->, <#> and <+>.
CREATE FUNCTION vectors(which text, scheme text)
RETURNS TABLE (id int, embedding vector) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::vector WHERE false;  -- replace this line
$$;

CREATE FUNCTION distances(scheme text)
RETURNS TABLE (qid int, id int, cosine float8, l2 float8, negative_product float8, l1 float8)
LANGUAGE sql AS $$
    SELECT NULL::int, NULL::int, NULL::float8, NULL::float8, NULL::float8, NULL::float8
    WHERE false;  -- replace this line
$$;
