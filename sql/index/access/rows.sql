-- What a permit's holder can ask of a set of rows.

-- The visible ones in each part. This is where the owner's functions that take rows check the permit.
CREATE OR REPLACE FUNCTION _choose_rows(permit _permit, rows _rows) RETURNS _chosen_rows[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    scope _scope;
    selected _slot_set;
    chosen _chosen_rows[] := CASE WHEN _check_permit(permit, NULL, rows.selection) THEN '{}'::_chosen_rows[] END;
BEGIN
    FOREACH scope IN ARRAY _open_parts(permit) LOOP
        selected := _slots_in(scope, rows);
        scope.visible := NULL;
        chosen := array_append(chosen, ROW(scope, selected.slots, selected.is_complement)::_chosen_rows);
    END LOOP;
    RETURN chosen;
END
$$;

CREATE OR REPLACE FUNCTION _row_count(chosen _chosen_rows[]) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE SET search_path FROM CURRENT AS $$
DECLARE
    each _chosen_rows;
    total bigint := 0;
BEGIN
    FOREACH each IN ARRAY coalesce(chosen, '{}') LOOP
        total := total + CASE WHEN each.is_complement THEN (each.scope).documents - cardinality(each.slots)
                              ELSE cardinality(each.slots) END;
    END LOOP;
    RETURN total;
END
$$;

-- The same rows, worked out once.
CREATE OR REPLACE FUNCTION _found(permit _permit, rows _rows) RETURNS _rows
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT FIXED_PLANS AS $$
BEGIN
    IF rows.selection IS NULL THEN
        RETURN rows;
    END IF;
    RETURN ROW(NULL, ARRAY(SELECT ROW((scope).part, slots, is_complement)::_part_slots
                           FROM unnest(_choose_rows(permit, rows))))::_rows;
END
$$;

-- Their number, for which no key is read.
CREATE OR REPLACE FUNCTION _count(permit _permit, rows _rows) RETURNS bigint
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT FIXED_PLANS AS $$
BEGIN
    RETURN _row_count(_choose_rows(permit, rows));
END
$$;

-- The n-th is how many of them are in n of some selections or more.
CREATE OR REPLACE FUNCTION _counts_by_level(permit _permit, rows _rows, selections jsonb[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT FIXED_PLANS AS $$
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
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT FIXED_PLANS AS $$
BEGIN
    RETURN ARRAY(SELECT id FROM unnest(_choose_rows(permit, rows)) AS chosen, _listed(chosen) AS slots_here,
                                LATERAL (SELECT id FROM _documents_at((scope).part, slots_here) OFFSET 0) AS documents);
END
$$;

-- NULL for every row, which the table finds sooner by itself.
CREATE OR REPLACE FUNCTION _keys_unless_all(permit _permit, rows _rows) RETURNS _key[]
LANGUAGE sql STABLE
RETURN CASE WHEN NOT rows IS NULL THEN _keys(permit, rows) END;

-- The stored terms of the visible rows among some keys.
CREATE OR REPLACE FUNCTION _stored_documents(permit _permit, ids _key[]) RETURNS _document[]
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT FIXED_PLANS AS $$
DECLARE
    scope _scope;
    documents _document[] := CASE WHEN _check_permit(permit, NULL, NULL) THEN '{}'::_document[] END;
BEGIN
    FOREACH scope IN ARRAY _open_parts(permit) LOOP
        documents := documents || ARRAY(
            SELECT ROW(id::text, length, terms, spellings, extras)::_document FROM _current_documents
            WHERE id = ANY (ids) AND part + 0 = scope.part
              AND (scope.visible IS NULL OR _holds((SELECT _in_memory(scope.visible)), slot)));
    END LOOP;
    RETURN documents;
END
$$;
