CREATE VIEW hapaxes (term) AS
SELECT term FROM tokens GROUP BY term HAVING count(*) = 1;
