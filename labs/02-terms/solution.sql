-- Task 1, normalise.
CREATE FUNCTION normalised(input text)
RETURNS TABLE (place int, term text) LANGUAGE sql AS $$
    SELECT place::int, found[1]
    FROM regexp_matches(regexp_replace(lower(normalize(input, NFD)), '[\u0300-\u036f''.]', '', 'g'),
                        '[a-z0-9]+', 'g') WITH ORDINALITY AS matches (found, place)
$$;

-- Task 2, stop_words.
CREATE VIEW content_tokens (id, position, term) AS
SELECT id, position, term FROM tokens WHERE term NOT IN (SELECT word FROM stop_list);

-- Task 3, stems.
CREATE VIEW forms (term, stem, lemma) AS
SELECT term, coalesce((ts_lexize('english_stem', term))[1], term), coalesce(lemma, term)
FROM terms LEFT JOIN lemmas ON word = term;

-- Task 4, bigrams.
CREATE FUNCTION han_bigrams(input text)
RETURNS TABLE (place int, bigram text, false_join boolean) LANGUAGE sql AS $$
    WITH characters AS (
        SELECT row_number() OVER in_order AS place, letter || lead(letter) OVER in_order AS bigram,
               word_number <> lead(word_number) OVER in_order AS false_join
        FROM string_to_table(input, ' ') WITH ORDINALITY AS words (word, word_number),
             string_to_table(word, NULL) WITH ORDINALITY AS letters (letter, letter_number)
        WINDOW in_order AS (ORDER BY word_number, letter_number)
    )
    SELECT place::int, bigram, false_join FROM characters WHERE bigram IS NOT NULL
$$;

-- Task 5, synonyms.
CREATE FUNCTION with_synonyms(asked text)
RETURNS TABLE (id int) LANGUAGE sql AS $$
    SELECT DISTINCT id FROM postings LEFT JOIN synonyms ON word = term
    WHERE coalesce(canonical, term) = coalesce((SELECT canonical FROM synonyms WHERE word = asked), asked)
$$;

-- Task 6, byte_pairs.
CREATE FUNCTION bpe(merges int)
RETURNS TABLE (step int, a text, b text, occurrences bigint) LANGUAGE plpgsql AS $$
BEGIN
    CREATE TEMP TABLE spelled AS SELECT string_to_array(term, NULL) AS symbols, cf FROM terms;
    FOR n IN 1 .. merges LOOP
        SELECT n, symbols[i], symbols[i + 1], sum(cf) INTO step, a, b, occurrences
        FROM spelled, generate_series(1, cardinality(symbols) - 1) AS i
        GROUP BY 2, 3 ORDER BY 4 DESC, 2, 3 LIMIT 1;
        EXIT WHEN NOT FOUND;
        RETURN NEXT;
        UPDATE spelled SET symbols = join_pair(symbols, a, b) WHERE symbols @> ARRAY[a, b];
    END LOOP;
    DROP TABLE spelled;
END
$$;

-- Task 7, porter_measure.
CREATE FUNCTION shape(word text)
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    letter text;
    kinds text := '';
BEGIN
    FOREACH letter IN ARRAY string_to_array(word, NULL) LOOP
        kinds := kinds || CASE WHEN letter ~ '[aeiou]' OR (letter = 'y' AND right(kinds, 1) = 'c')
                               THEN 'v' ELSE 'c' END;
    END LOOP;
    RETURN kinds;
END
$$;

CREATE FUNCTION measure(word text)
RETURNS int LANGUAGE sql AS $$
    SELECT regexp_count(shape(word), 'vc')
$$;

-- Task 8, porter_step.
CREATE FUNCTION step_1a(word text)
RETURNS text LANGUAGE sql AS $$
    SELECT CASE WHEN word ~ '(sses|ies)$' THEN left(word, -2)
                WHEN word ~ 'ss$' THEN word
                WHEN word ~ 's$' THEN left(word, -1)
                ELSE word END
$$;

CREATE FUNCTION step_1b(word text)
RETURNS text LANGUAGE sql AS $$
    SELECT CASE WHEN word ~ 'eed$' THEN
                     CASE WHEN measure(left(word, -3)) > 0 THEN left(word, -1) ELSE word END
                WHEN stem = word OR shape(stem) !~ 'v' THEN word
                WHEN stem ~ '(at|bl|iz)$' THEN stem || 'e'
                WHEN stem ~ '([^lsz])\1$' AND shape(stem) ~ 'cc$' THEN left(stem, -1)
                WHEN measure(stem) = 1 AND shape(stem) ~ 'cvc$' AND stem !~ '[wxy]$' THEN stem || 'e'
                ELSE stem END
    FROM regexp_replace(word, '(ed|ing)$', '') AS stem
$$;
