-- The candidates: documents that could beat a threshold, judged from posting lists without scoring any.

-- With so many lists, merging each costs more than scoring them all.
CREATE OR REPLACE FUNCTION _too_many_to_merge(lists int) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN lists > 700;

-- Those in two lists or more, between two slots. A few others may come along, and some come twice.
--
-- Each list has a bound: the most that it adds to a score. Lists are merged from the highest bound down.
-- A document's *lead* is the first list it is met in, so no other can add more than its lead's bound.
CREATE OR REPLACE FUNCTION _candidates_in_several(
    lists _int_list[], after_slot int, last_slot int,
    merged int[],          -- which of the lists, by rising bound
    bound float8[],        -- bound[j] is that of list merged[j]
    reach float8[],        -- the most that the first j of them add together
    threshold float8,
    OUT slots int[],       -- NULL for all
    OUT parts _int_list[]  -- of each list, a part that keeps every document that could beat the threshold
)
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    handful CONSTANT int := 8;  -- so few are sooner scored than judged
    i int;
    start int;
    size int;
    -- led[j]: the documents whose lead is j or higher. The lowest lead whose bound exceeds x is
    -- width_bucket(x, bound) + 1.
    led _int_list[];
    last_lead int := cardinality(merged) + 1;
    live_lead int := last_lead;  -- the lowest lead whose documents are all still followed
    followed int := last_lead;   -- led[followed] holds every document that may yet beat the threshold
    lead int;
    met _int_list[];             -- met[c]: those met in more than c lists
    c int;
    hits int[];                  -- those met in this list, and in at least c before
    deeper int[];
BEGIN
    led[last_lead] := '{}';
    slots := CASE WHEN NOT _too_many_to_merge(cardinality(merged)) THEN '{}'::int[] END;
    FOR j IN REVERSE last_lead - 1 .. 1 LOOP
        -- A document met only in its lead can gain at most reach[j] more. If that is too little, let it go.
        IF bound[live_lead] + reach[j] <= threshold THEN
            live_lead := width_bucket(threshold - reach[j], bound) + 1;
            followed := last_lead - 1;
            led[followed] := _union(led[live_lead], met[1]);
        END IF;

        i := merged[j];
        start := width_bucket(after_slot, lists[i]::int[]);
        size := nullif(width_bucket(last_slot, lists[i]::int[]) - start, 0);
        -- A document first met here scores at most reach[j] (as in MaxScore).
        IF reach[j] > threshold OR slots IS NULL THEN
            parts[i] := coalesce(_slice(lists[i], start + 1, size), '{}');
            CONTINUE WHEN slots IS NULL;
            hits := led[followed] & parts[i];
            IF j > 1 THEN
                led[j] := led[followed] | parts[i];
                last_lead := j;
                live_lead := j;
                followed := j;
            END IF;
        ELSE
            hits := coalesce(led[followed] & _slice(lists[i], start + 1, size), '{}');
            parts[i] := hits;
        END IF;

        -- Each document is judged at the last list it is in. Which list that is cannot be known yet, so it
        -- is judged at every one: a needless candidate only costs time.
        c := 1;
        WHILE cardinality(hits) > handful * (c - 1) LOOP
            -- Met in exactly c before, one scores at most c times its lead's bound, plus bound[j].
            lead := width_bucket((threshold - bound[j]) / c, bound) + 1;
            slots := slots + CASE WHEN lead > greatest(last_lead, j + 1) THEN hits & led[lead] ELSE hits END;
            deeper := coalesce(hits & met[c], '{}');
            met[c] := _union(met[c], hits);
            hits := deeper;
            c := c + 1;
        END LOOP;
        slots := slots + hits;
    END LOOP;
END
$$;

-- The same where only the best list of each group scores. A document is judged only in the one with the
-- highest bound, or a word and its own spelling would count as two.
CREATE OR REPLACE FUNCTION _candidates_in_groups(
    lists _int_list[], after_slot int, last_slot int, merged int[], bound float8[], reach float8[],
    threshold float8, list_group int[], OUT slots int[], OUT parts _int_list[]
)
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    i int;
    met _int_list[];  -- by group
    judged _int_list[];
BEGIN
    FOR j IN REVERSE cardinality(merged) .. 1 LOOP
        i := merged[j];
        parts[i] := _band(lists, i, after_slot, last_slot);
        judged[i] := _without(parts[i], met[list_group[i]]);
        met[list_group[i]] := _union(met[list_group[i]], parts[i]);
    END LOOP;
    slots := (_candidates_in_several(judged, after_slot, last_slot, merged, bound, reach, threshold)).slots;
END
$$;

-- Those of a list, between two slots, that hold its term often enough to beat a threshold at a length.
CREATE OR REPLACE FUNCTION _with_enough_tf(
    list int[], tfs int[], after_slot int, last_slot int,
    model ranking, slope float8, weight float8, inverse_probability float8, length float8, threshold float8
) RETURNS int[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    start int := width_bucket(after_slot, list);
    tf int;
    place int;
    slots int[] := '{}';
BEGIN
    tfs := _slice(tfs, start + 1, width_bucket(last_slot, list) - start);
    FOREACH tf IN ARRAY _distinct(_sorted(tfs)) LOOP
        CONTINUE WHEN threshold >= _term_score(
            weight, inverse_probability, _norm_per_tf(tf, length, model.base, slope, _has_logarithmic_norm(model)),
            model.gain, model.bonus);
        FOREACH place IN ARRAY array_positions(tfs, tf) LOOP
            slots := array_append(slots, list[start + place]);
        END LOOP;
    END LOOP;
    RETURN slots;
END
$$;
