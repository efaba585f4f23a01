-- The tables that every lab starts with. Ids count from 1, in the order of the source's keys.
CREATE TABLE docs (id int PRIMARY KEY, key text, title text, body text, length int DEFAULT 0);
CREATE TABLE queries (qid int PRIMARY KEY, key text, query text);
CREATE TABLE qrels (qid int, id int, grade int, PRIMARY KEY (qid, id));
CREATE TABLE seed (seed bigint, checking boolean);

-- Unlike random(), this gives the solution and the answer the same numbers under any plan.
CREATE FUNCTION chance(label text) RETURNS float8 LANGUAGE sql STABLE
RETURN ('x' || left(md5((SELECT seed FROM seed) || label), 8))::bit(32)::bigint / 2 ^ 32;

-- A lab's pgir index is on the search path, and its count(query) would otherwise answer count(term).
CREATE AGGREGATE count(text) (SFUNC = int8inc_any, STYPE = bigint, INITCOND = 0);
