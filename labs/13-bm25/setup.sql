-- Generated data gets more queries, each with a relevant document drawn by chance, so that some miss.
WITH added AS (
    INSERT INTO queries
    SELECT 100 + row_number() OVER (ORDER BY term), term, 'the ' || term
    FROM samples, seed WHERE seed <> 0
    RETURNING qid, query
), tokenized AS (
    INSERT INTO query_tokens SELECT qid, position, term FROM added, pgir.tokenize(query, 'simple')
)
INSERT INTO qrels SELECT qid, (SELECT id FROM docs ORDER BY chance(query || id) LIMIT 1), 1 FROM added;

-- Only a started lab has the index, so that no answer can pass its checks by searching it.
SELECT pgir.create_index('docs', '{title,body}', name => current_schema() || '_docs', analyzer => 'simple')
FROM seed WHERE NOT checking;

CREATE FUNCTION add_document(body text) RETURNS void LANGUAGE sql
BEGIN ATOMIC
    INSERT INTO docs (id, title, body, length)
    SELECT max(id) + 1, '', add_document.body,
           (SELECT count(*) FROM pgir.tokenize(add_document.body, 'simple'))
    FROM docs;
    INSERT INTO postings
    SELECT term, (SELECT max(id) FROM docs), count(*) FROM pgir.tokenize(body, 'simple') GROUP BY term;
END;
