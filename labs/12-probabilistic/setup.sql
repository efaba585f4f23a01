CREATE TABLE asked AS SELECT DISTINCT qid, term FROM query_tokens JOIN terms USING (term);
ANALYZE asked;
