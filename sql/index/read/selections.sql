-- Finding the slots of a selection. Where "within" is given, only those slots can come out.

CREATE OR REPLACE FUNCTION _holding_any(scope _scope, terms text[], within int[]) RETURNS int[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    pending _segment[] := _newest_segments(scope, terms);
    -- Each intersection is a pass over "within", so many lists are united first.
    first_cut int[] := CASE WHEN cardinality(terms) <= 3 OR cardinality(within) < 2000 THEN within END;
    list record;
    holders int[];
    n int := 0;
    many _int_list[];
BEGIN
    FOR list IN SELECT slots, stale FROM _lists(scope.part, terms, pending) ORDER BY df, min_tf DESC LOOP
        IF first_cut IS NOT NULL OR list.stale IS NOT NULL THEN
            list.slots := _narrowed(list.slots, first_cut);
            list.slots := _without(list.slots, list.stale);
        END IF;
        IF cardinality(terms) <= 4 THEN
            holders := _union(holders, list.slots);
        ELSE
            n := n + 1;
            many[n] := list.slots;
        END IF;
    END LOOP;
    IF holders IS NULL THEN
        holders := _union_of_all(many);
    END IF;
    RETURN CASE WHEN first_cut IS NULL THEN _narrowed(holders, within) ELSE holders END;
END
$$;

-- The rarest term goes first, which keeps the running intersection small. A hint's list is read only if that costs
-- less than reading the documents that it rules out.
CREATE OR REPLACE FUNCTION _holding_each(scope _scope, terms text[], within int[], are_hints boolean DEFAULT false)
RETURNS int[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    pending _segment[] := _newest_segments(scope, terms);
    list record;
    number int;
    terms_met int := 0;
    holders int[] := within;  -- of the terms so far
BEGIN
    FOR list IN SELECT * FROM _lists(scope.part, terms, pending) AS l ORDER BY df, l.number, min_tf DESC LOOP
        IF list.number IS DISTINCT FROM number THEN
            EXIT WHEN cardinality(holders) = 0;
            IF are_hints AND list.df > 400 * (1 - list.df / (scope.documents + 1.0)) * cardinality(holders) THEN
                RETURN holders;
            END IF;
            number := list.number;
            terms_met := terms_met + 1;
            within := holders;
            holders := '{}';
        END IF;
        holders := holders | CASE WHEN list.stale IS NULL THEN _narrowed(list.slots, within)
                                  ELSE _narrowed(list.slots, within) - list.stale END;
    END LOOP;
    RETURN CASE WHEN terms_met = cardinality(terms) THEN holders ELSE '{}' END;
END
$$;

-- Those of some documents that any of some leaves matches, in one pass over their stored terms. Only a lone leaf
-- may have a field.
CREATE OR REPLACE FUNCTION _matching_slots(scope _scope, leaves _leaf[], slots int[]) RETURNS int[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    batch CONSTANT int := 100;
    analyzer _analyzer_settings := _analysis();
    literals text[] := _literals(leaves);
    literal text := literals[1];
    other_literals text[] := ARRAY(SELECT '%' || _like_literal(unnest(literals[2:])) || '%');
    extra_terms text[] := _extra_term_patterns(leaves, analyzer);
    field int := leaves[1].field;
    is_whole_field boolean := leaves[1].is_whole_field;
    word _word := leaves[1].words[1];
    unsure_terms text[];
    matches int[];
    doubtful int[];
BEGIN
    -- The documents for a lone wildcard or fuzzy word hold one of its terms. That mostly leaves no doubt.
    IF cardinality(leaves[1].words) = 1 AND field IS NULL AND _is_told_by_terms(word)
       AND cardinality(word.unsure_terms) <= 30 THEN
        unsure_terms := ARRAY(SELECT '% ' || _like_literal(unnest(word.unsure_terms)) || ' %');
    END IF;
    SELECT array_agg(slot) FILTER (WHERE verdict), array_agg(slot) FILTER (WHERE verdict IS NULL)
    INTO matches, doubtful
    FROM (SELECT slot, CASE WHEN strpos(searched, literal) > 0 OR searched LIKE ANY (other_literals) THEN true
                            WHEN literal IS NOT NULL AND (extras = '' OR NOT extras LIKE ANY (extra_terms)) THEN false
                            WHEN (NOT searched LIKE ANY (unsure_terms)) IS TRUE AND NOT EXISTS (
                                SELECT FROM (SELECT string_to_table(extras, ' ') AS term) AS extra
                                WHERE (term IN (SELECT unnest(word.terms))) IS TRUE) THEN true
                       END AS verdict
          FROM _documents_at(scope.part, slots),
               LATERAL (SELECT CASE WHEN field IS NULL THEN terms ELSE split_part(terms, chr(10), field) END) AS own (lines),
               LATERAL (SELECT CASE WHEN is_whole_field THEN chr(10) || lines || chr(10) ELSE lines END COLLATE "C")
                   AS framed (searched)
          OFFSET 0) AS judged;
    doubtful := _sorted(doubtful);
    FOR start IN 1 .. _size_of(doubtful) BY batch LOOP
        matches := matches || ARRAY(
            SELECT DISTINCT numbers[document]
            FROM (SELECT array_agg(slot) AS numbers, array_agg(ROW(NULL, length, terms, spellings, extras)::_document)
                  FROM _documents_at(scope.part, _slice(doubtful, start, batch))) AS stored (numbers, documents),
                 _hits(documents, leaves, analyzer)
            WHERE is_match);
    END LOOP;
    RETURN coalesce(_sorted(matches), '{}');
END
$$;

-- A short start has thousands of lists, some six times fewer for each further letter. It can be quicker to read
-- the documents that are left.
CREATE OR REPLACE FUNCTION _holding_set(scope _scope, term_set jsonb, within int[]) RETURNS int[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    segment _segment;
BEGIN
    IF cardinality(within) * 4 * 6::float8 ^ least(length(term_set #>> '{starts, 0}'), 20) < scope.documents
       AND term_set #>> '{starts, 0}' IS NOT NULL THEN
        RETURN _matching_slots(scope, ARRAY[_phrase_of(ARRAY[
            _word_of(NULL, _strings(term_set -> 'terms'), _strings(term_set -> 'starts'))])], within);
    END IF;
    segment := _segment_of_set(scope, term_set);
    RETURN coalesce(_union(_union(_narrowed(segment.more, within), _narrowed(segment.twice, within)),
                           _narrowed(segment.once, within)), '{}');
END
$$;

CREATE OR REPLACE FUNCTION _slots_of(of_part int, ids _key[], fingerprints bigint[], OUT slots int[],
                                     OUT tokens bigint)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET work_mem = '64MB' AS $$
BEGIN
    SELECT _sorted(coalesce(array_agg(slot), '{}')), coalesce(sum(length), 0) INTO slots, tokens
    FROM _current_documents
    WHERE id = ANY (ids) AND part + 0 = of_part
      AND (fingerprints IS NULL OR (id, fingerprint) IN (SELECT unnest(ids), unnest(fingerprints)));
END
$$;

-- Each part of an "and" is sought only within the ones before it. Single terms go first, then other lists, then
-- stored terms, and negations last.
CREATE OR REPLACE FUNCTION _selected_by_all(scope _scope, parts jsonb[], within int[], unread boolean)
RETURNS _slot_set
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    part jsonb;
    terms text[];
    lists jsonb[] := '{}';
    leaves jsonb[];
    negations jsonb[];
    selected _slot_set;
    excluded int[] := '{}';
BEGIN
    FOREACH part IN ARRAY parts LOOP
        IF part -> 0 IS NOT NULL AND part -> 1 IS NULL AND jsonb_typeof(part) = 'array' THEN
            terms := array_append(terms, part ->> 0);
        ELSIF part -> 'not' IS NOT NULL THEN
            negations := array_append(negations, part);
        ELSIF part -> 'leaves' IS NOT NULL THEN
            leaves := array_append(leaves, part);
        ELSE
            lists := CASE WHEN part -> 'keys' IS NULL THEN array_append(lists, part) ELSE part || lists END;
        END IF;
    END LOOP;
    IF terms IS NOT NULL THEN
        within := _holding_each(scope, terms, within);
    END IF;
    FOREACH part IN ARRAY lists || leaves || negations LOOP
        selected := _selected(scope, part, within, unread);
        IF selected.is_complement THEN
            excluded := excluded | selected.slots;
        ELSE
            within := selected.slots;
        END IF;
    END LOOP;
    RETURN ROW(CASE WHEN excluded = '{}' THEN coalesce(within, excluded)
                    ELSE coalesce(within - excluded, excluded) END, within IS NULL)::_slot_set;
END
$$;

-- Of the complements among its parts, an "or" leaves out only what they all do.
CREATE OR REPLACE FUNCTION _selected_by_any(scope _scope, parts jsonb[], within int[], unread boolean)
RETURNS _slot_set
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    part jsonb;
    selected _slot_set;
    slots int[];
    excluded int[];
BEGIN
    FOREACH part IN ARRAY parts LOOP
        selected := _selected(scope, part, within, unread);
        IF selected.is_complement THEN
            excluded := _narrowed(selected.slots, excluded);
        ELSIF cardinality(selected.slots) > 0 THEN
            slots := _union(slots, selected.slots);
        END IF;
    END LOOP;
    RETURN ROW(coalesce(excluded - slots, excluded, slots, '{}'), excluded IS NOT NULL)::_slot_set;
END
$$;

-- The n-th has the slots that are in n of some selections or more. None of those may be a complement.
CREATE OR REPLACE FUNCTION _levels(scope _scope, selections jsonb[], within int[]) RETURNS _int_list[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    selection jsonb;
    levels _int_list[];
    rising int[];
    deeper int[];
BEGIN
    FOREACH selection IN ARRAY selections LOOP
        rising := (_selected(scope, selection, within)).slots;
        FOR n IN 1 .. cardinality(selections) LOOP
            EXIT WHEN _size_of(rising) = 0;
            deeper := rising & levels[n];
            levels[n] := _union(levels[n], rising);
            rising := deeper;
        END LOOP;
    END LOOP;
    RETURN levels;
END
$$;

-- With "within", the result is never a complement. If "unread" is set, no stored terms are read, and every leaf is
-- taken to match if it is true. That gives all the documents that may be in the selection.
CREATE OR REPLACE FUNCTION _selected(scope _scope, selection jsonb, within int[], unread boolean DEFAULT NULL)
RETURNS _slot_set
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    negated _slot_set;
BEGIN
    IF cardinality(within) = 0 OR selection = '[]' OR NOT unread AND selection -> 'leaves' IS NOT NULL THEN
        RETURN ROW('{}'::int[], false)::_slot_set;
    ELSIF jsonb_typeof(selection) = 'array' THEN
        RETURN ROW(_holding_any(scope, _strings(selection), within), false)::_slot_set;
    ELSIF coalesce(selection, 'true') = 'true' OR unread AND selection ? 'leaves' THEN
        RETURN ROW(coalesce(within, '{}'), within IS NULL)::_slot_set;
    ELSIF selection ? 'and' THEN
        RETURN _selected_by_all(scope, _elements(selection -> 'and'), within, unread);
    ELSIF selection ? 'or' THEN
        RETURN _selected_by_any(scope, _elements(selection -> 'or'), within, unread);
    ELSIF selection ? 'not' THEN
        negated := _selected(scope, selection -> 'not', within, NOT unread);
        RETURN ROW(coalesce(within - negated.slots, negated.slots),
                   within IS NULL AND NOT negated.is_complement)::_slot_set;
    ELSIF selection ? 'leaves' THEN
        within := _matching_slots(scope, ARRAY(SELECT _leaf_in(jsonb_array_elements(selection -> 'leaves'))),
                                  coalesce(within, _listed(ROW(scope, '{}', true))));
    ELSIF selection ? 'hints' THEN
        -- A permit is not checked against an object's keys, so these must not name an attribute.
        within := _holding_each(scope, ARRAY(SELECT term FROM jsonb_object_keys(selection -> 'hints') AS term
                                             WHERE _is_stop_term(term)), within, are_hints => true);
    ELSIF selection ? 'set' THEN
        within := _holding_set(scope, selection, within);
    ELSIF selection ? 'at_least' THEN
        within := (_levels(scope, _elements(selection -> 'of'), within))[(selection -> 'at_least')::int];
    ELSIF selection ? 'bins' THEN
        within := _in_bins_with(scope, _strings(selection -> 'bins'), (selection ->> 'numbers')::nummultirange, within);
    ELSIF selection ? 'keys' THEN
        within := _narrowed((_slots_of(scope.part, _strings(selection -> 'keys')::KEY_TYPE[]::_key[], NULL)).slots,
                            within);
    ELSE
        within := _holding_any(scope, _attribute_terms_in(
            scope, selection ->> 'prefix', selection ->> 'from', selection ->> 'below', NULL), within);
    END IF;
    RETURN ROW(coalesce(within, '{}'), false)::_slot_set;
END
$$;

-- The slots of some rows that the reader may see.
CREATE OR REPLACE FUNCTION _slots_in(scope _scope, rows _rows, unread boolean DEFAULT NULL) RETURNS _slot_set
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    known _part_slots;
    found_here _slot_set := ROW('{}'::int[], false);
BEGIN
    IF rows.found IS NULL THEN
        RETURN _selected(scope, rows.selection, scope.visible, unread);
    END IF;
    FOREACH known IN ARRAY rows.found LOOP
        CONTINUE WHEN known.part <> scope.part;
        found_here := ROW(coalesce(known.slots, '{}'), known.is_complement IS TRUE);
    END LOOP;
    IF found_here.is_complement THEN
        RETURN _in_both(_selected(scope, rows.selection, scope.visible, unread), found_here);
    END IF;
    RETURN _selected(scope, rows.selection, _narrowed(found_here.slots, scope.visible), unread);
END
$$;

-- The slots of some rows in one part, even if they are a complement.
CREATE OR REPLACE FUNCTION _listed(chosen _chosen_rows) RETURNS int[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    IF NOT chosen.is_complement THEN
        RETURN chosen.slots;
    END IF;
    RETURN (SELECT _edited(ARRAY(SELECT slot FROM _documents WHERE part = (chosen.scope).part ORDER BY slot),
                           array_agg(slot) FILTER (WHERE sign < 0), array_agg(slot) FILTER (WHERE sign > 0))
            FROM _pending((chosen.scope).part, NULL)) - chosen.slots;
END
$$;
