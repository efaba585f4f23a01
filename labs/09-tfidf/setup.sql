CREATE EXTENSION IF NOT EXISTS vector SCHEMA public;

CREATE TABLE bags AS
SELECT 'document' AS side, id, term, tf FROM postings
UNION ALL
SELECT 'query', qid, term, count(*)::int FROM query_tokens JOIN terms USING (term) GROUP BY qid, term;
ANALYZE bags;

CREATE TABLE dimensions AS
SELECT term,
       row_number() OVER (ORDER BY term IN (SELECT term FROM query_tokens) DESC, df DESC,
                                term)::int AS dimension
FROM terms ORDER BY dimension LIMIT 1000;
