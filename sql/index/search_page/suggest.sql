-- "Did you mean", and completion for a search box.

-- The words that someone may have meant by "typed", itself included, with the cost of each slip.
CREATE OR REPLACE FUNCTION _corrections(typed text, only_words jsonb)
RETURNS TABLE (word text, distance int, cost float8, occurrences bigint)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
#variable_conflict use_column
DECLARE
    plain_typed text := _plain(typed, _analysis());
    sound text := _sound(plain_typed);
    most int := CASE WHEN length(typed) > 7 THEN 3 WHEN length(typed) > 4 THEN 2 ELSE 1 END;
    grams text[];
BEGIN
    IF _term(typed, _analysis()) IS NULL OR length(typed) NOT BETWEEN 2 AND 60 OR typed !~ '[^0-9]' THEN
        RETURN QUERY SELECT typed, 0, 0::float8, NULL::bigint;
        RETURN;
    END IF;
    -- A slip seldom spoils both ends of a word, unless it is so short that they overlap. Also try the
    -- starts that sound the same, as "ph" for "f".
    grams := ARRAY(
        SELECT '$' || left(variant, CASE WHEN length(typed) > 4 THEN 2 WHEN length(typed) = 4 THEN 1
                           ELSE 0 END)
        FROM _swaps(plain_typed) WHERE swaps < 2
        UNION
        SELECT right(plain_typed, 3) || '$'
        UNION
        SELECT '$' || left(start || substr(plain_typed, kept), 2)
        FROM unnest('{c, f, g, j, k, s, z, ph, kn, wr, ps, wh, ch, n, r, w}'::text[]) AS start,
             generate_series(2, 3) AS kept
        WHERE start <> left(plain_typed, kept - 1) AND _sound(start || substr(plain_typed, kept)) = sound);

    RETURN QUERY
    WITH near AS MATERIALIZED (
        SELECT word, plain FROM _vocabulary(grams, length(typed) - least(most, 2), length(typed) + most,
                                            only_words)
        WHERE CASE WHEN length(plain) <= 64 THEN
            CASE _levenshtein(plain_typed, plain, greatest(most, 2) + 1) - most
                WHEN 2 THEN false
                -- One edit too many: it may be a swap, or sound the same.
                WHEN 1 THEN _sound(plain) = sound OR translate(plain, plain_typed, '') = ''
                ELSE _levenshtein(plain_typed, plain, most) <= most END
        END
    ),
    real AS MATERIALIZED (
        SELECT word, occurrences FROM _real_words(ARRAY(SELECT word FROM near), only_words)
        UNION ALL
        -- Stop words are not counted, but are commoner than the words that are.
        SELECT unnest(_stop_words_near(typed, _analysis())), 
               (SELECT sum(tokens)::bigint / 1000 + 2 FROM _totals WHERE only_words IS NULL)
    ),
    measured AS (
        SELECT word, plain, distance, coalesce(occurrences, 100) AS occurrences
        FROM (SELECT *, _plain(word, _analysis()) AS plain FROM real) AS plainly
        JOIN (SELECT DISTINCT word AS plain, distance
              FROM _distances(plain_typed, ARRAY(SELECT _plain(word, _analysis()) FROM real), 4)) AS d
        USING (plain)
        WHERE word <> typed AND (distance <= most OR _sound(plain) = sound)
        ORDER BY 3.5 * distance - ln(coalesce(occurrences, 100)), word LIMIT 25
    )
    SELECT word, distance, greatest(_slip_cost(plain_typed, plain, distance), 0.5), occurrences FROM measured
    UNION ALL
    SELECT typed, 0, 0, coalesce((SELECT max(occurrences) FROM _real_words(ARRAY[typed], only_words)), 0);
END
$$;

CREATE OR REPLACE FUNCTION _suggest(permit _permit, only_words jsonb, query text, k bigint)
RETURNS TABLE (suggestion text, distance int, df bigint)
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 5 SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off
AS $$
#variable_conflict use_column
DECLARE
    lowered text := _normalised(query, _analysis());
    -- Chinese, Japanese and Korean have no spelling to mend, and stay as they are.
    typed text[] := array_remove(
        regexp_split_to_array(lowered COLLATE "C", '[' || _word_breaks(_analysis()) || ']+'), '');
    next_word text;
    -- The best readings so far, the one as typed among them.
    phrases text[] := '{""}';
    distances int[] := '{0}';
    costs float8[] := '{0}';
    rarities float8[] := '{0}';
BEGIN
    IF _check_search(query, pgir.bm25(), 'any', k) AND cardinality(typed) > 32 THEN
        PERFORM _refuse(format('the limit for suggest is 32 words, not %s', cardinality(typed)));
    END IF;
    PERFORM _check_vocabulary(permit, only_words);
    FOREACH next_word IN ARRAY coalesce(typed, '{}') LOOP
        SELECT array_agg(phrase), array_agg(edits), array_agg(spent), array_agg(rarity)
        INTO phrases, distances, costs, rarities
        FROM (SELECT ltrim(phrase || ' ' || word) AS phrase, edits + distance AS edits, spent + cost AS spent,
                     -- A word that no document has is all but surely a slip.
                     rarity - CASE WHEN occurrences = 0 THEN -20
                         ELSE coalesce(ln(occurrences), 0) END AS rarity
              FROM unnest(phrases, distances, costs, rarities) AS beam (phrase, edits, spent, rarity),
                   (SELECT * FROM _corrections(next_word, only_words) WHERE next_word !~ ('[' || _unspaced() || ']')
                    UNION ALL
                    SELECT next_word, 0, 0, NULL WHERE next_word ~ ('[' || _unspaced() || ']')) AS options
              ORDER BY spent + cost > 0,
                       spent + cost + rarity - CASE WHEN occurrences = 0 THEN -20
                           ELSE coalesce(ln(occurrences), 0) END, 1
              LIMIT 12 + least(k, 100)) AS best;
    END LOOP;

    -- Context: words that were meant together mostly occur together.
    RETURN QUERY
    WITH readings AS MATERIALIZED (
        SELECT phrase, edits, spent, df,
               spent + CASE WHEN cardinality(wanted) > 1 THEN 0.5 * rarity - 2 * ln(df + 0.02)
                   ELSE rarity END AS cost
        FROM unnest(phrases, distances, costs, rarities) AS beam (phrase, edits, spent, rarity),
             LATERAL (SELECT array_agg(term) AS wanted FROM _weighted_terms(phrase, _analysis(), pgir.bm25()))
                 AS t,
             LATERAL (SELECT CASE WHEN cardinality(typed) > 1
                      THEN _documents_with(permit, phrase) END AS df OFFSET 0) AS d
    )
    SELECT phrase, edits, coalesce(df, _documents_with(permit, phrase))
    FROM (SELECT * FROM readings WHERE cost < (SELECT cost FROM readings WHERE spent = 0)
          ORDER BY cost, phrase LIMIT k) AS better;
END
$$;

CREATE OR REPLACE FUNCTION suggest(query text, k bigint DEFAULT 5)
RETURNS TABLE (suggestion text, distance int, df bigint)
LANGUAGE sql STABLE ROWS 5
BEGIN ATOMIC
    SELECT found.* FROM (SELECT _permit() AS permit OFFSET 0) AS reader,
                        _suggest(permit, _own_words(permit), query, k) AS found;
END;
COMMENT ON FUNCTION suggest IS
    'Likelier spellings of a query, best first, and how many documents hold all their words.';

-- How many documents hold all the words of a text.
CREATE OR REPLACE FUNCTION _documents_with(permit _permit, words text) RETURNS bigint
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN _selected_count(permit, (_parse_request(permit, words, NULL, NULL, pgir.bm25(), 'all')).possible, NULL);
END
$$;

CREATE OR REPLACE FUNCTION _complete(permit _permit, only_words jsonb, prefix text, k bigint)
RETURNS TABLE (suggestion text, df bigint)
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 10 SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off
AS $$
#variable_conflict use_column
DECLARE
    lowered text := _normalised(prefix, _analysis());
    begun text := substring(lowered COLLATE "C" FROM CASE
        WHEN _makes_bigrams(_analysis())
            THEN '[' || _unspaced() || ']$|[^_' || _separators() || _unspaced() || ']+$'
        ELSE '[^' || _separators() || ']+$' END);
    before text := left(lowered, -length(begun));
    start text := _plain(begun, _analysis());
BEGIN
    PERFORM _check_search(prefix, pgir.bm25(), 'any', k), _check_vocabulary(permit, only_words);
    -- After other words, the commonest few are ranked by how often they occur with those.
    RETURN QUERY
    SELECT before || word, df
    FROM (SELECT word, occurrences, _documents_with(permit, before || word) AS df
          FROM (SELECT * FROM _real_words(ARRAY(
                    SELECT word FROM _vocabulary(ARRAY[_start_gram(start)], length(start), 1000, only_words)
                    WHERE _one_sigma(plain) ^@ _one_sigma(start)), only_words)
                ORDER BY occurrences DESC, word LIMIT least(k, 1000000)
                    + 20 * (before <> '')::int) AS commonest
          OFFSET 0) AS counted
    WHERE df > 0
    ORDER BY CASE WHEN before <> '' THEN df END DESC, occurrences DESC, word LIMIT k;
END
$$;

CREATE OR REPLACE FUNCTION complete(prefix text, k bigint DEFAULT 10) RETURNS TABLE (suggestion text, df bigint)
LANGUAGE sql STABLE ROWS 10
BEGIN ATOMIC
    SELECT found.* FROM (SELECT _permit() AS permit OFFSET 0) AS reader,
                        _complete(permit, _own_words(permit), prefix, k) AS found;
END;
COMMENT ON FUNCTION complete IS 'The text with its last word finished, commonest first.';
