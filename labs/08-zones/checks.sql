-- task: parametric
-- hint: A comparison with NULL is never true: test for it.
SELECT term, asked.*, id
FROM samples, (VALUES (2012, 2016, 'en'), (NULL, 2013, NULL), (2015, NULL, 'de')) AS asked (a, b, lang),
     parametric(term, a, b, lang);

-- task: zone_index
-- hint: A term that a zone repeats is one row.
SELECT * FROM zone_index;

-- task: weighted
-- hint: All the words must be in the same zone, and a zone counts once.
SELECT term, found.* FROM (SELECT term FROM samples ORDER BY term LIMIT 5) AS five,
     zone_scores(ARRAY['the', term], 0.5, 0.3, 0.2) AS found;

-- task: weighted
-- expect: [[-3, 0.5], [-2, 0.7], [-1, 0.8]]
SELECT * FROM zone_scores('{quokka}', 0.3, 0.2, 0.5);

-- task: error
-- hint: Keep the examples whose term is in neither zone.
SELECT * FROM features;

-- task: error
SELECT g, squared_error(g) FROM unnest('{0,0.3,1}'::float8[]) AS g;

-- task: learn
-- hint: A relevant match in the title alone pulls g up, and so does an irrelevant match in the body alone.
SELECT * FROM best_weight;
