-- task: exact
-- hint: <=> is cosine distance; <-> is Euclidean.
SELECT qid, found.* FROM query_embeddings, exact_top(embedding, 5) AS found;

-- task: ivfflat
-- hint: Take k from the probed lists together, not from each.
SELECT * FROM inverted_lists;

-- task: ivfflat
SELECT qid, probes, id FROM query_embeddings, generate_series(1, 2) AS probes, ivf_top(embedding, 8, probes);

-- task: hnsw
-- hint: With ef = 1 this is a greedy walk, which can end far from the nearest document.
SELECT qid, ef, id FROM query_embeddings, unnest('{1,4}'::int[]) AS ef, beam_search(embedding, 1, ef);

-- task: indexes
-- hint: CREATE INDEX ON t USING method (embedding vector_cosine_ops) WITH (...). Recall divides by the exact five.
SELECT qid, found, recall(found, embedding)
FROM query_embeddings, LATERAL (SELECT ARRAY(SELECT id FROM docs WHERE chance(qid || ' ' || id) < 0.4 ORDER BY id) AS found) AS drawn;

-- task: indexes
-- expect: [["hnsw_table", "hnsw", "vector_cosine_ops"], ["ivf_table", "ivfflat", "vector_cosine_ops"]]
SELECT indrelid::regclass::text, amname, opcname
FROM pg_index JOIN pg_opclass ON pg_opclass.oid = indclass[0] JOIN pg_am ON pg_am.oid = opcmethod
WHERE indrelid IN ('ivf_table'::regclass, 'hnsw_table'::regclass);

-- task: fusion
-- hint: Ranks count from 1, and an id in only one list stays.
SELECT * FROM fused;

-- task: fusion
-- expect: [[1, 16.393443], [2, 32.522475], [3, 16.129032]]
SELECT id, 1000 * score FROM rrf('{1,2}', '{2,3}');

-- task: winners
-- hint: A query with no results is a tie at 0.
SELECT * FROM winners;
