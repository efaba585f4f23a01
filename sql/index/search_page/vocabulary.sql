-- The words that people wrote in the rows that the reader can see.

-- {word: count} for the text that the stored words do not cover: the log, or under row-level security
-- every visible row.
CREATE OR REPLACE FUNCTION _loose_counts() RETURNS jsonb
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN (SELECT jsonb_object_agg(word, total)
            FROM (SELECT word COLLATE "C", sum(sign * (_weights())[field]) AS total
                  FROM (SELECT sign, fields FROM _entries
                        UNION ALL
                        SELECT 1, fields FROM _visible_documents() AS fields
                               WHERE row_security_active(_table())
                       ) AS documents, _placed_words(fields, _analysis())
                  WHERE octet_length(word) <= 1000
                  GROUP BY 1) AS counted);
END
$$;

-- At least the words of these sizes whose k-grams begin in one of these ways. Some may be gone.
CREATE OR REPLACE FUNCTION _vocabulary(starts text[], shortest int, longest int, loose jsonb)
RETURNS TABLE (word text, plain text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT word, _plain(word, _analysis())
    FROM (SELECT word
          FROM (SELECT start, _shelf(start) AS first FROM unnest(starts) AS start OFFSET 0) AS wanted,
               LATERAL (SELECT unnest(string_to_array(words, ' ')) AS word, size FROM _stored_words
                        WHERE shelf BETWEEN first AND first || chr(1114111)
                          AND size BETWEEN _size_class(shortest) AND _size_class(longest)
                        OFFSET 0) AS stored
          -- A shared shelf holds other words too.
          WHERE (first = start OR strpos('$' || _plain(word, _analysis()) || '$', start) > 0)
            AND (size < 13 OR length(_plain(word, _analysis())) BETWEEN shortest AND longest)
          UNION ALL
          SELECT jsonb_object_keys(loose)) AS found (word);
END;

-- Those of the words that occur now, and how often.
CREATE OR REPLACE FUNCTION _real_words(candidates text[], loose jsonb)
RETURNS TABLE (word text, term text, occurrences bigint)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT * FROM (
        SELECT word, term, coalesce((loose -> word)::bigint, 0) + coalesce((
                   SELECT CASE WHEN word <> stored.term THEN (words -> word)::bigint
                               WHEN words IS NULL THEN cf
                               ELSE cf - (SELECT sum(value::bigint)::bigint FROM jsonb_each(words)) END
                   FROM _stored_df AS stored WHERE stored.term = analysed.term), 0) AS occurrences
        FROM (SELECT word, _term(word, _analysis()) AS term
              FROM (SELECT DISTINCT unnest(candidates) AS word) AS words OFFSET 0) AS analysed
        WHERE term IS NOT NULL OFFSET 0) AS counted
    WHERE occurrences > 0;
END
$$;
