-- task: normalise
-- hint: Delete the marks before you split, and pass the flag 'g' to both functions.
SELECT id, found.* FROM raw, normalised(text) AS found;

-- task: normalise
-- expect: [[1, "usas"], [2, "cafe"], [3, "bar"]]
SELECT * FROM normalised('U.S.A.''s Café-bar');

-- task: stop_words
-- hint: Filter the rows; do not number them again.
SELECT * FROM content_tokens;

-- task: stems
-- hint: The stemmer returns nothing for a stop word, and most terms have no row in lemmas.
SELECT * FROM forms;

-- task: stems
-- expect: [["analysi"], ["featur"], ["realiz"]]
SELECT stem FROM forms WHERE term IN ('analysis', 'features', 'realized');

-- task: bigrams
-- hint: Keep each character's word number, then look at the next character with lead().
SELECT text, found.* FROM chinese, han_bigrams(text) AS found;

-- task: bigrams
-- expect: [["红色", false], ["色小", true], ["小圆", true], ["圆形", false]]
SELECT bigram, false_join FROM han_bigrams('红色 小 圆形');

-- task: synonyms
-- hint: Map both the query and the indexed term to their canonical forms.
SELECT term, id FROM samples, with_synonyms(term);

-- task: byte_pairs
-- hint: Weigh a pair by cf, and count again after each merge. A temporary table can hold the arrays.
SELECT * FROM bpe(8);
