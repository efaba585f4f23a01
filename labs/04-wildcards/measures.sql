-- measure: What each structure can look up
SELECT condition, scan_of('SELECT * FROM hashed WHERE ' || condition) AS hash,
       scan_of('SELECT * FROM sorted WHERE ' || condition) AS btree
FROM unnest(ARRAY['term = ''tide''', 'term ^@ ''ti''', 'term LIKE ''%de''']) AS condition;

-- measure: Rows in each index
-- plot: bar
SELECT 'reversed' AS index, count(*) AS rows FROM reversed
UNION ALL SELECT 'permuterm', count(*) FROM permuterm
UNION ALL SELECT 'bigrams', count(*) FROM bigram_index;

-- measure: Candidates of the bigram index, and true matches
SELECT pattern, count(*) AS candidates, count(*) FILTER (WHERE matches) AS matches
FROM (TABLE patterns UNION VALUES ('the*he'), ('*st*er*')) AS asked, kgram_search(pattern)
GROUP BY pattern ORDER BY pattern;

-- measure: A B+ tree of 200 terms, inserted in order and by chance
WITH chosen AS (SELECT term FROM terms ORDER BY chance(term) LIMIT 200)
SELECT arrival, max(level) + 1 AS levels, count(*) AS nodes, avg(cardinality(keys))::float8 / 8 AS fill
FROM (SELECT 'in order', array_agg(term ORDER BY term) FROM chosen
      UNION ALL SELECT 'by chance', array_agg(term ORDER BY chance(term))
      FROM chosen) AS orders (arrival, words),
     b_plus_tree(words, 8)
GROUP BY arrival;
