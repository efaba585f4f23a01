-- Documents 1 and 8 have this bigram, and also end in its first word.
INSERT INTO queries VALUES (9, '9', 'tide the');
INSERT INTO query_tokens VALUES (9, 1, 'tide'), (9, 2, 'the');
INSERT INTO asked SELECT * FROM query_tokens WHERE qid = 9;
