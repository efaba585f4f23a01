-- Document 8 has both biwords of the first phrase, but only the second as a whole.
INSERT INTO phrases SELECT '{high,tide,high}' UNION SELECT '{high,tide}'::text[] EXCEPT TABLE phrases;
