-- measure: The best documents by PageRank, with their edges
SELECT id, g, incoming, outgoing, title FROM quality JOIN degrees USING (id) JOIN docs USING (id)
ORDER BY g DESC, id LIMIT 10;

-- measure: Rounds needed to move less than 0.0001, by teleport
-- plot: line
SELECT teleport, rounds_needed(teleport, 0.0001) AS rounds
FROM unnest('{0.05,0.15,0.3,0.5,0.8}'::float8[]) AS teleport;

-- measure: Mean reciprocal rank in the top 10, by the weight of PageRank
-- plot: line
SELECT weight, sum(1::float8 / first) / (SELECT count(*) FROM queries) AS mrr
FROM unnest('{0,0.1,0.25,0.5,0.75,1}'::float8[]) AS weight,
     LATERAL (SELECT min(rank) AS first FROM net_top(weight, 10) JOIN qrels USING (qid, id)
              WHERE grade > 0 GROUP BY qid) AS firsts
GROUP BY weight ORDER BY weight;
