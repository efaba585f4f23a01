-- task: dictionary
-- hint: CREATE INDEX ON ... USING hash, and USING btree. A term is a prefix of itself.
SELECT prefix, found.term FROM samples, left(term, 3) AS prefix, with_prefix(prefix) AS found;

-- task: dictionary
-- expect: [["index", "whole table", "index"]]
SELECT scan_of('SELECT * FROM hashed WHERE term = ''a''') AS hash_equal,
       scan_of('SELECT * FROM hashed WHERE term > ''a''') AS hash_range,
       scan_of('SELECT * FROM sorted WHERE term > ''a''') AS btree_range;

-- task: reversed
-- hint: Reverse the suffix too.
SELECT * FROM reversed;

-- task: reversed
SELECT suffix, found.term FROM samples, right(term, 2) AS suffix, with_suffix(suffix) AS found;

-- task: permuterm
-- hint: A term of n letters has n + 1 rotations.
SELECT * FROM permuterm;

-- task: permuterm
SELECT pattern, rotated(pattern), term FROM patterns LEFT JOIN permuterm_search(pattern) ON true;

-- task: kgrams
-- hint: Pad both ends, and return a repeated gram once.
SELECT * FROM bigram_index;

-- task: kgrams
SELECT term, gram FROM samples, kgrams(term || term, 3);

-- task: kgrams
-- expect: [["$c"], ["co"], ["om"], ["mp"], ["pu"], ["ut"], ["te"], ["er"], ["r$"]]
SELECT * FROM kgrams('computer', 2);

-- task: kgram_search
-- hint: Having the bigrams does not put them in order: test each candidate with LIKE.
SELECT pattern, found.*
FROM (TABLE patterns UNION VALUES ('the*he'), ('*e*s'), ('*e*')) AS asked, kgram_search(pattern) AS found;
