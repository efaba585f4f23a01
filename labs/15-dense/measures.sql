-- measure: Recall of IVFFlat, by probes
-- plot: line
SELECT probes, avg(recall(ARRAY(SELECT ivf_top(embedding, 5, probes)), embedding)) AS yours,
       avg(recall(through_index('ivf_table', embedding, probes), embedding)) AS pgvector
FROM generate_series(1, 6) AS probes, query_embeddings WHERE qid <= 25 GROUP BY probes ORDER BY probes;

-- measure: Recall of HNSW, by the width of the beam
-- plot: line
SELECT ef, avg(recall(ARRAY(SELECT beam_search(embedding, 1, ef)), embedding)) AS yours,
       avg(recall(through_index('hnsw_table', embedding, ef), embedding)) AS pgvector
FROM unnest('{1,2,5,10,20,40}'::int[]) AS ef, query_embeddings WHERE qid <= 25 GROUP BY ef ORDER BY ef;

-- measure: Relevant documents in all the top fives
SELECT sum(words) AS words, sum(vectors) AS vectors,
       (SELECT count(*) FROM fused JOIN qrels USING (qid, id) WHERE rank <= 5 AND grade > 0) AS fused
FROM winners;

-- measure: Where words win, and where vectors win
SELECT winner, words, vectors, query FROM winners JOIN queries USING (qid)
ORDER BY abs(words - vectors) DESC, qid;

-- measure: Mean distance to the nearest centroid, by round of k-means
-- plot: line
SELECT rounds, avg(distance) AS distance
FROM generate_series(0, 5) AS rounds,
     LATERAL (SELECT min(means.embedding <=> embeddings.embedding) AS distance
              FROM k_means(rounds) AS means, embeddings GROUP BY id) AS nearest
GROUP BY rounds ORDER BY rounds;

-- measure: Documents in each layer, and the mean distance at which the descent leaves it
SELECT layer, (SELECT count(*) FROM heights WHERE height >= layer) AS documents,
       avg(embeddings.embedding <=> asked.embedding) AS distance
FROM query_embeddings AS asked CROSS JOIN descend(asked.embedding) JOIN embeddings USING (id)
GROUP BY layer ORDER BY layer DESC;
