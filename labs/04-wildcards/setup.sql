CREATE TABLE hashed AS SELECT term FROM terms;
CREATE TABLE sorted AS SELECT term FROM terms;

CREATE TABLE patterns AS
SELECT DISTINCT unnest(ARRAY[left(term, 2) || '*', '*' || right(term, 2),
                             left(term, 2) || '*' || right(term, 1)]) AS pattern
FROM (SELECT term FROM terms WHERE length(term) > 3 ORDER BY chance(term) LIMIT 4) AS chosen;

CREATE FUNCTION scan_of(query text) RETURNS text LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    plan json;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
    RETURN CASE WHEN plan::text LIKE '%Index Cond%' THEN 'index' ELSE 'whole table' END;
END
$$;
