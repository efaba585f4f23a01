-- From a query's text to its tree, clauses and steps, with this index's words filled in.

-- Parses a query, and puts the index's words in place of each wildcard and fuzzy word.
CREATE OR REPLACE FUNCTION _read_query(permit _permit, query text) RETURNS _parsed
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off
AS $$
DECLARE
    parsed _parsed := _parse_query(query, CASE WHEN strpos(query, ':') > 0 THEN _field_names() END,
                                   _analysis(_pins(permit, ARRAY[query])));
    step _step;
    pattern text;
    most int;
    spellings _spelling[];
    expanded int := 0;
BEGIN
    IF (query ~ '[*~]') IS NOT TRUE THEN
        RETURN parsed;
    END IF;
    IF (SELECT count(*) FROM unnest(parsed.steps) WHERE word ~ '[*~]') > 50 THEN
        RAISE program_limit_exceeded USING MESSAGE = 'the limit is 50 wildcards and fuzzy words in a query';
    END IF;
    FOR step IN SELECT * FROM unnest(parsed.steps) WHERE word ~ '[*~]' LOOP
        pattern := _plain(split_part(step.word, '~', 1), _analysis());
        IF strpos(pattern, '*') > 0 THEN
            most := NULL;
            spellings := ARRAY(SELECT listed FROM _wildcard_words(permit, pattern) AS listed);
        ELSE
            most := CASE WHEN length(pattern) > 100 THEN 0
                         WHEN step.word ~ '[0-9]$' THEN right(step.word, 1)::int
                         WHEN length(pattern) > 5 THEN 2 WHEN length(pattern) > 2 THEN 1 ELSE 0 END;
            spellings := ARRAY(SELECT ROW(word, term, occurrences, is_whole)::_spelling
                               FROM _fuzzy_words(permit, pattern, most));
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
                       step.weight * CASE WHEN most IS NULL OR _plain(word, _analysis()) = pattern
                           THEN 1 ELSE 0.5 END)::_step
            FROM (SELECT word, term FROM unnest(spellings)
                  UNION ALL
                  SELECT step.word, '') AS found);
    END LOOP;
    RETURN parsed;
END
$$;
