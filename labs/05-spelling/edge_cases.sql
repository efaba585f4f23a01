-- "wum" is one edit from two terms that cf and df order differently. "fxn" overlaps "fxabc" by exactly 0.25.
INSERT INTO terms VALUES ('gum', 3, 3), ('hum', 1, 4), ('fxabc', 1, 1), ('bug', 1, 1), ('mug', 1, 1),
    ('rug', 1, 1);

-- "mu" is one edit from "mug" and from the shorter "u".
INSERT INTO terms VALUES ('u', 1, 1);

-- Between "wet" and "rolls", "rug" has the higher product and "mug" the higher sum.
INSERT INTO word_pairs VALUES ('wet', 'mug', 6), ('wet', 'rug', 2), ('rug', 'rolls', 2);
