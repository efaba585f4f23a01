-- Searching in the query language. The posting lists narrow the documents down; where they cannot
-- decide (a phrase, a field, a spelling), the best of those are read again until enough have passed.

-- Parses a query, and puts the index's words in place of each wildcard and fuzzy word.
CREATE OR REPLACE FUNCTION _read_query(query text) RETURNS _parsed
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET jit = off
AS $$
DECLARE
    parsed _parsed := _parse_query(query, CASE WHEN strpos(query, ':') > 0 THEN _field_names() END,
                                   _analysis());
    step _step;
    loose jsonb;
    pattern text;
    most int;
    spellings text[];
    expanded int := 0;
BEGIN
    IF (query ~ '[*~]') IS NOT TRUE THEN
        RETURN parsed;
    END IF;
    IF (SELECT count(*) FROM unnest(parsed.steps) WHERE word ~ '[*~]') > 50 THEN
        RAISE program_limit_exceeded USING MESSAGE = 'the limit is 50 wildcards and fuzzy words in a query';
    END IF;
    loose := _loose_counts();
    FOR step IN SELECT * FROM unnest(parsed.steps) WHERE word ~ '[*~]' LOOP
        pattern := _plain(split_part(step.word, '~', 1), (_analysis()).folds);
        IF strpos(pattern, '*') > 0 THEN
            most := NULL;
            spellings := ARRAY(
                SELECT word
                FROM _vocabulary(ARRAY[CASE WHEN pattern ~ '^[^*]{2}' OR pattern !~ '[^*]{3}$'
                                            THEN '$' || left(split_part(pattern, '*', 1), 2)
                                            ELSE right(pattern, 3) || '$' END],
                                 length(replace(pattern, '*', '')), 1000, loose)
                WHERE plain COLLATE "C" LIKE replace(replace(pattern, '_', E'\\_'), '*', '%'));
        ELSE
            most := CASE WHEN length(pattern) > 100 THEN 0
                         WHEN step.word ~ '[0-9]$' THEN right(step.word, 1)::int
                         WHEN length(pattern) > 5 THEN 2 WHEN length(pattern) > 2 THEN 1 ELSE 0 END;
            spellings := _words_within(pattern, most, loose);
        END IF;
        expanded := expanded + cardinality(spellings);
        IF expanded > 10000 THEN
            RAISE program_limit_exceeded USING
                MESSAGE = format('%s stands for too many words: the limit for a query is 10,000', step.word),
                HINT = 'Spell out more of it.';
        END IF;
        -- The step itself stays, matching nothing, in case no word does.
        parsed.steps := array_remove(parsed.steps, step) || ARRAY(
            SELECT ROW(step.clause, step.side, step.place, step.size, term, word,
                       -- A rare misspelling must not outrank the word that was asked for.
                       step.weight * CASE WHEN most IS NULL OR word = pattern THEN 1 ELSE 0.5 END)::_step
            FROM (SELECT word, term FROM _real_words(spellings, loose)
                  UNION ALL
                  SELECT step.word, '') AS found);
    END LOOP;
    RETURN parsed;
END
$$;

CREATE OR REPLACE FUNCTION _words_within(typed text, most int, loose jsonb) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        WITH near AS MATERIALIZED (
            SELECT * FROM _vocabulary('{$}', length(typed) - most, length(typed) + most, loose)
            WHERE CASE WHEN most = 0 OR length(plain) > 200 THEN plain = typed
                       -- Each edit brings in at most one new letter, and a swap is two plain edits.
                       WHEN length(translate(plain, typed, '')) <= most
                           THEN _levenshtein(typed, plain, 2 * most) <= 2 * most END
        )
        SELECT word FROM near
        WHERE plain = typed OR plain IN (
            SELECT d.word FROM _distances(left(typed, 100), ARRAY(SELECT plain FROM near WHERE most > 0),
                                          most) AS d
            WHERE distance <= most));
END
$$;

-- Slots that hold at least the stored matches; NULL if that could be any. They are exactly the matches
-- when every clause is plain.
CREATE OR REPLACE FUNCTION _candidate_slots(parsed _parsed) RETURNS int[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    sets _int_list[];
    each record;
BEGIN
    FOR each IN
        SELECT clause, every(is_plain) AS is_plain, _intersection(slots ORDER BY cardinality(slots)) AS slots
        FROM (SELECT clause, every(_is_plain(step, parsed.clauses[clause])) AS is_plain,
                     CASE WHEN count(term) > 0 THEN _united(array_agg(term)) END AS slots
              FROM unnest(parsed.steps) AS step GROUP BY clause, side, place) AS places
        GROUP BY clause
    LOOP
        -- Under NOT, a clause may rule out only the documents that surely match it.
        sets[each.clause] := CASE WHEN (parsed.clauses[each.clause]).negated AND NOT each.is_plain THEN '{}'
                                  ELSE each.slots END;
    END LOOP;
    RETURN (SELECT members FROM _evaluate(parsed.tree, sets) WHERE NOT inverted);
END
$$;

-- The stored documents that hold any of these terms.
CREATE OR REPLACE FUNCTION _united(terms text[]) RETURNS int[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    IF cardinality(terms) < 8 THEN
        RETURN (SELECT coalesce(_union(_edited(slots, stale, NULL)), '{}') FROM _lists
                WHERE term = ANY (terms));
    END IF;
    -- One sort, where merging each list into the rest would be quadratic.
    RETURN _distinct(_sorted(ARRAY(SELECT unnest(_edited(slots, stale, NULL)) FROM _lists
                                   WHERE term = ANY (terms))));
END
$$;

-- Those of some documents that match, by reading them.
CREATE OR REPLACE FUNCTION _satisfying(parsed _parsed, ids KEY_TYPE[]) RETURNS KEY_TYPE[]
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET jit = off SET work_mem = '64MB'
AS $$
#variable_conflict use_column
DECLARE
    sets _int_list[];
    pattern text;
    -- {term or word: the steps that it fills}
    by_term jsonb := (SELECT jsonb_object_agg(key, numbers)
                      FROM (SELECT coalesce(' ' || word, term) AS key, array_agg(ordinality) AS numbers
                            FROM unnest(parsed.steps) WITH ORDINALITY GROUP BY 1) AS keyed);
    steps _step[] := parsed.steps;
    clauses _clause[] := parsed.clauses;
    is_ascii_query boolean := (SELECT every(_is_ascii(concat(term, word))) FROM unnest(steps));
    has_characters boolean := EXISTS (SELECT FROM unnest(steps) WHERE term ~ ('^[' || _cjk() || ']$'));
BEGIN
    -- Every match must hold a phrase that is the whole query, or one side of its AND.
    SELECT _phrase_pattern(steps, clause, _analysis()) INTO pattern
    FROM unnest(steps) WHERE parsed.tree = to_jsonb(clause) OR parsed.tree -> 'and' @> to_jsonb(clause)
    ORDER BY size DESC LIMIT 1;

    WITH documents AS MATERIALIZED (
        SELECT doc::int, fields
        FROM unnest(ids) WITH ORDINALITY AS given (key, doc),
             LATERAL (SELECT fields FROM _source WHERE id = key LIMIT 1) AS found,
             LATERAL (SELECT array_to_string(fields, ' ') AS whole OFFSET 0) AS joined
        WHERE CASE WHEN pattern IS NULL OR whole ~* pattern THEN true
                   WHEN _is_ascii(whole) THEN false
                   ELSE NOT is_ascii_query OR _roughly_ascii(whole) COLLATE "C" ~ pattern END
    ),
    hits AS (
        SELECT doc, field, place, (steps[number::int]) AS step
        FROM (SELECT doc, field, place, jsonb_array_elements_text(
                         coalesce(by_term -> (' ' || word), '[]')
                             || coalesce(by_term -> _term(word, _analysis()), '[]')
                         || CASE WHEN has_characters AND (_analysis()).stemmer IS NOT NULL
                                 THEN _character_steps(word, steps) ELSE '[]' END) AS number
              FROM documents, _placed_words(fields, _analysis())) AS filled
    ),
    spans AS MATERIALIZED (
        SELECT doc, field, (step).clause, (step).side, place - (step).place + 1 AS first, max(place) AS last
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
    SELECT _concatenation(ARRAY[coalesce(docs, '{}')::_int_list] ORDER BY clause) INTO sets
    FROM generate_series(1, cardinality(clauses)) AS clause
    LEFT JOIN (SELECT clause, _distinct(_sorted(array_agg(doc))) AS docs FROM matched
               WHERE (clauses[clause]).runs IS NULL OR (
                   SELECT every(strpos(normalize(fields[field], NFKC), run) > 0) IS NOT FALSE
                   FROM unnest((clauses[clause]).runs) AS run, _source WHERE id = ids[doc])
               GROUP BY clause) AS found USING (clause);

    RETURN ARRAY(
        SELECT ids[unnest(CASE WHEN inverted
                          THEN _edited(ARRAY(SELECT generate_series(1, cardinality(ids))), members, NULL)
                               ELSE members END)]
        FROM _evaluate(parsed.tree, sets));
END
$$;

-- The matches that hold none of the terms that score, as under NOT, or for a phrase of stop words.
CREATE OR REPLACE FUNCTION _unscored(parsed _parsed, filter jsonb, among KEY_TYPE[], wanted bigint)
RETURNS KEY_TYPE[]
LANGUAGE plpgsql STABLE
SET enable_seqscan = on SET enable_bitmapscan = on SET enable_nestloop = off
AS $$
#variable_conflict use_column
DECLARE
    is_termless boolean := EXISTS (SELECT FROM unnest(parsed.steps) GROUP BY clause HAVING count(term) = 0);
    lot record;
    found KEY_TYPE[] := '{}';
BEGIN
    FOR lot IN
        WITH holders AS (
            SELECT id, bool_or(term = ANY (terms)) AS scores FROM _postings_by_term, _scoring_terms(parsed)
            WHERE term = ANY (ARRAY(SELECT term FROM unnest(parsed.steps))) GROUP BY id
        )
        SELECT array_agg(id) FILTER (WHERE scores IS NULL AND NOT is_termless) AS sure,
               array_agg(id) FILTER (WHERE NOT scores OR is_termless) AS unsure
        FROM (SELECT id, scores, row_number() OVER (ORDER BY id::_key) / 2000 AS number
              FROM (SELECT unnest(_passing(coalesce(filter, '{}'),
                                           CASE WHEN _is_given(among) THEN coalesce(among, '{}') END)) AS id
                   ) AS allowed
              LEFT JOIN holders USING (id)
              WHERE scores IS NOT TRUE) AS numbered
        GROUP BY number ORDER BY number
    LOOP
        found := found || lot.sure || _satisfying(parsed, lot.unsure);
        EXIT WHEN cardinality(found) >= wanted;
    END LOOP;
    RETURN found;
END
$$;

CREATE OR REPLACE FUNCTION _query_search(
    query text, given_terms text[], k bigint, model ranking, filter jsonb, among KEY_TYPE[], skip bigint
) RETURNS TABLE (rank bigint, id KEY_TYPE, score float8)
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
DECLARE
    parsed _parsed := _read_query(query);
    wanted bigint := least(k, 1000000000) + least(skip, 1000000000);
    asked record;
    candidates int[];
    -- Whether a hit from among the candidates is sure to match.
    is_decided boolean := false;
    depth bigint;
    hit record;
    checked int := 0;
    lot int;
    logged KEY_TYPE[];
    passing KEY_TYPE[] := '{}';
    unscored KEY_TYPE[];
BEGIN
    IF given_terms IS NOT NULL THEN
        PERFORM _refuse('terms are not a query: use mode any or all');
    END IF;
    SELECT * INTO asked FROM _scoring_terms(parsed);
    IF parsed.tree IS NOT NULL AND NOT row_security_active(_table()) AND model.name <> 'tfidf' THEN
        candidates := _candidate_slots(parsed);
        is_decided := candidates IS NOT NULL AND NOT EXISTS (
            SELECT FROM unnest(parsed.steps) AS step WHERE NOT _is_plain(step, parsed.clauses[clause]));
    END IF;

    depth := wanted * CASE WHEN is_decided THEN 1 ELSE 3 END;
    LOOP
        SELECT coalesce(array_agg(id), '{}') AS ids, array_agg(score) AS scores INTO hit
        FROM _search(NULL, asked.terms, asked.weights, depth, model, 'any', filter, among, 0, candidates);
        IF is_decided THEN
            -- The candidates say nothing of the documents in the log.
            logged := ARRAY(SELECT unnest(hit.ids) INTERSECT SELECT id::KEY_TYPE FROM _entries);
            passing := CASE WHEN logged = '{}' THEN hit.ids
                            ELSE ARRAY(SELECT unnest(hit.ids) EXCEPT SELECT unnest(logged))
                                 || _satisfying(parsed, logged) END;
        END IF;
        WHILE NOT is_decided AND checked < cardinality(hit.ids) AND cardinality(passing) < wanted LOOP
            -- Read as many as the rate so far says are still needed.
            lot := least(2000, cardinality(hit.ids) - checked,
                         ceil((wanted - cardinality(passing)) * (checked + 1.0)
                              / (cardinality(passing) + 1)));
            passing := passing || _satisfying(parsed, hit.ids[checked + 1:checked + lot]);
            checked := checked + lot;
        END LOOP;
        EXIT WHEN cardinality(passing) >= wanted OR cardinality(hit.ids) < depth;
        depth := 16 * depth;
    END LOOP;

    IF cardinality(passing) < wanted AND _may_match_unscored(parsed) THEN
        unscored := _unscored(parsed, filter, among, wanted - cardinality(passing));
    END IF;
    RETURN QUERY
    SELECT row_number() OVER (ORDER BY place, id::_key), id, score
    FROM (SELECT * FROM unnest(hit.ids, hit.scores) WITH ORDINALITY AS hits (id, score, place)
          WHERE (id IN (SELECT unnest(passing))) IS TRUE  -- hashed, whatever the planner expects
          UNION ALL
          SELECT unnest(unscored), least(0, hit.scores[cardinality(hit.ids)]), NULL) AS found
    OFFSET skip LIMIT k;
END
$$;
