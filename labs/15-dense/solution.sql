-- Task 1, exact.
CREATE FUNCTION exact_top(query vector, k int)
RETURNS TABLE (rank int, id int, distance float8) LANGUAGE sql AS $$
    SELECT row_number() OVER (ORDER BY embedding <=> query, id)::int AS rank, id, embedding <=> query
    FROM embeddings ORDER BY rank LIMIT k
$$;

-- Task 2, ivfflat.
CREATE VIEW inverted_lists (list, id) AS
SELECT (SELECT list FROM centroids ORDER BY centroids.embedding <=> embeddings.embedding, list LIMIT 1), id
FROM embeddings;

CREATE FUNCTION ivf_top(query vector, k int, probes int)
RETURNS TABLE (id int) LANGUAGE sql AS $$
    SELECT id FROM inverted_lists JOIN embeddings USING (id)
    WHERE list IN (SELECT list FROM centroids ORDER BY embedding <=> query, list LIMIT probes)
    ORDER BY embedding <=> query, id LIMIT k
$$;

-- Task 3, hnsw.
CREATE FUNCTION beam_search(query vector, entry int, ef int)
RETURNS TABLE (id int) LANGUAGE plpgsql AS $$
DECLARE
    beam int[] := ARRAY[entry];  -- nearest first
    expanded int[] := '{}';
    next int;
BEGIN
    LOOP
        SELECT member INTO next FROM unnest(beam) WITH ORDINALITY AS members (member, place)
        WHERE member <> ALL (expanded) ORDER BY place LIMIT 1;
        EXIT WHEN NOT FOUND;
        expanded := expanded || next;
        beam := ARRAY(SELECT met.id FROM embeddings AS met
                      WHERE met.id = ANY (beam || ARRAY(SELECT neighbour FROM links WHERE links.id = next))
                      ORDER BY embedding <=> query, met.id LIMIT ef);
    END LOOP;
    RETURN QUERY SELECT unnest(beam);
END
$$;

-- Task 4, indexes.
CREATE INDEX ON ivf_table USING ivfflat (embedding vector_cosine_ops) WITH (lists = 6);
CREATE INDEX ON hnsw_table USING hnsw (embedding vector_cosine_ops);

CREATE FUNCTION recall(found int[], query vector)
RETURNS float8 LANGUAGE sql AS $$
    SELECT avg((id = ANY (found))::int)::float8 FROM exact_top(query, 5)
$$;

-- Task 5, fusion.
CREATE FUNCTION rrf(a int[], b int[])
RETURNS TABLE (id int, score float8) LANGUAGE sql AS $$
    SELECT id, sum(1::float8 / (60 + rank))
    FROM (SELECT * FROM unnest(a) WITH ORDINALITY
          UNION ALL SELECT * FROM unnest(b) WITH ORDINALITY) AS listed (id, rank)
    GROUP BY id
$$;

CREATE VIEW fused (qid, id, rank) AS
SELECT qid, id, row_number() OVER (PARTITION BY qid ORDER BY score DESC, id)::int
FROM queries, rrf(
    ARRAY(SELECT id FROM lexical WHERE qid = queries.qid ORDER BY rank),
    ARRAY(SELECT id FROM query_embeddings, exact_top(embedding, 10) WHERE qid = queries.qid ORDER BY rank));

-- Task 6, winners.
CREATE VIEW winners (qid, words, vectors, winner) AS
SELECT qid, words, vectors,
       CASE WHEN words > vectors THEN 'words' WHEN words < vectors THEN 'vectors' ELSE 'tie' END
FROM queries,
     LATERAL (SELECT count(*)::int AS words FROM lexical JOIN qrels USING (qid, id)
              WHERE qid = queries.qid AND grade > 0 AND rank <= 5) AS by_words,
     LATERAL (SELECT count(*)::int AS vectors
              FROM query_embeddings CROSS JOIN exact_top(embedding, 5) JOIN qrels USING (qid, id)
              WHERE qid = queries.qid AND grade > 0) AS by_vectors;

-- Task 7, k_means.
CREATE FUNCTION k_means(rounds int)
RETURNS TABLE (list int, embedding vector) LANGUAGE plpgsql AS $$
#variable_conflict use_column
BEGIN
    CREATE TEMP TABLE means AS TABLE centroids;
    FOR round IN 1 .. rounds LOOP
        UPDATE means SET embedding = moved.embedding
        FROM (SELECT list, avg(embedding) AS embedding
              FROM embeddings AS member,
                   LATERAL (SELECT list FROM means
                            ORDER BY embedding <=> member.embedding, list LIMIT 1) AS nearest
              GROUP BY list) AS moved
        WHERE moved.list = means.list;
    END LOOP;
    RETURN QUERY TABLE means;
    DROP TABLE means;
END
$$;

-- Task 8, layers.
CREATE FUNCTION height_for(draw float8, m int)
RETURNS int LANGUAGE sql AS $$
    SELECT floor(-ln(draw) / ln(m))::int
$$;

CREATE FUNCTION descend(query vector)
RETURNS TABLE (layer int, id int) LANGUAGE plpgsql AS $$
DECLARE
    nearer int;
BEGIN
    SELECT height, heights.id INTO layer, id FROM heights ORDER BY height DESC, heights.id LIMIT 1;
    WHILE layer >= 0 LOOP
        SELECT link.neighbour INTO nearer
        FROM layers AS link JOIN embeddings AS here ON here.id = link.id
        JOIN embeddings AS there ON there.id = link.neighbour
        WHERE link.layer = descend.layer AND link.id = descend.id
          AND there.embedding <=> query < here.embedding <=> query
        ORDER BY there.embedding <=> query, link.neighbour LIMIT 1;
        IF FOUND THEN
            id := nearer;
        ELSE
            RETURN NEXT;
            layer := layer - 1;
        END IF;
    END LOOP;
END
$$;
