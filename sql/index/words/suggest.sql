-- "Did you mean".

-- The listed words that look or sound like a typed one. A slip seldom spoils both ends of a word, unless it
-- is so short that they overlap. The starts that sound the same are tried too, as "ph" for "f".
CREATE OR REPLACE FUNCTION _lookalikes(plain text, most int) RETURNS text[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    sound text := _sound(plain);
    grams int[] := _last_gram(plain) || CASE WHEN length(plain) < 4 THEN _grams_within(plain, 1, false) END
        || _start_grams(ARRAY(
            SELECT rpad(left(variant, CASE WHEN length(plain) > 4 THEN 2 ELSE 1 END), 3, '?')
            FROM _swaps(left(plain, 4)) WHERE swaps < 2
            UNION
            SELECT left(start || substr(plain, kept), 2) || '?'
            FROM unnest('{c, f, g, j, k, s, z, ph, kn, wr, ps, wh, ch, n, r, w}'::text[]) AS start,
                 generate_series(2, 3) AS kept
            WHERE start <> left(plain, kept - 1) AND _sound(start || substr(plain, kept)) = sound));
BEGIN
    RETURN ARRAY(
        SELECT DISTINCT word
        FROM _listed_words(grams, length(plain) - least(most, 2), length(plain) + most, '{%}')
        WHERE CASE WHEN length(letters) BETWEEN length(plain) - least(most, 2) AND length(plain) + most
                        AND length(translate(letters, plain, '')) <= greatest(most, 2) + 1 THEN
            CASE _levenshtein(plain, letters, greatest(most, 2) + 1) - greatest(most, 2)
                WHEN 2 THEN false
                -- One edit too many: it may be a swap, or sound the same.
                WHEN 1 THEN _sound(letters) = sound OR translate(letters, plain, '') = ''
                ELSE most > 1 OR _may_be_within(plain, letters, 1) OR _sound(letters) = sound END
        END
          -- The log's words come whatever their grams.
          AND ARRAY[_first_gram(letters), _last_gram(letters)] && grams);
END
$$;

-- The words that someone may have meant by "typed", itself included, with the cost of each slip. The
-- occurrences are NULL for a word that is taken as it stands.
CREATE OR REPLACE FUNCTION _corrections(chosen _chosen_rows[], typed text)
RETURNS TABLE (word text, distance int, cost float8, occurrences bigint)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
#variable_conflict use_column
DECLARE
    plain text := _letters(typed);
    most int := CASE WHEN length(typed) > 7 THEN 3 WHEN length(typed) > 4 THEN 2 ELSE 1 END;
    distances jsonb;  -- by letters
    words text[];
    stop_words text[];
BEGIN
    -- Numbers and unspaced scripts have no spelling to mend.
    IF _term(typed, _analysis()) IS NULL OR length(typed) NOT BETWEEN 2 AND 60 OR typed !~ '[^0-9]'
       OR typed COLLATE "C" ~ ('[' || _unspaced() || ']') THEN
        RETURN QUERY SELECT typed, 0, 0::float8, NULL::bigint;
        RETURN;
    END IF;
    words := _lookalikes(plain, most);
    -- No row need have a stop word for a query to match, so "teh" is mended even where none has "the".
    stop_words := ARRAY(SELECT variant FROM _swaps(typed) WHERE swaps = 1 AND _term(variant, _analysis()) IS NULL);
    SELECT jsonb_object_agg(word, distance) INTO distances
    FROM _distances(plain, ARRAY(SELECT DISTINCT _letters(word) FROM unnest(words || stop_words) AS word), 4)
    WHERE distance <= most OR _sound(word) = _sound(plain);
    words := typed || ARRAY(SELECT word FROM unnest(words) AS word WHERE distances ? _letters(word));

    RETURN QUERY
    WITH known AS (
        SELECT word COLLATE "C", max(occurrences) AS occurrences
        FROM (SELECT word, occurrences FROM _written_words(chosen, words)
              UNION ALL SELECT unnest(stop_words), 1
              UNION ALL SELECT typed, 0) AS counted
        GROUP BY 1
    )
    SELECT word COLLATE "default", distance,
           greatest(_slip_cost(plain, _letters(word), distance), 0.5), occurrences
    FROM (SELECT word, occurrences, distance
          FROM known, LATERAL (SELECT (distances -> _letters(word))::int AS distance) AS measured
          WHERE word <> typed AND distance IS NOT NULL
          ORDER BY 3.5 * distance - ln(occurrences), word LIMIT 25) AS likeliest
    UNION ALL
    SELECT typed, 0, 0, occurrences FROM known WHERE word = typed;
END
$$;

-- How unlikely a word is, as a natural logarithm. One that no row has is all but surely a slip.
CREATE OR REPLACE FUNCTION _surprise(occurrences bigint) RETURNS float8
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN occurrences = 0 THEN 20 ELSE -coalesce(ln(occurrences), 0) END;

-- The likeliest readings of some typed words, by a beam search. The one as typed is among them, at no cost.
CREATE OR REPLACE FUNCTION _likeliest_queries(chosen _chosen_rows[], typed text[], width bigint)
RETURNS TABLE (reading text, distance int, cost float8, surprise float8)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
#variable_conflict use_column
DECLARE
    next_word text;
    readings text[] := '{""}';
    distances int[] := '{0}';
    costs float8[] := '{0}';
    surprises float8[] := '{0}';
BEGIN
    FOREACH next_word IN ARRAY coalesce(typed, '{}') LOOP
        SELECT array_agg(reading), array_agg(distance), array_agg(cost), array_agg(surprise)
        INTO readings, distances, costs, surprises
        FROM (SELECT * FROM (
                  SELECT ltrim(reading || ' ' || word) AS reading, beam.distance + next.distance AS distance,
                         beam.cost + next.cost AS cost, surprise + _surprise(occurrences) AS surprise
                  FROM unnest(readings, distances, costs, surprises)
                      AS beam (reading, distance, cost, surprise),
                       _corrections(chosen, next_word) AS next) AS longer
              ORDER BY cost > 0, cost + surprise, reading LIMIT width) AS best;
    END LOOP;
    RETURN QUERY SELECT * FROM unnest(readings, distances, costs, surprises);
END
$$;

-- How many of the chosen rows hold all the words of a text.
CREATE OR REPLACE FUNCTION _rows_with(chosen _chosen_rows[], words text) RETURNS bigint
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN _row_count(_chosen_within(chosen, coalesce(_selection_of(_parse_plain(words, true, _analysis())), '[]')));
END
$$;

CREATE OR REPLACE FUNCTION _suggestions(permit _permit, rows _rows, query text, k bigint)
RETURNS TABLE (suggestion text, distance int, df bigint)
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 5 SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off
AS $$
#variable_conflict use_column
DECLARE
    chosen _chosen_rows[] := _choose_rows(permit, rows);
    typed text[] := array_remove(regexp_split_to_array(
        _normalised(query, _analysis()) COLLATE "C", '[' || _word_breaks(_analysis()) || ']+'), '');
BEGIN
    IF cardinality(typed) > 32 THEN
        PERFORM _refuse(format('the limit for suggest is 32 words, not %s', cardinality(typed)));
    END IF;
    RETURN QUERY
    WITH readings AS MATERIALIZED (
        -- Context: words that were meant together mostly occur together.
        SELECT reading, distance, df, cost = 0 AS is_as_typed,
               cost + CASE WHEN terms > 1 THEN 0.5 * surprise - 2 * ln(df + 0.02) ELSE surprise END AS cost
        FROM (SELECT *, CASE WHEN cardinality(typed) > 1 THEN _rows_with(chosen, reading) END AS df,
                     (SELECT count(*) FROM _weighted_terms(reading, _analysis(), pgir.bm25())
                      WHERE cardinality(typed) > 1) AS terms
              FROM _likeliest_queries(chosen, typed, 12 + least(k, 100)) OFFSET 0) AS counted
    ),
    better AS (
        SELECT *, row_number() OVER (ORDER BY cost, reading) AS place, max(df) OVER () AS most_found
        FROM readings WHERE cost < (SELECT cost FROM readings WHERE is_as_typed)
    )
    SELECT reading, distance, coalesce(df, _rows_with(chosen, reading))
    -- A reading that finds nothing is of use only if none does better, and then only the best is.
    FROM (SELECT * FROM better WHERE df IS DISTINCT FROM 0 OR place = 1 AND most_found = 0
          ORDER BY place LIMIT k) AS best;
END
$$;

CREATE OR REPLACE FUNCTION suggest(
    query text, k bigint DEFAULT 5,
    filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT pgir._not_given()::KEY_TYPE[]
) RETURNS TABLE (suggestion text, distance int, df bigint)
LANGUAGE plpgsql STABLE ROWS 5 SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    permit @store@._permit := CASE WHEN pgir._check_search(query, pgir.bm25(), 'any', k)
                              THEN @store@._permit() END;
    kept pgir._rows := @store@._matching(
        permit, @store@._plan(permit, NULL, 'any', NULL, filter, pgir._given(among)::@store@._key[]));
BEGIN
    RETURN QUERY SELECT * FROM @store@._suggestions(permit, kept, query, k);
END
$$;
COMMENT ON FUNCTION suggest IS
    'Likelier spellings of a query, best first, and how many documents hold all their words.';
