-- measure: The index under each treatment
-- plot: bar
SELECT 'as it is' AS treatment, count(DISTINCT term) AS terms, count(*) AS postings FROM postings
UNION ALL SELECT 'stop list', count(DISTINCT term), count(DISTINCT (term, id)) FROM content_tokens
UNION ALL SELECT 'stems', count(DISTINCT stem), count(DISTINCT (stem, id))
FROM postings JOIN forms USING (term)
UNION ALL SELECT 'lemmas', count(DISTINCT lemma), count(DISTINCT (lemma, id))
FROM postings JOIN forms USING (term);

-- measure: Where a listed lemma is not the stem
SELECT * FROM forms WHERE lemma <> term AND lemma <> stem ORDER BY term;

-- measure: False joins
SELECT count(*) AS bigrams, count(*) FILTER (WHERE false_join) AS false_joins
FROM chinese, han_bigrams(text);

-- measure: The first byte-pair merges
SELECT * FROM bpe(15);

-- measure: Where your two steps stop short of the whole stemmer
SELECT term, yours, stem FROM forms, step_1b(step_1a(term)) AS yours WHERE yours <> stem ORDER BY term;
