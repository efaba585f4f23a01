-- Document 1 is changed twice, 2 is changed and deleted, and 9 is deleted and comes back.
DELETE FROM changes;
INSERT INTO changes VALUES
    (1, 1, '{quartz}'), (2, 2, '{tide}'), (3, 9, NULL), (4, 1, '{tide,wave}'), (5, 2, NULL),
    (6, 9, '{tide}'), (7, 8, NULL), (8, 10, '{quartz}');

-- Id 3 is removed and added by one segment, 5 is removed two levels up, and 6 comes back later.
INSERT INTO segments VALUES
    ('wave', 2, '{}', '{1,2,3,4,5,6}'), ('wave', 1, '{3,6}', '{3,7}'), ('wave', 0, '{5}', '{6}');

-- Document 9 is changed, changed back, and changed in the same way again.
INSERT INTO write_log
SELECT 9, md5(terms::text), sign * turn, terms
FROM (VALUES ('{quartz}'::text[], -1), ('{wave}', 1)) AS change (terms, sign),
     unnest('{1,-1,1}'::int[]) AS turn;
