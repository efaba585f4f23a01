-- Deciding what a parsed query matches.

-- The set that a tree selects, given each clause's: "members", or if "inverted" all but those.
CREATE OR REPLACE FUNCTION _evaluate(tree jsonb, sets _int_list[], OUT members int[], OUT inverted boolean)
LANGUAGE plpgsql IMMUTABLE SET search_path FROM CURRENT AS $$
DECLARE
    is_or boolean := tree ? 'or';
    part record;
    excluded int[] := '{}';
BEGIN
    IF jsonb_typeof(tree) = 'number' THEN
        members := coalesce(sets[tree::int], '{}');
        inverted := sets[tree::int] IS NULL;  -- NULL stands for everything
    ELSIF tree ? 'not' THEN
        SELECT e.members, NOT e.inverted INTO members, inverted FROM _evaluate(tree -> 'not', sets) AS e;
    ELSE
        -- Smallest first, which keeps the running intersection small. By De Morgan, OR is the same with
        -- every side inverted.
        FOR part IN SELECT e.*
                    FROM (SELECT DISTINCT jsonb_array_elements(coalesce(tree -> 'and', tree -> 'or')))
                             AS children (child),
                         _evaluate(child, sets) AS e
                    ORDER BY cardinality(e.members) LOOP
            IF part.inverted = is_or THEN
                members := _narrowed(part.members, members);
            ELSE
                excluded := excluded | part.members;
            END IF;
        END LOOP;
        inverted := (members IS NULL) <> is_or;
        members := coalesce(members - excluded, excluded);
    END IF;
END
$$;

-- Whether the posting lists alone decide a clause.
CREATE OR REPLACE FUNCTION _is_plain(step _step, clause _clause) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (step).size = 1 AND (step).word IS NULL AND (clause).field IS NULL AND (clause).distance IS NULL;

-- The terms that score: all but those under NOT, each at its highest boost.
CREATE OR REPLACE FUNCTION _scoring_terms(parsed _parsed) RETURNS TABLE (terms text[], weights float8[])
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT coalesce(array_agg(term), '{}'), coalesce(array_agg(weight), '{}')
    FROM (SELECT term, least(max(weight), 1000000) AS weight FROM unnest((parsed).steps)
          WHERE term IS NOT NULL AND weight IS NOT NULL GROUP BY term) AS boosted;
END;

-- How every ASCII word that has this term begins. An English stem differs from its word in at most its
-- last two letters; of other analyzers' stems nothing is known, and this is NULL.
CREATE OR REPLACE FUNCTION _word_start(term text, analyzer _analyzer_settings) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN NOT (analyzer).is_custom AND NOT (analyzer).han_bigram AND term ~ '^[a-z0-9_]+$' THEN
    CASE WHEN (analyzer).stemmer IS NULL THEN term
         WHEN (analyzer).fold_first THEN left(term, greatest(length(term) - 2, 1)) END
END;

-- A regular expression that a text, with its ASCII in lower case, must match to hold a phrase: far cheaper
-- than analysing it. A word with a letter beyond ASCII may be any word, and the characters at the end
-- may split one into several. A lone word may be an extra one, with signs between its letters.
CREATE OR REPLACE FUNCTION _phrase_pattern(steps _step[], of_clause int, analyzer _analyzer_settings)
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (SELECT string_agg('(?:' || CASE WHEN start IS NULL THEN '\w'
                                        WHEN size > 1 THEN start
                                        ELSE array_to_string(string_to_array(start, NULL), '[\W_]?') END
                          || '|\w*[^\x01-\x7F])', '[^ ]*[\W_]+' ORDER BY place)
               || '|[\u00B2-\u00BE\u02BB-\u02BF\u037A\u05F3\u05F4\u0E01-\u17FF\u200B\u2070-\U0010FFFF]'
        FROM (SELECT place, max(size) AS size,
                     CASE WHEN count(*) = 1 AND min(coalesce(word, term)) ~ '^[a-z0-9]+$'
                          THEN min(coalesce(word, _word_start(term, analyzer))) END AS start
              FROM unnest(steps) WHERE clause = of_clause AND side = 1 GROUP BY place) AS starts
        WHERE _word_start('a', analyzer) IS NOT NULL);

-- A query in which each clause that was written several times is matched only once.
CREATE OR REPLACE FUNCTION _without_repeats(parsed _parsed) RETURNS _parsed
LANGUAGE plpgsql IMMUTABLE SET search_path FROM CURRENT AS $$
BEGIN
    IF (cardinality(parsed.clauses) > 4) IS NOT TRUE THEN
        RETURN parsed;
    END IF;
    RETURN (
        WITH numbered AS (
            SELECT clause, settings, dense_rank() OVER (ORDER BY settings, spelt)::int AS number
            FROM (SELECT clause, parsed.clauses[clause] AS settings,
                         array_agg((side, place, term, word)::text COLLATE "C" ORDER BY side, place, word)
                             AS spelt
                  FROM unnest(parsed.steps) GROUP BY clause) AS clauses
        )
        SELECT ROW(
            -- The only digits in a tree are its clauses' numbers.
            (SELECT string_agg(coalesce(number::text, piece[1]), '' ORDER BY place)::jsonb
             FROM regexp_matches(parsed.tree::text, '[0-9]+|[^0-9]+', 'g') WITH ORDINALITY AS t (piece, place)
             LEFT JOIN numbered ON clause::text = piece[1]),
            ARRAY(SELECT DISTINCT ON (number) settings FROM numbered ORDER BY number),
            ARRAY(SELECT ROW(number, side, place, size, term, word, max(weight))::_step
                  FROM unnest(parsed.steps) JOIN numbered USING (clause)
                  GROUP BY number, side, place, size, term, word))::_parsed);
END
$$;

-- Whether a document with none of the scoring terms could match.
CREATE OR REPLACE FUNCTION _may_match_unscored(parsed _parsed) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN parsed.tree IS NOT NULL AND (_evaluate(parsed.tree, (
        SELECT _concatenation(ARRAY[CASE WHEN NOT is_termless THEN '{}' END::_int_list] ORDER BY clause)
        FROM (SELECT clause, count(term) = 0 AND count(weight) > 0 AS is_termless
              FROM unnest(parsed.steps) GROUP BY clause) AS clauses))).inverted;
END
$$;

-- What a step is known by outside a phrase: its spelling after a space, or else its term.
CREATE OR REPLACE FUNCTION _step_key(word text, term text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN word !~ ('^[+]?[' || _unspaced() || ']$') THEN ' ' || word ELSE term END;
