-- task: idf
-- hint: Count N in docs, and do not divide in integers.
SELECT * FROM idf;

-- task: idf
-- expect: [["quartz", 1.20412], ["the", 0.0901766]]
SELECT * FROM idf WHERE term IN ('the', 'quartz');

-- task: smart
-- hint: Normalise last, over the weights of one id. Mind the logarithm of 0 under p.
SELECT scheme, weighed.*
FROM unnest('{ltc,apn,bnc,nnn}'::text[]) AS scheme, weights('document', scheme) AS weighed;

-- task: smart
-- expect: [["apc", 3, "bay", 0.8361556], ["apc", 3, "moon", 0.5484923], ["apc", 7, "the", 0], ["ltn", 3, "moon", 0.4670983], ["ltn", 7, "the", 0.0901766], ["ltn", 3, "bay", 0.4259687]]
SELECT scheme, weighed.* FROM unnest('{apc,ltn}'::text[]) AS scheme, weights('query', scheme) AS weighed
WHERE id IN (3, 7);

-- task: cosine
-- hint: The documents' letters come first.
SELECT scheme, scored.* FROM unnest('{lnc.ltc,ntn.bnn}'::text[]) AS scheme, smart_scores(scheme) AS scored;

-- task: cosine
-- expect: [[7, 13, 0], [7, 16, 0], [7, 15, 0], [6, 15, 0.2714902], [7, 14, 0], [6, 13, 0.3908912]]
SELECT * FROM smart_scores('lnc.lpc') WHERE qid IN (6, 7) AND id >= 13;

-- task: term_at_a_time
-- hint: An accumulator stays, even if the current list lacks its document.
SELECT query, state.* FROM queries, taat(string_to_array(query, ' ')) AS state;

-- task: term_at_a_time
-- expect: [[3, 15, 0.90309], [2, 11, 1.20412], [3, 13, 1.80618], [3, 9, 4.8164799], [3, 11, 1.20412], [2, 9, 4.8164799], [1, 11, 1.20412]]
SELECT * FROM taat('{stars,quartz,haze,zzyzx,stars}');

-- task: document_at_a_time
-- hint: Add the document, sort, and cut back to k.
SELECT query, state.* FROM queries, daat(string_to_array(query, ' '), 3) AS state;

-- task: document_at_a_time
-- expect: [[4, [4]], [5, [4, 5]], [13, [4, 5]], [15, [4, 5]]]
SELECT * FROM daat('{pulls,stars,stars,zzyzx}', 2);

-- task: pgvector
-- hint: Every vector needs every dimension, in the same order.
SELECT id, embedding::real[] FROM vectors('query', 'ltn');

-- task: pgvector
SELECT * FROM distances('ltn');

-- task: pgvector
-- expect: [[1, 9, 1, 1.7320508, 0, 3], [1, 6, 0.2928932, 1, -1, 1]]
SELECT * FROM distances('bnn') WHERE qid = 1 AND id IN (6, 9);
