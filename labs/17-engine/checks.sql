-- forbid: create_index

-- task: analyser
-- hint: The stemmer returns nothing for its own stop words, and not all of those are in stop_list.
SELECT id, term FROM docs, analysed(body);

-- task: analyser
-- expect: [["in"], ["out"], ["tide"], ["over"], ["tide"]]
SELECT * FROM analysed('The ins and outs of tides: over the TIDE');

-- task: index
-- hint: A word in both the title and the body is one entry. An empty document has the length 0.
SELECT * FROM entries;

-- task: index
SELECT * FROM lengths;

-- task: index
-- expect: [[9, 5, "quartz", 5], [14, 3, "sea", 2], [14, 3, "moon", 1], [3, 0, null, null]]
SELECT id, length, term, tf FROM lengths LEFT JOIN entries USING (id) WHERE id IN (3, 9, 14);

-- task: parser
-- hint: Only the first character of a piece gives it a role, and a piece may have several terms or none.
SELECT query, found.* FROM queries, parsed('+' || replace(query, ' ', ' -') || ' ' || query) AS found;

-- task: parser
-- expect: [["low", "optional"], ["boat", "optional"], ["tide", "required"], ["sand", "excluded"], ["sea", "excluded"], ["lie", "optional"]]
SELECT * FROM parsed('+Tides low-lying  -sea-sand boats boat -the +');

-- task: ranking
-- hint: A required term that no document has leaves no results. An extra term that the query has counts once.
SELECT * FROM idfs;

-- task: ranking
SELECT query, found.* FROM queries, engine(query, '{}', 10) AS found;

-- task: ranking
SELECT typed, found.*
FROM queries, unnest(ARRAY['+' || query, replace(query, ' ', ' -')]) AS typed,
     engine(typed, '{}', 5) AS found;

-- task: ranking
-- expect: [["+tide +sand -boats", 1, 8, 2.5513006], ["+tide +sand -boats", 2, 2, 2.4008467], ["stars", 1, 13, 3.071162], ["stars", 2, 15, 1.7917764]]
SELECT query, found.*
FROM unnest('{+tide +sand -boats,+zzyzx sea,-sea,stars}'::text[]) AS query,
     engine(query, '{star}', 3) AS found;

-- task: feedback
-- hint: Add up over the results first, and then take the best terms.
SELECT query, expansion(query, 3, 4) FROM queries;

-- task: feedback
-- expect: [[["moon", "sea"], [], []]]
SELECT expansion('pulling', 1, 2), expansion('quartz', 3, 2), expansion('zzyzx', 3, 2);

-- task: evaluation
-- hint: The best ranking comes from qrels, and is also cut at 10. Every system has a row for every query.
SELECT * FROM runs;

-- task: evaluation
SELECT * FROM quality;

-- task: evaluation
-- expect: [["baseline", 4, 0.3193939], ["engine", 4, 0.3193939], ["feedback", 4, 0.3193939], ["baseline", 5, 0], ["engine", 5, 0], ["feedback", 5, 0]]
SELECT * FROM quality WHERE qid IN (4, 5);

-- task: significance
-- hint: Queries that tie still count towards the mean and the deviation. See stddev_samp.
SELECT * FROM compared('baseline', 'feedback');

-- task: significance
-- expect: [[0.0489658, 2, 2, 1.0192059], [0, 0, 0, null]]
SELECT * FROM compared('engine', 'baseline') UNION ALL SELECT * FROM compared('engine', 'engine');
