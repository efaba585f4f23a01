-- "Did you mean".

-- The listed words that look or sound like a typed one. A slip seldom spoils both ends of a word, unless it
-- is so short that they overlap. The starts that sound the same are tried too, as "ph" for "f".
CREATE OR REPLACE FUNCTION _lookalikes(plain text, most int) RETURNS text[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    sound text := _sound(plain);
    furthest int := greatest(most, 2) + 1;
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
        SELECT DISTINCT word FROM _listed_words(grams, length(plain) - least(most, 2), length(plain) + most, '{%}')
        -- A word that sounds the same may be further off.
        WHERE CASE WHEN length(translate(letters, plain, '')) > furthest THEN false
                   WHEN _levenshtein(plain, letters, furthest) > furthest THEN false
                   ELSE _may_be_within(plain, letters, most) OR _sound(letters) = sound END
          -- The log's words come whatever their grams.
          AND ARRAY[_first_gram(letters), _last_gram(letters)] && grams);
END
$$;

-- The words that someone may have meant by "typed", itself included, with the cost of each slip. "surprise" is how
-- unlikely the word itself is. Both are natural logarithms.
CREATE OR REPLACE FUNCTION _corrections(chosen _scope[], typed text)
RETURNS TABLE (word text, distance int, cost float8, surprise float8)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
#variable_conflict use_column
DECLARE
    unknown CONSTANT float8 := 20;  -- a word that no row has is all but surely a slip
    plain text := _letters(typed);
    most int := CASE WHEN length(typed) > 7 THEN 3 WHEN length(typed) > 4 THEN 2 ELSE 1 END;
    words text[];
    stop_words text[];
BEGIN
    -- Numbers and unspaced scripts have no spelling to mend.
    IF _term(typed, _analysis()) IS NULL OR length(typed) NOT BETWEEN 2 AND 60 OR typed !~ '[^0-9]'
       OR typed COLLATE "C" ~ ('[' || _unspaced() || ']') THEN
        RETURN QUERY SELECT typed, 0, 0::float8, 0::float8;
        RETURN;
    END IF;
    -- No row need have a stop word for a query to match, so "teh" is mended even where none has "the".
    stop_words := ARRAY(SELECT variant FROM _swaps(typed) WHERE swaps = 1 AND _term(variant, _analysis()) IS NULL);
    words := ARRAY(SELECT unnest(_lookalikes(plain, most) || stop_words) EXCEPT SELECT typed);
    RETURN QUERY
    WITH near AS (
        SELECT word COLLATE "C", letters, distance
        FROM ROWS FROM (unnest(words), _distances(plain, ARRAY(SELECT _letters(unnest(words))), 4))
            AS measured (word, letters, distance)
        WHERE distance <= most OR _sound(letters) = _sound(plain)
    ),
    known AS (
        SELECT word COLLATE "C", -ln(max(occurrences)) AS surprise
        FROM (SELECT word, occurrences FROM _written_words(chosen, typed || ARRAY(SELECT word FROM near))
              UNION ALL SELECT unnest(stop_words), 1) AS counted
        GROUP BY 1
    )
    SELECT word COLLATE "default", distance, greatest(_slip_cost(plain, letters, distance), 0.5), surprise
    FROM (SELECT * FROM known JOIN near USING (word) ORDER BY 3.5 * distance + surprise, word LIMIT 25) AS likeliest
    UNION ALL
    SELECT typed, 0, 0, coalesce((SELECT surprise FROM known WHERE word = typed), unknown);
END
$$;

-- How many of the chosen rows hold all the words of a text. Stop words count only where it has no others.
CREATE OR REPLACE FUNCTION _rows_with(chosen _scope[], words text) RETURNS bigint
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    each _word[] := _plain_words(words, _analysis());
    selection jsonb := coalesce(_selection_of(_words_tree(each, true)),
                                _holding_all(ARRAY(SELECT terms[1] FROM unnest(each))));
BEGIN
    RETURN (SELECT coalesce(sum(cardinality((_selected(scope, selection, visible)).slots)), 0)
            FROM unnest(chosen) AS scope);
END
$$;

CREATE OR REPLACE FUNCTION _suggestions(permit _permit, rows _rows, query text, k bigint)
RETURNS TABLE (suggestion text, distance int, df bigint)
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 5 SET search_path FROM CURRENT FIXED_PLANS AS $$
#variable_conflict use_column
DECLARE
    chosen _scope[] := _chosen_scopes(permit, rows);
    typed text[] := array_remove(regexp_split_to_array(
        _normalised(query, _analysis()) COLLATE "C", '[' || _word_breaks(_analysis()) || ']+'), '');
BEGIN
    IF cardinality(typed) > 32 THEN
        PERFORM _refuse(format('the limit for suggest is 32 words, not %s', cardinality(typed)));
    END IF;
    RETURN QUERY
    WITH RECURSIVE options AS MATERIALIZED (
        SELECT place, found.*
        FROM unnest(typed) WITH ORDINALITY AS each (written, place), _corrections(chosen, written) AS found
    ),
    -- The likeliest readings of ever more words, by a beam search. The one as typed stays among them, at no cost.
    beam (words, reading, distance, cost, surprise) AS (
        SELECT 0::bigint, '' COLLATE "C", 0, 0::float8, 0::float8
        UNION ALL
        SELECT * FROM (
            SELECT place, ltrim(reading || ' ' || word COLLATE "C"), beam.distance + next.distance,
                   beam.cost + next.cost, beam.surprise + next.surprise
            FROM beam JOIN options AS next ON place = words + 1
            ORDER BY beam.cost + next.cost > 0, beam.cost + next.cost + beam.surprise + next.surprise, 2
            LIMIT 12 + least(k, 100)) AS best
    ),
    readings AS MATERIALIZED (
        -- Context: words that were meant together mostly occur together.
        SELECT reading, distance, df, cost = 0 AS is_as_typed,
               cost + CASE WHEN terms > 1 THEN 0.5 * surprise - 2 * ln(df + 0.02) ELSE surprise END AS cost
        FROM (SELECT *, CASE WHEN cardinality(typed) > 1 THEN _rows_with(chosen, reading) END AS df,
                     (SELECT count(*) FROM _weighted_terms(reading, _analysis(), pgir.bm25())
                      WHERE cardinality(typed) > 1) AS terms
              FROM beam WHERE words = cardinality(typed) OFFSET 0) AS counted
    ),
    better AS (
        SELECT *, row_number() OVER (ORDER BY cost, reading) AS place, max(df) OVER () AS most_found
        FROM readings WHERE cost < (SELECT cost FROM readings WHERE is_as_typed)
    )
    SELECT reading COLLATE "default", distance, coalesce(df, _rows_with(chosen, reading))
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
