-- measure: Cells of the matrix against postings
SELECT count(*) * (SELECT count(*) FROM docs) AS cells, sum(df) AS postings FROM inverted;

-- measure: Steps to intersect a word with the two commonest
-- plot: bar
WITH common AS (SELECT ARRAY(SELECT term FROM terms ORDER BY df DESC, term LIMIT 2) AS two)
SELECT term, (and_query(two || term)).steps AS rarest_first,
       first.steps + (merge_and(first.ids, list_of(term))).steps AS rarest_last
FROM common, merge_and(list_of(two[1]), list_of(two[2])) AS first, samples
WHERE term <> ALL (two);

-- measure: Steps for a word AND NOT a rare one, by one merge and through the list of NOT
WITH rare AS (SELECT list_of(term) AS ids FROM terms ORDER BY df, term LIMIT 1)
SELECT term, (merge_and_not(list_of(term), ids)).steps AS one_merge,
       complement.steps + (merge_and(list_of(term), complement.others)).steps AS through_not
FROM rare, merge_and_not(ARRAY(SELECT id FROM docs ORDER BY id), ids) AS complement (others, steps), samples;
