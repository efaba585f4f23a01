-- The matcher: where a leaf stands among a document's tokens. It decides what posting lists cannot, and tells a
-- snippet what to mark.

-- Whether a token can stand for a word.
CREATE OR REPLACE FUNCTION _fills(word _word, term text, written text, analyzer _analyzer_settings)
RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE (word).kind
    WHEN 'wildcard' THEN ((word).may_be_stopped IS TRUE OR NOT _is_stop_term(term))
        AND _one_sigma(_plain(written, analyzer))
            LIKE replace(_like_literal(_one_sigma((word).written)), '*', '%')
    WHEN 'fuzzy' THEN term COLLATE "C" = ANY ((word).terms) AND written COLLATE "C" = ANY ((word).spellings)
    -- In a script without spaces, a token stands for the character that it starts with.
    WHEN 'character' THEN written COLLATE "C" ^@ (word).written
    WHEN 'filler' THEN written COLLATE "C" ~ ('^[' || _unspaced() || ']')
    ELSE term COLLATE "C" = ANY ((word).terms) OR term COLLATE "C" ^@ ANY ((word).starts)
         -- An accented word also answers to the term that it has without its accents.
         OR _stems_with_accents(analyzer) AND NOT _is_ascii(written)
            AND _term(_folded(written), analyzer) COLLATE "C" = ANY ((word).terms)
END;

-- A token's place among all of a document's. No distance reaches from one field into the next.
CREATE OR REPLACE FUNCTION _position(field int, place int) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (field::bigint << 32) + coalesce(place, 0);

-- An extra term has no place, and nobody wrote it. So it can fill only a plain word that stands alone.
CREATE OR REPLACE FUNCTION _takes_extra_terms(leaf _leaf) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN cardinality((leaf).words) = 1 AND (leaf).words[1].kind NOT IN ('wildcard', 'fuzzy');

-- The stretches at which a leaf stands, given the positions at which each of its words does. The arrays are
-- parallel.
CREATE OR REPLACE FUNCTION _spans(leaf _leaf, numbers int[], positions bigint[])
RETURNS TABLE (first bigint, last bigint)
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE ROWS 1 SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    second int := coalesce(leaf.second_phrase, cardinality(leaf.words) + 1);
    sizes int[] := ARRAY[second - 1, cardinality(leaf.words) - second + 1];
    distance int := leaf.distance;
BEGIN
    -- A phrase stands where each of its words, less its place in the phrase, gives the same position.
    RETURN QUERY
    WITH phrases AS (
        SELECT side, start
        FROM (SELECT 1 + (number >= second)::int AS side, number,
                     position - number + CASE WHEN number >= second THEN second ELSE 1 END AS start
              FROM (SELECT unnest(numbers), unnest(positions)) AS hits (number, position)) AS shifted
        GROUP BY side, start HAVING count(DISTINCT number) = sizes[side]
    ),
    starts AS (SELECT 3 - side AS side, array_agg(start ORDER BY start) AS others FROM phrases GROUP BY 1)
    SELECT start, start + sizes[side] - 1
    FROM phrases LEFT JOIN starts USING (side)
    WHERE distance IS NULL
       OR width_bucket(start + sizes[side] - 1 + distance, others) > width_bucket(start + sizes[side] - 1, others)
       OR width_bucket(start - sizes[3 - side], others) > width_bucket(start - sizes[3 - side] - distance, others);
END
$$;

-- A document's tokens that fill the words of a leaf.
CREATE OR REPLACE FUNCTION _hits(leaf _leaf, terms text, spellings text, extras text, analyzer _analyzer_settings)
RETURNS TABLE (numbers int[], positions bigint[])
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT array_agg(number), array_agg(position)
    -- A word that has a bigram as its synonym stands at both of its characters.
    FROM (SELECT number, _position(field, place) + generate_series(0, CASE
                     WHEN (analyzer).is_custom AND (wanted).written !~ ('[' || _unspaced() || ']')
                          AND token.word ~ ('[' || _unspaced() || ']{2}') THEN 1 ELSE 0 END) AS position
          FROM (SELECT generate_series(1, cardinality((leaf).words)), unnest((leaf).words) OFFSET 0)
                   AS words (number, wanted),
               _tokens(terms, spellings, CASE WHEN _takes_extra_terms(leaf) THEN extras END) AS token
          WHERE _fills(wanted, token.term, token.word, analyzer) AND ((leaf).field <> field) IS NOT TRUE) AS filled
    HAVING count(*) >= cardinality((leaf).words);
END;

-- The short cut for a leaf whose words are plain terms: it stands wherever the stored terms have one of these
-- strings. NULL for any other leaf.
CREATE OR REPLACE FUNCTION _literals(leaf _leaf) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE SET search_path FROM CURRENT AS $$
DECLARE
    word _word;
    phrase text := ' ';
BEGIN
    FOREACH word IN ARRAY leaf.words LOOP
        IF word.kind NOT IN ('term', 'extra') OR leaf.distance IS NOT NULL THEN
            RETURN NULL;
        ELSIF cardinality(word.terms) = 1 AND word.starts IS NULL THEN
            phrase := phrase || word.terms[1] || ' ';
        ELSIF cardinality(leaf.words) > 1 THEN
            RETURN NULL;
        ELSE
            RETURN ARRAY(SELECT ' ' || unnest(word.starts) UNION ALL SELECT ' ' || unnest(word.terms) || ' ');
        END IF;
    END LOOP;
    RETURN ARRAY[CASE WHEN leaf.is_whole_field THEN chr(10) || phrase || chr(10) ELSE phrase END];
END
$$;

-- Where the short cut finds nothing, a document can still match if its extra terms are LIKE one of these.
CREATE OR REPLACE FUNCTION _extra_term_patterns(leaf _leaf, analyzer _analyzer_settings) RETURNS text[]
LANGUAGE sql IMMUTABLE
RETURN ARRAY(SELECT '%' || _like_literal(unnest(terms || starts)) || '%' FROM unnest((leaf).words)
             WHERE (_takes_extra_terms(leaf) OR _stems_with_accents(analyzer)) AND (leaf).is_whole_field IS NULL);
