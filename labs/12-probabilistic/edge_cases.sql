-- The two documents that match query 9 tie, each with a different term.
INSERT INTO queries VALUES (9, '9', 'haze quartz');
INSERT INTO query_tokens VALUES (9, 1, 'haze'), (9, 2, 'quartz');
INSERT INTO asked VALUES (9, 'haze'), (9, 'quartz');

-- Query 10 has so many terms that its ranking changes from round to round.
INSERT INTO queries VALUES (10, '10', 'boats the sea tide bay of');
INSERT INTO query_tokens SELECT qid, position, term FROM queries, pgir.tokenize(query, 'simple')
WHERE qid = 10;
INSERT INTO asked SELECT qid, term FROM query_tokens WHERE qid = 10;
