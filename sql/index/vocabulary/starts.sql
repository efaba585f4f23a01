-- What the first letters of a word can become.
--
-- Most of their words have terms that start the same way, which are one range of the segments. The others are
-- *strays*: "running" starts with "runn", but its term "run" does not.

-- The stray terms of the chosen rows.
CREATE OR REPLACE FUNCTION _stray_terms(chosen _scope[], start text) RETURNS text[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    patterns text[] := ARRAY[_like_literal(start) || '%'];
    grams int[] := ARRAY[CASE WHEN length(start) > 3 THEN _first_gram(start) ELSE _stray_gram(start) END];
    words text[] := ARRAY(SELECT DISTINCT word FROM _listed_words(grams, length(start), 1000, patterns));
BEGIN
    RETURN ARRAY(SELECT DISTINCT term FROM _written_words(chosen, words, but_for => start));
END
$$;

-- A short start has thousands of terms, some six times fewer for each further letter. Where a part's chosen rows are
-- few beside that, it is quicker to read them than the segments. This gives their slots then, and otherwise NULL.
CREATE OR REPLACE FUNCTION _parts_to_read(chosen _scope[], start text)
RETURNS TABLE (part int, has_log boolean, few int[])
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT scope.part, has_log, CASE WHEN cardinality(visible) * 4 * 6::float8 ^ least(length(start), 20)
                                          < (SELECT documents FROM _totals WHERE part = scope.part) THEN visible END
    FROM unnest(chosen) AS scope;
END;

-- Upper bounds on the df and cf in the chosen rows of each term that starts so. The segments below "lowest_level"
-- are left out.
CREATE OR REPLACE FUNCTION _term_bounds(chosen _scope[], start text, lowest_level int)
RETURNS TABLE (term text, df bigint, cf bigint)
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH parts AS (SELECT * FROM _parts_to_read(chosen, start)),
    documents AS (
        SELECT terms || extras AS tokens FROM parts, _documents_at(parts.part, few) WHERE few IS NOT NULL
        UNION ALL
        SELECT terms || extras FROM _log
        WHERE part = ANY (ARRAY(SELECT part FROM parts WHERE has_log AND few IS NULL)) AND sign > 0
    )
    SELECT term, sum(df), sum(cf::float8)::bigint
    FROM (SELECT term, df, cf FROM _segments
          WHERE term >= start AND term < start || chr(1114111) AND level >= lowest_level
            AND part + 0 = ANY (ARRAY(SELECT part FROM parts WHERE few IS NULL))
            AND EXISTS (SELECT FROM parts WHERE few IS NULL)
          UNION ALL
          SELECT start COLLATE "C" || split_part(rest, ' ', 1), 1, (SELECT max(weight) FROM unnest(_weights()) AS weight)
          FROM (SELECT unnest((string_to_array(tokens COLLATE "C", ' ' || start))[2:]) FROM documents) AS cut (rest)
         ) AS counts
    WHERE _is_text_term(term)
    GROUP BY term;
END;

-- At least the "most" terms that start so and are in the most chosen rows.
--
-- Counting the terms with the highest bounds gives a threshold, and then only those whose bounds reach it are
-- counted. A common term has a large segment, so the small ones are read only if they could matter.
CREATE OR REPLACE FUNCTION _commonest_terms(chosen _scope[], start text, most int)
RETURNS TABLE (term text, df bigint)
LANGUAGE plpgsql STABLE ROWS 10 SET search_path FROM CURRENT AS $$
#variable_conflict use_column
DECLARE
    unread bigint;  -- no term has more rows in the segments that are left out
BEGIN
    FOR lowest_level IN REVERSE CASE WHEN length(start) = 1 THEN 2 WHEN length(start) <= 3 THEN 1 ELSE 0 END .. 0 LOOP
        SELECT coalesce(sum(_level_capacity(level)), 0) INTO unread
        FROM _parts_to_read(chosen, start), generate_series(0, lowest_level - 1) AS level WHERE few IS NULL;
        RETURN QUERY
        WITH bounds AS (SELECT term, df + unread AS bound FROM _term_bounds(chosen, start, lowest_level)),
        leaders AS (SELECT ARRAY(SELECT term FROM bounds ORDER BY bound DESC LIMIT most) AS terms),
        first AS (SELECT counts.* FROM leaders, _chosen_counts(chosen, terms) AS counts),
        threshold AS (SELECT CASE WHEN count(*) = most THEN greatest(min(df), 1) ELSE 1 END FROM first),
        rivals AS (SELECT array_agg(term) AS terms FROM bounds
                   WHERE bound >= (TABLE threshold) AND term NOT IN (SELECT unnest(terms) FROM leaders))
        SELECT term COLLATE "default", df
        FROM (TABLE first UNION ALL SELECT counts.* FROM rivals, _chosen_counts(chosen, terms) AS counts) AS counted
        WHERE (TABLE threshold) > unread AND df >= (TABLE threshold);
        EXIT WHEN FOUND OR unread = 0;
    END LOOP;
END
$$;

-- For a search box: the strays of some letters in the rows that a permit shows, and at least the "most" commonest
-- terms that start with them, or all if that is NULL. A stop word's term starts with no letter.
CREATE OR REPLACE FUNCTION _starting_terms(permit _permit, start text, most int)
RETURNS TABLE (term text, df bigint, is_stray boolean)
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 10 SET search_path FROM CURRENT FIXED_PLANS AS $$
DECLARE
    chosen _scope[] := _chosen_scopes(permit, NULL);
    strays text[] := _stray_terms(chosen, start);
BEGIN
    RETURN QUERY SELECT counts.term, counts.df, true FROM _chosen_counts(chosen, strays) AS counts WHERE strays <> '{}'
                 UNION ALL
                 SELECT *, false FROM _commonest_terms(chosen, start, most);
END
$$;
