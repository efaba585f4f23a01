-- task: skips
-- hint: Place i has a pointer when (i - 1) % gap = 0. Landing exactly on the other list's id is allowed.
SELECT a.term AS a, b.term AS b, gap, merged.*
FROM samples AS a, samples AS b, generate_series(2, 4) AS gap,
     skip_and(list_of(a.term), list_of(b.term), gap) AS merged;

-- task: skips
-- expect: [[[7], 3], [[], 3]]
SELECT * FROM skip_and('{1,2,3,4,5,6,7}', '{7}', 3) UNION ALL SELECT * FROM skip_and('{1,2,3}', '{9}', 1);

-- task: biwords
-- hint: Join tokens to itself within one document. A phrase may repeat a biword.
SELECT * FROM biwords;

-- task: biwords
SELECT words, id FROM phrases, biword_search(words);

-- task: biwords
-- expect: [[["high", "tide", "high", "tide"], 8]]
SELECT words, id
FROM (VALUES ('{high,tide,high,tide}'::text[]), ('{high,zzyzx}')) AS asked (words), biword_search(words);

-- task: positional
-- hint: Subtract each word's place in the phrase from its position: all must agree.
SELECT * FROM positional;

-- task: positional
SELECT words, found.* FROM phrases, phrase_search(words) AS found;

-- task: positional
-- expect: [[["high", "tide"], 1, 16], [["high", "tide"], 1, 1], [["high", "tide"], 1, 13], [["high", "tide"], 8, 14], [["high", "tide"], 1, 4], [["quartz", "quartz"], 9, 2], [["quartz", "quartz"], 9, 1], [["quartz", "quartz"], 9, 3], [["the", "sea", "the", "sea"], 10, 2]]
SELECT words, found.*
FROM (VALUES ('{high,tide}'::text[]), ('{quartz,quartz}'), ('{the,sea,the,sea}'), ('{high,zzyzx}'))
     AS asked (words),
     phrase_search(words) AS found;

-- task: proximity
-- hint: Either word may come first, and a token is not near itself.
SELECT term, k, id FROM samples, generate_series(1, 3) AS k, near(term, 'the', k);

-- task: proximity
-- expect: [["tide", "high", 1, 1], ["tide", "high", 1, 8], ["tide", "tide", 3, 1], ["tide", "tide", 3, 2], ["tide", "tide", 3, 8]]
SELECT a, b, k, id
FROM (VALUES ('tide', 'high', 1), ('tide', 'tide', 2), ('tide', 'tide', 3)) AS asked (a, b, k), near(a, b, k);

-- task: false_positives
-- hint: Take what phrase_search finds away from what biword_search finds.
SELECT * FROM false_positives;

-- task: false_positives
-- expect: [[["high", "tide", "high"], 8]]
SELECT * FROM false_positives WHERE words = '{high,tide,high}';
