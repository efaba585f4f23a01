-- Reading the vocabulary. The functions here serve the owner's, which have checked a permit.

-- At least the written words of these sizes that are listed under some grams, and the log's words. Some may
-- be gone. Only the log's entries that have "needle" in their letters are read.
CREATE OR REPLACE FUNCTION _listed_words(grams int[], shortest int, longest int, needle text)
RETURNS TABLE (word text, letters text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT word, coalesce(letters, word)
    FROM (SELECT unnest(string_to_array(words, ' ')), unnest(string_to_array(letters, ' '))
          FROM (SELECT words, letters FROM _words
                WHERE gram = ANY (grams) AND size BETWEEN _size_class(shortest) AND _size_class(longest)
                UNION ALL
                SELECT words, letters FROM _log
                WHERE part = ANY ((SELECT _parts())::int[])
                  AND strpos(coalesce(letters, words), needle) > 0) AS lists
         ) AS listed (word, letters);
END;

-- At least the listed words that are within so many edits of some letters, or with "is_prefix" start so.
-- "grams", "signature" and "pieces" are those letters', worked out beforehand.
CREATE OR REPLACE FUNCTION _listed_near(
    letter_count int, edits int, is_prefix boolean, grams int[], signature int, pieces text[]
) RETURNS TABLE (word text, letters text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT word, coalesce(letters, word)
    FROM (SELECT unnest(signatures), unnest(string_to_array(words, ' ')),
                 unnest(string_to_array(letters, ' '))
          FROM _words
          WHERE gram = ANY (grams) AND size >= _size_class(letter_count - edits)
            AND size <= _size_class(CASE WHEN is_prefix THEN 1000 ELSE letter_count + edits END)
         ) AS listed (listed_signature, word, letters)
    WHERE _signatures_allow(signature, listed_signature, edits, is_prefix)
    UNION ALL
    SELECT * FROM _listed_words(NULL, 0, 0, '')
    WHERE octet_length(letters) >= letter_count - edits AND letters LIKE ANY (pieces);
END;

-- What the log adds to some terms' spellings.
CREATE OR REPLACE FUNCTION _logged_spellings(wanted text[]) RETURNS TABLE (term text, spellings text)
LANGUAGE plpgsql STABLE ROWS 10 SET search_path FROM CURRENT AS $$
#variable_conflict use_column
DECLARE
    changes _change[] := ARRAY(SELECT ROW(slot, sign, length, terms, spellings, extras, NULL)::_change
                               FROM unnest(_parts()) AS part, _pending(part, wanted));
BEGIN
    IF cardinality(changes) > 0 THEN
        RETURN QUERY SELECT term COLLATE "default", spellings COLLATE "default"
                     FROM _inverted(changes, _weights(), wanted);
    END IF;
END
$$;

-- Every spelling that some terms have now, and how often.
CREATE OR REPLACE FUNCTION _spellings_of(terms text[])
RETURNS TABLE (word text, term text, occurrences bigint)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT word COLLATE "C", term, sum(sign * count)::bigint
    FROM (SELECT term, 1 AS sign, spellings FROM _segments
          WHERE term = ANY (terms) AND part + 0 = ANY ((SELECT _parts())::int[])
          UNION ALL
          SELECT term, 1, spellings FROM _logged_spellings(terms)) AS spelt,
         _spelling_entries(spellings, term)
    GROUP BY 1, 2 HAVING sum(sign * count) > 0;
END;

CREATE OR REPLACE FUNCTION _terms_of(words text[]) RETURNS text[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    pinned _analyzer_settings := CASE WHEN _needs_pins() THEN _pinned_analysis(words) END;
BEGIN
    RETURN ARRAY(SELECT DISTINCT _token_term(word, _analysis(pinned)) COLLATE "C" FROM unnest(words) AS word);
END
$$;

-- The spellings of some terms that stand in the chosen rows, and are among "words" or are LIKE "pattern".
-- The last three arguments are those of _witnessed.
CREATE OR REPLACE FUNCTION _written_words(
    chosen _chosen_rows[], terms text[], words text[], pattern text,
    every_spelling boolean, most_witnesses int, fewest bigint DEFAULT 0
) RETURNS _spelling[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    sought _spelling[];
    others _spelling[];
BEGIN
    SELECT coalesce(array_agg(spelling) FILTER (WHERE is_sought), '{}'),
           array_agg(spelling) FILTER (WHERE NOT is_sought)
    INTO sought, others
    FROM (SELECT ROW(word, term, occurrences, every(is_sought) OVER (PARTITION BY term))::_spelling
               AS spelling,
                 is_sought
          -- A word with # is the digest of one that was too long to keep.
          FROM (SELECT *, _was_written(word) AND strpos(word, '#') = 0
                          AND (word IN (SELECT unnest(words)) OR _letters(word) LIKE pattern) IS TRUE
                              AS is_sought
                FROM _spellings_of(terms) OFFSET 0) AS spelt) AS judged;
    RETURN CASE WHEN sought = '{}' OR _is_every_row(chosen) THEN sought
                ELSE _witnessed(chosen, sought, others, every_spelling, most_witnesses, fewest) END;
END
$$;

-- The terms that do not start with a prefix although a word of theirs may, as "run" for "runn".
CREATE OR REPLACE FUNCTION _listed_strays(prefix text, grams int[]) RETURNS TABLE (term text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT term
    -- Few terms stray from two letters, so there the words are not worth reading.
    FROM (SELECT unnest(string_to_array(terms, ' ')),
                 unnest(CASE WHEN length(prefix) > 2 THEN string_to_array(coalesce(letters, words), ' ') END)
          FROM _words
          WHERE gram = ANY (grams) AND size >= _size_class(length(prefix))
            AND (_analysis()).stemmer IS NOT NULL
         ) AS listed (term, letters)
    WHERE _is_text_term(term) AND NOT term ^@ prefix AND (letters ^@ prefix) IS NOT FALSE
    UNION
    SELECT left(prefix, -1) || 'ς' WHERE right(prefix, 1) = 'σ';
END;

-- The terms that a prefix's written words can have, each with a bound on how often it occurs. A small
-- segment with a cf of at most "ignored" is not read, and is taken to have that much.
CREATE OR REPLACE FUNCTION _term_bounds(prefix text, strays text[], parts int[], ignored int)
RETURNS TABLE (term text, bound float8)
LANGUAGE sql STABLE
BEGIN ATOMIC
    (SELECT term, sum(cf::float8) + ignored * cardinality(parts) FROM _segments
     WHERE term >= prefix AND term < prefix || chr(1114111)
       AND (cf > ignored OR level > 0 OR ignored = 0) AND part + 0 = ANY (parts)
     GROUP BY term HAVING bool_or(NOT spellings ^@ ' "' OR NOT _has_one_entry(spellings)) ORDER BY term)
    UNION ALL
    SELECT term, sum(cf::float8) FROM _segments WHERE term = ANY (strays) AND part + 0 = ANY (parts)
    GROUP BY term;
END;

-- No word is commoner in the chosen rows than its term is in all rows. So terms are taken by falling bound
-- until none can reach the top k. The log's terms have no stored bound, and all go first.
CREATE OR REPLACE FUNCTION _words_by_bound(
    chosen _chosen_rows[], prefix text, k int, logged text[], strays text[], ignored int
) RETURNS _spelling[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    parts int[] := _parts();
    depth int := 0;
    terms text[];
    negated_bounds bigint[];  -- rising, for width_bucket
    taken int := 0;
    next int := k;
    threshold bigint := 0;
    best _spelling[] := '{}';
BEGIN
    WHILE next > taken LOOP
        IF 4 * next > depth AND depth = coalesce(cardinality(terms), 0) THEN
            depth := 64 * next;
            SELECT array_agg(term), array_agg(-bound) INTO terms, negated_bounds
            FROM (SELECT * FROM _term_bounds(prefix, strays, parts, ignored)
                  WHERE logged = '{}' OR term NOT IN (SELECT unnest(logged))
                  ORDER BY bound DESC, term LIMIT depth) AS ordered;
        END IF;
        best := ARRAY(
            SELECT spelling
            FROM unnest(best || _written_words(
                chosen, CASE WHEN taken = 0 THEN logged END || terms[taken + 1:next], NULL,
                _like_literal(prefix) || '%', false, NULL, threshold)) AS spelling
            ORDER BY occurrences DESC, word LIMIT k);
        threshold := coalesce(best[k].occurrences, 0);
        taken := next;
        next := taken + width_bucket(-threshold, negated_bounds[taken + 1:4 * taken]);
    END LOOP;
    RETURN best;
END
$$;

-- The commonest words with a prefix, without counting all that have it. Most terms are rare, so for a short
-- prefix the first try leaves those out.
CREATE OR REPLACE FUNCTION _commonest_words(chosen _chosen_rows[], prefix text, k bigint) RETURNS _spelling[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    rare CONSTANT int := 4;
    wanted int := least(k, 1000000);
    grams int[] := _prefix_grams(prefix);
    strays text[] := ARRAY(SELECT term FROM _listed_strays(prefix, grams));
    logged text[] := _terms_of(ARRAY(SELECT DISTINCT word FROM _listed_words(NULL, 0, 0, prefix)
                                     WHERE letters ^@ prefix AND _term(word, _analysis()) IS NOT NULL));
    best _spelling[];
BEGIN
    IF length(prefix) <= 3 AND _is_every_row(chosen) THEN
        best := _words_by_bound(chosen, prefix, wanted, logged, strays, rare);
        IF best[wanted].occurrences > rare * cardinality(_parts()) THEN
            RETURN best;
        END IF;
    END IF;
    RETURN _words_by_bound(chosen, prefix, wanted, logged, strays, 0);
END
$$;
