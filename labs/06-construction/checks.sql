-- task: bsbi
-- hint: Number the tokens from 0. A document can straddle two blocks, so a pair can be in both.
SELECT * FROM bsbi_runs(100);

-- task: bsbi
SELECT * FROM bsbi(37);

-- task: spimi
-- hint: A full block still takes tokens of the terms that it has. Remember to return the last block.
SELECT * FROM spimi(40);

-- task: map_reduce
-- hint: A mapper emits every token, repeats too; the reducer removes them.
SELECT * FROM mapped(3, 4);

-- task: map_reduce
SELECT which, list.* FROM generate_series(0, 2) AS which, reduced(2, 3, which) AS list;

-- task: auxiliary
-- hint: An update is a deletion and an insertion, and only a document's last change counts.
SELECT * FROM deletion_bits;

-- task: auxiliary
SELECT * FROM auxiliary;

-- task: auxiliary
SELECT * FROM live_index;

-- task: logarithmic
-- hint: It is like adding 1 to a binary number. Here add_all calls add_run for each document in turn.
SELECT * FROM add_all();

-- task: segments
-- hint: removed is often NULL, and applies to the main segment only.
SELECT * FROM stored_postings;

-- task: log
-- hint: One document was changed and changed back, and one was inserted and deleted. See jsonb_object_keys.
SELECT * FROM current_postings;

-- task: log
-- expect: [[0]]
SELECT count(*) AS disagreements_with_the_table
FROM current_postings AS yours (term, id)
FULL JOIN (SELECT DISTINCT term COLLATE "C", id FROM notes, pgir.tokenize(body, 'simple')) AS true_postings
     USING (term, id)
WHERE yours.id IS NULL OR true_postings.id IS NULL;
