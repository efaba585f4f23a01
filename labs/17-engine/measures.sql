-- measure: Mean nDCG of each system
-- plot: bar
SELECT system, avg(ndcg) AS ndcg FROM quality GROUP BY system ORDER BY system;

-- measure: Each system against the one before
SELECT new AS system, verdict.*
FROM (VALUES ('baseline', 'engine'), ('engine', 'feedback')) AS pairs (old, new),
     compared(old, new) AS verdict;

-- measure: The queries that feedback changes most
SELECT change, query, expansion(query, 3, 2) AS added
FROM (SELECT qid, sum(CASE system WHEN 'feedback' THEN ndcg WHEN 'engine' THEN -ndcg END) AS change
      FROM quality GROUP BY qid) AS changes
JOIN queries USING (qid) ORDER BY abs(change) DESC, qid LIMIT 8;
