-- The *chosen rows* are those whose words are wanted: what a policy shows, and a filter keeps. Whatever is
-- said of them is what an index of only those rows would say.

-- A scope for each part, in which only they are visible.
CREATE OR REPLACE FUNCTION _chosen_scopes(permit _permit, rows _rows) RETURNS _scope[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    each _chosen_rows;
    scope _scope;
    scopes _scope[] := '{}';
BEGIN
    FOREACH each IN ARRAY _choose_rows(permit, rows) LOOP
        scope := each.scope;
        scope.visible := CASE WHEN NOT each.is_complement OR each.slots <> '{}' THEN _listed(each) END;
        scopes := array_append(scopes, scope);
    END LOOP;
    RETURN scopes;
END
$$;

-- The df and cf of some terms in those rows, from the lists.
CREATE OR REPLACE FUNCTION _chosen_counts(chosen _scope[], terms text[]) RETURNS TABLE (term text, df bigint, cf bigint)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT unnest(terms), unnest(dfs), unnest(cfs) FROM _statistics_in(chosen, terms);
END;
