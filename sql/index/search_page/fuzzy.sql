-- The words that a wildcard or a fuzzy word stands for, in the rows that a permit shows.
--
-- Where a word "is_whole", all the spellings of its term fit, and the term's list decides without the text.
-- Without "every_spelling", a restricted reader gets at least one word of each term, and sooner.

CREATE OR REPLACE FUNCTION _words_like(
    permit _permit, lent jsonb, pattern text, most int, every_spelling boolean
) RETURNS SETOF _spelling
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 20 SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off
AS $$
DECLARE
    chosen _chosen_rows[] := _choose_rows(permit, NULL, NULL, lent);
    plain text COLLATE "C" := _letters(pattern);
    prefix text := split_part(plain, '*', 1);
    suffix text := split_part(plain, '*', -1);
    like_pattern text := replace(_like_literal(plain), '*', '%');
    grams int[];
    terms text[];
BEGIN
    IF most IS NOT NULL AND plain = prefix || '*' THEN
        RETURN QUERY SELECT * FROM unnest(_commonest_words(chosen, prefix, most));
        RETURN;
    END IF;
    grams := CASE WHEN least(length(suffix), 3) > length(prefix) THEN _suffix_grams(suffix)
                  ELSE _prefix_grams(prefix) END;
    terms := _terms_of(ARRAY(
        SELECT DISTINCT word FROM _listed_words(grams, length(replace(plain, '*', '')), 1000, prefix)
        WHERE letters LIKE like_pattern));
    RETURN QUERY
    SELECT * FROM unnest(_written_words(chosen, terms, NULL, like_pattern, every_spelling, NULL))
    ORDER BY occurrences DESC, word LIMIT most;
END
$$;

CREATE OR REPLACE FUNCTION _words_near(
    permit _permit, lent jsonb, typed text, edits int, is_prefix boolean, every_spelling boolean
) RETURNS TABLE (word text, term text, occurrences bigint, is_whole boolean, distance int)
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 20 SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off
AS $$
#variable_conflict use_column
DECLARE
    chosen _chosen_rows[] := _choose_rows(permit, NULL, NULL, lent);
    plain text COLLATE "C" := _letters(typed);
    -- Levenshtein refuses long words.
    most int := CASE WHEN length(plain) > 100 THEN 0
                     ELSE least(edits, CASE WHEN is_prefix THEN 1 ELSE 2 END) END;
    grams int[] := _grams_within(plain, most, is_prefix);
    pieces text[] := _intact_pieces(plain, most);
    signature int := _signature(left(plain, CASE WHEN is_prefix THEN 9 ELSE 10 END));
    starts text[];
    near jsonb;  -- {word: distance}
    words text[];
BEGIN
    IF is_prefix THEN
        pieces[2] := pieces[2] || '%';
        starts := CASE WHEN most > 0 THEN _slipped_starts(plain) END;
        SELECT jsonb_object_agg(word, (NOT letters ^@ plain)::int) INTO near
        FROM (SELECT * FROM _listed_near(length(plain), most, true, grams, signature, pieces)
              OFFSET 0) AS listed
        WHERE letters ^@ plain OR letters LIKE ANY (starts);
    ELSE
        WITH candidates AS MATERIALIZED (
            SELECT DISTINCT word, letters
            FROM (SELECT * FROM _listed_near(length(plain), most, false, grams, signature, pieces)
                  OFFSET 0) AS listed
            WHERE CASE WHEN most = 0 THEN letters = plain ELSE _may_be_within(plain, letters, most) END
        )
        SELECT jsonb_object_agg(word, distance) INTO near
        FROM (SELECT word, coalesce(distance, 0) AS distance
              FROM candidates
              FULL JOIN _distances(left(plain, 100),
                                   ARRAY(SELECT letters FROM candidates WHERE most > 0), most)
                  AS measured (letters, distance) USING (letters)) AS measured
        WHERE distance <= most;
    END IF;
    words := ARRAY(SELECT jsonb_object_keys(near));
    RETURN QUERY
    SELECT word COLLATE "default", term COLLATE "default", occurrences, is_whole, (near -> word)::int
    FROM unnest(_written_words(chosen, _terms_of(words), words, NULL, every_spelling, NULL));
END
$$;

-- The words that fit a pattern with * in it. With "most", only so many of the commonest.
CREATE OR REPLACE FUNCTION _wildcard_words(
    permit _permit, pattern text, most int DEFAULT NULL, every_spelling boolean DEFAULT true
) RETURNS SETOF _spelling
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM _words_like(permit, _lent_texts(permit, NULL, NULL), pattern, most, every_spelling);
END;

-- The words at most so many edits from "typed". With "is_prefix", those that start at most one edit from it.
CREATE OR REPLACE FUNCTION _fuzzy_words(
    permit _permit, typed text, edits int,
    is_prefix boolean DEFAULT false, every_spelling boolean DEFAULT true
) RETURNS TABLE (word text, term text, occurrences bigint, is_whole boolean, distance int)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT *
    FROM _words_near(permit, _lent_texts(permit, NULL, NULL), typed, edits, is_prefix, every_spelling);
END;

-- The terms of the commonest words that start with some letters, commonest first. Stop words are left out.
CREATE OR REPLACE FUNCTION _commonest_terms(permit _permit, start text, most int) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(SELECT term FROM @store@._wildcard_words(permit, start || '*', most, false)
                 WHERE NOT pgir._is_stop_term(term) GROUP BY term ORDER BY max(occurrences) DESC, term);
END
$$;

-- The terms that do not start with some letters although a word of theirs does, as "run" for "runn".
CREATE OR REPLACE FUNCTION _stray_terms(permit _permit, start text) RETURNS text[]
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off
AS $$
DECLARE
    terms text[] := ARRAY(SELECT term FROM _listed_strays(start, _prefix_grams(start)))
        || _terms_of(ARRAY(SELECT DISTINCT word FROM _listed_words(NULL, 0, 0, start) WHERE letters ^@ start));
BEGIN
    RETURN ARRAY(SELECT DISTINCT term
                 FROM unnest(_written_words(_choose_rows(permit, NULL, NULL, NULL), terms, NULL,
                                            _like_literal(start) || '%', false, NULL))
                 WHERE NOT ltrim(term, '!') ^@ start);
END
$$;
