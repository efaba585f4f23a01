-- Matching a parsed query against documents' text, which decides what posting lists cannot.

-- Those of some documents that match, by reading them.
CREATE OR REPLACE FUNCTION _satisfying(permit _permit, parsed _parsed, ids _key[]) RETURNS _key[]
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET jit = off SET work_mem = '64MB'
AS $$
#variable_conflict use_column
DECLARE
    sets pgir._int_list[];
    pattern text;
    -- {term or word: the steps that it fills}
    by_term jsonb := (SELECT jsonb_object_agg(key, numbers)
                      FROM (SELECT coalesce(' ' || word, term) AS key, array_agg(ordinality) AS numbers
                            FROM unnest(parsed.steps) WITH ORDINALITY GROUP BY 1) AS keyed);
    steps pgir._step[] := parsed.steps;
    clauses pgir._clause[] := parsed.clauses;
    has_lone_word boolean := (@store@._analysis()).stemmer IS NOT NULL AND EXISTS (SELECT FROM unnest(steps) WHERE size = 1);
BEGIN
    -- Every match must hold a phrase that is the whole query, repeated or not, or one side of its AND.
    SELECT pgir._phrase_pattern(steps, clause, @store@._analysis()) INTO pattern
    FROM unnest(steps) WHERE parsed.tree = to_jsonb(clause) OR parsed.tree -> 'and' @> to_jsonb(clause)
                          OR parsed.tree -> 'or' <@ jsonb_build_array(clause)
    ORDER BY size DESC LIMIT 1;

    WITH documents AS MATERIALIZED (
        SELECT doc::int, fields, @store@._pins(permit, fields) AS pinned
        FROM unnest(ids) WITH ORDINALITY AS given (key, doc),
             LATERAL (SELECT fields FROM @store@._source_at(key) LIMIT 1) AS found
        WHERE pattern IS NULL OR lower(array_to_string(fields, ' ') COLLATE "C") ~ pattern
    ),
    hits AS (
        SELECT doc, field, place, last, (steps[number::int]) AS step
        FROM (SELECT doc, field, place, place AS last, jsonb_array_elements_text(
                         coalesce(by_term -> (' ' || word), '[]')
                         || coalesce(by_term -> pgir._term(ltrim(word, '+'), @store@._analysis(pinned)), '[]')
                         || coalesce(CASE WHEN NOT pgir._is_ascii(word)
                                     THEN by_term -> pgir._term(pgir._plain(word, @store@._analysis()), @store@._analysis()) END, '[]')
                         || coalesce(by_term -> (' ' || nullif(ltrim(word, '+'), word)), '[]')) AS number
              FROM documents, pgir._placed_words(fields, @store@._analysis(), for_phrases => true)
              UNION ALL
              -- An extra term has no place, so it can fill only a clause of one word.
              SELECT doc, field, 0, 0, number
              FROM documents, generate_series(1, cardinality(fields)) AS field,
                   pgir._extra_terms(fields[field], @store@._analysis(pinned)), jsonb_array_elements_text(by_term -> term) AS number
              WHERE has_lone_word AND (steps[number::int]).size = 1
                AND (clauses[(steps[number::int]).clause]).distance IS NULL
              UNION ALL
              -- A bigram that has synonyms is matched by its term, and not a character at a time.
              SELECT doc, field, place - 1, place,
                     jsonb_array_elements_text(by_term -> pgir._term(bigram, @store@._analysis()))
              FROM (SELECT doc, field, place, word,
                           right(lag(word) OVER in_order, 1) || substr(word, 2) AS bigram
                    FROM documents, pgir._placed_words(fields, @store@._analysis(), for_phrases => true)
                    WINDOW in_order AS (PARTITION BY doc, field ORDER BY place)) AS paired
              WHERE (@store@._analysis()).custom -> 'synonyms' <> '{}' AND word ^@ '+'
                AND pgir._has_synonyms(bigram, @store@._analysis())) AS filled
    ),
    spans AS MATERIALIZED (
        SELECT doc, field, (step).clause, (step).side, place - (step).place + 1 AS first, max(last) AS last
        FROM hits WHERE ((clauses[(step).clause]).field <> field) IS NOT TRUE
        GROUP BY 1, 2, 3, 4, 5 HAVING count(DISTINCT place) = max((step).size)
    ),
    matched AS (
        SELECT doc, field, clause FROM spans WHERE (clauses[clause]).distance IS NULL
        UNION
        SELECT doc, field, clause
        FROM (SELECT doc, field, clause, side, first, (clauses[clause]).distance,
                     -- The nearest span of the other side that ends before this one starts.
                     max(last) FILTER (WHERE side = 1 AND is_end) OVER before AS last_of_1,
                     max(last) FILTER (WHERE side = 2 AND is_end) OVER before AS last_of_2, is_end
              FROM spans, (VALUES (false), (true)) AS edges (is_end)
              WHERE (clauses[clause]).distance IS NOT NULL
              WINDOW before AS (PARTITION BY doc, field, clause
                                ORDER BY CASE WHEN is_end THEN last ELSE first END, is_end)) AS neighboured
        WHERE NOT is_end AND first - CASE side WHEN 1 THEN last_of_2 ELSE last_of_1 END <= distance
    )
    SELECT pgir._concatenation(ARRAY[coalesce(docs, '{}')::pgir._int_list] ORDER BY clause) INTO sets
    FROM generate_series(1, cardinality(clauses)) AS clause
    LEFT JOIN (SELECT clause, pgir._distinct(pgir._sorted(array_agg(doc))) AS docs FROM matched GROUP BY clause)
        AS found USING (clause);

    RETURN ARRAY(
        SELECT ids[unnest(CASE WHEN inverted
                          THEN pgir._edited(ARRAY(SELECT generate_series(1, cardinality(ids))), members, NULL)
                               ELSE members END)]
        FROM pgir._evaluate(parsed.tree, sets));
END
$$;
