-- Which words stand in some chosen rows: those that a policy shows, or a filter keeps.
--
-- The lists say which terms those rows have. Where a term has several spellings, a few of its rows are read
-- as *witnesses*, since a spelling may stand only in other rows.

CREATE OR REPLACE FUNCTION _choose_rows(permit _permit, selection jsonb, among _key[]) RETURNS _chosen_rows[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    part int;
    scope _scope;
    selected _slot_set;
    chosen _chosen_rows[] := CASE WHEN _check_permit(permit, NULL, selection) THEN '{}'::_chosen_rows[] END;
BEGIN
    FOREACH part IN ARRAY _parts() LOOP
        scope := _open_part(permit, part);
        selected := _selected_among(scope, selection, among);
        scope.visible := NULL;
        chosen := array_append(chosen, ROW(scope, selected.slots, selected.is_complement)::_chosen_rows);
    END LOOP;
    RETURN chosen;
END
$$;

CREATE OR REPLACE FUNCTION _is_every_row(chosen _chosen_rows[]) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN (SELECT every(is_complement AND slots = '{}') IS NOT FALSE FROM unnest(chosen));
END
$$;

CREATE OR REPLACE FUNCTION _row_count(chosen _chosen_rows) RETURNS bigint
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN (chosen).is_complement THEN (chosen).scope.documents - cardinality((chosen).slots)
            ELSE cardinality((chosen).slots) END;

-- The chosen slots of a selection that asks for some term.
CREATE OR REPLACE FUNCTION _chosen_slots(chosen _chosen_rows, selection jsonb) RETURNS int[]
LANGUAGE sql STABLE
RETURN CASE WHEN (chosen).is_complement THEN (_selected((chosen).scope, selection, NULL)).slots - (chosen).slots
            ELSE (_selected((chosen).scope, selection, NULL)).slots & (chosen).slots END;

-- A filter as a selection and some keys. What the lists cannot decide, the table does, with the reader's
-- rights.
CREATE OR REPLACE FUNCTION _narrowing(permit _permit, filter jsonb, INOUT among _key[], OUT selection jsonb)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    request pgir._request;
BEGIN
    IF filter IS NOT NULL THEN
        request := @store@._match_request(permit, NULL, 'any', filter, true);
        IF pgir._is_decided_by_lists(request) THEN
            selection := request.possible;
        ELSE
            among := @store@._matching_keys(permit, request, among);
        END IF;
    END IF;
END
$$;

-- The chosen slots that hold each of some terms, and how often they do in all.
CREATE OR REPLACE FUNCTION _chosen_postings(chosen _chosen_rows, terms text[])
RETURNS TABLE (part int, term text, slots int[], cf bigint)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
#variable_conflict use_column
DECLARE
    scope _scope := chosen.scope;
    keeps_listed boolean := NOT chosen.is_complement;
    pending _segment[] := CASE WHEN scope.has_log THEN (_pending_segments(scope, terms)).segments END;
BEGIN
    RETURN QUERY
    WITH listed AS MATERIALIZED (SELECT _in_memory(chosen.slots))
    SELECT scope.part, terms[number], _union(kept), sum(cf)::bigint
    FROM (SELECT number, kept, coalesce(cf, min_tf * cardinality(kept)) AS cf
          FROM (SELECT number, min_tf, looked_up.cf, _without(CASE
                           WHEN is_short THEN looked_up.slots
                           WHEN keeps_listed THEN list.slots & (TABLE listed)
                           ELSE list.slots - (TABLE listed) END, stale) AS kept
                -- A merge is a pass over all the chosen slots, so a short list's are looked up instead.
                FROM (SELECT *, tfs IS NOT NULL OR cardinality(slots) * 50 < cardinality(chosen.slots) AS is_short
                      FROM _lists(scope.part, terms, pending) OFFSET 0) AS list,
                     LATERAL (SELECT array_agg(slot) AS slots,
                                     sum(tf) FILTER (WHERE _holds(stale, slot) IS NOT TRUE) AS cf
                              FROM (SELECT unnest(slots), unnest(tfs) WHERE is_short) AS postings (slot, tf)
                              WHERE _holds((TABLE listed), slot) = keeps_listed) AS looked_up
                OFFSET 0) AS narrowed
          WHERE cardinality(kept) > 0) AS lists
    GROUP BY number;
END
$$;

-- How often each of some words stands in the documents at some slots.
CREATE OR REPLACE FUNCTION _testimony(of_part int, slots int[], words text[])
RETURNS TABLE (word text, occurrences bigint)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT word, sum(weight)
    FROM (SELECT unnest(words) AS word, weight, word_text
          FROM (SELECT weight, _word_text(shown, _analysis()) AS word_text
                FROM (SELECT unnest(_weights()) AS weight, _visible_text(unnest(fields), _analysis()) AS shown
                      FROM _documents_at(of_part, slots) AS witness,
                           LATERAL (SELECT fields FROM _source_at(witness.id) LIMIT 1) AS found
                      OFFSET 0) AS fields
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
                                  CASE WHEN read = 0 THEN held.all_words ELSE missing END)) AS counted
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
