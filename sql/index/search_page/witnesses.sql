-- Which words stand in some chosen rows.
--
-- The lists say which terms those rows have. Where a term has several spellings, a few of its rows are read
-- as *witnesses*, since a spelling may stand only in other rows.

-- The chosen slots that hold each of some terms, and how often they do in all.
CREATE OR REPLACE FUNCTION _chosen_postings(chosen _chosen_rows, terms text[])
RETURNS TABLE (part int, term text, slots int[], cf bigint)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
#variable_conflict use_column
DECLARE
    scope _scope := chosen.scope;
    pending _segment[] := CASE WHEN scope.has_log THEN (_pending_segments(scope, terms)).segments END;
    short_bytes CONSTANT int := 8000;
    listed _int_list := chosen.slots;
    listed_in_short _int_list;
BEGIN
    -- A merge is a pass over all the chosen slots, so the short lists share one.
    listed_in_short := listed & _sorted(ARRAY(SELECT unnest(slots) FROM _lists(scope.part, terms, pending)
                                              WHERE pg_column_size(slots) < short_bytes));
    RETURN QUERY
    SELECT scope.part, terms[number], _union(kept),
           sum(CASE WHEN tfs IS NULL THEN min_tf * cardinality(kept)
                    ELSE (SELECT sum(tfs[width_bucket(slot, whole)]) FROM unnest(kept) AS slot) END)::bigint
    FROM (SELECT number, min_tf, _in_memory(tfs) AS tfs,
                 CASE WHEN tfs IS NOT NULL THEN _in_memory(slots) END AS whole,
                 _without(CASE WHEN cardinality(slots) * 200 < cardinality(enough)
                                   THEN ARRAY(SELECT slot FROM unnest(slots) AS slot
                                              WHERE _holds(enough, slot) <> chosen.is_complement)
                               WHEN chosen.is_complement THEN slots - enough
                               ELSE slots & enough END, stale) AS kept
          FROM _lists(scope.part, terms, pending),
               LATERAL (SELECT CASE WHEN pg_column_size(slots) < short_bytes THEN listed_in_short
                                    ELSE listed END::int[] AS enough) AS narrowing
          OFFSET 0) AS narrowed
    WHERE cardinality(kept) > 0
    GROUP BY number;
END
$$;

-- How often each of some words stands in the documents at some slots.
CREATE OR REPLACE FUNCTION _testimony(of_part int, slots int[], words text[], lent jsonb)
RETURNS TABLE (word text, occurrences bigint)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT word, sum(weight)
    FROM (SELECT unnest(words) AS word, weight, word_text
          FROM (SELECT weight, _word_text(shown, _analysis()) AS word_text
                FROM (SELECT unnest(_weights()) AS weight,
                             _typewritten(_visible_text(unnest(fields), _analysis())) AS shown
                      FROM _fields_at(of_part, slots, lent) AS fields OFFSET 0) AS split
                OFFSET 0) AS texts
          OFFSET 0) AS pairs,
         _occurrences_of(word, word_text, _analysis())
    WHERE strpos(word_text COLLATE "C", word) > 0
    GROUP BY word;
END;

-- Those of the "sought" spellings that stand in the chosen rows. "others" are their terms' other spellings.
--
-- A term with few rows has them all read. For one with many, a word's occurrences are estimated from its
-- share among the first witnesses. More are read while no sought spelling has shown, or with
-- "every_spelling" while any has not, up to "most_witnesses". Terms that occur less than "fewest" times
-- are passed over.
CREATE OR REPLACE FUNCTION _witnessed(
    chosen _chosen_rows[], sought _spelling[], others _spelling[],
    every_spelling boolean, most_witnesses int, fewest bigint
) RETURNS _spelling[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    few_rows CONSTANT int := 64;
    first_witnesses CONSTANT int := 12;
    is_unstemmed boolean := (_analysis()).stemmer IS NULL;
    terms text[] := ARRAY(SELECT DISTINCT term FROM unnest(sought));
    lent jsonb := chosen[1].lent;
    held record;
    missing text[];
    read int;
    batch int;
    shown _spelling[];
    seen _spelling[] := '{}';
BEGIN
    FOR held IN
        SELECT part, term, slots, cf, sum(cf) OVER (PARTITION BY term) AS in_all_parts, words,
               words || other_words AS all_words
        FROM (SELECT postings.part, term COLLATE "C", postings.slots, cf
              FROM unnest(chosen) AS each, _chosen_postings(each, terms) AS postings) AS postings
        -- The planner cannot turn a FULL JOIN into a loop, however few rows it expects.
        FULL JOIN (SELECT term, array_agg(word) FILTER (WHERE is_sought) AS words,
                          array_agg(word) FILTER (WHERE NOT is_sought) AS other_words
                   FROM (SELECT *, true FROM unnest(sought) UNION ALL SELECT *, false FROM unnest(others))
                       AS spellings (word, term, occurrences, is_whole, is_sought)
                   GROUP BY term) AS spelt USING (term)
    LOOP
        CONTINUE WHEN held.cf IS NULL OR held.in_all_parts < fewest;
        IF cardinality(held.all_words) = 1 THEN
            seen := array_append(seen, ROW(held.words[1], held.term, held.cf, is_unstemmed)::_spelling);
            CONTINUE;
        END IF;
        missing := held.words;
        read := 0;
        batch := CASE WHEN cardinality(held.slots) <= few_rows THEN few_rows ELSE first_witnesses END;
        LOOP
            SELECT array_agg(ROW(word, held.term, CASE
                       WHEN read > 0 OR batch = few_rows THEN occurrences
                       ELSE ceil(held.cf * occurrences / total) END, false)::_spelling)
            INTO shown
            FROM (SELECT *, sum(occurrences) OVER () AS total
                  FROM _testimony(held.part, held.slots[read + 1:read + batch],
                                  CASE WHEN read = 0 THEN held.all_words ELSE missing END, lent)) AS counted
            WHERE word = ANY (missing);
            FOR i IN 1 .. coalesce(cardinality(shown), 0) LOOP
                seen := array_append(seen, shown[i]);
                missing := array_remove(missing, shown[i].word);
            END LOOP;
            read := read + batch;
            batch := 3 * read;
            EXIT WHEN missing = '{}' OR read >= least(cardinality(held.slots), most_witnesses)
                   OR shown IS NOT NULL AND NOT every_spelling;
        END LOOP;
    END LOOP;
    RETURN ARRAY(SELECT ROW(word, term, sum(occurrences), is_unstemmed)::_spelling FROM unnest(seen)
                 GROUP BY word, term);
END
$$;
