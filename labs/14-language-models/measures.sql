-- measure: Pairs of a query and a document that have a probability above 0
SELECT (SELECT count(*) FROM unsmoothed) AS unsmoothed,
       (SELECT count(*) FROM query_likelihood(100)) AS smoothed;

-- measure: Mean reciprocal rank by mu
-- plot: loglog
SELECT mu, avg(1.0 / first)::float8 AS mrr
FROM unnest('{1,10,100,1000,10000}'::float8[]) AS mu, LATERAL (
    SELECT min(rank) AS first
    FROM (SELECT *, row_number() OVER (PARTITION BY qid ORDER BY score DESC, id) AS rank
          FROM query_likelihood(mu)) AS ranked
    JOIN qrels USING (qid, id) WHERE grade > 0 GROUP BY qid) AS firsts
GROUP BY mu ORDER BY mu;

-- measure: Each model's first result: how often it is relevant, and its mean length
SELECT model, avg((coalesce(grade, 0) > 0)::int)::float8 AS precision_at_1, avg(length)::float8 AS length
FROM (SELECT DISTINCT ON (model, qid) *
      FROM (SELECT 'query' AS model, * FROM query_likelihood(100)
            UNION ALL SELECT 'add one', * FROM add_alpha_likelihood(1)
            UNION ALL SELECT 'bigram', * FROM bigram_likelihood(100, 0.1)
            UNION ALL SELECT 'document', * FROM document_likelihood(0.5)
            UNION ALL SELECT 'kl', qid, id, -divergence FROM kl_divergence(100)) AS scored
      WHERE qid > 0 ORDER BY model, qid, score DESC, id) AS best
JOIN docs USING (id) LEFT JOIN qrels USING (qid, id) GROUP BY model ORDER BY model;

-- measure: Text from the bigram model
SELECT array_to_string(babble(term, ARRAY(SELECT chance(term || n) FROM generate_series(1, 14) AS n)),
                       ' ') AS text
FROM samples LIMIT 5;
