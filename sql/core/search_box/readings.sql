-- The other ways in which a row can have a word of a search box. The index says which of them are worth trying.

-- Some terms in a row that may stand for a word. A cut that leaves under three letters is far-fetched, and is
-- tried only for a word that no row has.
SELECT _define_type('_candidate', 'number int, spellings text[], terms text[] COLLATE "C", is_far_fetched boolean');

-- Each two neighbouring words as one, which stands in for both, and each required word cut in two. "boot s" is left
-- out, since it finds nothing that "boots" does not.
CREATE OR REPLACE FUNCTION _joins_and_splits(box _search_box, analyzer _analyzer_settings) RETURNS _candidate[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    longest_to_split CONSTANT int := 40;
    word _word;
    spellings text[];
    terms text[];
    candidates _candidate[] := '{}';
BEGIN
    FOR number IN 1 .. cardinality(box.words) LOOP
        word := box.words[number];
        CONTINUE WHEN word.written ~ ('[' || _unspaced() || ']');
        spellings := ARRAY[word.written || box.words[number + 1].written];
        terms := ARRAY[_term(spellings[1], analyzer)];
        IF terms[1] NOT IN (word.terms[1], box.words[number + 1].terms[1]) THEN
            candidates := candidates || ROW(number, spellings, terms, false)::_candidate
                                     || ROW(number + 1, spellings, terms, false)::_candidate;
        END IF;
        CONTINUE WHEN number <> ALL (box.required) OR length(word.written) > longest_to_split OR word.written !~ '[^0-9]';
        FOR cut IN 1 .. length(word.written) - 1 LOOP
            spellings := ARRAY[left(word.written, cut), substr(word.written, cut + 1)];
            terms := ARRAY[_token_term(spellings[1], analyzer), _token_term(spellings[2], analyzer)];
            CONTINUE WHEN word.terms && terms;
            candidates := candidates || ROW(number, spellings, terms, least(cut, length(word.written) - cut) < 3)::_candidate;
        END LOOP;
    END LOOP;
    RETURN candidates;
END
$$;

-- How many typos a word may have.
CREATE OR REPLACE FUNCTION _typos_allowed(written text) RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN length(written) > 50 THEN 0 WHEN length(written) >= 9 THEN 2 WHEN length(written) >= 4 THEN 1 ELSE 0 END;

-- The vocabulary has only words that were written. These find a compound with a slip at its hyphen.
CREATE OR REPLACE FUNCTION _with_a_letter_less(typed text) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ARRAY(SELECT DISTINCT overlay(typed PLACING '' FROM at FOR 1) FROM generate_series(2, length(typed) - 1) AS at);

-- What the terms of the words that start with some letters begin with, stop words included.
CREATE OR REPLACE FUNCTION _term_starts(letters text) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ARRAY[letters, _stop_term(letters)];

-- How many of the words that a word may stand for score: the commonest. The others only match.
CREATE OR REPLACE FUNCTION _scoring_guesses() RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 10;

-- The uses for having a word as any that fills "guess". "scoring" are the terms that score, commonest first. Each
-- gets just enough more than the next to win a tie.
CREATE OR REPLACE FUNCTION _guess_uses(number int, guess _word, scoring text[], weight float8) RETURNS _use[]
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN cardinality((guess).terms || (guess).starts) > 0
            THEN ARRAY[_box_use(number, _phrase_of(ARRAY[guess]), NULL, weight)] END
    || ARRAY(SELECT _box_use(number, NULL, term, weight * (1 - (place - 1) * 1e-9::float8))
             FROM unnest(scoring) WITH ORDINALITY AS listed (term, place)
             WHERE NOT _is_stop_term(term) LIMIT _scoring_guesses());

-- The uses for the synonyms of the words that are within some typos of "typed", or that start so. No row need have
-- those words themselves.
CREATE OR REPLACE FUNCTION _synonym_uses(
    number int, typed text, typos int, is_start boolean, weight float8, synonyms jsonb, analyzer _analyzer_settings
) RETURNS _use[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    starts text[] := CASE WHEN is_start AND typos > 0 THEN _slipped_starts(typed)
                          WHEN is_start THEN ARRAY[_like_literal(typed) || '%'] END;
BEGIN
    RETURN ARRAY(
        SELECT _stand_in(number, _synonym_phrase(synonym, analyzer), weight)
        FROM (SELECT DISTINCT synonym COLLATE "C"
              FROM unnest(_strings(synonyms -> 'words')) AS word,
                   unnest(_strings(synonyms #> ARRAY['rules', _term(word, analyzer)])) AS synonym
              WHERE word COLLATE "C" LIKE ANY (starts) OR typos > 0 AND _may_be_within(typed, word, typos)
              ORDER BY 1 LIMIT _scoring_guesses()) AS listed);
END
$$;

-- What a snippet marks: a phrase where it stands whole, and a required word in any of its ways.
CREATE OR REPLACE FUNCTION _box_marks(box _search_box) RETURNS _leaf[]
LANGUAGE sql STABLE
RETURN ARRAY(SELECT leaf FROM unnest(_uses_of((box).exact)) WHERE (leaf).words IS NOT NULL
             UNION ALL
             SELECT leaf FROM unnest((box).uses) WHERE (leaf).words IS NOT NULL AND word = ANY ((box).required));

-- A selection for each required word: the rows that have it in any of its ways.
CREATE OR REPLACE FUNCTION _word_selections(box _search_box) RETURNS jsonb[]
LANGUAGE sql STABLE
RETURN ARRAY(SELECT _joined('or', array_agg(_leaf_selection(leaf))) FROM unnest((box).uses)
             WHERE (leaf).words IS NOT NULL AND word = ANY ((box).required) GROUP BY word ORDER BY word);

-- The rows that are in so many of those selections.
CREATE OR REPLACE FUNCTION _having_words(words jsonb[], needed int) RETURNS jsonb
LANGUAGE sql STABLE
RETURN CASE WHEN needed = cardinality(words) THEN _joined('and', words)
            WHEN needed > 0 THEN jsonb_build_object('at_least', needed, 'of', words) END;

-- A box's uses word by word, each an alternative to the word's others.
CREATE OR REPLACE FUNCTION _ordered_uses(box _search_box) RETURNS _use[]
LANGUAGE sql STABLE
RETURN ARRAY(SELECT ROW(word, ordinality, written, term, weight, members, shares_rarity, condition, leaf, number)::_use
             FROM unnest((box).uses) WITH ORDINALITY ORDER BY word, ordinality);
