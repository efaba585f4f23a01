-- measure: Heaps' law
-- plot: loglog
SELECT tokens, terms, k * tokens ^ b AS fitted FROM growth, heaps ORDER BY id;

-- measure: Zipf's law
-- plot: loglog
SELECT rank, cf, max(cf) OVER () / rank::float8 AS one_over_rank FROM ranked ORDER BY rank;

-- measure: The fitted constants
SELECT * FROM heaps, zipf;

-- measure: Bytes of dictionary, with 3 for a block's pointer and 1 for a length
-- plot: line
SELECT k AS block_size, 3 * count(DISTINCT block) + sum(1 + shared + length(rest)) AS blocked,
       3 * count(DISTINCT block) + sum(1 + least(place, 1) + length(rest)) AS front_coded
FROM unnest('{1,2,4,8,16}'::int[]) AS k, front_coded(k) GROUP BY k ORDER BY k;

-- measure: Bits for a gap
-- plot: bar
SELECT * FROM bits_per_gap ORDER BY bits;
