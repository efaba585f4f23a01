-- Exact top k without scoring every match.
--
-- Scoring a document in SQL costs about a hundred times as much as passing it through an intarray
-- merge. So merges rule out all but a few hundred documents, and only those are scored.
--
-- The slots are searched in a few bands of growing width, shortest documents first. "to_beat" is
-- the k-th best score so far. Ties with it are kept, for the caller to settle by key.
--
-- Within a band, each list has a bound: its highest tf at the band's shortest length. Lists are
-- merged from the highest bound down. A document's *lead* is the first list it is met in, so no
-- other list can add more to its score than its lead's bound.
--
-- It is one long function because every call and every distinct expression costs a search
-- microseconds. It needs a score that adds over terms, never falls with tf and never rises with length.
CREATE OR REPLACE FUNCTION _best_slots(
    q _query, model ranking, k int,
    logged_df int[], logged_cf bigint[],  -- what the log adds to each term's counts
    length_weight float8,                 -- of the Dirichlet model's length term
    dropped int[],                        -- slots that the log overrides
    kept int[],                           -- the only slots to consider, unless NULL
    OUT best_slots int[], OUT best_points float8[]
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    slope float8 := _slope(model, q.documents, q.tokens);
    list record;

    -- The query's n lists, by rising bound.
    n int := 0;
    total float8 := 0;       -- postings in all of them
    list_slots _int_list[];
    list_stale _int_list[];  -- slots in the list that no longer count
    list_tfs _int_list[];    -- where tf varies; parallel to list_tf_slots
    list_tf_slots _int_list[];
    list_max_tf float8[];
    list_weight float8[];
    list_rarity float8[];
    list_term int[];
    list_done int[];         -- how many of its slots lie in earlier bands
    widest int := 1;         -- the list with the most slots

    -- The current band, and the m lists that reach into it.
    share float8 := 0;       -- of the widest list, up to the band's end
    band_end int := -1;
    length float8;           -- the least in the band
    longest int;
    stop int;
    i int;
    m int;
    origin int[];            -- which of the query's lists this is
    part _int_list[];        -- its slots in the band
    bound float8[];          -- the most it adds to a score; never falls as j rises
    reach float8[];          -- the most that lists 1..j add together
    term_bound float8[];

    -- The merge.
    led _int_list[];         -- led[j]: documents whose lead is list j or a higher one
    last_lead int;           -- the lowest j for which led[j] is set
    live_lead int;           -- the lowest lead whose documents are all still followed
    followed int[];          -- documents that may yet beat the threshold
    met _int_list[];         -- met[c]: those met in more than c lists
    again int[];             -- those met in this list and before
    hits int[];              -- those of them met in at least c lists before
    deeper int[];            -- and in at least c + 1
    candidates int[];

    to_beat float8 := '-Infinity';
    threshold float8;        -- what the lists must give a document of this band, for it to beat that
BEGIN
    FOR list IN
        SELECT *
        FROM (SELECT number, min_tf, max_tf, slots, tfs, stale, weight, rarity
              FROM (SELECT generate_series(1, cardinality(q.terms)) AS number) AS query_terms,
                   LATERAL (SELECT * FROM _lists WHERE term = q.terms[number] OFFSET 0) AS stored,
                   _coefficients(model, q.emphasis[number], greatest(df + coalesce(logged_df[number], 0), 1),
                                 greatest(cf + coalesce(logged_cf[number], 0), 1), q.documents, q.tokens)
              WHERE q.tokens > 0 OFFSET 0) AS lists
        ORDER BY _points(weight, rarity, (model.base + slope * q.tokens / q.documents) / max_tf,
                         model.gain, model.bonus)
    LOOP
        n := n + 1;
        list_slots[n] := list.slots;
        list_max_tf[n] := list.max_tf;
        list_weight[n] := list.weight;
        list_rarity[n] := list.rarity;
        list_term[n] := list.number;
        list_done[n] := 0;
        list_stale[n] := coalesce(_joined(list.stale, dropped), '{}');
        IF list.max_tf > 2 THEN
            list_tfs[n] := list.tfs;
            list_tf_slots[n] := list_slots[n];
        END IF;
        IF kept IS NOT NULL THEN
            list_slots[n] := list_slots[n] & kept;
        END IF;
        total := total + cardinality(list_slots[n]);
        IF cardinality(list_slots[n]) > cardinality(list_slots[widest]) THEN
            widest := n;
        END IF;
        -- A list's first k live documents are no longer than this, so k documents score at least so much:
        -- unless some term lowers scores, and such lists come first.
        length := q.longest[width_bucket((list_slots[n])[k + cardinality(list_stale[n])], q.first_slots)];
        CONTINUE WHEN length IS NULL OR list_weight[1] < 0;
        to_beat := greatest(to_beat, _length_points(length_weight, length, model.base) + _points(
            list.weight, list.rarity, _thinness(list.min_tf, length, model.base, slope), model.gain,
            model.bonus));
    END LOOP;

    WHILE share < 1 AND total > 0 LOOP
        -- Where a band ends affects only speed. Bands grow fast, and each must be worth a statement;
        -- but the merge keeps a set of the band's documents for each list, and those must fit in memory.
        share := share + least(
            greatest(least(3.5 * share, 0.45), (1000 + 5::float8 * k + 30000 * share) / total),
            2e7 / q.documents / least(n, 1000));
        share := CASE WHEN share > 0.8 AND (1 - share) * n * q.documents < 2e7 THEN 1
                      ELSE least(share, 1) END;
        length := greatest(q.shortest[greatest(width_bucket(band_end + 1, q.first_slots), 1)], 1);
        band_end := CASE WHEN share = 1 THEN 2147483647
                         ELSE (list_slots[widest])[ceil(cardinality(list_slots[widest]) * share)::int] END;

        threshold := _just_under(to_beat) - _length_points(length_weight, length, model.base);
        m := 0;
        term_bound := '{}';
        FOR i IN 1 .. n LOOP
            stop := width_bucket(band_end, list_slots[i]::int[]);
            CONTINUE WHEN stop = list_done[i];
            m := m + 1;
            origin[m] := i;
            part[m] := _slice(list_slots[i], list_done[i] + 1, stop - list_done[i]);
            list_done[i] := stop;
            bound[m] := greatest(0, bound[m - 1], _points(list_weight[i], list_rarity[i],
                _thinness(list_max_tf[i], length, model.base, slope), model.gain, model.bonus));
            -- A document is in at most one list of a term, so only the term's highest bound counts.
            reach[m] := coalesce(reach[m - 1], 0) + bound[m] - coalesce(term_bound[list_term[i]], 0);
            term_bound[list_term[i]] := bound[m];
        END LOOP;
        CONTINUE WHEN m = 0 OR reach[m] <= threshold;

        -- From here, width_bucket(x, bound) + 1 is the lowest list whose bound exceeds x.
        bound := bound[:m];
        last_lead := m + 1;
        live_lead := m + 1;
        led[m + 1] := '{}';
        followed := '{}';
        met := '{"{}"}';
        candidates := '{}';

        -- With so many lists, merging each costs more than scoring them all.
        IF m > 1000 THEN
            candidates := NULL;
        END IF;
        FOR j IN REVERSE m .. 1 LOOP
            EXIT WHEN candidates IS NULL;
            -- A document met only in its lead can gain at most reach[j] more. If that is too
            -- little, stop following it.
            IF bound[live_lead] + reach[j] <= threshold THEN
                live_lead := width_bucket(threshold - reach[j], bound) + 1;
                followed := led[live_lead] | met[1];
            END IF;

            -- Each document is judged at the last list it is in. Which list that is cannot be known
            -- yet, so judge it at every one: a needless candidate only costs time.
            again := followed & part[j];
            hits := again;
            FOR c IN 1 .. m LOOP
                -- A handful are sooner scored than judged.
                IF cardinality(hits) <= 8 * (c - 1) THEN
                    candidates := candidates + hits;
                    EXIT;
                END IF;
                -- Met in exactly c before, one scores at most c times its lead's bound, plus bound[j].
                candidates := candidates
                    + (hits & led[greatest(width_bucket((threshold - bound[j]) / c, bound) + 1, last_lead)]);
                deeper := coalesce(hits & met[c], '{}');
                met[c] := _joined(met[c], hits);
                hits := deeper;
            END LOOP;

            -- A document first met here scores at most reach[j] (as in MaxScore).
            IF reach[j] > threshold THEN
                followed := followed | part[j];
                led[j] := followed;
                last_lead := j;
                live_lead := j;
                -- In this list alone, it scores at most bound[j], and enough only if it is short.
                IF bound[j] > threshold THEN
                    i := origin[j];
                    longest := least(2e9::float8, _longest_for(
                        _score(threshold) / nullif(greatest(list_weight[i], 0), 0),
                        list_rarity[i], list_max_tf[i], model.gain, model.base, slope, model.bonus));
                    stop := width_bucket(q.first_slots[width_bucket(longest, q.shortest) + 1] - 1,
                                         part[j]::int[]);
                    CONTINUE WHEN stop = 0;
                    candidates := candidates + _slice(part[j], 1, coalesce(stop, 0));
                END IF;
            ELSE
                -- Every candidate is followed from its lead to the end, so scoring needs no more.
                part[j] := again;
            END IF;
        END LOOP;
        CONTINUE WHEN cardinality(candidates) = 0;

        candidates := _distinct(_sorted(candidates));
        SELECT array_agg(slot), array_agg(points) INTO best_slots, best_points
        FROM (
            SELECT slot, points
            FROM (
                SELECT slot, sum(_points(weight, rarity, thinness, model.gain, model.bonus))
                    + _length_points(length_weight, q.lengths[width_bucket(slot, q.first_slots)],
                                     model.base) AS points
                FROM (SELECT slot, weight, rarity, _thinness(
                                 coalesce(tf, (list_tfs[l])[width_bucket(slot, list_tf_slots[l]::int[])]),
                                 q.lengths[width_bucket(slot, q.first_slots)], model.base, slope) AS thinness
                      FROM (SELECT l, list_weight[l] AS weight, list_rarity[l] AS rarity,
                                   CASE WHEN list_max_tf[l] <= 2 THEN list_max_tf[l] END AS tf,
                                   unnest(_within(part[j], candidates) - list_stale[l]) AS slot
                            FROM (SELECT generate_series(1, m) AS j, unnest(origin[:m]) AS l) AS band)
                                AS matches
                      OFFSET 0) AS postings
                GROUP BY slot
            ) AS scored
            WHERE points >= to_beat
            UNION ALL
            SELECT unnest(best_slots), unnest(best_points)
            ORDER BY points DESC
            FETCH FIRST k ROWS WITH TIES
        ) AS best;
        to_beat := greatest(to_beat, best_points[k]);
    END LOOP;
END
$$;
