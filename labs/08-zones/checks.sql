-- task: parametric
-- hint: A comparison with NULL is never true: test for it.
SELECT term, asked.*, id
FROM samples, (VALUES (2012, 2016, 'en'), (NULL, 2013, NULL), (2015, NULL, 'de')) AS asked (a, b, lang),
     parametric(term, a, b, lang);

-- task: parametric
-- expect: [[2002, 2008, null, 2], [2002, 2008, null, 6], [2002, 2008, null, 8], [2008, null, "en", 8], [null, 2001, null, 1]]
SELECT asked.*, id
FROM (VALUES (2002, 2008, NULL), (2008, NULL, 'en'), (NULL, 2001, NULL)) AS asked (a, b, lang),
     parametric('tide', a, b, lang);

-- task: zone_index
-- hint: A term that a zone repeats is one row.
SELECT * FROM zone_index;

-- task: zone_index
-- expect: [["open", 10, "abstract"], ["quartz", 9, "title"], ["sea", 10, "title"], ["quartz", 9, "abstract"], ["sea", 10, "abstract"], ["the", 10, "abstract"]]
SELECT * FROM zone_index WHERE id IN (3, 9, 10);

-- task: weighted
-- hint: All the words must be in the same zone, and a zone counts once.
SELECT term, found.* FROM (SELECT term FROM samples ORDER BY term LIMIT 5) AS five,
     zone_scores(ARRAY['the', term], 0.5, 0.3, 0.2) AS found;

-- task: weighted
-- expect: [[-3, 0.5], [-2, 0.7], [-1, 0.8]]
SELECT * FROM zone_scores('{quokka}', 0.3, 0.2, 0.5);

-- task: weighted
-- expect: [[1, 1], [8, 0.4], [9, 0], [9, 1]]
SELECT * FROM zone_scores('{high,tide,tide}', 0.6, 0.4, 0)
UNION ALL SELECT * FROM zone_scores('{quartz}', 0, 0, 1)
UNION ALL SELECT * FROM zone_scores('{quartz}', 0.5, 0.5, 0);

-- task: error
-- hint: Keep the examples whose term is in neither zone.
SELECT * FROM features;

-- task: error
SELECT g, squared_error(g) FROM unnest('{0,0.3,1}'::float8[]) AS g;

-- task: error
-- expect: [[18.1875]]
SELECT squared_error(0.25);

-- task: learn
-- hint: A relevant match in the title alone pulls g up, and so does an irrelevant match in the body alone.
SELECT * FROM best_weight;

-- task: learn
-- expect: [[0.4074074]]
SELECT * FROM best_weight;
