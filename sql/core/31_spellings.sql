-- The spellings of a term, kept as {word: count}. The term's own spelling is the rest of its cf.

-- As stored: the JSON's text, with control characters, which it never holds, for the parts that recur.
-- That takes a fifth of the room.
CREATE OR REPLACE FUNCTION _packed(words jsonb, term text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN replace(replace(left(right(words::text COLLATE "C", -2), -1), '": ', E'\x01'), term, E'\x02');

CREATE OR REPLACE FUNCTION _unpacked(packed text, term text) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN ('{"' || replace(replace(packed COLLATE "C", E'\x02', term), E'\x01', '": ') || '}')::jsonb;

-- Adds up {word: count} objects and two parallel arrays, dropping the words that come to zero.
CREATE OR REPLACE FUNCTION _tally(objects jsonb[], spellings text[], counts bigint[])
    RETURNS TABLE (words jsonb)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT jsonb_object_agg(word, total)
    FROM (SELECT word COLLATE "C", sum(count) AS total
          FROM (SELECT unnest(spellings), unnest(counts)
                UNION ALL
                SELECT (entry).key, (entry).value::bigint
                FROM (SELECT jsonb_each(unnest(objects)) AS entry) AS entries) AS parts (word, count)
          GROUP BY 1) AS totals
    WHERE total <> 0;
END;

CREATE OR REPLACE FUNCTION _commonest_word(term text, cf bigint, counts jsonb[]) RETURNS TABLE (word text)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH others AS (SELECT key AS word, value::bigint AS total FROM _tally(counts, NULL, NULL),
                    jsonb_each(words))
    SELECT word
    FROM (SELECT word, total FROM others
          UNION ALL
          SELECT term, cf - coalesce(sum(total), 0) FROM others) AS spellings
    ORDER BY total DESC, word COLLATE "C"
    LIMIT 1;
END;
