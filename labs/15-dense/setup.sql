CREATE EXTENSION IF NOT EXISTS vector SCHEMA public;

-- Random indexing: each document gets a random signature, a word is the sum of its documents'
-- signatures, and a text is the sum of its words, weighted by idf.
CREATE TABLE signatures AS
SELECT id, array_agg(chance(id || ' ' || n) - 0.5 ORDER BY n)::vector(64) AS signature
FROM docs, generate_series(1, 64) AS n GROUP BY id;

CREATE TABLE word_vectors AS
SELECT term, l2_normalize(sum(signature ORDER BY id))
             * array_fill(ln((SELECT count(*) + 1 FROM docs)::float8 / count(*)), '{64}')::vector AS embedding
FROM postings JOIN signatures USING (id) GROUP BY term;
DROP TABLE signatures;

CREATE TABLE embeddings AS
SELECT id, sum(embedding ORDER BY term)::vector(64) AS embedding FROM postings JOIN word_vectors USING (term)
GROUP BY id;
ALTER TABLE embeddings ADD PRIMARY KEY (id);

CREATE TABLE query_embeddings AS
SELECT qid, sum(embedding ORDER BY position)::vector(64) AS embedding
FROM query_tokens JOIN word_vectors USING (term) GROUP BY qid;

CREATE TABLE ivf_table AS TABLE embeddings;
CREATE TABLE hnsw_table AS TABLE embeddings;

CREATE TABLE centroids AS
SELECT row_number() OVER (ORDER BY id)::int AS list, embedding
FROM (SELECT * FROM embeddings ORDER BY chance('centroid' || id) LIMIT 6) AS drawn;

-- As in HNSW, a document links both ways to the nearest of those before it, so early links are long.
CREATE TABLE links AS
SELECT unnest(ARRAY[new.id, older.id]) AS id, unnest(ARRAY[older.id, new.id]) AS neighbour
FROM embeddings AS new, LATERAL (SELECT id FROM embeddings WHERE id < new.id
                                 ORDER BY embedding <=> new.embedding, id LIMIT 3) AS older;
CREATE INDEX ON links (id);

CREATE TABLE heights AS
SELECT id, floor(-ln(1 - chance('height' || id)) / ln(3))::int AS height FROM embeddings;

CREATE TABLE layers AS
SELECT 0 AS layer, id, neighbour FROM links
UNION ALL
SELECT layer, unnest(ARRAY[new.id, older.id]), unnest(ARRAY[older.id, new.id])
FROM (embeddings JOIN heights USING (id)) AS new, generate_series(1, new.height) AS layer,
     LATERAL (SELECT id FROM embeddings JOIN heights USING (id) WHERE id < new.id AND height >= layer
              ORDER BY embedding <=> new.embedding, id LIMIT 2) AS older;
CREATE INDEX ON layers (layer, id);

SELECT pgir.create_index('docs', '{title,body}', name => current_schema() || '_docs', analyzer => 'simple');
CREATE TABLE lexical AS SELECT qid, id::int, rank::int FROM queries, search(query, 10);
ANALYZE embeddings, query_embeddings, centroids, links, lexical;

-- The top 5 through pgvector's index on a table, at some number of probes or width of beam.
CREATE FUNCTION through_index(source regclass, query vector, effort int) RETURNS int[]
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    ids int[];
BEGIN
    PERFORM set_config('ivfflat.probes', effort::text, true),
        set_config('hnsw.ef_search', effort::text, true);
    EXECUTE format('SELECT ARRAY(SELECT id FROM %s ORDER BY embedding <=> $1 LIMIT 5)',
                   source) INTO ids USING query;
    RETURN ids;
END
$$;
