-- The two documents that match query 9 tie, each with a different term.
INSERT INTO queries VALUES (9, '9', 'haze quartz');
INSERT INTO query_tokens VALUES (9, 1, 'haze'), (9, 2, 'quartz');
INSERT INTO asked VALUES (9, 'haze'), (9, 'quartz');
