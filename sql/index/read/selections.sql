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

-- The rarest term goes first, which keeps the running intersection small.
CREATE OR REPLACE FUNCTION _holding_each(scope _scope, terms text[], within int[]) RETURNS int[]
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

CREATE OR REPLACE FUNCTION _strings(list jsonb) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    strings text[] := '{}';
BEGIN
    FOR place IN 0 .. jsonb_array_length(list) - 1 LOOP
        strings := array_append(strings, list ->> place);
    END LOOP;
    RETURN strings;
END
$$;

-- With "within", the result is never a complement.
CREATE OR REPLACE FUNCTION _selected(scope _scope, selection jsonb, within int[]) RETURNS _slot_set
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    part _slot_set;
    slots int[];
    child jsonb;
    required text[];
    others jsonb[];
    excluded int[] := '{}';
BEGIN
    IF jsonb_typeof(selection) = 'array' THEN
        RETURN ROW(_holding_any(scope, _strings(selection), within), false)::_slot_set;
    ELSIF coalesce(selection, 'true') = 'true' OR cardinality(within) = 0 THEN
        RETURN ROW(coalesce(within, '{}'), within IS NULL)::_slot_set;
    ELSIF selection ? 'prefix' THEN
        RETURN ROW(_holding_any(scope, _attribute_terms_in(
            scope, selection ->> 'prefix', selection ->> 'from', selection ->> 'below', NULL), within),
            false)::_slot_set;
    ELSIF selection ? 'not' THEN
        part := _selected(scope, selection -> 'not', within);
        RETURN ROW(coalesce(within - part.slots, part.slots), within IS NULL AND NOT part.is_complement)::_slot_set;
    ELSIF selection ? 'or' THEN
        -- Of the complements among its parts, it leaves out only what they all do.
        excluded := NULL;
        slots := '{}';
        FOR child IN SELECT jsonb_array_elements(selection -> 'or') LOOP
            part := _selected(scope, child, within);
            IF part.is_complement THEN
                excluded := _narrowed(part.slots, excluded);
            ELSE
                slots := slots | part.slots;
            END IF;
        END LOOP;
        RETURN ROW(coalesce(excluded - slots, slots), excluded IS NOT NULL)::_slot_set;
    ELSE
        -- Each part of an "and" is sought only within the ones before it. Single terms go first, and
        -- negations last.
        FOR place IN 0 .. jsonb_array_length(selection -> 'and') - 1 LOOP
            child := selection -> 'and' -> place;
            IF jsonb_typeof(child) = 'array' AND child -> 0 IS NOT NULL AND child -> 1 IS NULL THEN
                required := array_append(required, child ->> 0);
            ELSIF jsonb_typeof(child) = 'object' AND child ? 'not' THEN
                others := array_append(others, child);
            ELSE
                others := array_prepend(child, others);
            END IF;
        END LOOP;
        IF required IS NOT NULL THEN
            within := _holding_each(scope, required, within);
        END IF;
        FOREACH child IN ARRAY coalesce(others, '{}') LOOP
            part := _selected(scope, child, within);
            IF part.is_complement THEN
                excluded := excluded | part.slots;
            ELSE
                within := part.slots;
            END IF;
        END LOOP;
        RETURN ROW(CASE WHEN excluded = '{}' THEN coalesce(within, excluded)
                        ELSE coalesce(within - excluded, excluded) END, within IS NULL)::_slot_set;
    END IF;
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

CREATE OR REPLACE FUNCTION _visible_among(scope _scope, among _key[]) RETURNS int[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    slots int[] := (_slots_of(scope.part, among, NULL)).slots;
BEGIN
    RETURN _narrowed(slots, scope.visible);
END
$$;

-- A selection as the reader sees it, and only "among" some keys unless that is NULL.
CREATE OR REPLACE FUNCTION _selected_among(scope _scope, selection jsonb, among _key[]) RETURNS _slot_set
LANGUAGE sql STABLE
RETURN _selected(scope, selection, CASE WHEN among IS NULL THEN (scope).visible ELSE _visible_among(scope, among) END);
