-- measure: What each method makes of the typos
SELECT wrong, term AS meant, correct(wrong) AS by_edit_distance,
       (SELECT other.term FROM terms AS other
        ORDER BY jaccard(wrong, other.term) DESC, 1 LIMIT 1) AS by_jaccard,
       soundex_code(wrong) = soundex_code(term) AS sounds_alike
FROM typos;

-- measure: Real words in the wrong place
SELECT before, word, after, correct(word) AS alone, in_context(before, word, after)
FROM (VALUES ('high', 'side', 'twice'), ('the', 'son', 'dries'), ('in', 'tie', 'dough'))
     AS asked (before, word, after);
