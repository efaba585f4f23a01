-- A gap that needs two bytes.
INSERT INTO docs VALUES (300, '300', 'Zenith', '', 1);
INSERT INTO tokens VALUES (300, 1, 'zenith');
INSERT INTO terms VALUES ('zenith', 1, 1);
INSERT INTO postings VALUES ('zenith', 300, 1);
