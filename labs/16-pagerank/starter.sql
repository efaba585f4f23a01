-- Lab 16: PageRank as a static score. Keep the names and the order of the columns.
-- To check this file: pgir lab check 16

-- Task 1, graph. The view edges has each link once, without those from a document to itself or to
-- an unknown id. The view degrees has every document, with its numbers of edges in and out. The
-- other tasks use edges, not links.
CREATE VIEW edges (source, target) AS
SELECT NULL::int, NULL::int WHERE false;  -- replace this line

CREATE VIEW degrees (id, incoming, outgoing) AS
SELECT NULL::int, NULL::int, NULL::int WHERE false;  -- replace this line

-- Task 2, surfer. With probability teleport, a surfer jumps to any of the N documents, its own
-- included. Otherwise it follows one of its document's edges. From a dead end, which has none, it
-- always jumps. All choices are uniform. next_step(here, teleport) returns every document, with the
-- probability that the surfer goes there from here.
CREATE FUNCTION next_step(here int, teleport float8)
RETURNS TABLE (id int, p float8) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::float8 WHERE false;  -- replace this line
$$;

-- Task 3, power. pagerank(teleport, rounds) returns the probability that the surfer is at each
-- document, in every round from 0 to rounds. In round 0 it is 1 / N, and each round is one step.
-- Work from edges: calling next_step for every document would take N² rows a round.
CREATE FUNCTION pagerank(teleport float8, rounds int)
RETURNS TABLE (round int, id int, p float8) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::int, NULL::float8 WHERE false;  -- replace this line
$$;

-- Task 4, convergence. movement(teleport, rounds) has, for each round from 1, the sum over the
-- documents of how far p moved in it, up or down. rounds_needed(teleport, tolerance) is the first
-- round that moves less than the tolerance, or NULL if none of the first 50 does.
CREATE FUNCTION movement(teleport float8, rounds int)
RETURNS TABLE (round int, moved float8) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::float8 WHERE false;  -- replace this line
$$;

CREATE FUNCTION rounds_needed(teleport float8, tolerance float8)
RETURNS int LANGUAGE sql AS $$
    SELECT NULL::int;  -- replace this line
$$;

-- Task 5, topic. topic_rank(word, teleport, rounds) is PageRank for a surfer who starts at, and
-- only ever jumps to, the documents that have the word, which some do. Return every document's p in
-- the last round.
CREATE FUNCTION topic_rank(word text, teleport float8, rounds int)
RETURNS TABLE (id int, p float8) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::float8 WHERE false;  -- replace this line
$$;

-- Task 6, net_score. The view quality gives each document a static score g: its PageRank after 20
-- rounds at teleport 0.15, divided by the highest. In net_top(weight, k), each row of text_scores
-- gets (1 − weight) × its score / its query's highest score + weight × g. Return each query's best
-- k, ranked from 1. Compare round(net::numeric, 9); among equals the lower id wins.
CREATE VIEW quality (id, g) AS
SELECT NULL::int, NULL::float8 WHERE false;  -- replace this line

CREATE FUNCTION net_top(weight float8, k int)
RETURNS TABLE (qid int, rank int, id int, net float8) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::int, NULL::int, NULL::float8 WHERE false;  -- replace this line
$$;
