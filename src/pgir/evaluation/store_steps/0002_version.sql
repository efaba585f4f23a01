-- The number of the last step that this schema has taken. Without this table, that is step 1.

CREATE TABLE {schema}._version (step int PRIMARY KEY);
INSERT INTO {schema}._version VALUES (2);
