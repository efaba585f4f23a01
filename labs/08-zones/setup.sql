CREATE TABLE metadata AS
SELECT id, 2010 + floor(chance('year' || id) * 10)::int AS year,
       CASE WHEN chance('language' || id) < 0.7 THEN 'en' ELSE 'de' END AS language
FROM docs;

CREATE TABLE zones AS
SELECT id, zone, text
FROM docs, string_to_array(body, ' ') AS words,
     LATERAL (VALUES ('title', title), ('abstract', array_to_string(words[:8], ' ')),
                     ('body', array_to_string(words[9:], ' '))) AS parts (zone, text);

-- Three more documents, small enough to score on paper.
INSERT INTO zones VALUES
    (-1, 'title', 'quokka'), (-1, 'body', 'quokka'),
    (-2, 'abstract', 'quokka'), (-2, 'body', 'quokka'),
    (-3, 'body', 'quokka quokka');

-- A query's word in a document is relevant if the document is, to some query with that word.
CREATE TABLE examples AS
SELECT term, id, max((coalesce(grade, 0) > 0)::int) AS relevant
FROM query_tokens JOIN terms USING (term) JOIN postings USING (term) LEFT JOIN qrels USING (qid, id)
WHERE df <= (SELECT greatest(10, count(*) / 100) FROM docs)
GROUP BY term, id;
