-- Exact top k without scoring every match.
--
-- Scoring a document in SQL costs some thirty times as much as passing it through an intarray merge. So
-- merges rule out all but a few hundred documents, and only those are scored. "to_beat" is the k-th best
-- score so far. Ties with it are kept, for the caller to settle by key.
--
-- The first round scores the *seeds*: the documents in a few short lists that can add the most. The other
-- lists are then searched in bands of slots, shortest documents first. Within a band, a list's bound is
-- what its highest tf adds at the band's least length.
--
-- It is one long function because every call and every distinct expression costs a search microseconds.
-- It needs a score that adds over terms, never falls with tf and never rises with length.
CREATE OR REPLACE FUNCTION _best_slots(
    q _query, model ranking, k int,
    logged_df int[], logged_cf bigint[],  -- what the log adds to each term's counts
    length_weight float8,                 -- of the Dirichlet model's length term
    dropped int[],                        -- slots that the log overrides
    kept int[],                           -- the only slots to consider, unless NULL
    OUT best_slots int[], OUT best_points float8[]
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
#variable_conflict use_column
DECLARE
    -- A variable is sooner read than a field.
    gain float8 := model.gain;
    bonus float8 := model.bonus;
    base float8 := model.base;
    slope float8 := _slope(model, q.documents, q.tokens);
    list record;
    term text;
    number int := 0;
    weight float8;
    rarity float8;
    thinness float8;
    length float8;
    i int;
    j int;

    -- The query's n lists.
    n int := 0;
    list_slots _int_list[];
    list_stale _int_list[];  -- slots in the list that no longer count
    list_tfs _int_list[];    -- where tf varies; parallel to the whole list
    list_whole _int_list[];  -- set where list_slots is only the kept part
    list_min_tf float8[];
    list_max_tf float8[];
    list_weight float8[];
    list_rarity float8[];
    list_term int[];
    radix int := 4 * cardinality(q.terms) + 1;
    ranked int[];            -- sort keys, each with its list's number as the last digit

    seeds int[] := '{}';
    room float8;             -- for so many of them
    merged int[];            -- the other lists, by rising bound
    total float8 := 0;       -- their postings
    widest int;              -- the one with the most
    size int;

    -- The current band.
    share float8 := 0;       -- of the widest list, up to the band's end
    most float8;             -- that one band may add to it
    after_slot int;
    last_slot int := -1;
    threshold float8;        -- what the lists must give a document here, for it to beat to_beat
    own_bound float8;
    bound float8[];          -- of list merged[j]; never falls as j rises
    reach float8[];          -- the most that the first j add together
    term_bound float8[];
    needed float8;           -- for each unit of a term's weight
    longest int;
    cut int;
    start int;
    contenders record;
    parts _int_list[];       -- of each list, what the candidates could be in
    candidates int[];        -- NULL for every document

    to_beat float8 := '-Infinity';
BEGIN
    -- 1. Read the lists.
    FOR list IN SELECT * FROM _lists WHERE term = ANY (q.terms) AND q.tokens > 0 LOOP
        IF list.term IS DISTINCT FROM term THEN
            term := list.term;
            IF q.emphasis IS NULL THEN
                number := number + 1;
                weight := _idf(model, list.df, q.documents);
            ELSE
                number := width_bucket(term COLLATE "C", q.terms);
                weight := _weight(model, q.emphasis[number],
                                  greatest(list.df + coalesce(logged_df[number], 0), 1), q.documents);
                rarity := _rarity(model, greatest(list.cf + coalesce(logged_cf[number], 0), 1), q.tokens);
            END IF;
        END IF;
        n := n + 1;
        list_slots[n] := list.slots;
        list_stale[n] := _joined(list.stale, dropped);
        list_min_tf[n] := list.min_tf;
        list_max_tf[n] := list.max_tf;
        list_weight[n] := weight;
        list_rarity[n] := rarity;
        list_term[n] := number;
        IF list.max_tf > 2 THEN
            list_tfs[n] := list.tfs;
        END IF;
        IF kept IS NOT NULL THEN
            list_whole[n] := CASE WHEN list.max_tf > 2 THEN list_slots[n] END;
            list_slots[n] := list_slots[n] & kept;
        END IF;
        thinness := (base + slope * q.tokens / q.documents) / list_max_tf[n];
        ranked[n] := _sort_key(_points(weight, rarity, thinness, gain, bonus), radix) + n;
    END LOOP;
    IF n = 0 THEN
        RETURN;
    END IF;

    -- 2. From the highest bound down, those that fit give the seeds.
    room := CASE WHEN _too_many_to_merge(n) THEN -1 ELSE 120 + 3::float8 * k END;
    FOREACH i IN ARRAY _sorted(ranked) LOOP
        i := i % radix;
        size := cardinality(list_slots[i]);
        IF size + cardinality(seeds) <= room THEN
            seeds := seeds + list_slots[i];
            CONTINUE;
        END IF;
        merged := array_prepend(i, merged);
        total := total + size;
        IF widest IS NULL OR size > cardinality(list_slots[widest]) THEN
            widest := i;
        END IF;
        -- A list's first k live documents are no longer than this, so k documents score at least so much.
        length := q.longest[width_bucket((list_slots[i])[k + _count(list_stale[i])], q.first_slots)];
        thinness := _thinness(list_min_tf[i], length, base, slope);
        to_beat := greatest(to_beat, _length_points(length_weight, length, base) + _points(
            list_weight[i], list_rarity[i], thinness, gain, bonus));
    END LOOP;
    IF 0 > ANY (list_weight) THEN
        to_beat := '-Infinity';  -- a term that lowers scores could be in those k documents too
    END IF;

    candidates := _distinct(_sorted(seeds));
    LOOP
        -- 3. Score the round's candidates.
        IF cardinality(candidates) IS DISTINCT FROM 0 THEN
            FOR i IN 1 .. n LOOP
                IF share = 0 THEN
                    parts[i] := CASE WHEN _dwarfs(cardinality(list_slots[i]), candidates)
                                     THEN _looked_up(candidates, list_slots, i)
                                     ELSE list_slots[i] & candidates END;
                ELSIF parts[i] IS NOT NULL THEN
                    parts[i] := _within(parts[i], candidates);
                END IF;
                IF list_stale[i] IS NOT NULL THEN
                    parts[i] := parts[i] - list_stale[i];
                END IF;
            END LOOP;
            WITH matches AS (
                SELECT l, weight, rarity, tf, unnest(parts[l]::int[]) AS slot
                FROM (SELECT generate_series(1, n), unnest(list_weight), unnest(list_rarity),
                             nullif(unnest(list_min_tf), 3)) AS lists (l, weight, rarity, tf)
            ),
            postings AS (
                SELECT slot, weight, rarity, _thinness(
                    coalesce(tf, (list_tfs[l])[width_bucket(slot, coalesce(list_whole[l], list_slots[l]))]),
                    q.lengths[width_bucket(slot, q.first_slots)], base, slope) AS thinness
                FROM matches OFFSET 0
            ),
            scored AS (
                SELECT slot, sum(_points(weight, rarity, thinness, gain, bonus)) + _length_points(
                    length_weight, q.lengths[width_bucket(slot, q.first_slots)], base) AS points
                FROM postings GROUP BY slot
            )
            SELECT array_agg(slot), array_agg(points) INTO best_slots, best_points
            FROM (SELECT slot, points FROM scored WHERE points >= to_beat
                  UNION ALL
                  SELECT unnest(best_slots), unnest(best_points)
                  ORDER BY points DESC
                  FETCH FIRST k ROWS WITH TIES) AS best;
            to_beat := greatest(to_beat, best_points[k]);
        END IF;
        EXIT WHEN share = 1 OR total = 0;

        -- 4. Choose the next band. Its end affects only speed: bands grow fast, and each must be worth a
        -- round. But the merge keeps a set of the band's documents for each list, which must fit in memory.
        most := 2e7 / q.documents / n;
        share := share + least(most, greatest(least(3.5 * share, 0.45),
                                              (3000 + 200 * n + 2::float8 * k + 30000 * share) / total));
        after_slot := last_slot;
        IF share + least(most, 0.2) > 1 THEN
            share := 1;
            last_slot := 2147483647;
        ELSE
            last_slot := (list_slots[widest])[ceil(cardinality(list_slots[widest]) * share)::int];
        END IF;
        length := greatest(q.shortest[greatest(width_bucket(after_slot + 1, q.first_slots), 1)], 1);
        threshold := _just_under(to_beat) - _length_points(length_weight, length, base);

        -- 5. Find its candidates: documents that one list could carry, and then those that several could.
        j := 0;
        term_bound := NULL;
        candidates := '{}';
        FOREACH i IN ARRAY merged LOOP
            j := j + 1;
            thinness := _thinness(list_max_tf[i], length, base, slope);
            own_bound := _points(list_weight[i], list_rarity[i], thinness, gain, bonus);
            bound[j] := greatest(0, bound[j - 1], own_bound);
            -- A document is in at most one list of a term, so only the term's highest bound counts.
            reach[j] := coalesce(reach[j - 1], 0) + bound[j] - coalesce(term_bound[list_term[i]], 0);
            term_bound[list_term[i]] := bound[j];
            CONTINUE WHEN own_bound <= threshold;

            -- In this list alone, a document can score enough only if it is short.
            needed := _score(threshold) / nullif(greatest(list_weight[i], 0), 0);
            longest := least(2e9::float8, _longest_for(needed, list_rarity[i], list_max_tf[i],
                                                       gain, base, slope, bonus));
            cut := least(last_slot, q.first_slots[width_bucket(longest, q.shortest) + 1] - 1);
            start := width_bucket(after_slot, list_slots[i]::int[]);
            size := width_bucket(cut, list_slots[i]::int[]) - start;
            IF size > 20 AND list_max_tf[i] > 3 THEN
                candidates := candidates + _frequent_enough(
                    coalesce(list_whole[i], list_slots[i]), list_tfs[i], after_slot, cut,
                    model, slope, list_weight[i], list_rarity[i], length, threshold);
            ELSIF size > 0 THEN
                candidates := candidates + _slice(list_slots[i], start + 1, size);
            END IF;
        END LOOP;
        EXIT WHEN reach[j] <= threshold;  -- bounds only fall from here on

        contenders := _contenders(list_slots, after_slot, last_slot, merged, bound, reach, threshold);
        parts := contenders.parts;
        candidates := (candidates + contenders.slots) - seeds;
    END LOOP;
END
$$;
