-- task: bsbi
-- hint: Number the tokens from 0. A document can straddle two blocks, so a pair can be in both.
SELECT * FROM bsbi_runs(100);

-- task: bsbi
SELECT * FROM bsbi(37);

-- task: bsbi
-- expect: [[1, 1, "and", 1], [1, 2, "follow", 1], [1, 3, "low", 1], [1, 4, "the", 1], [1, 5, "tide", 1]]
SELECT * FROM bsbi_runs(5) WHERE block = 1;

-- task: spimi
-- hint: A full block still takes tokens of the terms that it has. Remember to return the last block.
SELECT * FROM spimi(40);

-- task: spimi
-- expect: [[0, "high", [1]], [0, "tide", [1]], [1, "the", [1]], [1, "high", [1]]]
SELECT * FROM spimi(2) WHERE block < 2;

-- task: map_reduce
-- hint: A mapper emits every token, repeats too; the reducer removes them.
SELECT * FROM mapped(3, 4);

-- task: map_reduce
SELECT which, list.* FROM generate_series(0, 2) AS which, reduced(2, 3, which) AS list;

-- task: map_reduce
-- expect: [[0, 0, "tide", 6], [0, 1, "quartz", 9], [0, 1, "quartz", 9], [0, 1, "quartz", 9], [0, 1, "quartz", 9]]
SELECT * FROM mapped(3, 4) WHERE id IN (6, 9);

-- task: auxiliary
-- hint: An update is a deletion and an insertion, and only a document's last change counts.
SELECT * FROM deletion_bits;

-- task: auxiliary
SELECT * FROM auxiliary;

-- task: auxiliary
SELECT * FROM live_index;

-- task: auxiliary
-- expect: [["tide", 6], ["tide", 12], ["tide", 1], ["tide", 9], ["quartz", 10]]
SELECT * FROM live_index WHERE term IN ('quartz', 'tide');

-- task: logarithmic
-- hint: It is like adding 1 to a binary number. Here add_all calls add_run for each document in turn.
SELECT * FROM add_all();

-- task: logarithmic
-- expect: [[[5, 9], 2], [[1, 7, 8], 5], [[2], 1], [[3, 4], 8]]
SELECT run, add_run(run) FROM (VALUES ('{5,9}'::int[]), ('{1,7,8}'), ('{2}'), ('{3,4}')) AS runs (run);

-- task: segments
-- hint: A segment's removed applies to all the older segments of its term, and not to its own added.
SELECT * FROM stored_postings;

-- task: segments
-- expect: [["wave", 1, 2], ["wave", 2, 2], ["wave", 4, 2], ["wave", 3, 1], ["wave", 7, 1], ["wave", 6, 0]]
SELECT * FROM stored_postings WHERE term = 'wave';

-- task: log
-- hint: One document was changed and changed back, and one was inserted and deleted.
SELECT * FROM current_postings;

-- task: log
-- expect: [["tables", 8], ["wave", 3], ["wave", 7], ["wave", 6], ["wave", 9], ["tables", 0]]
SELECT * FROM current_postings WHERE term IN ('wave', 'quartz', 'tables');

-- task: term_ids
-- hint: The first token of a term is that with the lowest id and, within it, the lowest position.
SELECT * FROM term_ids;

-- task: term_ids
SELECT * FROM numbered_runs(100);

-- task: term_ids
-- expect: [[1, 1, 2, 1], [1, 2, 3, 1], [1, 3, 4, 1], [1, 4, 5, 1], [1, 5, 6, 1]]
SELECT * FROM numbered_runs(5) WHERE block = 1;
