-- How the chosen rows spell some terms, and how often. A field's weight multiplies its words, and a stop word
-- counts once in a row.
--
-- The segments have these counts for all of a part's rows. For some of them the lists give a term's count, and
-- where a term has several spellings, the rows' stored terms say how it divides.

-- The spellings of some terms in the documents at some slots, packed as a segment has them.
CREATE OR REPLACE FUNCTION _spellings_at(of_part int, slots int[], wanted text[])
RETURNS TABLE (term text, spellings text)
LANGUAGE plpgsql STABLE STRICT ROWS 10 SET search_path FROM CURRENT AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT term COLLATE "default",
           _entry_label(term, nullif(entry, '!'), is_extra) COLLATE "default"
           || CASE WHEN _is_stop_term(term) THEN count(DISTINCT slot) ELSE sum((_weights())[field]) END
    FROM (SELECT slot, field, is_extra, unnest(tokens) COLLATE "C" AS term, unnest(entries) COLLATE "C" AS entry
          FROM _documents_at(of_part, _spellings_at.slots), _stored_lines(terms, spellings, extras)) AS occurrences
    WHERE (term IN (SELECT unnest(wanted))) IS TRUE
    GROUP BY occurrences.term, entry, is_extra;
END
$$;

-- The same for all of a part's documents: what is stored, and what the log adds and takes away.
CREATE OR REPLACE FUNCTION _all_spellings(scope _scope, wanted text[]) RETURNS TABLE (term text, spellings text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT term, CASE WHEN _is_stop_term(term) THEN _entry_label(term, '', false) || df ELSE spellings END
    FROM _segments WHERE term = ANY (wanted) AND part + 0 = (scope).part
    UNION ALL
    SELECT term, CASE WHEN sign > 0 THEN logged.spellings ELSE _negated_spellings(logged.spellings) END
    FROM (SELECT sign, _sorted(array_agg(slot)) AS slots FROM _pending((scope).part, wanted)
          WHERE (scope).has_log GROUP BY sign) AS changes,
         _spellings_at((scope).part, slots, wanted) AS logged;
END;

-- The same for its visible ones.
CREATE OR REPLACE FUNCTION _visible_spellings(scope _scope, wanted text[]) RETURNS TABLE (term text, spellings text)
LANGUAGE plpgsql STABLE ROWS 10 SET search_path FROM CURRENT AS $$
#variable_conflict use_column
DECLARE
    plain_terms text[];  -- those with one spelling
    plain_words text[];
    varied_terms text[];
    holders int[];
    inside int[];
BEGIN
    -- Reading a row costs about as much as narrowing a term's lists.
    IF cardinality(scope.visible) <= cardinality(wanted) THEN
        RETURN QUERY SELECT * FROM _spellings_at(scope.part, scope.visible, wanted);
        RETURN;
    END IF;
    SELECT array_agg(term) FILTER (WHERE word = other), array_agg(word) FILTER (WHERE word = other),
           array_agg(term) FILTER (WHERE word <> other)
    INTO plain_terms, plain_words, varied_terms
    FROM (SELECT term COLLATE "C", min(word COLLATE "C") AS word, max(word COLLATE "C") AS other
          FROM _all_spellings(scope, wanted), _spelling_entries(spellings, '~') GROUP BY 1) AS spelt;
    RETURN QUERY
    SELECT term, format(' %s=%s', word, CASE WHEN _is_stop_term(term) THEN df ELSE cf END)
    FROM ROWS FROM (_chosen_counts(ARRAY[scope], plain_terms), unnest(plain_words)) AS counted (term, df, cf, word);

    -- Of the rows that hold the other terms, either the visible ones are read or the rest, whichever are fewer.
    holders := _holding_any(scope, varied_terms, NULL);
    inside := holders & scope.visible;
    IF 2 * cardinality(inside) <= cardinality(holders) THEN
        RETURN QUERY SELECT * FROM _spellings_at(scope.part, inside, varied_terms);
    ELSE
        RETURN QUERY
        SELECT term COLLATE "default", spellings COLLATE "default" FROM _all_spellings(scope, varied_terms)
        UNION ALL
        SELECT term, _negated_spellings(spellings) COLLATE "default"
        FROM _spellings_at(scope.part, holders - inside, varied_terms);
    END IF;
END
$$;

-- Every spelling that some terms have in the chosen rows. "is_word" is false for an extra word, and for the digest
-- of a word that was too long to keep.
CREATE OR REPLACE FUNCTION _spellings_of(chosen _scope[], terms text[])
RETURNS TABLE (word text, term text, occurrences bigint, is_word boolean)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT word, term, occurrences, _was_written(word) AND strpos(word, '#') = 0
    FROM (SELECT word COLLATE "C", term COLLATE "C", sum(count)::bigint AS occurrences
          FROM (SELECT unnest(chosen) AS scope OFFSET 0) AS parts,
               LATERAL (SELECT * FROM _all_spellings(scope, terms) WHERE (scope).visible IS NULL
                        UNION ALL
                        SELECT * FROM _visible_spellings(scope, terms) WHERE (scope).visible IS NOT NULL) AS packed,
               _spelling_entries(spellings, term)
          GROUP BY 1, 2 HAVING sum(count) > 0) AS counted;
END;

-- Those of some words that the chosen rows have. Where a word "is_whole", those rows spell its term in no way that
-- is not among the words, so the term's list can stand for them. It is NULL if only extra words spoil that. The terms
-- that start with "but_for" are left out.
CREATE OR REPLACE FUNCTION _written_words(chosen _scope[], words text[], but_for text DEFAULT NULL)
RETURNS TABLE (word text, term text, occurrences bigint, is_whole boolean)
LANGUAGE plpgsql STABLE ROWS 10 SET search_path FROM CURRENT AS $$
#variable_conflict use_column
DECLARE
    pinned _analyzer_settings := CASE WHEN _needs_pins() THEN _pinned_analysis(words) END;
    wanted text[] := ARRAY(SELECT * FROM (SELECT DISTINCT _token_term(word, _analysis(pinned)) COLLATE "C" AS term
                                          FROM unnest(words) AS word OFFSET 0) AS analysed
                           WHERE _strays_from(term, but_for) IS NOT FALSE);
BEGIN
    RETURN QUERY
    SELECT word COLLATE "default", term COLLATE "default", occurrences, is_whole
    FROM (SELECT *, CASE WHEN every(is_sought) OVER same_term THEN true
                         WHEN bool_or(_was_written(word) AND NOT is_sought) OVER same_term THEN false END AS is_whole
          FROM (SELECT *, is_word AND word IN (SELECT unnest(words)) AS is_sought
                FROM _spellings_of(chosen, wanted) WHERE wanted <> '{}' OFFSET 0) AS spelt
          WINDOW same_term AS (PARTITION BY term)) AS judged
    WHERE is_sought;
END
$$;
