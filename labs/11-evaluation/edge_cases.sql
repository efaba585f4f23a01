-- Query 9 finds four of its five relevant documents, at ranks 2, 3, 4 and 8. Rank 1 is judged irrelevant.
INSERT INTO queries VALUES (9, '9', '');
INSERT INTO qrels VALUES (9, 1, 0), (9, 2, 1), (9, 3, 3), (9, 4, 1), (9, 8, 2), (9, 16, 3);
INSERT INTO judged VALUES (9, 5);
INSERT INTO run SELECT 9, rank, rank FROM generate_series(1, 8) AS rank;
