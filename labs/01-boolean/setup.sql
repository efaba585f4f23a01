CREATE FUNCTION list_of(word text) RETURNS int[] LANGUAGE sql STABLE
RETURN ARRAY(SELECT id FROM postings WHERE term = word ORDER BY id);

CREATE TABLE clauses AS
SELECT formula, clause, term, chance(concat('not', formula, term)) < 0.3 AS negated
FROM generate_series(1, 8) AS formula, generate_series(1, 2) AS clause,
     LATERAL (SELECT term FROM samples ORDER BY chance(concat(formula, clause, term)) LIMIT 2) AS two;
