-- task: heaps
-- hint: A term is new in the lowest id that has it. regr_slope takes y first, and the intercept is ln k.
SELECT * FROM growth;

-- task: heaps
SELECT * FROM heaps;

-- task: heaps
-- expect: [[1, 17, 8], [2, 32, 13], [4, 48, 17], [5, 64, 17], [6, 65, 17]]
SELECT * FROM growth WHERE id <= 6;

-- task: zipf
-- hint: Equal counts still get different ranks.
SELECT * FROM ranked;

-- task: zipf
SELECT * FROM zipf;

-- task: zipf
-- expect: [[1, "the", 44], [2, "sea", 14], [3, "tide", 13], [4, "moon", 11], [5, "and", 9], [6, "of", 8], [7, "bay", 7], [8, "high", 7]]
SELECT * FROM ranked WHERE rank <= 8;

-- task: blocked
-- hint: Number the terms from 0, and divide by k.
SELECT * FROM blocked(4);

-- task: blocked
-- expect: [[0, "11121a"], [1, "5after3and2at"], [2, "6banana7bananas3bay"]]
SELECT * FROM blocked(3) WHERE block < 3;

-- task: front_coded
-- hint: A search must be able to start at any block, so a block's first term is whole.
SELECT * FROM front_coded(4);

-- task: front_coded
-- expect: [[2, 0, 0, "banana"], [2, 1, 6, "s"], [2, 2, 2, "y"], [3, 0, 0, "boats"], [3, 1, 0, "café"], [3, 2, 0, "end"]]
SELECT * FROM front_coded(3) WHERE block IN (2, 3);

-- task: gaps
-- hint: lag() takes a default as its third argument.
SELECT * FROM gaps;

-- task: gaps
-- expect: [["quartz", 9, 9], ["tide", 1, 1], ["tide", 2, 1], ["tide", 6, 4], ["tide", 8, 2], ["tide", 12, 4]]
SELECT * FROM gaps WHERE term IN ('quartz', 'tide');

-- task: variable_byte
-- hint: n::bit(7) keeps the lowest seven bits, and n >> 7 drops them. 127 fits one byte; 128 does not.
SELECT n, vb(n) FROM numbers;

-- task: variable_byte
SELECT vb_decode(string_agg(vb(n), ' ' ORDER BY n)) FROM numbers;

-- task: variable_byte
-- expect: [["10000100", "00000010 10001110", [270, 4]]]
SELECT vb(4), vb(270), vb_decode('00000010 10001110 10000100');

-- task: variable_byte
-- expect: [["10000000", "00000111 01111111 01111111 01111111 11111111", [0, 16384]]]
SELECT vb(0), vb(2147483647), vb_decode('10000000 00000001 00000000 10000000');

-- task: gamma
-- hint: The unary part gives the length without the leading 1.
SELECT n, unary(n % 9), gamma_code(n) FROM numbers;

-- task: gamma
SELECT gamma_decode(string_agg(gamma_code(n), '' ORDER BY n)) FROM numbers;

-- task: gamma
-- expect: [["11001", "0", [5, 1, 2]]]
SELECT gamma_code(5), gamma_code(1), gamma_decode('110010100');

-- task: gamma
-- expect: [[[1], [2, 1], "0"]]
SELECT gamma_decode('0'), gamma_decode('1000'), unary(0);

-- task: entropy
-- hint: log() is to base 10 in PostgreSQL: use ln(p) / ln(2).
SELECT * FROM bits_per_gap;

-- task: entropy
-- expect: [["unary", 7.4137931], ["gamma", 3.4655172], ["vb", 8.0689655], ["entropy", 2.9958503]]
SELECT * FROM bits_per_gap;
