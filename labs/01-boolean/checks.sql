-- task: incidence
-- hint: Every document needs a character, even an empty one. Give string_agg an ORDER BY.
SELECT term, bits FROM incidence;

-- task: incidence
-- expect: [["quartz", "0000000010000000"], ["tide", "1100010100010000"]]
SELECT * FROM incidence WHERE term IN ('quartz', 'tide');

-- task: inverted
-- hint: A word that occurs twice in a document is still one posting.
SELECT term, df, ids FROM inverted;

-- task: inverted
-- expect: [["quartz", 1, [9]], ["tide", 5, [1, 2, 6, 8, 12]]]
SELECT * FROM inverted WHERE term IN ('quartz', 'tide');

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

-- task: order
-- expect: [[["tide", "sea", "bay"], [], 14], [["the", "tide", "quartz"], [], 5], [["zzyzx", "the", "sea"], [], 0], [["tide"], [1, 2, 6, 8, 12], 0]]
SELECT words, found.*
FROM (VALUES ('{tide,sea,bay}'::text[]), ('{the,tide,quartz}'), ('{zzyzx,the,sea}'),
      ('{tide}')) AS asked (words),
     and_query(words) AS found;

-- task: order
SELECT words, found.*
FROM (SELECT ARRAY[a.term, b.term, c.term] AS words FROM samples AS a, samples AS b, samples AS c
      WHERE a.term > b.term AND b.term > c.term) AS asked, and_query(words) AS found;

-- task: boolean
-- hint: NOT b is true of documents with no posting for b, so start from docs. See bool_or and bool_and.
SELECT formula, id FROM cnf_matches;

-- task: boolean
-- expect: [[0, 9], [0, 3]]
SELECT * FROM cnf_matches WHERE formula = 0;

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

-- task: cnf
-- expect: [["ac", false], ["a", false], ["b", true], ["", true], ["ab", true], ["c", false], ["abc", true], ["bc", false]]
SELECT present, bool_and(holds) AS formula_holds
FROM (SELECT present, bool_or((strpos(present, term) > 0) <> negated) AS holds
      FROM unnest('{"",a,b,c,ab,ac,bc,abc}'::text[]) AS present, to_cnf('a', 'b', 'c')
      GROUP BY present, clause) AS verdicts
GROUP BY present;

-- task: or_merge
-- hint: Either list may be the one with ids left over. a[i:] is the rest of an array.
SELECT a.term AS a, b.term AS b, merged.*
FROM samples AS a, samples AS b, merge_or(list_of(a.term), list_of(b.term)) AS merged;

-- task: or_merge
-- expect: [[[1, 3, 4, 5], 3], [[1], 0], [[], 0]]
SELECT * FROM merge_or('{1,3,5}', '{3,4}') UNION ALL SELECT * FROM merge_or('{}', '{1}')
UNION ALL SELECT * FROM merge_or('{}', '{}');

-- task: not_merge
-- hint: When b ends, all the rest of a is in the result. When a ends, you are done.
SELECT a.term AS a, b.term AS b, merged.*
FROM samples AS a, samples AS b, merge_and_not(list_of(a.term), list_of(b.term)) AS merged;

-- task: not_merge
-- expect: [[[1, 5], 3], [[], 0], [[2], 0]]
SELECT * FROM merge_and_not('{1,3,5}', '{3,4}') UNION ALL SELECT * FROM merge_and_not('{}', '{1}')
UNION ALL SELECT * FROM merge_and_not('{2}', '{}');
