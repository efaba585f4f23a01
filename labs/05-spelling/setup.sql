CREATE FUNCTION bigrams(word text) RETURNS text[] LANGUAGE sql IMMUTABLE
RETURN ARRAY(SELECT DISTINCT substr('$' || word || '$', n, 2) FROM generate_series(1, length(word) + 1) AS n);

-- The edit deletes, inserts or replaces a character.
CREATE TABLE typos AS
SELECT overlay(term PLACING (ARRAY['', 'e', 'k'])[edit] FROM place FOR edit % 2) AS wrong, term
FROM (SELECT term, 1 + floor(chance('edit' || term) * 3)::int AS edit,
             1 + floor(chance('place' || term) * length(term))::int AS place
      FROM terms WHERE term ~ '^[a-z]{4,}$' ORDER BY chance(term) LIMIT 12) AS chosen;

CREATE TABLE word_pairs AS
SELECT one.term AS a, next.term AS b, count(*)::int AS n
FROM tokens AS one JOIN tokens AS next ON next.id = one.id AND next.position = one.position + 1
GROUP BY 1, 2;
CREATE UNIQUE INDEX ON word_pairs (a, b);
