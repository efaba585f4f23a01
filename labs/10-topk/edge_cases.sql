-- Query 9 has one term, whose weights tie and lie on the bounds of the tiers.
INSERT INTO queries VALUES (9, '9', 'wave');
INSERT INTO terms VALUES ('wave', 7, 7);
INSERT INTO asked VALUES (9, 'wave', 1);
INSERT INTO impacts VALUES
    ('wave', 1, 0.5), ('wave', 2, 0.4), ('wave', 4, 0.4), ('wave', 5, 0.2),
    ('wave', 6, 0.1), ('wave', 7, 0.1), ('wave', 8, 0.05);
INSERT INTO exact_scores SELECT 9, id, weight FROM impacts WHERE term = 'wave';
