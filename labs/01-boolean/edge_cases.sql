-- NOT the AND (NOT tide OR quartz), which an empty document satisfies; and clauses with an unknown word.
INSERT INTO clauses VALUES (0, 1, 'the', true), (0, 2, 'tide', true), (0, 2, 'quartz', false);
INSERT INTO clauses VALUES (-1, 1, 'zzyzx', true), (-1, 1, 'tide', false), (-2, 1, 'zzyzx', false);
