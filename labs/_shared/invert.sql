-- Terms sort by code point, so that every server orders them alike.
CREATE TABLE tokens AS
SELECT id, token.position, token.term COLLATE "C" AS term
FROM docs, pgir.tokenize(title || ' ' || body, 'simple') AS token;

CREATE TABLE query_tokens AS
SELECT qid, token.position, token.term COLLATE "C" AS term
FROM queries, pgir.tokenize(query, 'simple') AS token;

CREATE TABLE postings AS SELECT term, id, count(*)::int AS tf FROM tokens GROUP BY term, id;

CREATE TABLE terms AS SELECT term, count(*)::int AS df, sum(tf)::int AS cf FROM postings GROUP BY term;

UPDATE docs SET length = counted.length
FROM (SELECT id, count(*) AS length FROM tokens GROUP BY id) AS counted
WHERE counted.id = docs.id;

-- A few frequent words, to try functions on.
CREATE TABLE samples AS SELECT term FROM terms ORDER BY df DESC, term LIMIT 12;

CREATE INDEX ON tokens (id, position);
CREATE INDEX ON postings (term, id);
CREATE INDEX ON postings (id);
CREATE UNIQUE INDEX ON terms (term);
ANALYZE docs, queries, qrels, seed, tokens, query_tokens, postings, terms, samples;
