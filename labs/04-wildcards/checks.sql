-- task: dictionary
-- hint: CREATE INDEX ON ... USING hash, and USING btree. A term is a prefix of itself.
SELECT prefix, found.term FROM samples, left(term, 3) AS prefix, with_prefix(prefix) AS found;

-- task: dictionary
-- expect: [["index", "whole table", "index"]]
SELECT scan_of('SELECT * FROM hashed WHERE term = ''a''') AS hash_equal,
       scan_of('SELECT * FROM hashed WHERE term > ''a''') AS hash_range,
       scan_of('SELECT * FROM sorted WHERE term > ''a''') AS btree_range;

-- task: dictionary
-- expect: [["tide", "tides"], ["tide", "tide"], ["ha", "haze"]]
SELECT prefix, term FROM unnest('{tide,ha,zz}'::text[]) AS prefix, with_prefix(prefix);

-- task: reversed
-- hint: Reverse the suffix too.
SELECT * FROM reversed;

-- task: reversed
SELECT suffix, found.term FROM samples, right(term, 2) AS suffix, with_suffix(suffix) AS found;

-- task: reversed
-- expect: [["and", "sand"], ["and", "and"], ["na", "banana"]]
SELECT suffix, term FROM unnest('{and,na,zz}'::text[]) AS suffix, with_suffix(suffix);

-- task: permuterm
-- hint: A term of n letters has n + 1 rotations.
SELECT * FROM permuterm;

-- task: permuterm
SELECT pattern, rotated(pattern), term FROM patterns LEFT JOIN permuterm_search(pattern) ON true;

-- task: permuterm
-- expect: [["t*de", "de$t", "tide"], ["tide*", "$tide", "tides"], ["tide*", "$tide", "tide"], ["*and", "and$", "sand"], ["*and", "and$", "and"], ["a*a", "a$a", null]]
SELECT pattern, rotated(pattern), term
FROM unnest('{t*de,tide*,*and,a*a}'::text[]) AS pattern LEFT JOIN permuterm_search(pattern) ON true;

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

-- task: kgram_search
-- expect: [["the*he", "the", false], ["ban*nana", "banana", false], ["t*de*", "tide", true], ["t*de*", "tides", true], ["*bana", "banana", false]]
SELECT pattern, found.*
FROM unnest('{the*he,ban*nana,t*de*,*bana}'::text[]) AS pattern, kgram_search(pattern) AS found;

-- task: split
-- hint: A leaf keeps every key, so its separator is a copy. In any other node the separator moves up.
SELECT n, leaf, halves.*
FROM generate_series(3, 8) AS n, unnest('{t,f}'::boolean[]) AS leaf,
     split(ARRAY(SELECT term FROM samples ORDER BY term LIMIT n), leaf) AS halves;

-- task: split
-- expect: [[["a"], "b", ["b", "c"]], [["a", "b"], "c", ["d"]]]
SELECT * FROM split('{a,b,c}', true) UNION ALL SELECT * FROM split('{a,b,c,d}', false);

-- task: b_plus_tree
-- hint: Insert first, and split only if that overfills the node. A repeated word may also be a separator.
SELECT most, node.*
FROM generate_series(2, 3) AS most,
     b_plus_tree(ARRAY(SELECT term FROM tokens ORDER BY id, position LIMIT 45), most) AS node;

-- task: b_plus_tree
-- expect: [[0, ["a"]], [0, ["b"]], [0, ["c"]], [0, ["d", "e"]], [1, ["b"]], [1, ["d"]], [2, ["c"]]]
SELECT * FROM b_plus_tree('{a,b,c,b,d,e}', 2);
