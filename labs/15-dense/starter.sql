-- Lab 15: Dense retrieval and fusion. Keep the names and the order of the columns.
-- To check this file: pgir lab check 15

-- Task 1, exact. exact_top(query, k) returns the k documents at the least cosine distance, ranked
-- from 1.
CREATE FUNCTION exact_top(query vector, k int)
RETURNS TABLE (rank int, id int, distance float8) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::int, NULL::float8 WHERE false;  -- replace this line
$$;

-- Task 2, ivfflat. The view inverted_lists puts each document in the list of its nearest centroid.
-- ivf_top(query, k, probes) returns the k nearest documents in the probes lists whose centroids are
-- nearest to the query.
CREATE VIEW inverted_lists (list, id) AS
SELECT NULL::int, NULL::int WHERE false;  -- replace this line

CREATE FUNCTION ivf_top(query vector, k int, probes int)
RETURNS TABLE (id int) LANGUAGE sql AS $$
    SELECT NULL::int WHERE false;  -- replace this line
$$;

-- Task 3, hnsw. HNSW searches each of its layers as beam_search(query, entry, ef) searches links.
-- The beam starts as the entry document. Take the nearest document in the beam that you have not
-- yet expanded, add its neighbours, and cut the beam back to the ef nearest. Stop when all in the
-- beam have been expanded, and return them.
CREATE FUNCTION beam_search(query vector, entry int, ef int)
RETURNS TABLE (id int) LANGUAGE plpgsql AS $$
BEGIN
    RETURN;  -- replace this: set the result's columns, then RETURN NEXT, for each row
END
$$;

-- Task 4, indexes. Now let pgvector do it. Create an ivfflat index with lists = 6 on ivf_table, and
-- an hnsw index on hnsw_table, both with the operator class vector_cosine_ops. To judge them,
-- recall(found, query) is the share of the query's exact top 5 that is in an array of ids.
-- Write your statements here.

CREATE FUNCTION recall(found int[], query vector)
RETURNS float8 LANGUAGE sql AS $$
    SELECT NULL::float8;  -- replace this line
$$;

-- Task 5, fusion. rrf(a, b) fuses two arrays of ids, each best first. An id scores 1 / (60 + its
-- rank) for each array that has it. The view fused ranks, from 1, all that rrf returns for each
-- query's lexical and exact dense top 10. A query may lack either list.
CREATE FUNCTION rrf(a int[], b int[])
RETURNS TABLE (id int, score float8) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::float8 WHERE false;  -- replace this line
$$;

CREATE VIEW fused (qid, id, rank) AS
SELECT NULL::int, NULL::int, NULL::int WHERE false;  -- replace this line

-- Task 6, winners. The view winners has, for each query of queries, how many relevant documents are
-- in the lexical top 5 and in the exact dense top 5. winner is 'words', 'vectors' or 'tie'.
CREATE VIEW winners (qid, words, vectors, winner) AS
SELECT NULL::int, NULL::int, NULL::int, NULL::text WHERE false;  -- replace this line

-- Task 7, k_means. The given centroids were drawn by chance. k_means(rounds) starts from them, and
-- returns the centroids after that many rounds. A round puts each document in the list of its
-- nearest centroid, by cosine distance, and then moves each centroid to the avg of its list's
-- embeddings. A centroid with an empty list stays where it is. Leave the table centroids as it is.
CREATE FUNCTION k_means(rounds int)
RETURNS TABLE (list int, embedding vector) LANGUAGE plpgsql AS $$
BEGIN
    RETURN;  -- replace this: set the result's columns, then RETURN NEXT, for each row
END
$$;

-- Task 8, layers. HNSW gives a document the height height_for(draw, m), which is −ln(draw) / ln(m)
-- rounded down, so that each layer has one in m of the documents below it. descend(query) starts at
-- the highest document, in its top layer. It moves to the nearest of the neighbours in that layer
-- for as long as that is nearer to the query than where it stands, and then goes down a layer and
-- carries on from there. Return where it stops in each layer, down to 0.
CREATE FUNCTION height_for(draw float8, m int)
RETURNS int LANGUAGE sql AS $$
    SELECT NULL::int;  -- replace this line
$$;

CREATE FUNCTION descend(query vector)
RETURNS TABLE (layer int, id int) LANGUAGE plpgsql AS $$
BEGIN
    RETURN;  -- replace this: set the result's columns, then RETURN NEXT, for each row
END
$$;
