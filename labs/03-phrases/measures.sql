-- measure: Steps to intersect 400 ids with 10, by gap
-- plot: line
SELECT gap, steps
FROM unnest('{1,2,3,4,6,8,12,16,20,30,40,60}'::int[]) AS gap,
     skip_and(ARRAY(SELECT generate_series(1, 400)), ARRAY(SELECT generate_series(37, 400, 37)), gap);

-- measure: The size of each index
-- plot: bar
SELECT 'ids' AS index, count(DISTINCT term) AS keys, count(*) AS entries FROM postings
UNION ALL SELECT 'biwords', count(DISTINCT biword), count(*) FROM biwords
UNION ALL SELECT 'positions', count(DISTINCT term), sum(cardinality(positions)) FROM positional;

-- measure: False positives of the biword index
SELECT words, id, left(body, 70) AS body FROM false_positives JOIN docs USING (id);
