-- The collection as the holder of a permit sees it.

-- The total length of some documents. Slots are in order of length, so one search counts all those of a length.
CREATE OR REPLACE FUNCTION _tokens_at(part int, slots int[]) RETURNS bigint
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    list _int_list[] := ARRAY[slots::_int_list];
    counted int := width_bucket(-1, slots);
    slot int;
    reached int;
    tokens bigint := 0;
BEGIN
    IF counted > 0 THEN
        tokens := (SELECT sum(length) FROM _documents_at(part, slots[:counted]));
    END IF;
    WHILE counted < cardinality(slots) LOOP
        slot := slots[counted + 1];
        reached := width_bucket(slot | ((1 << 26) >> (slot >> 26)) - 1, list[1]::int[]);
        tokens := tokens + (reached - counted)::bigint * _length_at(slot);
        counted := reached;
    END LOOP;
    RETURN tokens;
END
$$;

CREATE OR REPLACE FUNCTION _open_part(permit _permit, part int) RETURNS _scope
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    scope _scope;
    listed record;
BEGIN
    SELECT part, documents, tokens, NULL::int[], entries > 0, has_overflow, NULL::text[], NULL::_segment[]
    INTO scope FROM _part_totals(part);
    IF permit.audience IS NOT NULL THEN
        scope.visible := (_selected(scope, permit.audience, NULL)).slots;
        scope.tokens := _tokens_at(part, scope.visible);
        scope.documents := cardinality(scope.visible);
    ELSIF permit.ids IS NOT NULL THEN
        listed := _slots_of(part, permit.ids, permit.fingerprints);
        scope.tokens := listed.tokens;
        scope.visible := listed.slots;
        scope.documents := cardinality(scope.visible);
    END IF;
    RETURN scope;
END
$$;

-- The partitions' parts, less the empty ones. The largest come first, since they raise a threshold the most.
CREATE OR REPLACE FUNCTION _open_leaves(permit _permit) RETURNS _scope[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN ARRAY(
        SELECT CASE WHEN NOT _is_restricted(permit)
                    THEN ROW(part, documents, tokens, NULL, entries > 0, has_overflow, NULL, NULL)::_scope
                    ELSE _open_part(permit, part) END
        FROM unnest(_parts()) AS part, _part_totals(part)
        WHERE documents > 0 OR entries > 0 ORDER BY documents DESC);
END
$$;

CREATE OR REPLACE FUNCTION _open_parts(permit _permit) RETURNS _scope[]
LANGUAGE sql STABLE
RETURN CASE WHEN _is_partitioned() THEN _open_leaves(permit) ELSE ARRAY[_open_part(permit, 0)] END;

CREATE OR REPLACE FUNCTION _statistics_in(scopes _scope[], terms text[]) RETURNS _statistics
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    scope _scope;
    zeros bigint[] := CASE WHEN terms <> '{}' THEN array_fill(0, ARRAY[cardinality(terms)]) END;
    total _statistics := ROW(0, 0, zeros, zeros);
BEGIN
    FOREACH scope IN ARRAY scopes LOOP
        SELECT total.documents + scope.documents, total.tokens + scope.tokens,
               array_agg(df + total.dfs[number]), array_agg(cf + total.cfs[number])
        INTO total FROM _frequencies(scope, terms) WITH ORDINALITY AS counts (df, cf, number);
    END LOOP;
    RETURN total;
END
$$;

-- The reader's statistics for some terms, over all the parts. Those that name one of "sets" stand for it.
CREATE OR REPLACE FUNCTION _term_statistics(permit _permit, terms text[], sets jsonb[] DEFAULT NULL) RETURNS _statistics
LANGUAGE plpgsql STABLE SECURITY DEFINER COST 1 SET search_path FROM CURRENT FIXED_PLANS AS $$
BEGIN
    PERFORM _check_permit(permit, terms, NULL);
    RETURN _statistics_in(_with_sets(_open_parts(permit), coalesce(sets, '{}')), terms);
END
$$;

-- Some terms' statistics, as a row for each.
CREATE OR REPLACE FUNCTION _term_counts(permit _permit, terms text[])
RETURNS TABLE (term text, df bigint, cf bigint, documents float8, tokens float8)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT unnest(terms), unnest(dfs), unnest(cfs), documents, tokens FROM _term_statistics(permit, terms);
END;

-- The slots that a restricted reader may see.
CREATE OR REPLACE FUNCTION _visible_slots(permit _permit) RETURNS TABLE (part int, slot int)
LANGUAGE plpgsql STABLE SECURITY DEFINER COST 1 ROWS 1 SET search_path FROM CURRENT FIXED_PLANS AS $$
BEGIN
    PERFORM _check_permit(permit, NULL, NULL);
    RETURN QUERY SELECT each, unnest((_open_part(permit, each)).visible) FROM unnest(_parts()) AS each;
END
$$;

CREATE OR REPLACE FUNCTION _pins_for_reader(permit _permit, texts text[]) RETURNS _analyzer_settings
LANGUAGE plpgsql STABLE SECURITY DEFINER COST 1 SET search_path FROM CURRENT SET debug_print_plan = off AS $$
BEGIN
    RETURN CASE WHEN _check_permit(permit, NULL, NULL) THEN _pinned_analysis(texts) END;
END
$$;

-- What to pass as "pinned" to analyse these texts.
CREATE OR REPLACE FUNCTION _pins(permit _permit, texts text[]) RETURNS _analyzer_settings
LANGUAGE sql STABLE
RETURN CASE WHEN _needs_pins() THEN _pins_for_reader(permit, texts) END;
