-- Restricting a plan by a filter.

-- A selection with "stand_in" in the place of each part whose lists are more work to unite than a ranking should do
-- for a filter. So many rows pass such a part that checking the best hits on the table is quicker.
CREATE OR REPLACE FUNCTION _without_wide_parts(selection jsonb, stand_in jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    most_lists CONSTANT int := 1500;
    operator text := CASE WHEN selection ? 'and' THEN 'and' ELSE 'or' END;
    terms text[] := _strings(CASE WHEN jsonb_typeof(selection) = 'array' THEN selection ELSE selection -> 'bins' END);
BEGIN
    IF selection ? 'not' THEN
        RETURN _complement(_without_wide_parts(selection -> 'not', _complement(stand_in)));
    ELSIF selection ? operator THEN
        RETURN _linked(operator, ARRAY(SELECT _without_wide_parts(value, stand_in)
                                       FROM jsonb_array_elements(selection -> operator)));
    END IF;
    RETURN (SELECT CASE WHEN sum(df) * (1 + ln(greatest(count(*), 1)::float8)) > 20000 + (SELECT sum(documents) FROM _totals) / 8
                             OR count(*) > most_lists THEN stand_in ELSE selection END
            FROM (SELECT df FROM _segments WHERE term = ANY (terms)
                  UNION ALL
                  SELECT df FROM _segments
                  WHERE term >= (selection ->> 'prefix') || (selection ->> 'from')
                    AND term < (selection ->> 'prefix') || (selection ->> 'below')
                  LIMIT most_lists + 1) AS lists);
END
$$;

-- What the attributes say of a filter, as by _selection_for.
CREATE OR REPLACE FUNCTION _filter_on_lists(
    permit _permit, filter jsonb, for_top_k boolean, OUT selection jsonb, OUT is_exact boolean
)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT FIXED_PLANS AS $$
DECLARE
    compiled record := CASE WHEN _check_permit(permit, NULL, NULL) AND _check_filter_size(filter)
                            THEN _selection_for(filter, _readable_attributes(permit)) END;
BEGIN
    -- Under a policy the lists are cut to the visible rows at once, and their whole size is not the
    -- reader's to learn.
    selection := CASE WHEN for_top_k AND NOT _is_restricted(permit)
                      THEN _without_wide_parts(compiled.selection, 'true') ELSE compiled.selection END;
    is_exact := compiled.is_exact AND selection = compiled.selection;
END
$$;

-- Adds a filter to a plan: to its rows as far as the attributes go, and the rest as a check on the table.
CREATE OR REPLACE FUNCTION _with_filter(permit _permit, INOUT plan _plan, filter jsonb, for_top_k boolean DEFAULT false)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    compiled record;
BEGIN
    IF filter IS NULL THEN
        RETURN;
    END IF;
    compiled := @store@._filter_on_lists(permit, filter, for_top_k);
    plan.rows := pgir._within(plan.rows, compiled.selection);
    plan.leader_scores := NULL;
    IF NOT compiled.is_exact THEN
        plan.filter := CASE WHEN plan.filter IS NULL THEN filter
                            ELSE jsonb_build_object('and', jsonb_build_array(plan.filter, filter)) END;
    END IF;
    IF @store@._is_partitioned() THEN
        plan.skipped_parts := plan.skipped_parts || @store@._parts_ruled_out(filter);
    END IF;
END
$$;
