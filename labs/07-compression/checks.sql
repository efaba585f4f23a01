-- task: heaps
-- hint: A term is new in the lowest id that has it. regr_slope takes y first, and the intercept is ln k.
SELECT * FROM growth;

-- task: heaps
SELECT * FROM heaps;

-- task: zipf
-- hint: Equal counts still get different ranks.
SELECT * FROM ranked;

-- task: zipf
SELECT * FROM zipf;

-- task: blocked
-- hint: Number the terms from 0, and divide by k.
SELECT * FROM blocked(4);

-- task: front_coded
-- hint: A search must be able to start at any block, so a block's first term is whole.
SELECT * FROM front_coded(4);

-- task: gaps
-- hint: lag() takes a default as its third argument.
SELECT * FROM gaps;

-- task: variable_byte
-- hint: n::bit(7) keeps the lowest seven bits, and n >> 7 drops them. 127 fits one byte; 128 does not.
SELECT n, vb(n) FROM numbers;

-- task: variable_byte
SELECT vb_decode(string_agg(vb(n), ' ' ORDER BY n)) FROM numbers;

-- task: variable_byte
-- expect: [["10000100", "00000010 10001110", [270, 4]]]
SELECT vb(4), vb(270), vb_decode('00000010 10001110 10000100');

-- task: gamma
-- hint: The unary part gives the length without the leading 1.
SELECT n, unary(n % 9), gamma_code(n) FROM numbers;

-- task: gamma
SELECT gamma_decode(string_agg(gamma_code(n), '' ORDER BY n)) FROM numbers;

-- task: gamma
-- expect: [["11001", "0", [5, 1, 2]]]
SELECT gamma_code(5), gamma_code(1), gamma_decode('110010100');

-- task: entropy
-- hint: log() is to base 10 in PostgreSQL: use ln(p) / ln(2).
SELECT * FROM bits_per_gap;
