CREATE TABLE main_index AS SELECT term, id FROM postings WHERE id % 10 <> 0;

CREATE TABLE changes AS
SELECT seq, 1 + floor(chance('id' || seq) * 10)::int AS id,
       CASE WHEN seq % 4 <> 0 THEN ARRAY(SELECT term FROM postings WHERE id = 10 + seq
                                         ORDER BY term) END AS terms
FROM generate_series(1, 14) AS seq;

CREATE TABLE levels (level int PRIMARY KEY, ids int[]);

CREATE FUNCTION add_all() RETURNS TABLE (level int, ids int[], written bigint) LANGUAGE plpgsql AS $$
BEGIN
    SELECT sum(add_run(ARRAY[id])) INTO written
    FROM (SELECT id FROM docs ORDER BY chance(id::text)) AS arrivals;
    RETURN QUERY SELECT levels.*, written FROM levels;
END
$$;

-- Level 2 has the postings as they first were. Each newer level removes some and adds some.
CREATE TABLE segments AS
SELECT term, level,
       coalesce(array_agg(id ORDER BY id) FILTER (WHERE level < 2 AND draw < 0.15), '{}') AS removed,
       coalesce(array_agg(id ORDER BY id) FILTER (WHERE level = 2 OR draw < 0.05), '{}') AS added
FROM postings, generate_series(0, 2) AS level, chance(concat('segment', level, term, id)) AS draw
WHERE level = 2 OR draw < 0.15
GROUP BY term, level;

-- Document 1 is updated twice, 2 deleted, 3 changed and changed back, and 4 emptied.
-- Document 0 is new, and -1 came and went. Each version borrows the text of some document.
CREATE TABLE write_log AS
SELECT id, md5(terms::text) AS fingerprint, sign, terms
FROM (VALUES (1, -1, 1), (1, 1, 5), (1, -1, 5), (1, 1, 6), (2, -1, 2),
             (3, -1, 3), (3, 1, 7), (3, -1, 7), (3, 1, 3), (4, -1, 4), (4, 1, NULL),
             (0, 1, 8), (-1, 1, 9), (-1, -1, 9)) AS writes (id, sign, text_of),
     LATERAL (SELECT ARRAY(SELECT term FROM postings WHERE id = text_of ORDER BY term) AS terms) AS version
ORDER BY chance(concat('log', id, sign, text_of));
