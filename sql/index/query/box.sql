-- Modes web and instant. The matches are those of the strictest *reading* that has any:
--
--     1. every word as typed, joined, split, as a synonym or unfinished
--     2. every word, with guesses at what was meant
--     3. as many of the words as some row has, or fewer until there are ten rows
--
-- A text of many words that comes to the third is a *question*. Which words a row has then says more than how many,
-- or in what order. So it gets a hundred rows, and neither its stop words nor a bonus count.

-- The plan for the rows that have so many of a box's required words, and how many of those there are, up to the
-- number of leaders. "plan" comes with the model, the filter and the phrases.
CREATE OR REPLACE FUNCTION _reading(
    permit _permit, INOUT plan _plan, box _search_box, needed int, leaders int, for_top_k boolean, OUT matches bigint
)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    words jsonb[] := pgir._word_selections(box);
BEGIN
    plan := pgir._with_scoring(plan, pgir._ordered_uses(box));
    plan.needs_term := false;
    plan.rows := pgir._within(plan.rows, pgir._having_words(words, needed));
    -- For a top k, the driver reads only as many rows for a phrase as it must.
    IF NOT (for_top_k AND box.exact IS NOT NULL AND pgir._text_checks((plan.rows).selection) IS NOT NULL) THEN
        plan.rows := @store@._found(permit, plan.rows);
        matches := @store@._count(permit, plan.rows);
    END IF;
    IF matches IS NULL OR matches > 0 AND (plan.filter IS NOT NULL OR (plan.model).name IS NOT NULL) THEN
        SELECT array_agg(id::text), array_agg(score), count(*) INTO plan.leaders, plan.leader_scores, matches
        FROM @store@._top(permit, plan, leaders, NULL, NULL, NULL);
    END IF;
END
$$;

-- Adds to the scores of a plan's leaders what the order of their words is worth.
CREATE OR REPLACE FUNCTION _with_bonuses(permit _permit, INOUT plan _plan, analyzer _analyzer_settings)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    documents pgir._document[] := @store@._stored_documents(permit, plan.leaders::KEY_TYPE[]::@store@._key[]);
BEGIN
    SELECT array_agg(id), array_agg(bonus), array_agg(score) INTO plan.leaders, plan.bonuses, plan.leader_scores
    FROM (SELECT id, bonus, score + bonus AS score
          FROM (SELECT id, score, coalesce(words + pairs + best_field, 0) AS bonus
                FROM unnest(plan.leaders, plan.leader_scores) AS leaders (id, score)
                FULL JOIN pgir._bonuses(documents, plan.uses, analyzer) USING (id)) AS rewarded
          ORDER BY 3 DESC, @store@._tie_order(id::KEY_TYPE)) AS ranked;
END
$$;

-- The third reading.
CREATE OR REPLACE FUNCTION _loosest_reading(
    permit _permit, restricted _plan, box _search_box, enough_rows int, leaders int
) RETURNS record
LANGUAGE plpgsql STABLE AS $$
DECLARE
    words jsonb[] := pgir._word_selections(box);
    fewest int := CASE WHEN cardinality(pgir._uses_of(box.exact)) = 0 THEN 1 ELSE 0 END;  -- a phrase alone is enough
    counts bigint[];
    reading record;
BEGIN
    IF box.exact IS NOT NULL THEN
        restricted.rows := @store@._found(permit, pgir._within(restricted.rows, pgir._having_words(words, fewest)));
    END IF;
    counts := @store@._counts_by_level(permit, restricted.rows, words);
    FOR needed IN REVERSE cardinality(box.required) .. fewest LOOP
        CONTINUE WHEN needed > fewest AND counts[needed] < enough_rows;
        reading := @store@._reading(permit, restricted, box, needed, leaders, false);
        EXIT WHEN reading.matches >= enough_rows OR restricted.filter IS NULL;
    END LOOP;
    RETURN reading;
END
$$;

CREATE OR REPLACE FUNCTION _box_plan(
    permit _permit, box _search_box, restricted _plan, for_top_k boolean, analyzer _analyzer_settings
) RETURNS _plan
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    most_guessed CONSTANT int := 12;
    all_words int := cardinality(box.required);
    has_many_words boolean := all_words > 5;
    is_question boolean := false;
    enough_rows int := 10;
    looked_up record := @store@._joined_and_split(permit, box, analyzer);
    leaders int := pgir._leader_count(looked_up.statistics);
    unknown int[] := coalesce(looked_up.unknown, '{}');
    exact jsonb := pgir._selection_of(box.exact);
    guessed pgir._search_box;
    guesses pgir._use[];
    number int;
    reading record;
    plan pgir._plan;
BEGIN
    IF all_words = 0 AND box.exact IS NULL THEN
        RETURN pgir._compiled(NULL, restricted.model);
    END IF;
    restricted.rows := pgir._within(restricted.rows, exact);
    box.uses := box.uses || looked_up.uses;
    IF box.unfinished IS NOT NULL THEN
        guesses := @store@._unfinished_uses(permit, box, (looked_up.statistics).documents, analyzer);
        box.uses := box.uses || guesses;
        IF EXISTS (SELECT FROM unnest(guesses) WHERE term IS NOT NULL) THEN
            unknown := array_remove(unknown, box.unfinished);
        END IF;
    END IF;
    reading := @store@._reading(permit, restricted, box, all_words, leaders, for_top_k);

    IF reading.matches = 0 AND all_words > 0 THEN
        -- Where words are dropped, or are many, guessing at those that the rows do have would only add noise.
        guessed := box;
        FOREACH number IN ARRAY (CASE WHEN has_many_words THEN unknown ELSE box.required END)[:most_guessed] LOOP
            guesses := @store@._guesses(permit, box, number, number = ANY (unknown), analyzer);
            guessed.uses := guessed.uses || guesses;
            box.uses := box.uses || CASE WHEN number = ANY (unknown) THEN guesses END;
        END LOOP;
        reading := @store@._reading(permit, restricted, guessed, all_words, leaders, for_top_k);

        IF reading.matches > 0 THEN
            box := guessed;
        ELSE
            IF box.unfinished = ANY (box.required) AND box.unfinished <> ALL (unknown) THEN
                box.uses := box.uses || @store@._guesses(permit, box, box.unfinished, true, analyzer);
            END IF;
            is_question := has_many_words;
            IF is_question THEN
                box.uses := ARRAY(SELECT use FROM unnest(box.uses) AS use WHERE weight <> pgir._credit('stop word'));
                enough_rows := 100;
                leaders := enough_rows;
            END IF;
            reading := @store@._loosest_reading(permit, restricted, box, enough_rows, leaders);
        END IF;
    END IF;

    plan := reading.plan;
    plan.rows := CASE WHEN reading.matches = 0 THEN ROW('[]', NULL)::pgir._rows ELSE plan.rows END;
    plan.has_only_leaders := cardinality(plan.leaders) < leaders;
    plan.marks := pgir._box_marks(box);
    plan.exclusion := pgir._exclusion_in(exact);
    IF (plan.model).name IS NULL OR reading.matches = 0 THEN
        plan.leaders := NULL;
        plan.leader_scores := NULL;
        RETURN plan;
    ELSIF NOT is_question THEN
        plan := @store@._with_bonuses(permit, plan, analyzer);
    END IF;
    IF guessed.words IS NOT NULL AND NOT for_top_k THEN
        SELECT * INTO plan.corrected, plan.dropped FROM pgir._corrections_in(
            @store@._stored_documents(permit, plan.leaders[:1]::KEY_TYPE[]::@store@._key[]), box, analyzer);
    END IF;
    RETURN plan;
END
$$;
