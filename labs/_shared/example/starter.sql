CREATE VIEW hapaxes (term) AS
SELECT NULL::text WHERE false;  -- replace this line
