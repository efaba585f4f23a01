-- The vocabulary: a k-gram index of the words that people wrote, each with its term.
--
-- A word is listed under its start, "$ab", and under its end, "xyz$". A row holds many words of about one
-- size. New words come as further rows, which are joined now and then. A word can outstay its last
-- document, so the segments' spellings have the last word on what is still there.

-- The first two letters; in Chinese, Japanese and Korean, which have thousands, the first alone.
CREATE OR REPLACE FUNCTION _start_key(plain text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN '$' || left(plain, CASE WHEN ascii(plain) < x'2E80'::int THEN 2 ELSE 1 END);

-- Most endings are rare, so the two letters before the last are hashed into one of 17.
CREATE OR REPLACE FUNCTION _end_key(plain text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN ascii(right(plain, 1)) >= x'2E80'::int THEN ''
            ELSE chr(ascii('A') + (ascii(right(plain, 3)) * 7 + ascii(right(plain, 2))) % 17) END
       || right(plain, 1) || '$';

-- Where a k-gram, "$ab" or "xyz$", is kept.
CREATE OR REPLACE FUNCTION _gram_key(gram text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN gram ^@ '$' THEN _start_key(substr(gram, 2)) ELSE _end_key(left(gram, -1)) END;

-- Long words are few, so their sizes share rows.
CREATE OR REPLACE FUNCTION _size_class(letters int) RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN least(letters, 10 + letters / 4, 17);

-- The rows that list some words. An extra word is listed only so that its term is known.
CREATE OR REPLACE FUNCTION _word_rows(words text[], terms text[]) RETURNS SETOF _words
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT size, gram, string_agg(word, ' '), string_agg(CASE WHEN term = word THEN '' ELSE term END, ' ')
    FROM (SELECT word, term, _size_class(length(plain)) AS size,
                 unnest(ARRAY[_start_key(plain), CASE WHEN _was_written(word) THEN _end_key(plain) END])
                     COLLATE "C" AS gram
          FROM (SELECT word, term, _plain(word, _analysis()) AS plain
                FROM (SELECT unnest(words) COLLATE "C", unnest(terms) COLLATE "C") AS given (word, term)
                OFFSET 0) AS plainly) AS entries
    WHERE gram IS NOT NULL
    GROUP BY gram, size;
END;

CREATE OR REPLACE FUNCTION _words_in(listed _words) RETURNS TABLE (word text, term text)
LANGUAGE sql IMMUTABLE
BEGIN ATOMIC
    SELECT word, coalesce(nullif(term, ''), word)
    FROM (SELECT unnest(string_to_array((listed).words, ' ')), unnest(string_to_array((listed).terms, ' ')))
        AS entries (word, term);
END;

-- The segments that count a spelling, if only down to nothing.
CREATE OR REPLACE FUNCTION _segments_spelling(spelling text, of_term text) RETURNS TABLE (level smallint)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT level FROM _segments
    WHERE term = of_term AND strpos(spellings, ' ' || replace(spelling, of_term, '~') || '=') > 0;
END;

-- Joins the rows under one k-gram and size. Sweeping also drops the words that are gone.
CREATE OR REPLACE FUNCTION _join_word_rows(of_gram text, of_size int, sweep boolean) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    WITH old AS (DELETE FROM _words WHERE (gram, size) = (of_gram, of_size) RETURNING _words AS listed),
    kept AS (
        SELECT DISTINCT word, term FROM old, _words_in(listed)
        WHERE sweep AND EXISTS (SELECT FROM _segments_spelling(word, term))
    )
    INSERT INTO _words
    SELECT of_size, of_gram, string_agg(words, ' '), string_agg(terms, ' ')
    FROM (SELECT word, CASE WHEN term = word THEN '' ELSE term END FROM kept
          UNION ALL
          SELECT (listed).words, (listed).terms FROM old WHERE NOT sweep) AS pieces (words, terms)
    HAVING count(*) > 0;
END
$$;

-- Lists the words of some changes that the index does not have yet. Call it before storing them.
CREATE OR REPLACE FUNCTION _add_words(changes _segment[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    most_rows CONSTANT int := 12;
    crowded record;
BEGIN
    FOR crowded IN
        WITH new AS (
            SELECT array_agg(word) AS words, array_agg(term) AS terms
            FROM (SELECT DISTINCT term, word COLLATE "C"
                  FROM unnest(changes), _spelling_entries(spellings, term) WHERE count > 0 OFFSET 0) AS used
            WHERE NOT EXISTS (SELECT FROM _segments_spelling(word, term))
        ),
        added AS (INSERT INTO _words SELECT listed.* FROM new, _word_rows(words, terms) AS listed RETURNING *)
        -- Sweeping each time that the words have doubled costs a few lookups a word, however many come.
        SELECT gram, size, floor(log(2, total)) > floor(log(2, largest)) AS has_doubled
        FROM added,
             LATERAL (SELECT sum(octet_length(words)) AS total, max(octet_length(words)) AS largest
                      FROM _words WHERE (gram, size) = (added.gram, added.size)
                      HAVING count(*) >= most_rows) AS existing
    LOOP
        PERFORM _join_word_rows(crowded.gram, crowded.size, crowded.has_doubled);
    END LOOP;
END
$$;
