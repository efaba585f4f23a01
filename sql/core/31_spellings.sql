-- The spellings of a term, kept as {word: count}. The term's own spelling is the rest of its cf.

-- Adds up an array of {word: count} objects, dropping the words that come to zero.
CREATE OR REPLACE FUNCTION _tally(counts jsonb[]) RETURNS TABLE (words jsonb)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT jsonb_object_agg(word, total)
    FROM (SELECT (entry).key COLLATE "C" AS word, sum((entry).value::bigint) AS total
          FROM (SELECT jsonb_each(unnest(counts)) AS entry) AS entries
          GROUP BY 1) AS totals
    WHERE total <> 0;
END;

CREATE OR REPLACE FUNCTION _commonest_word(term text, cf bigint, counts jsonb[]) RETURNS TABLE (word text)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH others AS (SELECT key AS word, value::bigint AS total FROM _tally(counts), jsonb_each(words))
    SELECT word
    FROM (SELECT word, total FROM others
          UNION ALL
          SELECT term, cf - coalesce(sum(total), 0) FROM others) AS spellings
    ORDER BY total DESC, word COLLATE "C"
    LIMIT 1;
END;
