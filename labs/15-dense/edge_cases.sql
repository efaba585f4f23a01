-- Query 9 has a vector and no lexical list.
INSERT INTO queries VALUES (9, '9', 'zzyzx');
INSERT INTO query_embeddings SELECT 9, embedding FROM embeddings WHERE id = 11;
INSERT INTO qrels VALUES (9, 11, 1);

-- Three centroids start badly, so that k-means has far to go. One points away, so its list is empty.
DELETE FROM centroids;
INSERT INTO centroids SELECT row_number() OVER (ORDER BY id), embedding FROM embeddings WHERE id IN (1, 6, 8);
INSERT INTO centroids SELECT 4, avg(embedding) - sum(embedding) FROM embeddings;
