-- Query 9 has a vector and no lexical list.
INSERT INTO queries VALUES (9, '9', 'zzyzx');
INSERT INTO query_embeddings SELECT 9, embedding FROM embeddings WHERE id = 11;
INSERT INTO qrels VALUES (9, 11, 1);

-- Three centroids start badly, so that k-means has far to go. One points away, so its list is empty.
DELETE FROM centroids;
INSERT INTO centroids SELECT row_number() OVER (ORDER BY id), embedding FROM embeddings WHERE id IN (1, 6, 8);
INSERT INTO centroids SELECT 4, avg(embedding) - sum(embedding) FROM embeddings;

-- A centroid that ties with another.
INSERT INTO centroids SELECT 5, embedding FROM centroids WHERE list = 3;

-- Documents 2 and 13 tie for the top. In layer 1, 15 is two moves from 2, and the equals 4 and 5 are linked.
UPDATE heights SET height = CASE WHEN id IN (2, 13) THEN 2 WHEN id IN (4, 5, 7, 11, 15) THEN 1 ELSE 0 END;
DELETE FROM layers WHERE layer > 0;
INSERT INTO layers
SELECT 1, unnest(ARRAY[a, b]), unnest(ARRAY[b, a])
FROM (VALUES (2, 5), (2, 4), (2, 7), (2, 11), (2, 13), (4, 5), (4, 15)) AS pairs (a, b);
