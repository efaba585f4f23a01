-- The passage of a result that shows why it matched.

CREATE OR REPLACE FUNCTION _cut_field(field text, OUT gaps text[], OUT pieces text[])
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    shown text COLLATE "C" := ' ' || _visible_text(field, _analysis()) || ' ';
BEGIN
    IF _splits_plainly(shown, _analysis()) THEN
        gaps := regexp_split_to_array(shown, '[^' || _word_breaks(_analysis()) || ']+');
        pieces := (regexp_split_to_array(shown, '[' || _word_breaks(_analysis()) || ']+'))[2:];
    ELSE
        SELECT array_agg(parts[1]), array_agg(parts[2]) INTO gaps, pieces
        FROM regexp_matches(shown, _piece_pattern(_analysis()), 'g') AS parts WHERE parts <> '{"",""}';
    END IF;
    gaps[1] := substr(gaps[1], 2);
    gaps[cardinality(gaps)] := left(gaps[cardinality(gaps)], -1);
END
$$;

-- The pieces that fill some of a query's steps. "wanted" is {a term, or a space and a spelling: its steps}.
CREATE OR REPLACE FUNCTION _filled_steps(gaps text[], pieces text[], wanted jsonb, pinned _analyzer_settings)
RETURNS TABLE (place int, step int, is_extra boolean)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT place, jsonb_array_elements(steps)::int, is_extra
    FROM (SELECT place, _is_extra(word) AS is_extra, coalesce(wanted -> _term(word, _analysis(pinned)), '[]')
                                                     || coalesce(wanted -> (' ' || word), '[]') AS steps
          FROM (SELECT place, unnest(CASE
                           WHEN NOT in_token AND _is_bare(piece, _analysis()) THEN ARRAY[lower(piece)]
                           ELSE _piece_words(gaps, pieces, place, in_token, _analysis()) END) AS word
                -- A token's whole forms are slow to find, and one that is wanted spells out part of it.
                FROM (SELECT place, piece COLLATE "C",
                             (gap <> ' ' OR next_gap <> ' ') AND (_analysis()).stemmer IS NOT NULL
                             AND ((_analysis()).is_custom OR NOT _is_ascii(piece)
                                  OR strpos((SELECT wanted::text), lower(left(piece COLLATE "C", 3))) > 0
                                  OR strpos((SELECT wanted::text), lower(left(previous COLLATE "C", 3))) > 0)
                                 IS TRUE AS in_token
                      FROM (SELECT generate_series(1, cardinality(pieces)), unnest(gaps), unnest(pieces),
                                   unnest(gaps[2:]), unnest(array_prepend(NULL, pieces)))
                          AS cut (place, gap, piece, next_gap, previous)
                      WHERE piece <> '' OFFSET 0) AS judged) AS words
          OFFSET 0) AS looked_up
    WHERE steps <> '[]';
END;

-- The places of a field's pieces that match, each with a number for the query word that it matches. A word
-- of a phrase counts only where the phrase stands whole, and near enough if it must be near another.
CREATE OR REPLACE FUNCTION _matching_places(
    gaps text[], pieces text[], parsed _parsed, field int, pinned _analyzer_settings,
    OUT places int[], OUT words int[]
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
#variable_conflict use_column
DECLARE
    steps _step[] := parsed.steps;
    clauses _clause[] := parsed.clauses;
    wanted jsonb;
    is_positional boolean;
    positions int[];
    extras boolean[];
BEGIN
    SELECT jsonb_object_agg(key, numbers), bool_or(has_place) INTO wanted, is_positional
    FROM (SELECT coalesce(' ' || ltrim(word, '+'), term) AS key, array_agg(ordinality) AS numbers,
                 bool_or(size > 1 OR clauses[clause].distance IS NOT NULL) AS has_place
          FROM unnest(steps) WITH ORDINALITY
          WHERE weight IS NOT NULL AND coalesce(clauses[clause].field, field) = field GROUP BY 1) AS keyed
    WHERE key IS NOT NULL;
    SELECT array_agg(place), array_agg(step), array_agg(is_extra) INTO places, words, extras
    FROM _filled_steps(gaps, pieces, wanted, pinned) WHERE wanted IS NOT NULL;
    IF places IS NULL OR NOT is_positional THEN
        RETURN;
    END IF;

    positions := _piece_positions(gaps, pieces);
    WITH spans AS MATERIALIZED (
        SELECT (step).clause, (step).side, positions[place] - (step).place + 1 AS first,
               max(positions[place]) AS last, array_agg(place) AS places, array_agg(number) AS numbers
        FROM (SELECT *, steps[number] AS step
              FROM unnest(places, words, extras) AS hit (place, number, is_extra)) AS filled
        -- An extra word has no position, and a + asks for a character that continues a run.
        WHERE NOT (is_extra AND (step).size > 1) AND ((step).word ^@ '+' AND gaps[place] <> '') IS NOT TRUE
        GROUP BY 1, 2, 3 HAVING count(DISTINCT (step).place) = max((step).size)
    ),
    neighboured AS (
        SELECT *, clauses[clause].distance,
               CASE side WHEN 1 THEN max(last) FILTER (WHERE side = 2) OVER before
                         ELSE max(last) FILTER (WHERE side = 1) OVER before END AS other_before,
               CASE side WHEN 1 THEN max(-first) FILTER (WHERE side = 2) OVER after
                         ELSE max(-first) FILTER (WHERE side = 1) OVER after END * -1 AS other_after
        FROM spans
        WINDOW before AS (PARTITION BY clause ORDER BY first
                          GROUPS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING),
               after AS (PARTITION BY clause ORDER BY -first
                         GROUPS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
    )
    SELECT array_agg(place), array_agg(number) INTO places, words
    FROM (SELECT unnest(places) AS place, unnest(numbers) AS number FROM neighboured
          WHERE distance IS NULL OR first - other_before BETWEEN 1 AND distance
             OR other_after - last BETWEEN 1 AND distance) AS kept;
END
$$;

-- Where the passage with the most distinct query words starts, and how good it is.
CREATE OR REPLACE FUNCTION _best_window(places int[], numbers int[], size int, words int)
RETURNS TABLE (first int, distinct_words int, matches int)
LANGUAGE sql IMMUTABLE
BEGIN ATOMIC
    SELECT greatest(1, least(place - (words - (last - place + 1)) / 2, size - words + 1)),
           cardinality(_distinct(_sorted(filled))) AS distinct_words, cardinality(filled) AS matches
    FROM (SELECT place, max(place) OVER ahead AS last, array_agg(number) OVER ahead AS filled
          FROM (SELECT place, min(number) AS number FROM unnest(places, numbers) AS hit (place, number)
                GROUP BY place) AS hits
          WINDOW ahead AS (ORDER BY place RANGE BETWEEN CURRENT ROW AND words - 1 FOLLOWING)) AS windows
    ORDER BY distinct_words DESC, matches DESC, last - place, place LIMIT 1;
END;

-- The best passage of some fields. A field with no other match still matches if it is just "title", as a name
-- of stop words does.
CREATE OR REPLACE FUNCTION _best_passage(
    fields text[], only_field int, parsed _parsed, title text, pinned _analyzer_settings,
    words int, marks text[], html boolean
) RETURNS text
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    cut record;
    hits record;
    size int;
    found_window record;
    -- The most distinct words, then the most matches, then the longest field.
    merit int[];
    best_merit int[] := '{}';
    passage text := '';
BEGIN
    FOR number IN coalesce(only_field, 1) .. coalesce(only_field, cardinality(fields)) LOOP
        CONTINUE WHEN fields[number] IS NULL;
        cut := _cut_field(fields[number]);
        size := cardinality(cut.pieces) - 1;
        hits := _matching_places(cut.gaps, cut.pieces, parsed, number, pinned);
        IF hits.places IS NULL
           AND _whole_field_term(fields[number], _analysis()) = _whole_field_term(title, _analysis()) THEN
            hits.places := ARRAY(SELECT generate_series(1, size));
            hits.words := hits.places;
        END IF;
        SELECT * INTO found_window FROM _best_window(hits.places, hits.words, size, words);
        merit := ARRAY[coalesce(found_window.distinct_words, 0), coalesce(found_window.matches, 0), size];
        IF merit > best_merit THEN
            best_merit := merit;
            passage := _marked_passage(cut.gaps, cut.pieces, _sorted(hits.places),
                                       coalesce(found_window.first, 1), words, marks, html);
        END IF;
    END LOOP;
    RETURN passage;
END
$$;

-- A query of plain words, as a clause for each term.
CREATE OR REPLACE FUNCTION _plain_steps(query text, pinned _analyzer_settings) RETURNS _parsed
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    word text;
    steps _step[];
BEGIN
    FOREACH word IN ARRAY coalesce(_query_words(query, _analysis(pinned)), '{}') LOOP
        steps := array_append(steps, ROW(1, 1, 1, 1, _term(word, _analysis(pinned)), NULL, 1)::_step);
    END LOOP;
    RETURN ROW(NULL, NULL, steps)::_parsed;
END
$$;

CREATE OR REPLACE FUNCTION snippet(
    query text, id KEY_TYPE, mode text DEFAULT 'any', words int DEFAULT 30, field text DEFAULT NULL,
    html boolean DEFAULT true, start_mark text DEFAULT NULL, stop_mark text DEFAULT NULL
) RETURNS text
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET jit = off
AS $$
DECLARE
    texts text[];
    only_field int;
    pinned pgir._analyzer_settings;
    parsed pgir._parsed;
    marks text[] := ARRAY[coalesce(start_mark, CASE WHEN html THEN '<mark>' ELSE '[' END),
                          coalesce(stop_mark, CASE WHEN html THEN '</mark>' ELSE ']' END)];
BEGIN
    IF @store@._check_usable() AND pgir._check_search(query, pgir.bm25(), mode)
       AND (words BETWEEN 1 AND 1000 AND html IS NOT NULL) IS NOT TRUE THEN
        PERFORM pgir._refuse(format('words must be 1 to 1000 and html true or false, not %L and %L',
                                    words, html));
    ELSIF field IS NOT NULL THEN
        only_field := array_position(@store@._field_names(), field);
        IF only_field IS NULL THEN
            PERFORM pgir._refuse(format('%L is not one of the fields %s', field, @store@._field_names()));
        END IF;
    END IF;
    SELECT fields INTO texts FROM @store@._source_at(snippet.id);
    IF NOT FOUND THEN
        RETURN NULL;
    ELSIF @store@._needs_pins() THEN
        pinned := @store@._pins(@store@._permit(), texts || query);
    END IF;
    IF mode IN ('any', 'all') AND NOT @store@._uses_synonyms() THEN
        parsed := @store@._plain_steps(query, pinned);
    ELSE
        parsed := @store@._parsed_for_text(@store@._permit(), query, mode, texts);
    END IF;
    RETURN @store@._best_passage(
        texts, only_field, parsed, CASE WHEN mode <> 'query' THEN query END, pinned, words, marks, html);
END
$$;
COMMENT ON FUNCTION snippet
    IS 'A document''s best passage, with the matches marked. As HTML, the text is escaped.';
