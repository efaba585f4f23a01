-- measure: Recall of the top 5, and work saved
-- plot: bar
SELECT * FROM trade_off ORDER BY method;
