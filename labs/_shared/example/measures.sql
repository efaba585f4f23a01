-- measure: Terms
-- plot: bar
SELECT 'all' AS kind, count(*) AS terms FROM terms
UNION ALL
SELECT 'seen once', count(*) FROM hapaxes;
