CREATE TABLE main_index AS SELECT term, id FROM postings WHERE id % 10 <> 0;

CREATE TABLE changes AS
SELECT seq, 1 + floor(chance('id' || seq) * 10)::int AS id,
       CASE WHEN seq % 4 <> 0 THEN ARRAY(SELECT term FROM postings WHERE id = 10 + seq ORDER BY term) END AS terms
FROM generate_series(1, 14) AS seq;

CREATE TABLE levels (level int PRIMARY KEY, ids int[]);

CREATE FUNCTION add_all() RETURNS TABLE (level int, ids int[], written bigint) LANGUAGE plpgsql AS $$
BEGIN
    SELECT sum(add_run(ARRAY[id])) INTO written
    FROM (SELECT id FROM docs ORDER BY chance(id::text)) AS arrivals;
    RETURN QUERY SELECT levels.*, written FROM levels;
END
$$;

CREATE TABLE notes AS SELECT id, body FROM docs;
ALTER TABLE notes ADD PRIMARY KEY (id);
SELECT pgir.create_index('notes', '{body}', name => current_schema() || '_docs', analyzer => 'simple');

-- These writes are folded into the recent segments at once, as pgir would do after some hundreds.
UPDATE notes SET body = body || ' revised' WHERE id IN (1, 2);
DELETE FROM notes WHERE id = 3;
INSERT INTO notes SELECT -id, title FROM docs WHERE id IN (4, 5);
SELECT _fold(NULL) WHERE _become_maintainer();

-- These stay in the log.
UPDATE notes SET body = 'the fresh text' WHERE id = 6;
DELETE FROM notes WHERE id = 7;
UPDATE notes SET body = 'a slip' WHERE id = 8;
UPDATE notes SET body = docs.body FROM docs WHERE notes.id = 8 AND docs.id = 8;
INSERT INTO notes VALUES (0, 'gone again');
DELETE FROM notes WHERE id = 0;
