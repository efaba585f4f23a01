-- A gap that needs two bytes, of a term whose length needs two digits.
INSERT INTO docs VALUES (300, '300', 'Zooplankton', '', 1);
INSERT INTO tokens VALUES (300, 1, 'zooplankton');
INSERT INTO terms VALUES ('zooplankton', 1, 1);
INSERT INTO postings VALUES ('zooplankton', 300, 1);
