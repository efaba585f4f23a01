-- Task 1, parametric.
CREATE FUNCTION parametric(word text, first_year int, last_year int, lang text)
RETURNS TABLE (id int) LANGUAGE sql AS $$
    SELECT id FROM postings JOIN metadata USING (id)
    WHERE term = word AND (first_year IS NULL OR year >= first_year)
      AND (last_year IS NULL OR year <= last_year) AND (lang IS NULL OR language = lang)
$$;

-- Task 2, zone_index.
CREATE VIEW zone_index (term, id, zone) AS
SELECT DISTINCT term, id, zone FROM zones, pgir.tokenize(text, 'simple');

-- Task 3, weighted.
CREATE FUNCTION zone_scores(words text[], title float8, abstract float8, body float8)
RETURNS TABLE (id int, score float8) LANGUAGE sql AS $$
    SELECT id, sum(CASE zone WHEN 'title' THEN title WHEN 'abstract' THEN abstract ELSE body END)
    FROM (SELECT id, zone FROM zone_index WHERE term = ANY (words)
          GROUP BY id, zone HAVING array_agg(term) @> words) AS matching
    GROUP BY id
$$;

-- Task 4, error.
CREATE VIEW features (term, id, in_title, in_body, relevant) AS
SELECT term, id, count(*) FILTER (WHERE zone = 'title')::int, count(*) FILTER (WHERE zone = 'body')::int,
       relevant
FROM examples LEFT JOIN zone_index USING (term, id) GROUP BY term, id, relevant;

CREATE FUNCTION squared_error(g float8)
RETURNS float8 LANGUAGE sql AS $$
    SELECT sum((relevant - g * in_title - (1 - g) * in_body) ^ 2) FROM features
$$;

-- Task 5, learn.
CREATE VIEW best_weight (g) AS
-- Only examples that match in one zone depend on g. It is the share of them that favour the title.
SELECT avg((in_title = relevant)::int)::float8 FROM features WHERE in_title <> in_body;
