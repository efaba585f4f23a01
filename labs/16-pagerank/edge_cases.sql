-- Document 1 repeats a link, 2 links to itself, 3 only to an unknown id, and 4 and 5 only to each other.
DELETE FROM links;
INSERT INTO links VALUES
    (1, 2), (1, 2), (1, 3), (1, 4), (2, 2), (2, 1), (3, 99), (4, 5), (5, 4),
    (7, 1), (8, 1), (8, 7), (9, 1), (9, 3), (12, 13), (13, 15), (15, 1);

-- Documents 6 and 10 have the same PageRank, and here their scores differ only by a rounding error.
INSERT INTO text_scores VALUES (9, 6, 1), (9, 10, 1 + 1e-12);
