-- What a permit's holder can ask of a set of rows.

-- The same rows, worked out once.
CREATE OR REPLACE FUNCTION _found(permit _permit, rows _rows) RETURNS _rows
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off
SET work_mem = '64MB'
AS $$
DECLARE
    scope _scope;
    selected _slot_set;
    parts _part_slots[] := CASE WHEN _check_permit(permit, NULL, rows.selection) THEN '{}'::_part_slots[] END;
BEGIN
    IF rows.selection IS NULL THEN
        RETURN rows;
    END IF;
    FOREACH scope IN ARRAY _open_parts(permit) LOOP
        selected := _slots_in(scope, rows);
        parts := array_append(parts, ROW(scope.part, selected.slots, selected.is_complement)::_part_slots);
    END LOOP;
    RETURN ROW(NULL, parts)::_rows;
END
$$;

-- Their number, for which no key is read.
CREATE OR REPLACE FUNCTION _count(permit _permit, rows _rows) RETURNS bigint
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off
SET work_mem = '64MB'
AS $$
DECLARE
    scope _scope;
    selected _slot_set;
    total bigint := CASE WHEN _check_permit(permit, NULL, rows.selection) THEN 0 END;
BEGIN
    FOREACH scope IN ARRAY _open_parts(permit) LOOP
        selected := _slots_in(scope, rows);
        total := total + CASE WHEN selected.is_complement THEN scope.documents - cardinality(selected.slots)
                              ELSE cardinality(selected.slots) END;
    END LOOP;
    RETURN total;
END
$$;

-- The n-th is how many of them are in n of some selections or more.
CREATE OR REPLACE FUNCTION _counts_by_level(permit _permit, rows _rows, selections jsonb[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off
SET work_mem = '64MB'
AS $$
DECLARE
    scope _scope;
    selected _slot_set;
    levels _int_list[];
    counts bigint[] := array_fill(0, ARRAY[cardinality(selections)]);
BEGIN
    PERFORM _check_permit(permit, NULL, to_jsonb(selections || rows.selection));
    FOREACH scope IN ARRAY _open_parts(permit) LOOP
        selected := _slots_in(scope, rows);
        levels := _levels(scope, selections, CASE WHEN NOT selected.is_complement THEN selected.slots END);
        FOR n IN 1 .. coalesce(cardinality(levels), 0) LOOP
            counts[n] := counts[n] + cardinality(
                CASE WHEN selected.is_complement THEN levels[n] - selected.slots ELSE levels[n] END);
        END LOOP;
    END LOOP;
    RETURN counts;
END
$$;

CREATE OR REPLACE FUNCTION _keys(permit _permit, rows _rows) RETURNS _key[]
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off
SET work_mem = '64MB'
AS $$
DECLARE
    scope _scope;
    slots int[];
    ids _key[] := CASE WHEN _check_permit(permit, NULL, rows.selection) THEN '{}'::_key[] END;
BEGIN
    FOREACH scope IN ARRAY _open_parts(permit) LOOP
        slots := _listed(scope, _slots_in(scope, rows));
        ids := ids || ARRAY(SELECT id FROM _documents_at(scope.part, slots));
    END LOOP;
    RETURN ids;
END
$$;

-- NULL for every row, which the table finds sooner by itself.
CREATE OR REPLACE FUNCTION _keys_unless_all(permit _permit, rows _rows) RETURNS _key[]
LANGUAGE sql STABLE
RETURN CASE WHEN NOT rows IS NULL THEN _keys(permit, rows) END;

-- The stored terms of the visible rows among some keys.
CREATE OR REPLACE FUNCTION _stored_documents(permit _permit, ids _key[]) RETURNS _document[]
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off
SET work_mem = '64MB'
AS $$
DECLARE
    scope _scope;
    slots int[];
    documents _document[] := CASE WHEN _check_permit(permit, NULL, NULL) THEN '{}'::_document[] END;
BEGIN
    FOREACH scope IN ARRAY _open_parts(permit) LOOP
        slots := (_slots_of(scope.part, ids, NULL)).slots;
        slots := _narrowed(slots, scope.visible);
        documents := documents || ARRAY(SELECT ROW(id::text, length, terms, spellings, extras)::_document
                                        FROM _documents_at(scope.part, slots));
    END LOOP;
    RETURN documents;
END
$$;

-- The reader's parts, in which a scoring's sets are terms.
CREATE OR REPLACE FUNCTION _scopes_for(permit _permit, scoring _scoring) RETURNS _scope[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    scopes _scope[] := _open_parts(permit);
BEGIN
    FOR number IN 1 .. CASE WHEN scoring.sets IS NULL THEN 0 ELSE cardinality(scopes) END LOOP
        scopes[number] := _with_sets(scopes[number], scoring.sets);
    END LOOP;
    RETURN scopes;
END
$$;

-- The statistics of a scoring's terms and sets.
CREATE OR REPLACE FUNCTION _scoring_statistics(permit _permit, scoring _scoring) RETURNS _statistics
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off
SET work_mem = '64MB'
AS $$
BEGIN
    PERFORM _check_permit(permit, scoring.terms, NULL);
    RETURN _statistics_in(_scopes_for(permit, scoring), scoring.terms);
END
$$;
