-- What the reader's rows have for the words of a search box: joined and split words, completions and typos.

-- The uses for the joins and splits whose terms some row has. "unknown" are the required words that no row has as
-- typed.
CREATE OR REPLACE FUNCTION _joined_and_split(
    permit _permit, box _search_box, analyzer _analyzer_settings, OUT uses _use[], OUT unknown int[],
    OUT statistics _statistics
)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    candidates pgir._candidate[] := pgir._joins_and_splits(box, analyzer);
    candidate pgir._candidate;
    use pgir._use;
    number int;
    terms text[] := '{}';
    known text[] := '{}';
BEGIN
    FOREACH number IN ARRAY box.required LOOP
        terms := terms || box.words[number].terms;
    END LOOP;
    FOREACH candidate IN ARRAY candidates LOOP
        terms := terms || candidate.terms;
    END LOOP;
    statistics := @store@._term_statistics(permit, terms);
    FOR place IN 1 .. cardinality(terms) LOOP
        IF statistics.dfs[place] > 0 THEN
            known := array_append(known, terms[place]);
        ELSIF place <= cardinality(box.required) THEN
            unknown := array_append(unknown, box.required[place]);
        END IF;
    END LOOP;
    FOREACH candidate IN ARRAY candidates LOOP
        IF candidate.terms <@ known AND (NOT candidate.is_far_fetched OR candidate.number = ANY (unknown)) THEN
            use := pgir._stand_in(candidate.number, candidate.terms, pgir._credit('as typed'), candidate.spellings);
            -- The lists would score foot for football in a row without ball. Only an unknown word has no better way.
            use.term := CASE WHEN cardinality(candidate.terms) = 1 OR candidate.number = ANY (unknown) THEN use.term END;
            uses := uses || use;
        END IF;
    END LOOP;
END
$$;

-- The uses for a word as the start of any other. If "is_bounded", it stands for only the commonest of those. With
-- no other word to narrow them, it takes no more once they are in 50,000 rows.
CREATE OR REPLACE FUNCTION _completions(
    permit _permit, box _search_box, number int, weight float8, is_bounded boolean, analyzer _analyzer_settings
) RETURNS _use[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    start text := @store@._letters(box.words[number].written);
    is_alone boolean := is_bounded AND box.required = ARRAY[number];
    commonest text[];
    strays text[];
    uses pgir._use[];
BEGIN
    SELECT coalesce((array_agg(term) FILTER (WHERE NOT pgir._is_stop_term(term) AND NOT (is_alone AND taken >= 50000)))
                    [:pgir._scoring_guesses()], '{}'),
           coalesce(array_agg(term) FILTER (WHERE is_stray), '{}')
    INTO commonest, strays
    FROM (SELECT *, sum(df) FILTER (WHERE NOT pgir._is_stop_term(term))
                        OVER (ORDER BY df DESC, term COLLATE "C") - df AS taken
          FROM @store@._starting_terms(permit, start, pgir._scoring_guesses())) AS ranked;
    uses := pgir._guess_uses(number, CASE WHEN is_bounded THEN pgir._word_of(start, commonest)
                                          ELSE pgir._word_of(start, strays, pgir._term_starts(start)) END,
                             commonest, weight);
    IF @store@._synonym_rules() IS NOT NULL AND NOT is_bounded THEN
        uses := uses || pgir._synonym_uses(number, start, 0, true, weight, @store@._synonym_rules(), analyzer);
    END IF;
    RETURN uses;
END
$$;

-- The uses for the word that is still being typed, alone and joined to the one before it.
--
-- In a large collection, a letter or two stand for a good part of all the postings. So where the other words leave
-- many rows, they stand for only their commonest words.
CREATE OR REPLACE FUNCTION _unfinished_uses(
    permit _permit, box _search_box, documents float8, analyzer _analyzer_settings
) RETURNS _use[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    many_documents CONSTANT int := 20000;
    many_rows CONSTANT int := 2000;
    last int := box.unfinished;
    weight float8 := pgir._credit('unfinished');
    others pgir._search_box := box;
    is_bounded boolean := length(box.words[last].written) <= 2 AND documents > many_documents;
    joined pgir._word;
    uses pgir._use[];
BEGIN
    others.required := array_remove(box.required, last);
    IF last <> ALL (box.required) THEN
        -- A stop word need not be there, so its start only counts towards the bonus.
        RETURN pgir._guess_uses(last, pgir._word_of(NULL, '{}', pgir._term_starts(box.words[last].written)), NULL,
                                pgir._credit('stop word'));
    ELSIF is_bounded AND others.required <> '{}' THEN
        is_bounded := @store@._count(permit, ROW(pgir._joined('and', pgir._word_selections(others)), NULL)) > many_rows;
    END IF;
    uses := @store@._completions(permit, box, last, weight, is_bounded, analyzer);
    IF last > 1 AND length(box.words[last - 1].written) > 2 THEN
        joined := pgir._word_of(NULL, '{}', ARRAY[@store@._letters(box.words[last - 1].written || box.words[last].written)]);
        uses := uses || pgir._guess_uses(last - 1, joined, NULL, weight) || pgir._guess_uses(last, joined, NULL, weight);
    END IF;
    RETURN uses;
END
$$;

-- The uses for what a word may have been meant as: a word within its typos that has the same first letter. If
-- "is_bold", the first letter may be wrong too, and the word may be a start, or a part of a code, as 77120 is of
-- KX77120.
CREATE OR REPLACE FUNCTION _guesses(
    permit _permit, box _search_box, number int, is_bold boolean, analyzer _analyzer_settings
) RETURNS _use[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    typed text := @store@._letters(box.words[number].written);
    weight float8 := pgir._credit('guessed');
    is_unfinished boolean := is_bold AND number IS NOT DISTINCT FROM box.unfinished;
    is_spelt boolean := typed ~ '[^0-9]' AND typed COLLATE "C" !~ ('[' || pgir._unspaced() || ']');
    typos int := CASE WHEN is_spelt THEN pgir._typos_allowed(typed) ELSE 0 END;
    -- While it is all that has been typed, even a very short word may have a slip in it.
    is_slipped_start boolean := is_unfinished AND typos > 0
        OR box.is_instant AND is_spelt AND length(typed) IN (2, 3) AND box.required = ARRAY[number];
    terms text[] := ARRAY(
        SELECT term
        FROM (SELECT word, term, occurrences FROM @store@._fuzzy_words(permit, typed, typos)
              WHERE typos > is_slipped_start::int AND (is_bold OR word ^@ left(typed, 1))
              UNION
              SELECT word, term, occurrences
              FROM @store@._fuzzy_words(permit, typed, 1, is_prefix => true)
              WHERE is_slipped_start
              UNION
              SELECT word, term, occurrences
              FROM @store@._wildcard_words(permit, '*' || typed || '*')
              WHERE is_bold AND typed ~ '[0-9]' AND length(typed) >= 4) AS near
        GROUP BY term ORDER BY sum(occurrences) DESC, term COLLATE "C");
    uses pgir._use[] := pgir._guess_uses(number, pgir._word_of(typed, terms, CASE
        -- Beside other words, the last of three letters may be wrong.
        WHEN is_unfinished AND is_spelt AND length(typed) = 3 AND NOT is_slipped_start THEN ARRAY[left(typed, 2)]
        WHEN is_bold AND typos > 0 AND length(typed) > 6 THEN pgir._with_a_letter_less(typed)
    END), terms, weight);
BEGIN
    IF is_bold AND (CASE WHEN is_unfinished THEN length(typed) <= 2
                         ELSE length(typed) >= 4 OR is_spelt AND number < cardinality(box.words) END) THEN
        uses := uses || @store@._completions(permit, box, number, weight, NOT is_unfinished AND length(typed) <= 2, analyzer);
    END IF;
    IF @store@._synonym_rules() IS NOT NULL AND typos > 0 THEN
        uses := uses || pgir._synonym_uses(number, typed, typos, is_unfinished, weight, @store@._synonym_rules(), analyzer);
    END IF;
    RETURN uses;
END
$$;
