-- task: jaccard
-- hint: Divide by the size of the union, and not in integers.
SELECT wrong, term, jaccard(wrong, term) FROM typos;

-- task: jaccard
-- expect: [[0.5714286, 1, 0]]
SELECT jaccard('tide', 'tides'), jaccard('banana', 'bana'), jaccard('a', 'b');

-- task: edit_distance
-- hint: The first row and column count up from 0. Keeping a character costs nothing.
SELECT wrong, other.term, edit_distance(wrong, other.term) FROM typos, (SELECT term FROM typos) AS other;

-- task: edit_distance
-- expect: [[3, 3, 2]]
SELECT edit_distance('kitten', 'sitting'), edit_distance('', 'sea'), edit_distance('ab', 'ba');

-- task: edit_distance
-- expect: [[3, 0, 0]]
SELECT edit_distance('sea', ''), edit_distance('', ''), edit_distance('tide', 'tide');

-- task: soundex
-- hint: Shorten the runs before you drop the zeros: a vowel keeps two equal digits apart.
SELECT term, soundex_code(term) FROM terms;

-- task: soundex
-- expect: [["C513", "C513", "T522", "P236"]]
SELECT soundex_code('computer'), soundex_code('cmputer'), soundex_code('tymczak'), soundex_code('pfister');

-- task: soundex
-- expect: [["A226", "A130", "M221", "A000"]]
SELECT soundex_code('ashcraft'), soundex_code('abbott'), soundex_code('mississippi'), soundex_code('a');

-- task: correct
-- hint: Filter by overlap first, then order by three keys.
SELECT wrong, correct(wrong) FROM (SELECT wrong FROM typos UNION VALUES ('thn'), ('qqqq')) AS asked;

-- task: correct
-- expect: [["tide", "tide"], ["tidez", "tide"], ["qqqq", null], ["fxn", "fxabc"], ["wum", "hum"], ["xug", "bug"], ["mu", "mug"]]
SELECT word, correct(word) FROM unnest('{tide,tidez,qqqq,fxn,wum,xug,mu}'::text[]) AS word;

-- task: context
-- hint: A pair that never occurs counts 0; it does not rule the term out. "on" is one edit from both "of" and "in".
SELECT a.term AS before, b.term AS after, in_context(a.term, 'on', b.term)
FROM samples AS a, (SELECT term FROM samples ORDER BY term LIMIT 2) AS b;

-- task: context
-- expect: [["the", "sea", "and", "sea"], ["wet", "xug", "rolls", "rug"], ["dry", "xug", "rolls", "rug"], ["the", "qqqq", "of", null], ["high", "tid", "the", "tide"], ["the", "mooon", "pulls", "moon"]]
SELECT before, word, after, in_context(before, word, after)
FROM (VALUES ('the', 'sea', 'and'), ('wet', 'xug', 'rolls'), ('dry', 'xug', 'rolls'), ('the', 'qqqq', 'of'),
             ('high', 'tid', 'the'), ('the', 'mooon', 'pulls'))
     AS asked (before, word, after);

-- task: context
SELECT a, b, in_context(a, b, 'the') FROM word_pairs ORDER BY chance(a || b) LIMIT 5;
