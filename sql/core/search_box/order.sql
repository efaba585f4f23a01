-- What the order of its words adds to the score of a row in a search box. The *leaders*, the best rows by the
-- model's score, are read for it.

CREATE OR REPLACE FUNCTION _token_count(field_terms text) RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN cardinality(string_to_array(field_terms COLLATE "C", ' ')) - 2;

-- Short rows are told apart by order alone, and are quick to read. So there are more leaders if rows are short.
CREATE OR REPLACE FUNCTION _leader_count(statistics _statistics) RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN greatest(20, least(200, floor(2000 * (statistics).documents / greatest((statistics).tokens, 1))));

-- Where some documents have a box's words, and what that way of having each counts for.
CREATE OR REPLACE FUNCTION _box_hits(documents _document[], uses _use[], analyzer _analyzer_settings)
RETURNS TABLE (document int, field int, place int, word int, weight float8, term text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH ways AS MATERIALIZED (
        SELECT word, weight, leaf, (leaf).words[1].terms, (leaf).words[1].starts, cardinality((leaf).words) AS size
        FROM unnest(uses) WHERE (leaf).words IS NOT NULL
    ),
    numbered AS MATERIALIZED (
        SELECT ordinality::int AS document, terms, extras FROM unnest(documents) WITH ORDINALITY
    ),
    -- Most tokens fill no word, and are passed over at little cost.
    tokens AS MATERIALIZED (
        SELECT document, field, place, term COLLATE "C" FROM numbered, _tokens(terms, NULL, extras)
        WHERE (term COLLATE "C" IN (SELECT unnest(terms) FROM ways WHERE size = 1)
               OR term COLLATE "C" ^@ ANY (ARRAY(SELECT unnest(starts) FROM ways))) IS TRUE
    )
    SELECT document, field, place, word, weight, term
    FROM ways JOIN tokens ON term = ANY (terms) OR term ^@ ANY (starts) WHERE size = 1
    UNION ALL
    SELECT document, (first >> 32)::int, (generate_series(first, last) - (first >> 32 << 32))::int, word, weight, NULL
    FROM (SELECT word, weight, leaf, (_literals(leaf))[1] AS literal FROM ways WHERE size > 1 OFFSET 0) AS phrases,
         LATERAL (SELECT * FROM numbered WHERE strpos(terms, literal) > 0 OFFSET 0) AS holders,
         _hits(leaf, terms, NULL, NULL, analyzer), _spans(leaf, numbers, positions);
END;

-- The four parts of each document's bonus. A document with no hit has no row.
CREATE OR REPLACE FUNCTION _bonuses(documents _document[], uses _use[], analyzer _analyzer_settings)
RETURNS TABLE (id text, words float8, pairs float8, start float8, coverage float8)
LANGUAGE plpgsql STABLE ROWS 100 SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    for_a_word CONSTANT float8 := coalesce(current_setting('tune.word', true)::float8, 6);
    for_a_pair CONSTANT float8 := coalesce(current_setting('tune.pair', true)::float8, 4);
    for_the_start CONSTANT float8 := coalesce(current_setting('tune.start', true)::float8, 4);
    for_a_whole_field CONSTANT float8 := coalesce(current_setting('tune.field', true)::float8, 6);
BEGIN
    RETURN QUERY
    WITH hits AS MATERIALIZED (
        SELECT document, field, place, word, weight FROM _box_hits(documents, uses, analyzer)
    ),
    -- Two words that a row has as one stand at the same place.
    by_word AS (
        SELECT document, max(weight) AS weight, bool_or(word = 1 AND place = 1) AS is_at_start,
               bool_or(((document, field, word - 1, place - 1) IN (SELECT document, field, word, place FROM hits)
                        OR (document, field, word - 1, place) IN (SELECT document, field, word, place FROM hits))
                       IS TRUE) AS follows
        FROM hits GROUP BY document, word
    ),
    by_field AS (
        SELECT document, count(DISTINCT place)::float8
               / greatest(_token_count(split_part(documents[document].terms, chr(10), field)), 1) AS share
        FROM hits GROUP BY document, field
    )
    SELECT documents[document].id COLLATE "default", _rounded(for_a_word * sum(_rounded(weight))),
           for_a_pair * count(*) FILTER (WHERE follows), for_the_start * count(*) FILTER (WHERE is_at_start),
           _rounded(for_a_whole_field * max(share))
    FROM (SELECT document, weight, is_at_start, follows, NULL::float8 AS share FROM by_word
          UNION ALL
          SELECT document, NULL, NULL, NULL, share FROM by_field) AS parts
    GROUP BY document;
END
$$;

-- How a document reads a box's required words: which it has only as a guess, and which not at all.
CREATE OR REPLACE FUNCTION _corrections_in(
    document _document, box _search_box, analyzer _analyzer_settings, OUT corrected jsonb, OUT dropped text[]
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan SET jit = off AS $$
BEGIN
    SELECT jsonb_object_agg(typed, written) FILTER (WHERE weight = _credit('guessed')),
           array_agg(typed ORDER BY number) FILTER (WHERE weight IS NULL)
    INTO corrected, dropped
    FROM (SELECT DISTINCT ON (number) number, box.words[number].written AS typed, weight, token.word AS written
          FROM unnest(box.required) AS number
          LEFT JOIN _box_hits(ARRAY[document], box.uses, analyzer) AS hit ON hit.word = number
          LEFT JOIN _tokens(document.terms, document.spellings, document.extras) AS token
              ON token.field = hit.field AND (token.place = hit.place OR hit.place IS NULL AND token.term = hit.term)
          ORDER BY number, weight DESC, hit.field, hit.place) AS best;
END
$$;
