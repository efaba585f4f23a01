-- Lab 2: Tokens and terms. Keep the names and the order of the columns.
-- To check this file: pgir lab check 2

-- Task 1, normalise. normalised(input) returns a text's terms with positions from 1. Lower-case it,
-- take the accents off, delete apostrophes and full stops, and then take each run of a-z and 0-9.
-- So U.S.A.'s Café-bar gives usas, cafe, bar. normalize(input, NFD) splits an accent from its
-- letter, as a character in [\u0300-\u036f]; regexp_matches(..., 'g') WITH ORDINALITY numbers
-- matches.
CREATE FUNCTION normalised(input text)
RETURNS TABLE (place int, term text) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::text WHERE false;  -- replace this line
$$;

-- Task 2, stop_words. The view content_tokens is tokens without the words of stop_list. Positions
-- stay as they were, so that a phrase still shows its gaps.
CREATE VIEW content_tokens (id, position, term) AS
SELECT NULL::int, NULL::int, NULL::text WHERE false;  -- replace this line

-- Task 3, stems. The view forms has each term of terms with its stem and its lemma. The stem is
-- (ts_lexize('english_stem', term))[1], and the lemma comes from lemmas. Where either is NULL, use
-- the term itself.
CREATE VIEW forms (term, stem, lemma) AS
SELECT NULL::text, NULL::text, NULL::text WHERE false;  -- replace this line

-- Task 4, bigrams. han_bigrams(input) drops a text's spaces, since Chinese is written without them,
-- and returns every pair of neighbouring characters, numbered from 1. false_join is true if a space
-- stood between the two. So 红色 小 圆形 gives 红色, 色小, 小圆, 圆形, and the middle two are false joins.
CREATE FUNCTION han_bigrams(input text)
RETURNS TABLE (place int, bigram text, false_join boolean) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::text, NULL::boolean WHERE false;  -- replace this line
$$;

-- Task 5, synonyms. with_synonyms(asked) returns once each document that has the word or a synonym.
-- Two words are synonyms if they have the same canonical form; a word that synonyms does not list
-- is its own.
CREATE FUNCTION with_synonyms(asked text)
RETURNS TABLE (id int) LANGUAGE sql AS $$
    SELECT NULL::int WHERE false;  -- replace this line
$$;

-- Task 6, byte_pairs. bpe(merges) learns that many byte-pair merges from terms. Every term starts
-- as single characters. In each step, from 1, count the pairs of neighbouring symbols, each
-- occurrence weighing its term's cf. Return the commonest pair, with that weighted count as
-- occurrences, and join it in every term. Ties go to the lowest a, then the lowest b. Stop early if
-- no pair is left. The given join_pair(symbols, a, b) does that for one array, and
-- string_to_array(term, NULL) makes the first arrays.
CREATE FUNCTION bpe(merges int)
RETURNS TABLE (step int, a text, b text, occurrences bigint) LANGUAGE plpgsql AS $$
BEGIN
    RETURN;  -- replace this: set the result's columns, then RETURN NEXT, for each row
END
$$;

-- Task 7, porter_measure. Porter's stemmer sees a lower-case word as consonants and vowels. The
-- vowels are aeiou, and a y that comes after a consonant. shape(word) writes c or v for each
-- letter: toy is cvc, and syzygy is cvcvcv. measure(word) is the number of times that a vowel is
-- followed by a consonant.
CREATE FUNCTION shape(word text)
RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN NULL;  -- replace this line
END
$$;

CREATE FUNCTION measure(word text)
RETURNS int LANGUAGE sql AS $$
    SELECT NULL::int;  -- replace this line
$$;

-- Task 8, porter_step. step_1a(word) and step_1b(word) are the stemmer's first two steps. In each,
-- only the rule with the longest matching suffix is tried. Step 1a turns sses into ss, ies into i,
-- ss into ss, and s into nothing. Step 1b turns eed into ee if the stem before it has a measure
-- above 0, and removes ed or ing if the stem has a vowel. After such a removal it tidies the stem
-- by the first of three rules that fits. One that ends in at, bl or iz gains an e. One that ends in
-- a doubled consonant loses a letter, unless that is l, s or z. One of measure 1 whose shape ends
-- in cvc gains an e, unless it ends in w, x or y.
CREATE FUNCTION step_1a(word text)
RETURNS text LANGUAGE sql AS $$
    SELECT NULL::text;  -- replace this line
$$;

CREATE FUNCTION step_1b(word text)
RETURNS text LANGUAGE sql AS $$
    SELECT NULL::text;  -- replace this line
$$;
