CREATE TABLE impacts AS
SELECT term, id,
       round(((1 + log(tf)) / sqrt(sum((1 + log(tf)) ^ 2) OVER (PARTITION BY id)))::numeric, 6) AS weight
FROM postings;
CREATE INDEX ON impacts (term, weight DESC, id);

CREATE TABLE asked AS
SELECT qid, term, round((idf / sqrt(sum(idf ^ 2) OVER (PARTITION BY qid)))::numeric, 6) AS weight
FROM (SELECT DISTINCT qid, term, log((SELECT count(*) + 1 FROM docs)::float8 / df) AS idf
      FROM query_tokens JOIN terms USING (term)) AS distinct_terms;
ANALYZE impacts, asked;

CREATE TABLE exact_scores AS
SELECT qid, id, sum(asked.weight * impacts.weight) AS score FROM asked JOIN impacts USING (term)
GROUP BY qid, id;

CREATE TABLE leaders AS
SELECT id FROM docs ORDER BY chance('leader' || id) LIMIT (SELECT ceil(sqrt(count(*))) FROM docs);

-- PL/pgSQL looks names up when it runs, so this can be made before the functions that it calls.
CREATE FUNCTION all_candidates() RETURNS TABLE (method text, qid int, id int) LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY
    SELECT 'eliminate ' || n, found.*
    FROM generate_series(1, 2) AS n, eliminated((SELECT count(*)::int / 4 FROM docs), n) AS found
    UNION ALL SELECT 'champions ' || n, found.* FROM unnest('{2,20}'::int[]) AS n, champions(n) AS found
    UNION ALL SELECT 'impact ' || n, found.* FROM unnest('{5,50}'::int[]) AS n, by_impact(n) AS found
    UNION ALL SELECT 'tiers', found.* FROM tiered(0.25, 0.15, 5) AS found
    UNION ALL SELECT 'clusters ' || n, found.* FROM unnest('{1,3}'::int[]) AS n, pruned(n) AS found;
END
$$;
CREATE VIEW candidates AS SELECT * FROM all_candidates();
