-- Both relevant documents of this query have its term, and both are outside its top 10.
INSERT INTO qrels VALUES (7, 15, 1);

-- The table terms is now out of date.
SELECT add_document('Quartz sand');
