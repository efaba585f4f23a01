-- The matcher: where a leaf stands among a document's tokens. It decides what posting lists cannot, tells a
-- search box the order of the words, and tells a snippet what to mark.

-- A document's stored terms, with its key as text.
SELECT _define_type('_document', $$
    id text COLLATE "C", length int, terms text COLLATE "C", spellings text COLLATE "C", extras text COLLATE "C"
$$);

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

-- Whether only a token with one of a word's terms or starts can fill it, accents aside.
CREATE OR REPLACE FUNCTION _is_told_by_terms(word _word) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (word).terms IS NOT NULL AND (word).kind <> 'character' AND (word).may_be_stopped IS NOT TRUE;

-- A word that has a bigram as its synonym stands at both of its characters.
CREATE OR REPLACE FUNCTION _width(word _word, written text, analyzer _analyzer_settings) RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN (analyzer).is_custom AND (word).written !~ ('[' || _unspaced() || ']')
                 AND written ~ ('[' || _unspaced() || ']{2}') THEN 2 ELSE 1 END;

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

CREATE OR REPLACE FUNCTION _token_count(terms text, field int) RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN cardinality(string_to_array(split_part(terms COLLATE "C", chr(10), field), ' ')) - 2;

-- The tokens of some documents that fill word "number" of the "nth" leaf, and whether the whole leaf stands there.
CREATE OR REPLACE FUNCTION _hits(documents _document[], leaves _leaf[], analyzer _analyzer_settings)
RETURNS TABLE (document int, nth int, number int, field int, place int, spelling text, is_match boolean)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH words AS MATERIALIZED (
        SELECT nth::int, number::int, wanted, cardinality((leaf).words) AS size, (leaf).field AS only_field,
               (leaf).is_whole_field, _takes_extra_terms(leaf) AS takes_extra_terms
        FROM (SELECT row_number() OVER (), leaf FROM unnest(leaves) AS leaf) AS listed (nth, leaf),
             LATERAL (SELECT row_number() OVER (), word FROM unnest((leaf).words) AS word) AS placed (number, wanted)
    ),
    -- Most tokens fill no word. Where their terms can tell, they are passed over at little cost.
    tokens AS MATERIALIZED (
        SELECT ordinality::int AS document, field, place, term, word AS spelling
        FROM unnest(documents) WITH ORDINALITY, _tokens(terms, spellings, extras)
        WHERE (term COLLATE "C" IN (SELECT unnest((wanted).terms) FROM words)
               OR term COLLATE "C" ^@ ANY (ARRAY(SELECT unnest((wanted).starts) FROM words))
               OR _stems_with_accents(analyzer) AND extras <> ''
               OR EXISTS (SELECT FROM words WHERE NOT _is_told_by_terms(wanted))) IS TRUE
    ),
    filled AS MATERIALIZED (
        SELECT document, nth, number, size, field, place, spelling, _width(wanted, spelling, analyzer) AS width
        FROM words
        JOIN tokens ON (only_field <> field) IS NOT TRUE AND (place > 0 OR takes_extra_terms)
                       AND _fills(wanted, term, spelling, analyzer)
        WHERE is_whole_field IS NULL OR place = number AND _token_count(documents[document].terms, field) = size
    ),
    phrases AS (
        SELECT document, nth, range_agg(int8range(first, last, '[]')) AS stretches
        FROM (SELECT document, nth, array_agg(number) AS numbers, array_agg(position) AS positions
              FROM (SELECT *, _position(field, place) + unnest(('{0, 1}'::int[])[:width]) AS position
                    FROM filled WHERE size > 1) AS placed
              GROUP BY document, nth, size HAVING count(DISTINCT number) = size) AS complete,
             _spans(leaves[nth], numbers, positions)
        GROUP BY document, nth
    )
    SELECT document, nth, number, field, place, spelling, size = 1 OR (stretches @> _position(field, place)) IS TRUE
    FROM filled FULL JOIN phrases USING (document, nth);
END;

-- The short cut for leaves whose words are plain terms: they stand wherever the stored terms have one of these
-- strings. NULL for any others.
CREATE OR REPLACE FUNCTION _literals(leaves _leaf[]) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE SET search_path FROM CURRENT AS $$
DECLARE
    leaf _leaf;
    word _word;
    phrase text;
    literals text[];
BEGIN
    FOREACH leaf IN ARRAY leaves LOOP
        phrase := ' ';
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
        literals := literals || CASE WHEN leaf.is_whole_field THEN chr(10) || phrase || chr(10) ELSE phrase END;
    END LOOP;
    RETURN literals;
END
$$;

-- Where the short cut finds nothing, a document can still match if its extra terms are LIKE one of these.
CREATE OR REPLACE FUNCTION _extra_term_patterns(leaves _leaf[], analyzer _analyzer_settings) RETURNS text[]
LANGUAGE sql IMMUTABLE
RETURN ARRAY(SELECT DISTINCT '%' || _like_literal(unnest(terms || starts)) || '%'
             FROM unnest(leaves) AS leaf, unnest(leaf.words)
             WHERE (_takes_extra_terms(leaf) OR _stems_with_accents(analyzer)) AND leaf.is_whole_field IS NULL);
