-- The words that a term was written as, and how often.
--
-- They are packed as text, with ~ for the term itself: ' ~=5 ~s=3 ~ting=1' for "cat". Adding counts is
-- then joining strings, so a word may come several times, and with a negative count. No word holds a
-- space, a tilde, an equals sign or a quotation mark. One of those marks an extra word, which the analyzer
-- made and nobody wrote.

-- Whether some spellings have an entry for a word, if only one that comes to nothing.
CREATE OR REPLACE FUNCTION _counts_spelling(packed text, word text, term text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN strpos(packed COLLATE "C", ' ' || replace(word COLLATE "C", term, '~') || '=') > 0;

CREATE OR REPLACE FUNCTION _was_written(spelling text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ascii(spelling) <> ascii('"');

CREATE OR REPLACE FUNCTION _negated_spellings(packed text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN replace(packed COLLATE "C", '=', '=-');

-- A row for each entry. With '~' as the term, the words stay as they are packed.
CREATE OR REPLACE FUNCTION _spelling_entries(packed text, term text) RETURNS TABLE (word text, count bigint)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT replace(split_part(entry, '=', 1), '~', term), split_part(entry, '=', 2)::bigint
    FROM (SELECT unnest(string_to_array(substr(packed, 2) COLLATE "C", ' '))) AS entries (entry);
END;

-- A row for each word that is written now.
CREATE OR REPLACE FUNCTION _spelling_counts(packed text, term text) RETURNS TABLE (word text, count bigint)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT word COLLATE "C", sum(count)::bigint FROM _spelling_entries(packed, term)
    GROUP BY 1 HAVING sum(count) <> 0;
END;

CREATE OR REPLACE FUNCTION _has_one_entry(packed text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN strpos(substr(packed, 2) COLLATE "C", ' ') = 0;

-- The same counts, with each word once.
CREATE OR REPLACE FUNCTION _repacked(packed text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
    RETURN (SELECT string_agg(concat(' ', word, '=', count), '') FROM pgir._spelling_counts(packed, '~'));
END
$$;

-- Repacking costs more than the rest of a merge, so it waits until there is something to gain.
CREATE OR REPLACE FUNCTION _summed_spellings(one text, other text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN octet_length(coalesce(one, '')) + octet_length(coalesce(other, '')) > 150
            THEN _repacked(concat(one, other)) ELSE coalesce(one || other, one, other) END;

CREATE OR REPLACE FUNCTION _commonest_spelling(packed text, term text) RETURNS TABLE (word text)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT ltrim(word, '"') FROM _spelling_counts(packed, term)
    ORDER BY _was_written(word) DESC, count DESC, word COLLATE "C" LIMIT 1;
END;
