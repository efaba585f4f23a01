-- Lab 17: A whole engine. Keep the names and the order of the columns.
-- To check this file: pgir lab check 17

-- Task 1, analyser. analysed(input) returns a row for each term of a text, repeats included. Take
-- the words from pgir.tokenize(input, 'simple'), drop those in stop_list, and stem the rest with
-- (ts_lexize('english_stem', word))[1]. Where that is NULL, keep the word.
CREATE FUNCTION analysed(input text)
RETURNS TABLE (term text) LANGUAGE sql AS $$
    SELECT NULL::text WHERE false;  -- replace this line
$$;

-- Task 2, index. Fill two tables. entries has each analysed term's tf in each document that has it,
-- where an occurrence in the title counts twice. lengths has every document, with the sum of those
-- counts.
CREATE TABLE entries (term text COLLATE "C", id int, tf int, PRIMARY KEY (term, id));
CREATE TABLE lengths (id int PRIMARY KEY, length int);
-- write an INSERT for each table here
CREATE INDEX ON entries (id);
ANALYZE entries, lengths;

-- Task 3, parser. parsed(query) cuts a query at its spaces and analyses each piece. The terms of a
-- piece that starts with + have the role 'required', of one that starts with - 'excluded', and of
-- any other 'optional'. Return each pair of a term and a role once.
CREATE FUNCTION parsed(query text)
RETURNS TABLE (term text, role text) LANGUAGE sql AS $$
    SELECT NULL::text, NULL::text WHERE false;  -- replace this line
$$;

-- Task 4, ranking. engine(query, extra, k) returns the best k, ranked from 1. A document must have
-- every required term and no excluded one, and at least one term that scores. The terms that score
-- are the query's required and optional ones, and those in the array extra, which are analysed
-- already. Each counts once, and adds idf × 2.2 tf / (tf + 1.2 × (0.25 + 0.75 × length / the mean
-- length)), where idf is ln(1 + (N − df + 0.5) / (df + 0.5)). Fill the table idfs with that for
-- each term. Take every statistic from your own tables.
CREATE TABLE idfs (term text COLLATE "C" PRIMARY KEY, idf float8);
-- write an INSERT here
ANALYZE idfs;

CREATE FUNCTION engine(query text, extra text[], k int)
RETURNS TABLE (rank int, id int, score float8) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::int, NULL::float8 WHERE false;  -- replace this line
$$;

-- Task 5, feedback. expansion(query, depth, n) takes the engine's first depth results, with no
-- extra terms, as relevant. It returns an array of the n terms with the highest sum of tf × idf in
-- them, best first, leaving out the query's own terms. With no results the array is empty.
CREATE FUNCTION expansion(query text, depth int, n int)
RETURNS text[] LANGUAGE sql AS $$
    SELECT NULL::text[];  -- replace this line
$$;

-- Task 6, evaluation. The view runs has the top 10 of three systems for each query: 'baseline',
-- 'engine', and 'feedback', whose extra terms are expansion(query, 3, 2). The view quality has the
-- nDCG of each system on every query of queries: the sum of grade / log₂(rank + 1) over its
-- relevant results, divided by that sum for the best possible top 10. A query with no results
-- scores 0.
CREATE VIEW runs (system, qid, id, rank) AS
SELECT NULL::text, NULL::int, NULL::int, NULL::int WHERE false;  -- replace this line

CREATE VIEW quality (system, qid, ndcg) AS
SELECT NULL::text, NULL::int, NULL::float8 WHERE false;  -- replace this line

-- Task 7, significance. compared(old, new) takes two systems' names, and for each query the new
-- nDCG minus the old. It returns one row: the mean difference, the numbers of queries that win and
-- that lose, and the paired t statistic. That is the mean divided by s / √(the number of queries),
-- where s is the differences' sample standard deviation; or NULL if s is 0.
CREATE FUNCTION compared(old text, new text)
RETURNS TABLE (difference float8, wins int, losses int, t float8) LANGUAGE sql AS $$
    SELECT NULL::float8, NULL::int, NULL::int, NULL::float8 WHERE false;  -- replace this line
$$;
