-- task: incidence
-- hint: Every document needs a character, even an empty one. Give string_agg an ORDER BY.
SELECT term, bits FROM incidence;

-- task: inverted
-- hint: A word that occurs twice in a document is still one posting.
SELECT term, df, ids FROM inverted;

-- task: merge
-- hint: Count one step for each turn of the loop, and RETURN NEXT once, after it.
SELECT a.term AS a, b.term AS b, merged.*
FROM samples AS a, samples AS b, merge_and(list_of(a.term), list_of(b.term)) AS merged;

-- task: merge
-- expect: [[[3], 3], [[], 0]]
SELECT * FROM merge_and('{1,3,5}', '{3,4}') UNION ALL SELECT * FROM merge_and('{}', '{1}');

-- task: order
-- hint: Start from the shortest list, at no cost. An unknown word has the shortest list of all.
SELECT words, found.*
FROM (SELECT ARRAY['the', term, 'of'] AS words FROM samples
      UNION ALL SELECT ARRAY['the', 'zzyzx']) AS asked, and_query(words) AS found;

-- task: boolean
-- hint: NOT b is true of documents with no posting for b, so start from docs. See bool_or and bool_and.
SELECT formula, id FROM cnf_matches;

-- task: cnf
-- hint: Push the NOT inwards, then distribute OR over AND. Each row here is one line of the truth table.
SELECT present, bool_and(holds) AS formula_holds
FROM (SELECT present, clause, bool_or((term = ANY (present)) <> negated) AS holds
      FROM (SELECT ARRAY(SELECT term FROM samples ORDER BY chance(term) LIMIT 3) AS w) AS chosen,
           generate_series(0, 7) AS line, to_cnf(w[1], w[2], w[3]),
           LATERAL (SELECT ARRAY(SELECT w[n] FROM generate_series(1, 3) AS n
                                 WHERE line & (1 << (n - 1)) > 0) AS present) AS document
      GROUP BY present, clause) AS verdicts
GROUP BY present;
