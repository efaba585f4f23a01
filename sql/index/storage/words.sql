-- The vocabulary: a k-gram index of the words that people wrote, each with its term.
--
-- A word is listed under its first three letters and under its last three. A row holds many words of about
-- one size. New words come as further rows, which are joined now and then. A word can outstay its last
-- document, so only the segments' spellings say what is still there.

-- A word as wildcards and edit distances see it.
CREATE OR REPLACE FUNCTION _letters(word text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN _is_ascii(word) THEN word ELSE _one_sigma(_plain(word, _analysis())) END;

-- Long words are few, so they share one class.
CREATE OR REPLACE FUNCTION _size_class(letters int) RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN least(letters / 2, 7);

-- Where a spelling's term can be looked up. An extra word is listed for that alone, apart from the others.
CREATE OR REPLACE FUNCTION _home_gram(spelling text, letters text) RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN _was_written(spelling) THEN _first_gram(letters) ELSE -1 - _first_gram(letters) / 32 END;

-- The rows that list some words.
CREATE OR REPLACE FUNCTION _word_rows(words text[], terms text[]) RETURNS SETOF _words
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT size, gram, string_agg(word, ' '), string_agg(nullif(letters, word), ' '), string_agg(term, ' ')
    FROM (SELECT *, unnest(ARRAY[home_gram, last_gram, stray_gram]) AS gram
          FROM (SELECT word, letters, CASE WHEN term = word THEN '' ELSE term END AS term,
                       _size_class(length(letters)) AS size, _home_gram(word, letters) AS home_gram,
                       CASE WHEN _was_written(word) THEN _last_gram(letters) END AS last_gram,
                       CASE WHEN _was_written(word) AND _strays_from(term, left(letters, 3))
                            THEN _stray_gram(letters) END AS stray_gram
                FROM (SELECT word, term, _letters(word) AS letters
                      FROM (SELECT unnest(words) COLLATE "C", unnest(terms) COLLATE "C") AS given (word, term)
                      OFFSET 0) AS plainly
                OFFSET 0) AS described) AS entries
    WHERE gram IS NOT NULL
    GROUP BY gram, size, letters = word;
END;

-- The term that the vocabulary has for a spelling.
CREATE OR REPLACE FUNCTION _listed_term(spelling text) RETURNS TABLE (term text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT coalesce(nullif(split_part(terms, ' ', place), ''), spelling)
    FROM _letters(spelling) AS plain
    JOIN _words ON gram = _home_gram(spelling, plain) AND size = _size_class(length(plain)),
         array_position(string_to_array(words, ' '), spelling) AS place
    WHERE place IS NOT NULL;
END;

-- The segments that count a spelling, if only down to nothing.
CREATE OR REPLACE FUNCTION _segments_spelling(spelling text, of_term text) RETURNS TABLE (level smallint)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT level FROM _segments
    WHERE term = of_term AND _counts_spelling(spellings, spelling, of_term);
END;

-- Joins the rows under one k-gram and size. Sweeping also drops the words that are gone.
CREATE OR REPLACE FUNCTION _join_word_rows(of_gram int, of_size int, sweep boolean) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    WITH old AS (DELETE FROM _words WHERE (gram, size) = (of_gram, of_size) RETURNING words, letters, terms)
    INSERT INTO _words
    SELECT of_size, of_gram, string_agg(word, ' '), string_agg(letters, ' '), string_agg(coalesce(term, ''), ' ')
    FROM (SELECT DISTINCT string_to_table(words, ' ') AS word, string_to_table(letters, ' ') AS letters,
                 string_to_table(terms, ' ') AS term FROM old) AS listed
    WHERE NOT sweep OR EXISTS (SELECT FROM _segments_spelling(word, coalesce(nullif(term, ''), word)) OFFSET 0)
    GROUP BY letters IS NULL;
END
$$;

-- Lists some new words. Their segments must be stored already, or a sweep would drop them.
CREATE OR REPLACE FUNCTION _add_words(new_words _spelt_word[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    most_rows CONSTANT int := 8;
    crowded record;
BEGIN
    FOR crowded IN
        WITH new AS (SELECT array_agg(word) AS words, array_agg(term) AS terms FROM unnest(new_words)),
        added AS (
            INSERT INTO _words SELECT listed.* FROM new, _word_rows(words, terms) AS listed
            RETURNING gram, size
        )
        -- Sweeping each time that the words have doubled costs a few lookups a word, however many come.
        SELECT DISTINCT gram, size, floor(log(2, total)) > floor(log(2, largest)) AS has_doubled
        FROM added,
             LATERAL (SELECT sum(octet_length(words)) AS total, max(octet_length(words)) AS largest
                      FROM _words WHERE (gram, size) = (added.gram, added.size)
                      HAVING count(*) >= most_rows) AS existing
    LOOP
        PERFORM _join_word_rows(crowded.gram, crowded.size, crowded.has_doubled);
    END LOOP;
END
$$;
