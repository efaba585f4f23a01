-- measure: How often each scheme's first result is relevant, and its mean length
SELECT scheme, avg((coalesce(grade, 0) > 0)::int)::float8 AS precision_at_1, avg(length)::float8 AS length
FROM unnest('{nnn.nnn,ntn.ntn,bnn.bnn,lnc.ltc,anc.apc}'::text[]) AS scheme,
     LATERAL (SELECT DISTINCT ON (qid) qid, id FROM smart_scores(scheme) ORDER BY qid, score DESC, id) AS best
     JOIN docs USING (id) LEFT JOIN qrels USING (qid, id)
GROUP BY scheme ORDER BY 2;

-- measure: Scores held at once for the top 3
-- plot: bar
SELECT qid, (SELECT count(DISTINCT id) FROM taat(words)) AS term_at_a_time,
       (SELECT max(cardinality(kept)) FROM daat(words, 3)) AS document_at_a_time
FROM (SELECT qid, array_agg(term) AS words FROM query_tokens WHERE qid <= 8 GROUP BY qid) AS asked
ORDER BY qid;

-- measure: The nearest document under each distance
SELECT scheme, qid, (array_agg(id ORDER BY cosine, id))[1] AS cosine,
       (array_agg(id ORDER BY l2, id))[1] AS l2,
       (array_agg(id ORDER BY negative_product, id))[1] AS product, (array_agg(id ORDER BY l1, id))[1] AS l1
FROM unnest('{ltn,ltc}'::text[]) AS scheme, distances(scheme) WHERE qid <= 8 GROUP BY 1, 2 ORDER BY 1, 2;
