-- From a parsed query to a request.

-- What a repeated term's n-th heaviest use counts for. With k3 = 0 only the first does; with no limit, all.
CREATE OR REPLACE FUNCTION _repeat_share(model ranking, n float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN n = 1 THEN 1 ELSE _query_weight(model, n) - _query_weight(model, n - 1) END;

-- The steps that score. Those at one place share a "word_number", and "number" is the place of a step's
-- term in the request. Repeats of a term share that, unless they have alternatives.
CREATE OR REPLACE FUNCTION _scoring_steps(parsed _parsed)
RETURNS TABLE (step int, clause int, word_number int, number int, term text, word text, weight float8)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT step, clause, word_number,
           (dense_rank() OVER (ORDER BY CASE WHEN choices > 1 THEN step END, term))::int, term, word, weight
    FROM (SELECT ordinality::int AS step, clause, term, word, least(weight, 1000000) AS weight,
                 (min(ordinality) OVER same_place)::int AS word_number, count(*) OVER same_place AS choices
          FROM unnest((parsed).steps) WITH ORDINALITY WHERE term IS NOT NULL AND weight IS NOT NULL
          WINDOW same_place AS (PARTITION BY clause, side, place)) AS steps;
END;

-- Under tf-idf the lists know neither groups nor term sets.
CREATE OR REPLACE FUNCTION _needs_text_for_alternatives(request _request, model ranking) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (model).name = 'tfidf' AND ((request).groups IS NOT NULL OR _has_term_sets((request).terms));

CREATE OR REPLACE FUNCTION _request_for(parsed _parsed, model ranking, with_pairs boolean) RETURNS _request
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    clauses record := _clause_selections(parsed, with_pairs);
    nothing jsonb[] := array_fill('[]'::jsonb, ARRAY[coalesce(cardinality(parsed.clauses), 0)]);
    holding jsonb;  -- a ranked document holds one of these
    request _request;
BEGIN
    SELECT coalesce(array_agg(term), '{}'), coalesce(array_agg(weight), '{}'), bool_or(is_weighted),
           CASE WHEN bool_or(first <> number) THEN array_agg(first) END,
           array_agg(CASE WHEN is_spelling THEN nullif(first_spelling, number) END),
           jsonb_agg(term) FILTER (WHERE NOT is_favourite)
    INTO request.terms, request.weights, request.is_weighted, request.groups, request.rarity_from, holding
    FROM (SELECT *, min(number) OVER same_word AS first,
                 min(number) FILTER (WHERE is_spelling) OVER same_word AS first_spelling
          FROM (SELECT number, min(term) AS term, min(word_number) AS word_number,
                       bool_or(_is_favourite(word)) AS is_favourite, bool_or(weight <> 1) AS is_weighted,
                       bool_or(_is_favourite(word) OR _is_term_set(term)) AS is_spelling,
                       -- Unboosted repeats must weigh just what they do in a plain search.
                       CASE WHEN every(weight = 1) THEN _query_weight(model, count(*))
                            ELSE sum(weight * _repeat_share(model, use)) END AS weight
                FROM (SELECT *, row_number() OVER (PARTITION BY number ORDER BY weight DESC) AS use
                      FROM _scoring_steps(parsed)) AS steps
                GROUP BY number) AS terms
          WINDOW same_word AS (PARTITION BY word_number) ORDER BY number) AS grouped;

    request.allows_no_term := _tree_selection(parsed.tree, clauses.unscored, nothing) <> '[]';
    request.possible := _tree_selection(parsed.tree, clauses.possible, clauses.certain);
    request.certain := _tree_selection(parsed.tree, clauses.certain, clauses.possible);
    request.parsed := CASE WHEN request.possible <> request.certain THEN parsed END;
    IF NOT request.allows_no_term AND request.terms <> '{}' THEN
        request.possible := _beyond_holding(request.possible, holding);
        request.certain := CASE WHEN (request.parsed).tree IS NULL THEN request.possible
                                ELSE request.certain END;
    END IF;
    IF NOT _adds_where_held(parsed.tree, true, clauses.possible, clauses.certain)
       OR _needs_text_for_alternatives(request, model) THEN
        request.to_rescore := parsed;
    END IF;
    RETURN request;
END
$$;

-- Matches the commonest queries: plain words with + or - before some, or a phrase of plain words.
CREATE OR REPLACE FUNCTION _simple_query_pattern() RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN replace('^(?:[+-]?W(?: [+-]?W)*|"W(?: W)+")$', 'W', '(?:[A-HJ-Z][a-z]+|[a-z0-9]+)');

-- A short cut for those, since parsing would cost as much as searching. Its terms are NULL where a term is
-- repeated or none scores.
CREATE OR REPLACE FUNCTION _simple_request(
    words text[], terms text[], signs text[], is_phrase boolean, with_pairs boolean
) RETURNS _request
LANGUAGE plpgsql STABLE AS $$
DECLARE
    request pgir._request;
    scoring text[] := '{}';
    excluded text[] := '{}';
    needed jsonb := '[]';
    steps pgir._step[];
BEGIN
    FOR place IN 1 .. cardinality(terms) LOOP
        IF is_phrase THEN
            steps[place] := ROW(1, 1, place, cardinality(terms), terms[place],
                                CASE WHEN terms[place] IS NULL THEN words[place] END, 1);
            IF with_pairs AND place > 1 THEN
                needed := needed || to_jsonb(ARRAY[[pgir._pair_term(
                    pgir._phrase_key(words[place - 1], terms[place - 1]),
                    pgir._phrase_key(words[place], terms[place]))]]);
            END IF;
        END IF;
        IF terms[place] = ANY (scoring) THEN
            RETURN NULL;
        ELSIF terms[place] IS NOT NULL AND signs[place] = '-' THEN
            excluded := array_append(excluded, terms[place]);
        ELSIF terms[place] IS NOT NULL THEN
            scoring := array_append(scoring, terms[place]);
            needed := CASE WHEN signs[place] = '+' THEN needed || to_jsonb(ARRAY[[terms[place]]])
                ELSE needed END;
        END IF;
    END LOOP;
    IF cardinality(scoring) = 0 THEN
        RETURN NULL;
    END IF;
    request.terms := scoring;
    request.weights := array_fill(1::float8, ARRAY[cardinality(scoring)]);
    IF cardinality(scoring) = 1 AND NOT is_phrase THEN
        needed := '[]';  -- every ranked document holds it
    END IF;
    request.possible := nullif(pgir._both(
        CASE WHEN needed <> '[]' THEN jsonb_build_object('and', needed) END,
        pgir._complement(to_jsonb(excluded))), 'true');
    request.certain := CASE WHEN is_phrase THEN '[]' ELSE request.possible END;
    IF is_phrase THEN
        request.parsed := ROW('1', ARRAY[ROW(NULL, NULL, false)::pgir._clause], steps)::pgir._parsed;
    END IF;
    RETURN request;
END
$$;

-- Whether the scores that the lists give are the request's own.
CREATE OR REPLACE FUNCTION _is_ranked_by_lists(request _request) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN _is_decided_by_lists(request) AND ((request).to_rescore).tree IS NULL AND (request).box_mode IS NULL;
