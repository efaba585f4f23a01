-- The spellings of a term and their counts. The term's own spelling is the rest of its cf.
--
-- Readers see {word: count}. It is stored in a fifth of the room, as ' ~s=3 ~ting=1' for term "cat".
-- No word holds a space, a tilde, an equals sign or anything that JSON would escape. The mark of an
-- extra word is stored as !.

CREATE OR REPLACE FUNCTION _label(word text, term text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ' ' || replace(replace(word COLLATE "C", ' ', '!'), term, '~') || '=';

CREATE OR REPLACE FUNCTION _unpacked(packed text, term text) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN ('{"' || replace(replace(replace(replace(
            right(packed COLLATE "C", -1), ' ', ',"'), '=', '":'), '~', term), '!', ' ')
        || '}')::jsonb;

-- Adds to the counts, dropping the words that come to zero. It runs for most terms of a fold, and so
-- leaves pinning the search path to its caller.
CREATE OR REPLACE FUNCTION _recounted(packed text, term text, words text[], counts bigint[]) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    label text;
    old text;
    total bigint;
BEGIN
    packed := coalesce(packed, '');
    FOR i IN 1 .. cardinality(words) LOOP
        label := pgir._label(words[i], term);
        old := split_part(split_part(packed, label, 2), ' ', 1);
        total := coalesce(nullif(old, '')::bigint, 0) + counts[i];
        packed := replace(packed, label || old, '')
                  || CASE WHEN total = 0 THEN '' ELSE label || total::text END;
    END LOOP;
    RETURN nullif(packed, '');
END
$$;

CREATE OR REPLACE FUNCTION _commonest_word(term text, cf bigint, counts jsonb[]) RETURNS TABLE (word text)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH others AS (
        SELECT (entry).key COLLATE "C" AS word, sum((entry).value::bigint) AS total
        FROM (SELECT jsonb_each(unnest(counts)) AS entry) AS entries
        GROUP BY 1
    )
    SELECT ltrim(word)
    FROM (SELECT word, total FROM others WHERE total <> 0
          UNION ALL
          SELECT term, cf - coalesce(sum(total), 0) FROM others) AS spellings
    ORDER BY total DESC, word COLLATE "C"
    LIMIT 1;
END;
