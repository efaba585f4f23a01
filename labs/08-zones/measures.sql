-- measure: The error for each weight of the title
-- plot: line
SELECT n / 10.0 AS g, squared_error(n / 10.0) FROM generate_series(0, 10) AS n;

-- measure: The learned weight
SELECT g, squared_error(g) FROM best_weight;

-- measure: The examples
SELECT in_title, in_body, count(*) AS examples, sum(relevant) AS relevant
FROM features GROUP BY 1, 2 ORDER BY 1, 2;
