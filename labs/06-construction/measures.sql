-- measure: Ids written as 64 documents arrive
-- plot: line
SELECT n AS documents, n * (n + 1) / 2 AS one_index, sum(written) OVER (ORDER BY n) AS logarithmic
FROM generate_series(1, 64) AS n, add_run(ARRAY[n]) AS written;

-- measure: Blocks, and the lists in them, by the memory of SPIMI
SELECT most_terms, max(block) + 1 AS blocks, count(*) AS lists
FROM unnest('{25,100,400}'::int[]) AS most_terms, spimi(most_terms) GROUP BY 1 ORDER BY 1;

-- measure: pgir's segments and log now
SELECT segment AS place, count(*) AS entries FROM stored_postings GROUP BY segment
UNION ALL SELECT 'log', count(*) FROM _log;

-- measure: The same after maintain() has folded and merged
SELECT maintain();
SELECT segment AS place, count(*) AS entries FROM stored_postings GROUP BY segment
UNION ALL SELECT 'log', count(*) FROM _log;
