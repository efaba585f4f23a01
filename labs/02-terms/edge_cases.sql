-- A canonical form that no document has, and two synonyms that share a document.
INSERT INTO synonyms VALUES ('haze', 'mist'), ('outs', 'mist'), ('quartz', 'mist');
