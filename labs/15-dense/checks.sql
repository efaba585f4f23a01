-- task: exact
-- hint: <=> is cosine distance; <-> is Euclidean.
SELECT qid, found.* FROM query_embeddings, exact_top(embedding, 5) AS found;

-- task: exact
-- expect: [[1, 4], [2, 5]]
SELECT rank, id FROM embeddings AS asked (document), exact_top(asked.embedding, 2) WHERE document = 5;

-- task: ivfflat
-- hint: Take k from the probed lists together, not from each.
SELECT * FROM inverted_lists;

-- task: ivfflat
SELECT qid, probes, id FROM query_embeddings, generate_series(1, 2) AS probes, ivf_top(embedding, 8, probes);

-- task: ivfflat
-- expect: [[1, 1], [2, 2], [1, 4], [1, 5], [2, 6]]
SELECT * FROM inverted_lists WHERE id <= 6;

-- task: ivfflat
-- expect: [[4]]
SELECT found.id FROM embeddings, ivf_top(embedding, 1, 1) AS found WHERE embeddings.id = 5;

-- task: hnsw
-- hint: With ef = 1 this is a greedy walk, which can end far from the nearest document.
SELECT qid, ef, id FROM query_embeddings, unnest('{1,4}'::int[]) AS ef, beam_search(embedding, 1, ef);

-- task: hnsw
-- expect: [[1, 13], [2, 13], [2, 15]]
SELECT ef, id FROM query_embeddings, generate_series(1, 2) AS ef, beam_search(embedding, 1, ef) WHERE qid = 6;

-- task: hnsw
SELECT qid, entry, id
FROM query_embeddings, unnest('{2,9,13}'::int[]) AS entry, beam_search(embedding, entry, 2);

-- task: indexes
-- hint: CREATE INDEX ON t USING method (embedding vector_cosine_ops) WITH (...). Recall divides by the exact five.
SELECT qid, found, recall(found, embedding)
FROM query_embeddings, LATERAL (SELECT ARRAY(SELECT id FROM docs WHERE chance(qid || ' ' || id) < 0.4
                                             ORDER BY id) AS found) AS drawn;

-- task: indexes
-- expect: [["hnsw_table", "hnsw", "vector_cosine_ops"], ["ivf_table", "ivfflat", "vector_cosine_ops"]]
SELECT indrelid::regclass::text, amname, opcname
FROM pg_index JOIN pg_opclass ON pg_opclass.oid = indclass[0] JOIN pg_am ON pg_am.oid = opcmethod
WHERE indrelid IN ('ivf_table'::regclass, 'hnsw_table'::regclass);

-- task: indexes
-- expect: [[["lists=6"]]]
SELECT reloptions FROM pg_index JOIN pg_class ON oid = indexrelid WHERE indrelid = 'ivf_table'::regclass;

-- task: fusion
-- hint: Ranks count from 1, and an id in only one list stays.
SELECT * FROM fused;

-- task: fusion
-- expect: [[1, 16.393443], [2, 32.522475], [3, 16.129032]]
SELECT id, 1000 * score FROM rrf('{1,2}', '{2,3}');

-- task: fusion
-- expect: [[7, 32.7868852], [8, 16.3934426]]
SELECT id, 1000 * score FROM rrf('{7}', '{7}') UNION ALL SELECT id, 1000 * score FROM rrf('{}', '{8}');

-- task: winners
-- hint: A query with no results is a tie at 0.
SELECT * FROM winners;

-- task: winners
-- expect: [[2, 3, 4, "vectors"], [5, 0, 0, "tie"], [6, 0, 1, "vectors"]]
SELECT * FROM winners WHERE qid IN (2, 5, 6);

-- task: k_means
-- hint: Assign every document before you move any centroid. Each row has the first elements of a centroid.
SELECT rounds, list, (embedding::real[])[:3] AS elements
FROM unnest('{0,1,3}'::int[]) AS rounds, k_means(rounds);

-- task: k_means
-- expect: [[4, 82.576], [5, 7.055], [1, 4.839], [2, 13.808], [3, 7.362]]
SELECT list, round(vector_norm(embedding)::numeric, 3) AS length FROM k_means(2);

-- task: layers
-- hint: Keep moving within a layer until no neighbour there is strictly nearer.
SELECT qid, stop.* FROM query_embeddings, descend(embedding) AS stop;

-- task: layers
SELECT embeddings.id AS asked, stop.* FROM embeddings, descend(embedding) AS stop WHERE embeddings.id <= 16;

-- task: layers
-- expect: [[0, 0, 1, 6]]
SELECT height_for(1, 16), height_for(0.07, 16), height_for(0.06, 16), height_for(0.0001, 4);
