-- What the order of its words adds to the score of a row in a search box. The *leaders*, the best rows by the
-- model's score, are read for it.

-- Short rows are told apart by order alone, and are quick to read. So there are more leaders if rows are short.
CREATE OR REPLACE FUNCTION _leader_count(statistics _statistics) RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN greatest(20, least(100, floor(1000 * (statistics).documents / greatest((statistics).tokens, 1))));

-- Where some documents have a box's words, and what that way of having each counts for. A word that a row has as
-- several has a hit for each "piece". "is_joined" says that the row has it and the word before it as one.
--
-- A row has a word *as written* if it has the same letters, and *another form* if only the stemmer ties the two, as
-- it does boot to boots.
CREATE OR REPLACE FUNCTION _box_hits(documents _document[], uses _use[], analyzer _analyzer_settings)
RETURNS TABLE (
    document int, field int, place int, word int, piece int, weight float8, spelling text, is_as_written boolean,
    is_other_form boolean, is_joined boolean
)
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH ways AS MATERIALIZED (
        SELECT row_number() OVER () AS nth, word, weight, leaf,
               written IS NULL AND EXISTS (SELECT FROM unnest(uses) AS other
                                           WHERE other.word = use.word - 1 AND other.leaf = use.leaf) AS is_joined
        FROM unnest(uses) AS use WHERE (leaf).words IS NOT NULL
    )
    SELECT document, field, place, word, number, weight, spelling, (letters = typed) IS TRUE,
           weight <> _credit('guessed') AND (letters ^@ typed) IS FALSE, is_joined
    FROM (SELECT *, _plain(spelling, analyzer) AS letters, _plain((leaf).words[number].written, analyzer) AS typed
          FROM (SELECT array_agg(leaf) AS leaves FROM ways) AS wanted,
               _hits(documents, leaves, analyzer) JOIN ways USING (nth)
          WHERE is_match OFFSET 0) AS compared;
END;

-- The parts of each document's bonus. A document with no hit has no row.
CREATE OR REPLACE FUNCTION _bonuses(documents _document[], uses _use[], analyzer _analyzer_settings)
RETURNS TABLE (id text, words float8, pairs float8, best_field float8)
LANGUAGE plpgsql STABLE ROWS 100 SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    points CONSTANT float8 := 6;
    for_the_spelling CONSTANT float8 := 4;
BEGIN
    RETURN QUERY
    WITH hits AS MATERIALIZED (SELECT * FROM _box_hits(documents, uses, analyzer)),
    -- Words stand as they were typed if the difference between place and number is the same for both.
    aligned AS (
        SELECT *, count(place) OVER (PARTITION BY document, field, place - word ORDER BY word
                                     RANGE BETWEEN 2 PRECEDING AND 1 PRECEDING) > 0 OR is_joined AS follows
        FROM hits
    ),
    by_word AS (
        SELECT document, max(points * weight + CASE WHEN is_as_written THEN for_the_spelling ELSE 0 END) AS credit,
               bool_or(follows) AS follows
        FROM aligned GROUP BY document, word
    ),
    -- A field gains if it starts with the first word, by the share that the words cover, and again if it is just
    -- those. A word that it repeats covers one place.
    by_field AS (
        SELECT document, bool_or(word = 1 AND place = 1)::int AS starts,
               bool_or(weight <> _credit('unfinished')) AS has_whole_word,
               least(count(DISTINCT place), count(DISTINCT word * 100 + piece))::float8
               / greatest(_token_count(documents[document].terms, field), 1) AS share
        FROM hits WHERE NOT is_other_form GROUP BY document, field
    )
    SELECT documents[document].id COLLATE "default", sum(_rounded(credit)), points * count(*) FILTER (WHERE follows),
           _rounded(points * coalesce(max(fit), 0))
    FROM (SELECT document, credit, follows, NULL::float8 AS fit FROM by_word
          UNION ALL
          SELECT document, NULL, NULL, starts + share + (starts = 1 AND share = 1 AND has_whole_word)::int FROM by_field) AS parts
    GROUP BY document;
END
$$;

-- How a document reads a box's required words: which it has only as a guess, and which not at all.
CREATE OR REPLACE FUNCTION _corrections_in(
    documents _document[], box _search_box, analyzer _analyzer_settings, OUT corrected jsonb, OUT dropped text[]
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan SET jit = off AS $$
BEGIN
    SELECT jsonb_object_agg(typed, written) FILTER (WHERE weight = _credit('guessed')),
           array_agg(typed ORDER BY number) FILTER (WHERE weight IS NULL)
    INTO corrected, dropped
    FROM (SELECT DISTINCT ON (number) number, box.words[number].written AS typed, weight, spelling AS written
          FROM unnest(box.required) AS number
          LEFT JOIN _box_hits(documents, box.uses, analyzer) AS hit ON hit.word = number
          ORDER BY number, weight DESC, hit.field, hit.place) AS best;
END
$$;
