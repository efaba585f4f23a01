-- Lab 8: Fields and zones. Keep the names and the order of the columns.
-- To check this file: pgir lab check 8

-- Task 1, parametric. parametric(word, first_year, last_year, lang) returns the documents that have
-- the word, are from those years, both included, and are in that language. A NULL in any of the
-- last three sets no condition.
CREATE FUNCTION parametric(word text, first_year int, last_year int, lang text)
RETURNS TABLE (id int) LANGUAGE sql AS $$
    SELECT NULL::int WHERE false;  -- replace this line
$$;

-- Task 2, zone_index. The view zone_index has a row for each term, document and zone in which the
-- term occurs.
CREATE VIEW zone_index (term, id, zone) AS
SELECT NULL::text, NULL::int, NULL::text WHERE false;  -- replace this line

-- Task 3, weighted. zone_scores(words, title, abstract, body) takes a weight for each zone. A zone
-- matches if it has all the words, and a document scores the sum of its matching zones' weights.
-- Leave out documents with no matching zone.
CREATE FUNCTION zone_scores(words text[], title float8, abstract float8, body float8)
RETURNS TABLE (id int, score float8) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::float8 WHERE false;  -- replace this line
$$;

-- Task 4, error. Now use two zones: an example scores g if its term is in the title, plus 1 − g if
-- it is in the body. The view features has each example with those two facts as 1 or 0.
-- squared_error(g) is the sum of (relevant − score)² over the examples.
CREATE VIEW features (term, id, in_title, in_body, relevant) AS
SELECT NULL::text, NULL::int, NULL::int, NULL::int, NULL::int WHERE false;  -- replace this line

CREATE FUNCTION squared_error(g float8)
RETURNS float8 LANGUAGE sql AS $$
    SELECT NULL::float8;  -- replace this line
$$;

-- Task 5, learn. The view best_weight has the g with the least error. Set the error's derivative to
-- zero and solve; do not search.
CREATE VIEW best_weight (g) AS
SELECT NULL::float8 WHERE false;  -- replace this line
