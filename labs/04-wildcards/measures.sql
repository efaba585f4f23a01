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
