-- Ranking by the posting lists: each part's top k under the same statistics, and then their keys.

-- Cutting every list down to the kept slots is a pass over them for each list. That pays if they are few.
-- Otherwise only each round's candidates are cut.
CREATE OR REPLACE FUNCTION _is_worth_narrowing(kept int[], documents bigint) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN cardinality(kept) BETWEEN 300 AND documents / 30;

-- Of very many tied slots, the first few by key. They are so dense that walking the keys in order finds
-- those sooner than looking each one up. If it does not, all are returned.
CREATE OR REPLACE FUNCTION _first_by_key(of_part int, tied int[], wanted int) RETURNS int[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    sorted _int_list[] := ARRAY[_sorted(tied)::_int_list];
    first int[] := ARRAY(
        SELECT slot FROM (SELECT part, slot FROM _documents ORDER BY id LIMIT 4::bigint * cardinality(tied)) AS walked
        WHERE part = of_part AND _holds(sorted[1]::int[], slot) LIMIT wanted);
BEGIN
    -- The walk does not meet the documents in the log.
    RETURN CASE WHEN cardinality(first) = wanted
                THEN first | (sorted[1])[:width_bucket(-1, sorted[1]::int[])]::int[] ELSE tied END;
END
$$;

CREATE OR REPLACE FUNCTION _rank(
    permit _permit, request _request, model ranking, among _key[], k int
) RETURNS TABLE (id _key, score float8)
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 10 SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off SET max_parallel_workers_per_gather = 0
SET enable_seqscan = off SET enable_bitmapscan = off SET work_mem = '64MB'
AS $$
#variable_conflict use_column
DECLARE
    many_ties CONSTANT int := 500;
    statistics _statistics := request.statistics;
    scopes _scope[];
    of_part int;
    scope _scope;
    selected _slot_set;
    kept int[];
    excluded int[];
    logged record;
    pending _segment[];
    listed _length_table;
    lists refcursor;
    best record;
    untied int;
    floor_score float8 := '-Infinity';
    parts int[];
    slots int[];
    scores float8[];
BEGIN
    IF NOT _check_permit(permit, request.terms, request.possible) OR request.terms IS NULL OR k = 0 THEN
        RETURN;
    END IF;
    scopes := _open_parts(permit);
    -- A lone part's lists bring their own statistics.
    IF statistics.dfs IS NULL AND (cardinality(scopes) > 1 OR model.name = 'tfidf') THEN
        request.statistics := _statistics_in(scopes, request.terms);
        statistics := _request_statistics(permit, request);
    END IF;

    FOREACH scope IN ARRAY scopes LOOP
        of_part := scope.part;
        CONTINUE WHEN _is_partitioned() AND of_part = ANY (request.skipped_parts);
        kept := NULL;
        excluded := NULL;
        pending := NULL;
        listed := NULL;
        IF _has_term_sets(request.terms) THEN
            logged := _segments_with_sets(scope, request.terms);
            pending := logged.segments;
            listed := logged.listed;
            scope.set_terms := request.terms;
            scope.set_segments := pending;
        END IF;
        IF request.possible IS NOT NULL OR among IS NOT NULL THEN
            selected := _selected_among(scope, request.possible, among);
            kept := CASE WHEN NOT selected.is_complement THEN selected.slots END;
            excluded := CASE WHEN selected.is_complement THEN nullif(selected.slots, '{}') END;
            CONTINUE WHEN cardinality(kept) = 0;
        END IF;
        IF _needs_log(scope) AND pending IS NULL THEN
            logged := _pending_segments(scope, request.terms);
            pending := logged.segments;
            listed := logged.listed;
        END IF;

        IF model.name = 'tfidf' THEN
            best := _top_k_by_tfidf(scope, request, model, k, statistics, pending, listed,
                                    coalesce(kept, scope.visible), excluded);
        ELSE
            IF scope.visible IS NOT NULL OR _is_worth_narrowing(kept, scope.documents) THEN
                OPEN lists NO SCROLL FOR SELECT * FROM _narrowed_lists(
                    of_part, request.terms, pending, coalesce(scope.visible, kept), scope.visible IS NOT NULL);
                kept := CASE WHEN scope.visible IS NOT NULL THEN kept END;
            ELSE
                OPEN lists NO SCROLL FOR SELECT * FROM _lists(of_part, request.terms, pending);
            END IF;
            best := _top_k(lists, request, model, k,
                           CASE WHEN statistics.dfs IS NOT NULL THEN statistics
                                ELSE ROW(scope.documents, scope.tokens, NULL, NULL)::_statistics END,
                           listed, kept, excluded, floor_score);
        END IF;

        IF cardinality(best.best_slots) - many_ties > k THEN
            untied := array_position(best.best_scores, best.best_scores[k]) - 1;
            best.best_slots := best.best_slots[:untied]
                || _first_by_key(of_part, best.best_slots[untied + 1:], k - untied);
            best.best_scores := best.best_scores[:cardinality(best.best_slots)];
        END IF;
        floor_score := greatest(floor_score, best.best_scores[k]);
        parts := parts || array_fill(of_part, ARRAY[_size_of(best.best_slots)]);
        slots := slots || best.best_slots;
        scores := scores || best.best_scores;
    END LOOP;

    -- Under a deferred constraint, two rows can share a key for a while.
    RETURN QUERY
    SELECT id, max(score)
    FROM (SELECT coalesce((SELECT id FROM _documents WHERE part = best.part AND slot = best.slot),
                          _logged_key(slot)) AS id, score
          FROM (SELECT unnest(parts) AS part, unnest(slots) AS slot, unnest(scores) AS score) AS best
          WHERE score >= floor_score) AS hits
    GROUP BY id ORDER BY 2 DESC, id LIMIT k;
END
$$;
