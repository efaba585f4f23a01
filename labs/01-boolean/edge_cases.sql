-- NOT the AND (NOT tide OR quartz), which an empty document satisfies.
INSERT INTO clauses VALUES (0, 1, 'the', true), (0, 2, 'tide', true), (0, 2, 'quartz', false);
