-- Both relevant documents of this query have its term, and both are outside its top 10.
INSERT INTO qrels VALUES (7, 15, 1);

-- The relevant document of query 9 is tenth, and that of query 10 eleventh.
INSERT INTO queries VALUES (9, '9', 'the'), (10, '10', 'The the');
INSERT INTO query_tokens VALUES (9, 1, 'the'), (10, 1, 'the'), (10, 2, 'the');
INSERT INTO qrels VALUES (9, 11, 1), (10, 1, 1);

-- The table terms is now out of date.
SELECT add_document('Quartz sand');
