-- The passage of a result that shows why it matched.

CREATE OR REPLACE FUNCTION snippet(
    query text, id KEY_TYPE, mode text DEFAULT 'any', words int DEFAULT 30, field text DEFAULT NULL,
    html boolean DEFAULT true, start_mark text DEFAULT NULL, stop_mark text DEFAULT NULL
) RETURNS text
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET jit = off
AS $$
#variable_conflict use_column
DECLARE
    plain_query text := query;
    steps pgir._step[];
    clauses pgir._clause[];
    only_field int;
    marks text[] := ARRAY[coalesce(start_mark, CASE WHEN html THEN '<mark>' ELSE '[' END),
                          coalesce(stop_mark, CASE WHEN html THEN '</mark>' ELSE ']' END)];
BEGIN
    IF pgir._check_search(query, pgir.bm25(), mode)
        AND (words BETWEEN 1 AND 1000 AND html IS NOT NULL) IS NOT TRUE THEN
        PERFORM pgir._refuse(format('words must be 1 to 1000 and html true or false, not %L and %L', words, html));
    ELSIF field IS NOT NULL THEN
        only_field := array_position(@store@._field_names(), field);
        IF only_field IS NULL THEN
            PERFORM pgir._refuse(format('%L is not one of the fields %s', field, @store@._field_names()));
        END IF;
    END IF;
    IF mode = 'query' THEN
        SELECT parsed.steps, parsed.clauses INTO steps, clauses
        FROM @store@._read_query(@store@._permit(), query) AS parsed;
        plain_query := NULL;
    END IF;

    RETURN (
        -- {term, or a space and a spelling: the fields that it counts in, 0 for any}
        WITH wanted AS MATERIALIZED (
            SELECT jsonb_object_agg(key, fields)
            FROM (SELECT key, array_agg(number) AS fields
                  FROM (SELECT term, 0 FROM pgir._weighted_terms(plain_query, @store@._analysis(), pgir.bm25())
                        UNION ALL
                        SELECT pgir._step_key(word, term), coalesce((clauses[clause]).field, 0)
                        FROM unnest(steps) WHERE weight IS NOT NULL
                            AND term IS NOT NULL) AS keys (key, number)
                  GROUP BY key) AS grouped
        ),
        pieces AS MATERIALIZED (
            SELECT number, place, gap, piece,
                   (SELECT min(key) FROM pgir._piece_keys(previous, piece, next, token, @store@._analysis())
                    WHERE (TABLE wanted) -> key @> ANY (ARRAY['0', to_jsonb(number)])) AS hit
            FROM @store@._source_at(snippet.id), generate_series(1, cardinality(fields)) AS number,
            pgir._pieces(fields[number], @store@._analysis())
            WHERE number = coalesce(only_field, number)
        ),
        -- The most distinct terms, then the most matches, then the longest field.
        best AS (
            SELECT number, size, greatest(1,
                least(place - (words - (last - place + 1)) / 2, size - words + 1)) AS first
            FROM (SELECT number, place, max(place) OVER ahead AS last, array_agg(hit) OVER ahead AS hits
                  FROM pieces WHERE hit IS NOT NULL OR place = 1
                  WINDOW ahead AS (PARTITION BY number ORDER BY place
                                   RANGE BETWEEN CURRENT ROW AND words - 1 FOLLOWING)) AS windows
            JOIN (SELECT number, max(place) FILTER (WHERE piece <> '') AS size FROM pieces GROUP BY number)
                AS sizes
            USING (number),
            LATERAL (SELECT count(DISTINCT h) AS terms, count(h) AS matches FROM unnest(hits) AS h) AS counted
            ORDER BY terms DESC, matches DESC, size DESC NULLS LAST, number, last - place, place LIMIT 1
        )
        SELECT CASE WHEN first > 1 THEN '…' ELSE '' END || string_agg(concat(
                   CASE WHEN place > first OR first = 1 THEN pgir._escaped(gap, html) END,
                   CASE WHEN opens THEN marks[1] END, pgir._escaped(piece, html), CASE WHEN closes
                       THEN marks[2] END
               ), '' ORDER BY place) || CASE WHEN first + words <= size THEN '…' ELSE '' END
        FROM (SELECT first, size, place, gap, piece,
                     -- Matches that touch share their marks.
                     hit IS NOT NULL AND (gap <> '' OR lag(hit) OVER shown IS NULL) AS opens,
                     hit IS NOT NULL AND (lead(gap) OVER shown <> '' OR lead(hit) OVER shown IS NULL)
                         AS closes
              FROM best JOIN pieces USING (number)
              WHERE place >= first AND (place - first < words OR piece = '' AND size - first < words)
              WINDOW shown AS (ORDER BY place)) AS passage
        GROUP BY first, size
        UNION ALL
        SELECT '' FROM @store@._source_at(snippet.id)
        LIMIT 1);
END
$$;
COMMENT ON FUNCTION snippet
    IS 'A document''s best passage, with the matches marked. As HTML, the text is escaped.';
