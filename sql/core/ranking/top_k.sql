-- The exact top k without scoring every match. This is where a document's score is added up.
--
-- Scoring a document in SQL costs some thirty times as much as passing it through an intarray merge. So
-- merges rule out all but a few hundred documents, and only those are scored. The *threshold* is the k-th
-- best score so far. A document is ruled out only if the upper bounds of the lists that it is in add up to
-- less than that, and the threshold never falls. Ties with it are kept, for the caller to settle by key.
--
-- The first round scores the *seeds*: the documents of a few short lists that can add the most. The other
-- lists are then searched in *bands* of slots, shortest documents first. Within a band, a list's upper
-- bound is what its highest tf adds at the band's least length.
--
-- It needs a score that never falls with tf and never rises with length.

-- A multiple of "radix" that falls as the score rises, for intarray to sort by. asinh fits scores of any size
-- into an int. The order affects only speed.
CREATE OR REPLACE FUNCTION _falling_key(score float8, radix int) RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (1e9::float8 - asinh(score * 1e12::float8) * 1e7::float8)::int / radix * radix;

-- Seeds are scored unjudged, so there may be about as many as a band would leave.
CREATE OR REPLACE FUNCTION _seed_budget(k int) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 120 + 3::float8 * k;

-- The share of the postings that has been searched once the next band is done. It affects only speed.
-- A band must hold enough postings to be worth a round, bands grow fast, and a small rest joins the last.
-- But the merge keeps a set of a band's documents for each list, and "most" keeps those within memory.
CREATE OR REPLACE FUNCTION _next_band(searched float8, postings float8, lists int, k int, most float8)
RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN searched + least(most, greatest(least(3.5 * searched, 0.45),
                                       (3000 + 200 * lists + 2::float8 * k + 30000 * searched) / postings));

-- The candidates that are in filter[1] and not in filter[2], where either may be NULL. NULL candidates stand
-- for every document. Only the stretch of the filter between two slots is read.
CREATE OR REPLACE FUNCTION _in_filter(candidates int[], filter _int_list[], after_slot int, last_slot int)
RETURNS int[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF filter[1] IS NOT NULL THEN
        candidates := _narrowed(_band(filter, 1, after_slot, last_slot), candidates);
    END IF;
    RETURN CASE WHEN filter[2] IS NULL THEN candidates ELSE candidates - _band(filter, 2, after_slot, last_slot) END;
END
$$;

-- The sum of a document's shares, where only the best of each group counts. The arrays are parallel.
CREATE OR REPLACE FUNCTION _sum_of_best(groups int[], shares float8[]) RETURNS float8
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE
    total double precision := shares[1];
    first int;  -- of a group's places; it holds the group's best share so far
BEGIN
    FOR place IN 2 .. cardinality(groups) LOOP
        first := array_position(groups, groups[place]);
        IF first = place THEN
            total := total + shares[place];
        ELSIF shares[place] > shares[first] THEN
            total := total - shares[first] + shares[place];
            shares[first] := shares[place];
        END IF;
    END LOOP;
    RETURN total;
END
$$;

-- It is one long function because every call, and every distinct expression, costs a search microseconds.
CREATE OR REPLACE FUNCTION _top_k(
    lists refcursor,         -- the rows of an index's _lists, in the order of the scoring's terms
    scoring _scoring,        -- where its statistics have no dfs, the lists give them
    model ranking, k int,
    listed _length_table,    -- every negative slot in the lists
    kept int[],              -- the only slots to consider, unless NULL
    excluded int[],
    floor_score float8,      -- lower scores are of no use to the caller
    OUT best_slots int[], OUT best_scores float8[]
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
#variable_conflict use_column
DECLARE
    -- A variable is sooner read than a field.
    statistics _statistics := scoring.statistics;
    gain float8 := model.gain;
    bonus float8 := model.bonus;
    base float8 := model.base;
    slope float8 := _slope(model, statistics.documents, statistics.tokens);
    is_logarithmic boolean := _has_logarithmic_norm(model);
    average_length float8 := greatest(statistics.tokens / nullif(statistics.documents, 0), 1);
    least_length int := _least_length(model);
    is_filtered boolean := kept IS NOT NULL OR excluded IS NOT NULL;
    filter _int_list[] := CASE WHEN is_filtered THEN ARRAY[kept::_int_list, excluded::_int_list] END;
    has_groups boolean := scoring.groups IS NOT NULL;
    dfs bigint[] := statistics.dfs;
    cfs bigint[] := statistics.cfs;
    background float8 := 0;
    length_weight float8 := 0;
    list record;
    number int;
    weight float8;
    inverse_probability float8;
    norm_per_tf float8;
    length float8;
    i int;
    j int;

    -- The query's n lists.
    n int := 0;
    list_slots _int_list[];
    list_stale _int_list[];  -- slots in the list that no longer count
    list_tfs _int_list[];    -- where tf varies
    list_min_tf float8[];
    list_max_tf float8[];
    list_weight float8[];
    list_inverse_probability float8[];
    list_group int[];        -- a document scores in at most one list of a group
    radix int := 6 * cardinality(scoring.terms) + 1;  -- a term has at most six lists
    ranked int[];            -- sort keys, each with its list's number as the last digit

    seeds int[] := '{}';
    merged int[];            -- the other lists, by rising bound
    postings float8 := 0;    -- in those
    widest int;              -- the one with the most
    size int;

    -- The current band. The seeds may be anywhere.
    searched float8 := 0;    -- the share of the widest list, up to the band's end
    most float8;
    after_slot int := -2147483648;
    last_slot int := 2147483647;
    needed float8;           -- what the lists must give a document here, for it to reach the threshold
    own_bound float8;
    bound float8[];          -- of list merged[j]; never falls as j rises
    reach float8[];          -- the most that the first j add together
    group_bound float8[];
    longest int;
    cut int;
    start int;
    several record;
    parts _int_list[];       -- of each list, what the candidates could be in
    candidates int[];        -- NULL for every document

    threshold float8 := floor_score;
BEGIN
    -- 1. Read the lists.
    LOOP
        FETCH lists INTO list;
        EXIT WHEN NOT FOUND;
        IF list.number IS DISTINCT FROM number THEN
            IF statistics.dfs IS NULL THEN
                i := CASE WHEN scoring.rarities[list.number] = scoring.rarities[number] THEN number END;
                dfs[list.number] := coalesce(dfs[i], list.df);
                cfs[list.number] := coalesce(cfs[i], list.cf);
            END IF;
            number := list.number;
            weight := _term_weight(model, scoring.weights[number], dfs[number], cfs[number], statistics.documents);
            inverse_probability := _inverse_probability(model, cfs[number], statistics.tokens);
        END IF;
        n := n + 1;
        list_slots[n] := list.slots;
        list_stale[n] := list.stale;
        list_tfs[n] := list.tfs;
        list_min_tf[n] := list.min_tf;
        list_max_tf[n] := list.max_tf;
        list_weight[n] := weight;
        list_inverse_probability[n] := inverse_probability;
        list_group[n] := coalesce(scoring.groups[number], number);
        norm_per_tf := _norm_per_tf(list_max_tf[n], average_length, base, slope, is_logarithmic);
        ranked[n] := _falling_key(_term_score(weight, inverse_probability, norm_per_tf, gain, bonus), radix) + n;
    END LOOP;
    CLOSE lists;
    IF n = 0 THEN
        RETURN;
    ELSIF inverse_probability IS NOT NULL THEN
        FOR term IN 1 .. cardinality(scoring.terms) LOOP
            CONTINUE WHEN (dfs[term] > 0) IS NOT TRUE;
            length_weight := length_weight + _length_weight(model, scoring.weights[term]);
            background := background + _background_score(
                model, scoring.weights[term], _inverse_probability(model, cfs[term], statistics.tokens));
        END LOOP;
        threshold := _just_below(threshold - background);
    END IF;

    -- 2. From the highest bound down, the lists that fit give the seeds. If few are kept, those are enough.
    IF cardinality(kept) <= _seed_budget(k) THEN
        seeds := kept;
        ranked := '{}';
    END IF;
    FOREACH i IN ARRAY _sorted(ranked) LOOP
        i := i % radix;
        size := cardinality(list_slots[i]);
        IF size + cardinality(seeds) <= _seed_budget(k) AND NOT _too_many_to_merge(n) THEN
            seeds := seeds + list_slots[i];
            CONTINUE;
        END IF;
        merged := array_prepend(i, merged);
        postings := postings + size;
        IF widest IS NULL OR size > cardinality(list_slots[widest]) THEN
            widest := i;
        END IF;
        -- A list's first k live documents are no longer than this, so k documents score at least so much.
        length := _length_at((list_slots[i])[k + _size_of(list_stale[i]) + _size_of(listed.slots)]);
        CONTINUE WHEN length IS NULL OR is_filtered OR 0 > ANY (list_weight);
        norm_per_tf := _norm_per_tf(list_min_tf[i], greatest(length, least_length), base, slope, is_logarithmic);
        threshold := greatest(threshold, _length_score(length_weight, length, base) + _term_score(
            list_weight[i], list_inverse_probability[i], norm_per_tf, gain, bonus));
    END LOOP;

    -- A filter leaves no threshold so far. The start of the best list gives one sooner than a whole band.
    IF is_filtered AND merged IS NOT NULL AND cardinality(seeds) < _seed_budget(k) / 2
       AND NOT _too_many_to_merge(n) THEN
        i := merged[cardinality(merged)];
        size := least(_seed_budget(k) - cardinality(seeds), cardinality(list_slots[i]));
        seeds := seeds + _slice(list_slots[i], 1, size);
    END IF;

    -- No band covers the negative slots.
    candidates := _distinct(_sorted(seeds || listed.slots));
    LOOP
        -- 3. Score the round's candidates.
        IF is_filtered THEN
            candidates := _in_filter(candidates, filter, after_slot, last_slot);
        END IF;
        IF cardinality(candidates) IS DISTINCT FROM 0 THEN
            FOR i IN 1 .. n LOOP
                IF searched = 0 THEN
                    parts[i] := list_slots[i] & candidates;
                ELSIF parts[i] IS NOT NULL THEN
                    parts[i] := coalesce(parts[i] & candidates, parts[i] - excluded, parts[i]);
                END IF;
                IF list_stale[i] IS NOT NULL THEN
                    parts[i] := parts[i] - list_stale[i];
                END IF;
            END LOOP;
            -- From 3 up, tf varies within a list and is looked up.
            WITH matches AS (
                SELECT l, weight, inverse_probability, tf, unnest(parts[l]::int[]) AS slot
                FROM (SELECT generate_series(1, n), unnest(list_weight), unnest(list_inverse_probability),
                             nullif(unnest(list_min_tf), 3)) AS lists (l, weight, inverse_probability, tf)
            ),
            postings AS (
                SELECT l, slot, _term_score(weight, inverse_probability, norm_per_tf, gain, bonus) AS share
                FROM (SELECT l, slot, weight, inverse_probability, _norm_per_tf(
                                 coalesce(tf, (list_tfs[l])[width_bucket(slot, list_slots[l])]),
                                 greatest(_length_of(slot, listed), least_length), base, slope, is_logarithmic
                             ) AS norm_per_tf
                      FROM matches OFFSET 0) AS normed
            ),
            scored AS (
                SELECT slot, _length_score(length_weight, _length_of(slot, listed), base) + CASE
                    WHEN has_groups THEN _sum_of_best(array_agg(list_group[l]) FILTER (WHERE has_groups),
                                                      array_agg(share) FILTER (WHERE has_groups))
                    ELSE sum(share) END AS score
                FROM postings GROUP BY slot OFFSET 0
            )
            SELECT array_agg(slot), array_agg(score) INTO best_slots, best_scores
            FROM (SELECT slot, score FROM scored WHERE score >= threshold
                  UNION ALL
                  SELECT unnest(best_slots), unnest(best_scores)
                  ORDER BY score DESC
                  FETCH FIRST k ROWS WITH TIES) AS best;
            threshold := greatest(threshold, best_scores[k]);
        END IF;
        EXIT WHEN searched = 1 OR postings = 0;

        -- 4. Choose the next band.
        most := 2e7 / statistics.documents / n;
        after_slot := CASE WHEN searched = 0 THEN -1 ELSE last_slot END;
        searched := _next_band(searched, postings, n, k, most);
        IF searched + least(most, 0.2) > 1 THEN
            searched := 1;
            last_slot := 2147483647;
        ELSE
            last_slot := greatest(after_slot,
                                  (list_slots[widest])[ceil(cardinality(list_slots[widest]) * searched)::int]);
        END IF;
        length := greatest(_length_at(after_slot + 1), least_length);
        needed := _just_below(threshold) - _length_score(length_weight, length, base);

        -- 5. Find its candidates: documents that one list could carry, and then those that several could.
        j := 0;
        group_bound := NULL;
        candidates := '{}';
        FOREACH i IN ARRAY merged LOOP
            j := j + 1;
            norm_per_tf := _norm_per_tf(list_max_tf[i], length, base, slope, is_logarithmic);
            own_bound := _term_score(list_weight[i], list_inverse_probability[i], norm_per_tf, gain, bonus);
            bound[j] := greatest(0, bound[j - 1], own_bound);
            reach[j] := coalesce(reach[j - 1], 0) + bound[j] - coalesce(group_bound[list_group[i]], 0);
            group_bound[list_group[i]] := bound[j];
            CONTINUE WHEN own_bound <= needed;

            -- In this list alone, a document can score enough only if it is short.
            longest := greatest(1, least(_longest_with_slots(), _longest_to_score(
                needed / nullif(greatest(list_weight[i], 0), 0), list_inverse_probability[i], list_max_tf[i],
                gain, base, slope, bonus, is_logarithmic)));
            cut := least(last_slot, _first_slot(longest + 1) - 1);
            start := width_bucket(after_slot, list_slots[i]::int[]);
            size := width_bucket(cut, list_slots[i]::int[]) - start;
            IF size > 20 AND list_max_tf[i] > 3 THEN
                candidates := candidates + _with_enough_tf(
                    list_slots[i], list_tfs[i], after_slot, cut,
                    model, slope, list_weight[i], list_inverse_probability[i], length, needed);
            ELSIF size > 0 THEN
                candidates := candidates + _slice(list_slots[i], start + 1, size);
            END IF;
        END LOOP;
        EXIT WHEN reach[j] <= needed;  -- bounds only fall from here on

        IF has_groups THEN
            several := _candidates_in_groups(list_slots, after_slot, last_slot, merged, bound, reach, needed,
                                             list_group);
        ELSE
            several := _candidates_in_several(list_slots, after_slot, last_slot, merged, bound, reach, needed);
        END IF;
        parts := several.parts;
        candidates := (candidates + several.slots) - seeds;
    END LOOP;

    IF background <> 0 THEN
        best_scores := ARRAY(SELECT unnest(best_scores) + background);
    END IF;
END
$$;
