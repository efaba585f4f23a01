-- The words that people wrote in the rows that the reader can see.
--
-- "only_words" is {word: count}, to be used in place of the index's vocabulary; or NULL.

-- A restricted reader's words, from the text of their rows. NULL for any other reader.
CREATE OR REPLACE FUNCTION _own_words(permit _permit) RETURNS jsonb
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    IF NOT @store@._is_restricted(permit) THEN
        RETURN NULL;
    END IF;
    RETURN (SELECT coalesce(jsonb_object_agg(word, total), '{}')
            FROM (SELECT word COLLATE "C", sum((@store@._weights())[field]) AS total
                  FROM @store@._visible_texts() AS fields, pgir._placed_words(fields, @store@._analysis())
                  WHERE octet_length(word) <= 1000
                  GROUP BY 1) AS counted);
END
$$;

-- True, or an error. The index's vocabulary is only for a reader of every row.
CREATE OR REPLACE FUNCTION _check_vocabulary(permit _permit, only_words jsonb) RETURNS boolean
LANGUAGE sql
RETURN _check_permit(permit, NULL, NULL)
   AND (only_words IS NOT NULL OR NOT _is_restricted(permit) OR _refuse_reader());

-- At least the words of these sizes whose k-grams begin in one of these ways. Some may be gone.
CREATE OR REPLACE FUNCTION _vocabulary(starts text[], shortest int, longest int, only_words jsonb)
RETURNS TABLE (word text, plain text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT word, _plain(word, _analysis())
    FROM (SELECT word
          FROM (SELECT start, _gram_key(start) AS first FROM unnest(starts) AS start
                WHERE only_words IS NULL OFFSET 0) AS wanted,
               LATERAL (SELECT unnest(string_to_array(words, ' ')) AS word, size FROM _words
                        WHERE gram BETWEEN first AND first || chr(1114111)
                          AND size BETWEEN _size_class(shortest) AND _size_class(longest)
                        OFFSET 0) AS stored
          -- A shared row holds other words too.
          WHERE (first = start OR strpos('$' || _plain(word, _analysis()) || '$', start) > 0)
            AND (size < 13 OR length(_plain(word, _analysis())) BETWEEN shortest AND longest)
          UNION ALL
          SELECT DISTINCT word COLLATE "C" FROM _log, _bag_entries(bag), _spelling_entries(spellings, term)
          WHERE only_words IS NULL AND part = ANY (_parts()) AND sign > 0
          UNION ALL
          SELECT jsonb_object_keys(only_words)) AS found (word)
    WHERE _was_written(word);
END;

-- Those of the words that occur now, and how often.
CREATE OR REPLACE FUNCTION _real_words(candidates text[], only_words jsonb)
RETURNS TABLE (word text, term text, occurrences bigint)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_column
DECLARE
    pinned _analyzer_settings := CASE WHEN _needs_pins() THEN _pinned_analysis(candidates) END;
BEGIN
    RETURN QUERY
    WITH analysed AS MATERIALIZED (
        SELECT word, _term(word, _analysis(pinned)) COLLATE "C" AS term
        FROM (SELECT DISTINCT unnest(candidates) COLLATE "C" AS word) AS words
    ),
    spelt AS (
        SELECT analysed.word, term, 1 AS sign, spellings FROM analysed JOIN _segments USING (term)
        WHERE part + 0 = ANY (_parts())
        UNION ALL
        SELECT word, term, sign, _spellings_in(bag ->> term)
        FROM _log JOIN analysed ON bag ? term
        WHERE part = ANY (_parts()) AND bag ?| ARRAY(SELECT term FROM analysed)
    )
    SELECT spelt.word COLLATE "default", term COLLATE "default", sum(sign * count)::bigint
    FROM spelt JOIN _spelling_entries(spellings, term) AS entry ON entry.word = spelt.word
    WHERE only_words IS NULL
    GROUP BY spelt.word, term HAVING sum(sign * count) > 0
    UNION ALL
    SELECT word COLLATE "default", term COLLATE "default", (only_words -> word)::bigint FROM analysed
    WHERE only_words ? word AND term IS NOT NULL;
END
$$;
