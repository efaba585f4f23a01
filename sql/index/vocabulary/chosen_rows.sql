-- The *chosen rows* are those whose words are wanted: what a policy shows, and a filter keeps. Whatever is
-- said of them is what an index of only those rows would say.

CREATE OR REPLACE FUNCTION _is_every_row(chosen _chosen_rows) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN (chosen).is_complement AND cardinality((chosen).slots) = 0;

-- Those that are in a selection, which must ask for some term. The result has no complement.
CREATE OR REPLACE FUNCTION _chosen_within(INOUT chosen _chosen_rows[], selection jsonb)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    each _chosen_rows;
BEGIN
    FOR number IN 1 .. cardinality(chosen) LOOP
        each := chosen[number];
        each.slots := CASE WHEN each.is_complement THEN (_selected(each.scope, selection, NULL)).slots - each.slots
                           ELSE (_selected(each.scope, selection, each.slots)).slots END;
        each.is_complement := false;
        chosen[number] := each;
    END LOOP;
END
$$;

-- The df and cf of some terms in the chosen rows, from the lists. A complement has what all of its part has, less
-- what its slots have.
CREATE OR REPLACE FUNCTION _chosen_counts(chosen _chosen_rows[], terms text[])
RETURNS TABLE (term text, df bigint, cf bigint)
LANGUAGE plpgsql STABLE ROWS 10 SET search_path FROM CURRENT AS $$
DECLARE
    each _chosen_rows;
    narrowed _scope;
    added _scope[] := '{}';
    left_out _scope[];
    more _statistics;
    less _statistics;
BEGIN
    FOREACH each IN ARRAY chosen LOOP
        narrowed := each.scope;
        narrowed.visible := each.slots;
        added := added || CASE WHEN each.is_complement THEN each.scope ELSE narrowed END;
        IF each.is_complement AND NOT _is_every_row(each) THEN
            left_out := left_out || narrowed;
        END IF;
    END LOOP;
    more := _statistics_in(added, terms);
    less := CASE WHEN left_out IS NOT NULL THEN _statistics_in(left_out, terms) END;
    RETURN QUERY
    SELECT wanted COLLATE "default", more_df - coalesce(less_df, 0), more_cf - coalesce(less_cf, 0)
    FROM (SELECT unnest(terms), unnest(more.dfs), unnest(more.cfs), unnest(less.dfs), unnest(less.cfs))
        AS counts (wanted, more_df, more_cf, less_df, less_cf);
END
$$;
