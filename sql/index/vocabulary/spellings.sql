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

-- The same for some of its documents.
CREATE OR REPLACE FUNCTION _chosen_spellings(chosen _chosen_rows, wanted text[])
RETURNS TABLE (term text, spellings text)
LANGUAGE plpgsql STABLE ROWS 10 SET search_path FROM CURRENT AS $$
#variable_conflict use_column
DECLARE
    scope _scope := chosen.scope;
    are_few boolean := NOT chosen.is_complement AND 2 * cardinality(chosen.slots) <= scope.documents;
    plain_terms text[];  -- those with one spelling
    plain_words text[];
    varied_terms text[];
    holders int[];
    inside int[];
BEGIN
    -- Reading a row costs about as much as narrowing a term's lists.
    IF are_few AND cardinality(chosen.slots) <= cardinality(wanted) THEN
        RETURN QUERY SELECT * FROM _spellings_at(scope.part, chosen.slots, wanted);
        RETURN;
    END IF;
    SELECT array_agg(term) FILTER (WHERE word = other), array_agg(word) FILTER (WHERE word = other),
           array_agg(term) FILTER (WHERE word <> other)
    INTO plain_terms, plain_words, varied_terms
    FROM (SELECT term COLLATE "C", min(word COLLATE "C") AS word, max(word COLLATE "C") AS other
          FROM _all_spellings(scope, wanted), _spelling_entries(spellings, '~') GROUP BY 1) AS spelt;
    IF plain_terms IS NOT NULL THEN
        RETURN QUERY
        SELECT term, format(' %s=%s', word, CASE WHEN _is_stop_term(term) THEN df ELSE cf END)
        FROM ROWS FROM (_chosen_counts(ARRAY[chosen], plain_terms), unnest(plain_words)) AS counted (term, df, cf, word);
    END IF;
    IF varied_terms IS NULL THEN
        RETURN;
    END IF;
    -- Of the rows that hold the other terms, either the chosen ones are read or the rest, whichever are fewer.
    holders := _holding_any(scope, varied_terms, CASE WHEN are_few THEN chosen.slots END);
    inside := CASE WHEN chosen.is_complement THEN holders - chosen.slots ELSE holders & chosen.slots END;
    IF are_few OR 2 * cardinality(inside) <= cardinality(holders) THEN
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
CREATE OR REPLACE FUNCTION _spellings_of(chosen _chosen_rows[], terms text[])
RETURNS TABLE (word text, term text, occurrences bigint, is_word boolean)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT word, term, occurrences, _was_written(word) AND strpos(word, '#') = 0
    FROM (SELECT word COLLATE "C", term COLLATE "C", sum(count)::bigint AS occurrences
          FROM (SELECT unnest(chosen) AS each OFFSET 0) AS parts,
               LATERAL (SELECT term, spellings FROM _all_spellings((each).scope, terms) WHERE _is_every_row(each)
                        UNION ALL
                        SELECT term, spellings FROM _chosen_spellings(each, terms) WHERE NOT _is_every_row(each)
                       ) AS packed,
               _spelling_entries(spellings, term)
          GROUP BY 1, 2 HAVING sum(count) > 0) AS counted;
END;

CREATE OR REPLACE FUNCTION _terms_of(words text[]) RETURNS text[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    pinned _analyzer_settings := CASE WHEN _needs_pins() THEN _pinned_analysis(words) END;
BEGIN
    RETURN ARRAY(SELECT DISTINCT _token_term(word, _analysis(pinned)) COLLATE "C" FROM unnest(words) AS word);
END
$$;

-- Those of some words that the chosen rows have. Where a word "is_whole", those rows spell its term in no way that
-- is not among the words, so the term's list can stand for them.
CREATE OR REPLACE FUNCTION _written_words(chosen _chosen_rows[], words text[])
RETURNS TABLE (word text, term text, occurrences bigint, is_whole boolean)
LANGUAGE plpgsql STABLE ROWS 10 SET search_path FROM CURRENT AS $$
#variable_conflict use_column
DECLARE
    wanted text[];
BEGIN
    IF cardinality(words) > 0 THEN
        wanted := _terms_of(words);
        RETURN QUERY
        SELECT word COLLATE "default", term COLLATE "default", occurrences, is_whole
        FROM (SELECT *, every(is_sought) OVER (PARTITION BY term) AS is_whole
              FROM (SELECT *, is_word AND word IN (SELECT unnest(words)) AS is_sought
                    FROM _spellings_of(chosen, wanted) OFFSET 0) AS spelt) AS judged
        WHERE is_sought;
    END IF;
END
$$;
