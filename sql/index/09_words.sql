-- Keeping the list of words that people wrote.

-- Returns true, so that a query can make it run.
CREATE OR REPLACE FUNCTION _edit_words(added text[], removed text[]) RETURNS boolean
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    MERGE INTO _words AS stored
    USING (
        SELECT gram, size, array_agg(word ORDER BY gram) FILTER (WHERE NOT gone) AS added,
               array_agg(word) FILTER (WHERE gone) AS removed
        FROM (SELECT word, gone, length(plain) AS size,
                     unnest(ARRAY['$' || left(plain, 2), right(plain, 3) || '$']) COLLATE "C" AS gram
              FROM (SELECT word, gone, _plain(word, (_analysis()).folds) AS plain
                    FROM (SELECT unnest(added), false UNION ALL SELECT unnest(removed), true)
                        AS w (word, gone)
                    WHERE strpos(word, '#') = 0  -- the digest of an overlong word
                    OFFSET 0) AS words) AS entries
        GROUP BY gram, size
    ) AS change ON (stored.gram, stored.size) = (change.gram, change.size)
    WHEN NOT MATCHED AND change.added IS NOT NULL THEN INSERT VALUES (change.gram, change.size, change.added)
    WHEN MATCHED AND change.added IS NULL AND stored.words <@ change.removed THEN DELETE
    WHEN MATCHED THEN UPDATE SET words = ARRAY(
        SELECT unnest(stored.words || change.added) COLLATE "C" EXCEPT SELECT unnest(change.removed));
    RETURN true;
END
$$;
