-- Keeping the list of words that people wrote.

-- A word stands on two shelves of _words. One is for its first two letters, or in Chinese, Japanese and
-- Korean, which have thousands, for the first alone.
CREATE OR REPLACE FUNCTION _start_shelf(plain text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN '$' || left(plain, CASE WHEN ascii(plain) < x'2E80'::int THEN 2 ELSE 1 END);

-- The other is for its last three. Most endings are rare, so the two before the last are hashed.
CREATE OR REPLACE FUNCTION _end_shelf(plain text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN ascii(right(plain, 1)) >= x'2E80'::int THEN ''
            ELSE chr(ascii('A') + (ascii(right(plain, 3)) * 7 + ascii(right(plain, 2))) % 17) END
       || right(plain, 1) || '$';

-- The shelf for a k-gram, "$ab" or "xyz$".
CREATE OR REPLACE FUNCTION _shelf(gram text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN gram ^@ '$' THEN _start_shelf(substr(gram, 2)) ELSE _end_shelf(left(gram, -1)) END;

-- Long words are few, and share shelves too.
CREATE OR REPLACE FUNCTION _size_class(letters int) RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN least(letters, 10 + letters / 4, 17);

-- The form of a word that decides where it belongs. NULL for what no one wrote as a word: the digest
-- of an overlong one, or a synonym with a space.
CREATE OR REPLACE FUNCTION _shelved_as(word text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN strpos(word, '#') + strpos(word, ' ') = 0 THEN _plain(word, _analysis()) END;

CREATE OR REPLACE FUNCTION _shelves(plain text) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ARRAY[_start_shelf(plain), _end_shelf(plain)];

-- Returns true, so that a query can make it run.
CREATE OR REPLACE FUNCTION _edit_words(added text[], removed text[]) RETURNS boolean
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    MERGE INTO _words AS stored
    USING (
        SELECT shelf, size, array_agg(word ORDER BY shelf) FILTER (WHERE NOT gone) AS added,
               array_agg(word) FILTER (WHERE gone) AS removed
        FROM (SELECT word, gone, unnest(_shelves(plain)) COLLATE "C" AS shelf,
                     _size_class(length(plain)) AS size
              FROM (SELECT word, gone, _shelved_as(word) AS plain
                    FROM (SELECT unnest(added) COLLATE "C", false UNION SELECT unnest(removed), true)
                        AS w (word, gone)
                    OFFSET 0) AS plainly
              WHERE plain IS NOT NULL) AS entries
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
