-- measure: Ids written as 64 documents arrive
-- plot: line
SELECT n AS documents, n * (n + 1) / 2 AS one_index, sum(written) OVER (ORDER BY n) AS logarithmic
FROM generate_series(1, 64) AS n, add_run(ARRAY[n]) AS written;

-- measure: Blocks, and the lists in them, by the memory of SPIMI
SELECT most_terms, max(block) + 1 AS blocks, count(*) AS lists
FROM unnest('{25,100,400}'::int[]) AS most_terms, spimi(most_terms) GROUP BY 1 ORDER BY 1;

-- measure: Postings in each level, and rows in the log
SELECT 'level ' || level AS place, count(*) AS entries FROM stored_postings GROUP BY level
UNION ALL SELECT 'log', count(*) FROM write_log ORDER BY place;

-- measure: Bytes in the runs, at four for a number and one to end a term
SELECT (SELECT sum(octet_length(term) + 5) FROM bsbi_runs(1000)) AS with_terms,
       (SELECT 8 * count(*) FROM numbered_runs(1000)) AS with_term_ids;
