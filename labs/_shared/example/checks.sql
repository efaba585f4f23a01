-- task: hapaxes
-- hint: Count occurrences, not documents.
SELECT term FROM hapaxes;

-- task: hapaxes
-- expect: [[0]]
SELECT count(*) FROM hapaxes WHERE term = 'the';
