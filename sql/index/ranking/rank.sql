-- Ranking by the posting lists: each part's top k under the same statistics, and then their keys.

-- Cutting every list down to the kept slots is a pass over them for each list. That pays if they are few.
-- Otherwise only each round's candidates are cut.
CREATE OR REPLACE FUNCTION _is_worth_narrowing(kept int[], documents bigint) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN cardinality(kept) BETWEEN 300 AND documents / 30;

-- At least the first few of some slots by key. If they are dense, walking the keys in order finds those sooner
-- than looking each one up.
CREATE OR REPLACE FUNCTION _first_by_key(scope _scope, chosen _slot_set, wanted int) RETURNS int[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    size float8 := cardinality(chosen.slots);
    listed _int_list[] := ARRAY[_sorted(chosen.slots)::_int_list];
    logged int[];  -- the walk does not meet these
    gone int[] := '{}';
    first int[];
BEGIN
    IF NOT chosen.is_complement AND (size < 500 + wanted OR size * size < wanted::float8 * scope.documents) THEN
        RETURN chosen.slots;
    ELSIF scope.has_log THEN
        SELECT array_agg(slot) FILTER (WHERE sign > 0), coalesce(array_agg(slot) FILTER (WHERE sign < 0), '{}')
        INTO logged, gone
        FROM _pending(scope.part, NULL) WHERE _holds(listed[1]::int[], slot) <> chosen.is_complement;
    END IF;
    first := ARRAY(
        SELECT slot
        FROM (SELECT part, slot FROM _documents ORDER BY _tie_order(id)
              LIMIT CASE WHEN NOT chosen.is_complement THEN 4 * size END) AS walked
        WHERE part = scope.part AND _holds(listed[1]::int[], slot) <> chosen.is_complement AND slot <> ALL (gone)
        LIMIT wanted);
    RETURN CASE WHEN chosen.is_complement OR cardinality(first) = wanted THEN first || logged ELSE chosen.slots END;
END
$$;

-- The best of one part's documents that hold a term, out of those that are "selected" unless that is NULL.
CREATE OR REPLACE FUNCTION _best_in_part(
    scope _scope, scoring _scoring, model ranking, selected _slot_set, k int, floor_score float8,
    OUT best_slots int[], OUT best_scores float8[]
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    of_part int := scope.part;
    terms text[] := scoring.terms;
    kept int[] := CASE WHEN NOT selected.is_complement THEN selected.slots END;
    excluded int[] := CASE WHEN selected.is_complement THEN nullif(selected.slots, '{}') END;
    logged record;
    pending _segment[];
    listed _length_table;
    lists refcursor;
    best record;
    untied int;
BEGIN
    IF scope.has_log OR scope.has_overflow THEN
        logged := _pending_segments(
            scope, terms || ARRAY(SELECT jsonb_array_elements_text(unnest(scoring.sets) -> 'terms')));
        pending := logged.segments;
        listed := logged.listed;
    END IF;
    IF scoring.sets IS NOT NULL THEN
        pending := _with_set_segments(pending, scope, terms);
    END IF;
    IF (scoring.statistics).dfs IS NULL THEN
        scoring.statistics := ROW(scope.documents, scope.tokens, NULL, NULL);  -- the lists bring the rest
    END IF;

    IF model.name = 'tfidf' THEN
        best := _top_k_by_tfidf(of_part, scoring, model, k, pending, coalesce(kept, scope.visible), excluded);
    ELSE
        IF scope.visible IS NOT NULL OR _is_worth_narrowing(kept, scope.documents) THEN
            OPEN lists NO SCROLL FOR SELECT * FROM _narrowed_lists(
                of_part, terms, pending, coalesce(scope.visible, kept), scope.visible IS NOT NULL);
            kept := CASE WHEN scope.visible IS NOT NULL THEN kept END;
        ELSE
            OPEN lists NO SCROLL FOR SELECT * FROM _lists(of_part, terms, pending);
        END IF;
        best := _top_k(lists, scoring, model, k, listed, kept, excluded, floor_score);
    END IF;

    best_slots := best.best_slots;
    best_scores := best.best_scores;
    IF cardinality(best_slots) > k THEN
        untied := array_position(best_scores, best_scores[k]) - 1;
        best_slots := best_slots[:untied] || _first_by_key(scope, ROW(best_slots[untied + 1:], false), k - untied);
        best_scores := best_scores[:untied] || array_fill(best_scores[k], ARRAY[cardinality(best_slots) - untied]);
    END IF;
END
$$;

-- The first "depth" of the documents that may match a plan, by what its lists add up to and then by key. One that
-- holds no term scores -Infinity. Stored terms are read only for these, or for all if those are not many more.
CREATE OR REPLACE FUNCTION _rank(permit _permit, plan _plan, depth int)
RETURNS TABLE (id _key, score float8, is_match boolean)
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 10 SET search_path FROM CURRENT FIXED_PLANS
SET max_parallel_workers_per_gather = 0 AS $$
#variable_conflict use_column
DECLARE
    scoring _scoring := plan.scoring;
    rows _rows := plan.rows;
    checks jsonb := _text_checks(rows.selection);
    scopes _scope[];
    scope _scope;
    selected _slot_set;
    is_checked boolean;
    best record;
    own_slots int[];
    unscored int[];
    passing int[];
    floor_score float8 := '-Infinity';
    parts int[];
    slots int[];
    scores float8[];
    verdicts boolean[];
BEGIN
    IF NOT _check_permit(permit, scoring.terms, rows.selection) OR depth = 0 THEN
        RETURN;
    END IF;
    scopes := CASE WHEN scoring.sets IS NULL THEN _open_parts(permit) ELSE _with_sets(_open_parts(permit), scoring.sets) END;
    IF (scoring.statistics).dfs IS NULL AND (cardinality(scopes) > 1 OR (plan.model).name = 'tfidf') THEN
        scoring.statistics := _with_shared_rarities(_statistics_in(scopes, scoring.terms), scoring.rarities);
    END IF;

    FOREACH scope IN ARRAY scopes LOOP
        CONTINUE WHEN _is_partitioned() AND scope.part = ANY (plan.skipped_parts);
        IF NOT (rows IS NULL AND plan.needs_term) THEN
            selected := _slots_in(scope, rows, unread => true);
            is_checked := NOT selected.is_complement AND cardinality(selected.slots) <= depth::bigint
                          * CASE WHEN _are_costly(checks) THEN 2 WHEN depth < 100 THEN 10 ELSE 40 END;
            IF checks IS NOT NULL AND is_checked THEN
                selected := _selected(scope, checks, selected.slots);
            END IF;
            CONTINUE WHEN selected.slots = '{}' AND NOT selected.is_complement;
        END IF;

        own_slots := '{}';
        IF scoring.terms IS NOT NULL THEN
            best := _best_in_part(scope, scoring, plan.model, selected, depth, floor_score);
            own_slots := own_slots || best.best_slots;
            scores := scores || best.best_scores;
            floor_score := greatest(floor_score, best.best_scores[depth]);
        END IF;
        -- With no floor, those were all that hold a term.
        IF NOT plan.needs_term AND floor_score = '-Infinity' THEN
            unscored := _first_by_key(scope, _in_both(selected, ROW(own_slots, true)), depth);
            own_slots := own_slots || unscored;
            scores := scores || array_fill(floor_score, ARRAY[cardinality(unscored)]);
        END IF;
        IF checks IS NOT NULL THEN
            passing := CASE WHEN NOT is_checked THEN (_selected(scope, checks, _sorted(own_slots))).slots END;
            verdicts := verdicts || ARRAY(SELECT is_checked OR _holds((SELECT _in_memory(passing)), slot)
                                          FROM unnest(own_slots) AS slot);
        END IF;
        parts := parts || array_fill(scope.part, ARRAY[cardinality(own_slots)]);
        slots := slots || own_slots;
    END LOOP;

    -- Under a deferred constraint, two rows can share a key for a while.
    RETURN QUERY
    SELECT id, max(score), bool_or(verdict) IS NOT FALSE
    FROM (SELECT coalesce((SELECT id FROM _documents WHERE part = best.part AND slot = best.slot),
                          _logged_key(slot)) AS id, score, verdict
          FROM (SELECT unnest(parts) AS part, unnest(slots) AS slot, unnest(scores) AS score,
                       unnest(verdicts) AS verdict) AS best
          WHERE score >= floor_score) AS hits
    GROUP BY id ORDER BY 2 DESC, _tie_order(id) LIMIT depth;
END
$$;
