-- The collection as the holder of a permit sees it.

CREATE OR REPLACE FUNCTION _open_part(permit _permit, part int) RETURNS _scope
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    scope _scope;
    listed record;
BEGIN
    SELECT part, documents, tokens, NULL::int[], entries > 0, has_overflow INTO scope FROM _part_totals(part);
    IF permit.audience IS NOT NULL THEN
        scope.tokens := (SELECT coalesce(sum(cf), 0) FROM _frequencies(scope, permit.audience));
        scope.visible := _holding_any(scope, permit.audience, NULL);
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

-- The reader's statistics for some terms, over all the parts.
CREATE OR REPLACE FUNCTION _term_statistics(permit _permit, terms text[]) RETURNS _statistics
LANGUAGE plpgsql STABLE SECURITY DEFINER COST 1 SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off
AS $$
DECLARE
    part int;
    scope _scope;
    total _statistics := ROW(0, 0, NULL, NULL);
BEGIN
    PERFORM _check_permit(permit, terms, NULL);
    FOREACH part IN ARRAY _parts() LOOP
        scope := _open_part(permit, part);
        SELECT total.documents + scope.documents, total.tokens + scope.tokens,
               array_agg(df + coalesce(total.dfs[number], 0)), array_agg(cf + coalesce(total.cfs[number], 0))
        INTO total FROM _frequencies(scope, terms) WITH ORDINALITY AS counts (df, cf, number);
    END LOOP;
    RETURN total;
END
$$;

-- A request's statistics, in which the spellings of one word share a rarity.
CREATE OR REPLACE FUNCTION _request_statistics(permit _permit, request _request) RETURNS _statistics
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    statistics _statistics := coalesce(request.statistics, _term_statistics(permit, request.terms));
BEGIN
    FOR number IN 1 .. coalesce(cardinality(request.rarity_from), 0) LOOP
        CONTINUE WHEN request.rarity_from[number] IS NULL OR statistics.dfs[number] = 0;
        statistics.dfs[number] := statistics.dfs[request.rarity_from[number]];
        statistics.cfs[number] := statistics.cfs[request.rarity_from[number]];
    END LOOP;
    RETURN statistics;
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
LANGUAGE plpgsql STABLE SECURITY DEFINER COST 1 ROWS 1 SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off
AS $$
BEGIN
    PERFORM _check_permit(permit, NULL, NULL);
    RETURN QUERY SELECT each, unnest((_open_part(permit, each)).visible) FROM unnest(_parts()) AS each;
END
$$;

CREATE OR REPLACE FUNCTION _pins_for_reader(permit _permit, texts text[]) RETURNS _analyzer_settings
LANGUAGE plpgsql STABLE SECURITY DEFINER COST 1 SET search_path FROM CURRENT AS $$
BEGIN
    RETURN CASE WHEN _check_permit(permit, NULL, NULL) THEN _pinned_analysis(texts) END;
END
$$;

-- What to pass as "pinned" to analyse these texts.
CREATE OR REPLACE FUNCTION _pins(permit _permit, texts text[]) RETURNS _analyzer_settings
LANGUAGE sql STABLE
RETURN CASE WHEN _needs_pins() THEN _pins_for_reader(permit, texts) END;
