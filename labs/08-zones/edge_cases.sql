UPDATE metadata SET year = 2000 + id, language = CASE WHEN id % 3 = 0 THEN 'de' ELSE 'en' END;

-- A relevant document that lacks the term.
INSERT INTO examples VALUES ('quartz', 10, 1);
