-- Matching a parsed query against documents' text, which decides what posting lists cannot.

-- The clauses that each of some documents matches. A document that cannot match the whole query may get none.
CREATE OR REPLACE FUNCTION _matched_clauses(permit _permit, parsed _parsed, ids _key[])
RETURNS TABLE (id _key, clauses int[])
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET jit = off SET work_mem = '64MB'
AS $$
#variable_conflict use_column
DECLARE
    pattern text;
    by_term jsonb;  -- {term or word: the steps that it fills}
    open_steps int[];
    steps pgir._step[] := parsed.steps;
    settings pgir._clause[] := parsed.clauses;
    has_lone_word boolean;
BEGIN
    SELECT jsonb_object_agg(key, numbers) FILTER (WHERE key IS NOT NULL),
           min(numbers) FILTER (WHERE key IS NULL),
           bool_or(is_lone) AND (@store@._analysis()).stemmer IS NOT NULL
    INTO by_term, open_steps, has_lone_word
    FROM (SELECT CASE WHEN NOT pgir._is_open(steps[ordinality]) THEN coalesce(' ' || word, term) END AS key,
                 array_agg(ordinality::int) AS numbers,
                 bool_or(size = 1 AND word IS NULL AND (weight IS NOT NULL OR NOT pgir._is_term_set(term)))
                     AS is_lone
          FROM unnest(steps) WITH ORDINALITY WHERE NOT pgir._is_favourite(word) GROUP BY 1) AS keyed;
    -- Every match must hold a phrase that is the whole query, or one side of its AND.
    SELECT pgir._phrase_pattern(steps, clause, @store@._analysis()) INTO pattern
    FROM (SELECT clause FROM unnest(steps)
          WHERE parsed.tree = to_jsonb(clause) OR parsed.tree -> 'and' @> to_jsonb(clause)
          ORDER BY size DESC LIMIT 1) AS longest;

    RETURN QUERY
    WITH documents AS MATERIALIZED (
        SELECT doc::int, fields, @store@._pins(permit, fields) AS pinned
        FROM unnest(ids) WITH ORDINALITY AS given (key, doc),
             LATERAL (SELECT fields FROM @store@._source_at(key) LIMIT 1) AS found
        WHERE pattern IS NULL OR lower(array_to_string(fields, ' ') COLLATE "C") ~ pattern
    ),
    words AS MATERIALIZED (
        SELECT doc, field, place, word, pgir._term(ltrim(word, '+'), @store@._analysis(pinned)) AS term
        FROM documents, pgir._placed_words(fields, @store@._analysis(), for_phrases => true)
    ),
    hits AS (
        SELECT doc, field, place, last, (steps[number::int]) AS step
        FROM (SELECT doc, field, place, place AS last, jsonb_array_elements_text(
                         coalesce(by_term -> (' ' || word), '[]') || coalesce(by_term -> term, '[]')
                         || coalesce(by_term -> plain_term, '[]')
                         || coalesce(by_term -> (' ' || nullif(ltrim(word, '+'), word)), '[]')) AS number
              FROM (SELECT *, CASE WHEN NOT pgir._is_ascii(word) THEN
                               pgir._term(pgir._plain(word, @store@._analysis()), @store@._analysis()) END
                                   AS plain_term
                    FROM words OFFSET 0) AS folded
              WHERE by_term ?| ARRAY[term, plain_term, ' ' || word, ' ' || ltrim(word, '+')]
              UNION ALL
              SELECT doc, field, place, place, number::text
              FROM unnest(open_steps) AS number, LATERAL (SELECT steps[number] AS step OFFSET 0) AS open,
                  words
              WHERE pgir._fills(step, ltrim(word, '+'), term, @store@._analysis())
              UNION ALL
              -- An extra term has no place, so it can fill only a clause of one word.
              SELECT doc, field, 0, 0, number
              FROM documents, generate_series(1, cardinality(fields)) AS field,
                   LATERAL (SELECT term FROM pgir._extra_terms(fields[field], @store@._analysis(pinned))
                            UNION ALL
                            SELECT pgir._whole_field_term(fields[field], @store@._analysis())) AS extras,
                   LATERAL (SELECT jsonb_array_elements_text(by_term -> term)
                            UNION ALL
                            SELECT open::text FROM unnest(open_steps) AS open
                            WHERE (steps[open]).word IS NULL
                              AND pgir._fills(steps[open], term, term, @store@._analysis()))
                                  AS filled (number)
              WHERE has_lone_word AND (steps[number::int]).size = 1
                AND (settings[(steps[number::int]).clause]).distance IS NULL
              UNION ALL
              -- A bigram that has synonyms is matched by its term, and not a character at a time.
              SELECT doc, field, place - 1, place,
                     jsonb_array_elements_text(by_term -> pgir._term(bigram, @store@._analysis()))
              FROM (SELECT doc, field, place, word,
                           right(lag(word) OVER in_order, 1) || substr(word, 2) AS bigram
                    FROM words WINDOW in_order AS (PARTITION BY doc, field ORDER BY place)) AS paired
              WHERE (@store@._analysis()).custom -> 'synonyms' <> '{}' AND word ^@ '+'
                AND pgir._has_synonyms(bigram, @store@._analysis())) AS filled
    ),
    spans AS MATERIALIZED (
        SELECT doc, field, (step).clause, (step).side, place - (step).place + 1 AS first, max(last) AS last
        FROM hits WHERE ((settings[(step).clause]).field <> field) IS NOT TRUE
        GROUP BY 1, 2, 3, 4, 5 HAVING count(DISTINCT place) = max((step).size)
    ),
    matched AS (
        SELECT doc, field, clause FROM spans WHERE (settings[clause]).distance IS NULL
        UNION
        SELECT doc, field, clause
        FROM (SELECT doc, field, clause, side, first, (settings[clause]).distance,
                     -- The nearest span of the other side that ends before this one starts.
                     max(last) FILTER (WHERE side = 1 AND is_end) OVER before AS last_of_1,
                     max(last) FILTER (WHERE side = 2 AND is_end) OVER before AS last_of_2, is_end
              FROM spans, (VALUES (false), (true)) AS edges (is_end)
              WHERE (settings[clause]).distance IS NOT NULL
              WINDOW before AS (PARTITION BY doc, field, clause
                                ORDER BY CASE WHEN is_end THEN last ELSE first END, is_end)) AS neighboured
        WHERE NOT is_end AND first - CASE side WHEN 1 THEN last_of_2 ELSE last_of_1 END <= distance
    )
    SELECT ids[doc], coalesce(found.clauses, '{}')
    FROM generate_series(1, cardinality(ids)) AS doc
    FULL JOIN (SELECT doc, array_agg(DISTINCT clause) AS clauses FROM matched GROUP BY doc) AS found
        USING (doc);
END
$$;

-- A light reading for a query that is one phrase. What it cannot settle is "doubtful".
CREATE OR REPLACE FUNCTION _phrase_verdicts(parsed _parsed, ids _key[], OUT held _key[], OUT doubtful _key[])
LANGUAGE plpgsql STABLE AS $$
DECLARE
    longest CONSTANT int := 20000;  -- past so many bytes, its copying adds up
    anchor int;
    start text;
    step pgir._step;
    keys text[];
    document record;
    field text;
    verdict boolean;
BEGIN
    FOREACH step IN ARRAY parsed.steps LOOP
        -- A step with both a term and a spelling needs the full reading.
        keys := array_append(keys, CASE WHEN num_nulls(step.word, step.term) = 1
                                        THEN pgir._phrase_key(step.word, step.term) ELSE '*' END);
        -- The longest term is likely the rarest.
        IF anchor IS NULL OR length(step.term) > coalesce(length(parsed.steps[anchor].term), 0) THEN
            anchor := cardinality(keys);
            start := coalesce(step.word, pgir._word_start(step.term, @store@._analysis()));
        END IF;
    END LOOP;
    IF (start || array_to_string(keys, '') ~ '^[a-z0-9 ]+$') IS NOT TRUE THEN
        doubtful := ids;
        RETURN;
    END IF;
    FOR document IN SELECT id, fields FROM @store@._source_among(ids::KEY_TYPE[]) LOOP
        verdict := false;
        FOREACH field IN ARRAY document.fields LOOP
            verdict := verdict OR CASE WHEN (octet_length(field) > longest) IS NOT TRUE THEN
                pgir._holds_phrase(field, anchor, start, keys, @store@._analysis()) END;
        END LOOP;
        IF verdict THEN
            held := array_append(held, document.id::@store@._key);
        ELSIF verdict IS NULL THEN
            doubtful := array_append(doubtful, document.id::@store@._key);
        END IF;
    END LOOP;
END
$$;

-- The same for a query in which only spellings are in doubt.
CREATE OR REPLACE FUNCTION _spelling_verdicts(
    parsed _parsed, ids _key[], OUT held _key[], OUT doubtful _key[]
)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    patterns text[] := pgir._spelling_patterns(parsed, pgir._ascii_breaks(@store@._analysis()));
    needed text[];
    document record;
    pattern text;
    verdict boolean;
BEGIN
    IF patterns IS NULL THEN
        doubtful := ids;
        RETURN;
    END IF;
    needed := (SELECT spellings.patterns FROM pgir._needed_spellings(parsed) AS spellings);
    FOR document IN SELECT id, lower(pgir._typewritten(' ' || array_to_string(fields, ' ') || ' ')) AS lowered
                    FROM @store@._source_among(ids::KEY_TYPE[]) LOOP
        CONTINUE WHEN pgir._is_ascii(document.lowered) AND NOT document.lowered LIKE ANY (needed);
        FOREACH pattern IN ARRAY patterns LOOP
            verdict := pgir._term(substring(document.lowered FROM pattern), @store@._analysis()) IS NOT NULL;
            EXIT WHEN NOT verdict;
        END LOOP;
        IF verdict THEN
            held := array_append(held, document.id::@store@._key);
        ELSE
            doubtful := array_append(doubtful, document.id::@store@._key);
        END IF;
    END LOOP;
END
$$;

-- Those of some documents that match, by reading them. All must be in the query's "possible" selection.
CREATE OR REPLACE FUNCTION _satisfying(permit _permit, parsed _parsed, ids _key[]) RETURNS _key[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    size int := parsed.steps[1].size;
    light record;
    held @store@._key[] := '{}';
BEGIN
    IF pgir._word_start('a', @store@._analysis()) IS NOT NULL AND NOT @store@._needs_pins() THEN
        light := CASE WHEN parsed.tree = '1' AND size > 1 AND size = cardinality(parsed.steps)
                           AND parsed.clauses[1].field IS NULL
                      THEN @store@._phrase_verdicts(parsed, ids)
                      ELSE @store@._spelling_verdicts(parsed, ids) END;
        held := held || light.held;
        ids := light.doubtful;
    END IF;
    IF cardinality(ids) > 0 THEN
        held := held || ARRAY(
            SELECT unnest(alike)
            FROM (SELECT clauses, array_agg(id) AS alike FROM @store@._matched_clauses(permit, parsed, ids)
                  GROUP BY clauses OFFSET 0) AS grouped
            WHERE (pgir._verdict(parsed.tree, clauses, NULL)).is_match);
    END IF;
    RETURN held;
END
$$;
