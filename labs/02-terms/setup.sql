CREATE TABLE raw AS
SELECT id, translate(title, 'eo', 'éö') || '''s Q.E.D. ' || upper(left(body, 20)) || '-' || id AS text
FROM docs;

CREATE TABLE stop_list AS SELECT term AS word FROM terms ORDER BY df DESC, term LIMIT 8;

-- Model-written, as are the synonyms and the Chinese words.
CREATE TABLE lemmas (word text COLLATE "C" PRIMARY KEY, lemma text COLLATE "C");
INSERT INTO lemmas VALUES
    ('mice', 'mouse'), ('geese', 'goose'), ('ate', 'eat'), ('eats', 'eat'), ('better', 'good'),
    ('leaves', 'leaf'), ('built', 'build'), ('is', 'be'), ('are', 'be'), ('was', 'be'),
    ('bees', 'bee'), ('tides', 'tide'), ('stars', 'star'), ('gears', 'gear');

-- So that every collection has some words on which stem and lemma differ.
INSERT INTO terms SELECT unnest('{analysis,features,realized,mice}'::text[]), 1, 1
ON CONFLICT DO NOTHING;

-- Besides two true pairs, three frequent words are declared synonyms, for the checks.
CREATE TABLE synonyms (word text COLLATE "C" PRIMARY KEY, canonical text COLLATE "C");
INSERT INTO synonyms VALUES ('automobile', 'car'), ('ocean', 'sea');
INSERT INTO synonyms
SELECT term, min(term) OVER () FROM (SELECT term FROM samples ORDER BY chance(term) LIMIT 3) AS three
ON CONFLICT DO NOTHING;

CREATE TABLE chinese AS
SELECT id, string_agg(word, ' ' ORDER BY chance(id || word)) AS text
FROM generate_series(1, 8) AS id,
     unnest('{我,喜欢,新鲜,面包,月亮,大,海水,自行车,望远镜,和,蜜蜂,花园}'::text[]) AS word
WHERE chance(word || id) < 0.5
GROUP BY id;

CREATE FUNCTION join_pair(symbols text[], a text, b text) RETURNS text[] LANGUAGE sql IMMUTABLE
RETURN string_to_array(
    btrim(replace('<' || array_to_string(symbols, '><') || '>',
                  '<' || a || '><' || b || '>', '<' || a || b || '>'), '<>'), '><');
