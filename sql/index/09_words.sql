-- Keeping the list of words that people wrote.

-- The shelf of _words for a k-gram, "$ab" or "xyz$". Most endings are rare, and so is most of what
-- follows a Chinese, Japanese or Korean character. Those share shelves, which saves a row for each.
CREATE OR REPLACE FUNCTION _shelf(gram text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN ascii(gram) = 36 THEN left(gram, CASE WHEN ascii(substr(gram, 2)) < 11904 THEN 3 ELSE 2 END)
            WHEN ascii(right(gram, 2)) >= 11904 THEN right(gram, 2)
            ELSE chr(48 + (ascii(gram) * 7 + ascii(substr(gram, 2))) % 31) || right(gram, 2) END;

-- Long words are few, and share shelves too.
CREATE OR REPLACE FUNCTION _size_class(letters int) RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN least(letters, 10 + letters / 4, 17);

-- The two rows of _words where each word belongs.
CREATE OR REPLACE FUNCTION _shelves(word text) RETURNS TABLE (shelf text, size int)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT unnest(ARRAY[_shelf(start), _shelf(ending)]) COLLATE "C", size
    FROM (SELECT '$' || left(plain, 2) AS start, right(plain, 3) || '$' AS ending,
                 _size_class(length(plain)) AS size
          FROM (SELECT _plain(word, (_analysis()).folds) AS plain
                -- No one wrote the digest of an overlong word, or a synonym with a space, as a word.
                WHERE strpos(word, '#') = 0 AND strpos(word, ' ') = 0
                OFFSET 0) AS plainly
          OFFSET 0) AS grams;
END;

-- Returns true, so that a query can make it run.
CREATE OR REPLACE FUNCTION _edit_words(added text[], removed text[]) RETURNS boolean
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    MERGE INTO _words AS stored
    USING (
        SELECT shelf, size, array_agg(word ORDER BY shelf) FILTER (WHERE NOT gone) AS added,
               array_agg(word) FILTER (WHERE gone) AS removed
        FROM (SELECT unnest(added) COLLATE "C", false UNION SELECT unnest(removed), true) AS w (word, gone),
             _shelves(word)
        GROUP BY shelf, size
    ) AS change ON (stored.shelf, stored.size) = (change.shelf, change.size)
    WHEN NOT MATCHED AND change.added IS NOT NULL THEN
        INSERT VALUES (change.shelf, change.size, array_to_string(change.added, ' '))
    WHEN MATCHED AND change.added IS NULL AND string_to_array(stored.words, ' ') <@ change.removed THEN DELETE
    WHEN MATCHED THEN UPDATE SET words = CASE
        WHEN change.removed IS NULL AND cardinality(change.added) = 1
             AND strpos(' ' || stored.words || ' ', ' ' || change.added[1] || ' ') = 0
        THEN stored.words || ' ' || change.added[1]
        ELSE array_to_string(ARRAY(SELECT unnest(string_to_array(stored.words, ' ') || change.added)
                                   EXCEPT SELECT unnest(change.removed)), ' ') END;
    RETURN true;
END
$$;
