-- A *term set* stands for many terms, such as those of a wildcard's words. Its posting list is made up when it is
-- read: a document is in it with the highest tf that it has for any member.

-- The union of some single slots and of lists that array_agg has gathered.
CREATE OR REPLACE FUNCTION _united_slots(singles int[], short _int_list[], long _int_list[]) RETURNS int[]
LANGUAGE plpgsql IMMUTABLE SET search_path FROM CURRENT AS $$
BEGIN
    IF short IS NOT NULL THEN
        singles := singles || ARRAY(SELECT unnest(unnest(short)::int[]));
    END IF;
    singles := coalesce(_distinct(_sorted(singles)), '{}');
    IF long IS NOT NULL THEN
        singles := singles | _union_of_all(ARRAY(SELECT list FROM unnest(long) AS list
                                                 ORDER BY cardinality(list)));
    END IF;
    RETURN singles;
END
$$;

-- One segment for a set. "edited" are those of its members that the log or a removal has touched, whose
-- segments must be merged first. The others' lists are taken as they are stored.
CREATE OR REPLACE FUNCTION _set_segment(scope _scope, prefixes text[], members text[], edited text[])
RETURNS _segment
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET work_mem = '64MB' AS $$
#variable_conflict use_column
DECLARE
    pending _segment[] := CASE WHEN scope.has_log AND edited <> '{}'
                               THEN (_pending_segments(scope, edited)).segments END;
    united record;
    often record;
    merged _segment;
    counts int[];
BEGIN
    -- Most terms are in one document, and those cost least as plain slots.
    SELECT array_agg(term) FILTER (WHERE removed IS NOT NULL) AS missed,
           _united_slots(array_agg(once[1]) FILTER (WHERE df = 1 AND cf = 1 AND removed IS NULL),
                         array_agg(ARRAY[once::_int_list])
                             FILTER (WHERE df BETWEEN 2 AND 64 AND once IS NOT NULL),
                         array_agg(ARRAY[once::_int_list]) FILTER (WHERE df > 64 AND once IS NOT NULL))
                             AS once,
           _united_slots(NULL, array_agg(ARRAY[twice::_int_list]) FILTER (WHERE twice IS NOT NULL), NULL)
               AS twice,
           _united_slots(array_agg(more[1]) FILTER (WHERE df = 1 AND cf > 2 AND removed IS NULL),
                         array_agg(ARRAY[more::_int_list])
                             FILTER (WHERE df BETWEEN 2 AND 64 AND more IS NOT NULL),
                         array_agg(ARRAY[more::_int_list]) FILTER (WHERE df > 64 AND more IS NOT NULL))
                             AS more,
           array_agg(ARRAY[more::_int_list])
               FILTER (WHERE coalesce(max_tf, 4) > 3 AND more IS NOT NULL) AS high,
           array_agg(ARRAY[tfs::_int_list]) FILTER (WHERE coalesce(max_tf, 4) > 3 AND more IS NOT NULL) AS tfs
    INTO united
    FROM (SELECT term, df, cf, removed, once, twice, more, tfs, max_tf
          FROM (SELECT found.* FROM unnest(prefixes) AS prefix,
                    LATERAL (SELECT term, part, df, cf, removed, once, twice, more, tfs, max_tf FROM _segments
                             WHERE term >= prefix AND term < prefix || chr(1114111) OFFSET 0) AS found
                UNION ALL
                SELECT term, part, df, cf, removed, once, twice, more, tfs, max_tf FROM _segments
                WHERE term = ANY (members)) AS stored
          WHERE part + 0 = scope.part AND (cardinality(edited) = 0 OR term NOT IN (SELECT unnest(edited)))
          UNION ALL
          SELECT NULL, greatest(df, 2), cf, NULL, CASE WHEN min_tf = 1 THEN _without(slots, stale) END,
                 CASE WHEN min_tf = 2 THEN _without(slots, stale) END,
                 CASE WHEN min_tf = 3 THEN _without(slots, stale) END,
                 CASE WHEN min_tf = 3 THEN _merged_tfs(slots, tfs, stale, NULL, NULL) END, max_tf
          FROM _lists(scope.part, edited, pending)) AS lists;
    IF united.missed IS NOT NULL THEN
        RETURN _set_segment(scope, prefixes, members, ARRAY(SELECT DISTINCT unnest(edited || united.missed)));
    END IF;

    merged.more := united.more;
    merged.twice := united.twice - united.more;
    merged.once := united.once - (united.twice | united.more);
    merged.df := cardinality(merged.once) + cardinality(merged.twice) + cardinality(merged.more);
    merged.cf := cardinality(merged.once) + 2::bigint * cardinality(merged.twice)
                 + 3::bigint * cardinality(merged.more);
    merged.max_tf := 3;
    counts := array_fill(3, ARRAY[cardinality(merged.more)]);
    FOR often IN SELECT width_bucket(slot, (SELECT _in_memory(merged.more))) AS place, max(tf) AS tf
                 FROM (SELECT unnest(list::int[]) AS slot, unnest(list_tfs::int[]) AS tf
                       FROM (SELECT unnest(united.high), unnest(united.tfs)) AS lists (list, list_tfs))
                           AS postings
                 WHERE tf > 3 GROUP BY slot LOOP
        counts[often.place] := often.tf;
        merged.cf := merged.cf + often.tf - 3;
        merged.max_tf := greatest(merged.max_tf, often.tf);
    END LOOP;
    RETURN ROW(NULL, merged.df, merged.cf, NULL, nullif(merged.once, '{}'), nullif(merged.twice, '{}'),
               nullif(merged.more, '{}'), nullif(counts, '{}'), merged.max_tf, NULL)::_segment;
END
$$;

-- The segment for a selection that names a set. It must not reach the lists of attributes, which the reader may
-- have no right to.
CREATE OR REPLACE FUNCTION _segment_of_set(scope _scope, term_set jsonb) RETURNS _segment
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    starts text[] COLLATE "C";
    members text[];
    edited text[] := '{}';
BEGIN
    IF term_set ->> 'set' = ANY (scope.set_terms) THEN
        RETURN scope.set_segments[array_position(scope.set_terms, term_set ->> 'set')];
    END IF;
    starts := ARRAY(SELECT start FROM unnest(_strings(term_set -> 'starts')) AS start WHERE start COLLATE "C" > ' ');
    members := ARRAY(SELECT member FROM jsonb_array_elements_text(term_set -> 'terms') AS member
                     WHERE member COLLATE "C" > ' ' AND NOT member COLLATE "C" ^@ ANY (starts));
    IF scope.has_log THEN
        edited := ARRAY(
            SELECT DISTINCT term
            FROM (SELECT string_to_table(terms || extras, ' ') COLLATE "C" AS term
                  FROM _pending(scope.part, CASE WHEN starts = '{}' THEN members END)) AS logged
            WHERE term ^@ ANY (starts) OR term IN (SELECT unnest(members)));
    END IF;
    RETURN _set_segment(scope, starts, members, edited);
END
$$;

-- A scope in which each of some sets is a term, under its name.
CREATE OR REPLACE FUNCTION _with_sets(INOUT scope _scope, sets jsonb[])
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    term_set jsonb;
BEGIN
    FOREACH term_set IN ARRAY sets LOOP
        scope.set_segments := array_append(scope.set_segments, _segment_of_set(scope, term_set));
        scope.set_terms := array_append(scope.set_terms, term_set ->> 'set');
    END LOOP;
END
$$;

CREATE OR REPLACE FUNCTION _with_set_segments(INOUT segments _segment[], scope _scope, terms text[])
LANGUAGE plpgsql IMMUTABLE SET search_path FROM CURRENT AS $$
BEGIN
    FOR number IN 1 .. cardinality(terms) LOOP
        segments[number] := CASE WHEN terms[number] = ANY (scope.set_terms)
                                 THEN scope.set_segments[array_position(scope.set_terms, terms[number])]
                                 ELSE segments[number] END;
    END LOOP;
END
$$;

-- What _lists needs beside the stored segments of some terms.
CREATE OR REPLACE FUNCTION _newest_segments(scope _scope, terms text[]) RETURNS _segment[]
LANGUAGE sql STABLE
RETURN CASE WHEN (scope).set_terms && terms
            THEN _with_set_segments(CASE WHEN (scope).has_log THEN (_pending_segments(scope, terms)).segments END,
                                    scope, terms)
            WHEN (scope).has_log THEN (_pending_segments(scope, terms)).segments END;
