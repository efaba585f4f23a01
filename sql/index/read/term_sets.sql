-- A *term set* stands for many terms, such as those of a wildcard's words. Its posting list is made up when it is
-- read: a document is in it with the highest tf that it has for any member.

-- The stored segments of the terms that have one of some starts, and of some others.
CREATE OR REPLACE FUNCTION _member_segments(of_part int, starts text[], members text[]) RETURNS SETOF _segments
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT found.* FROM unnest(starts) AS start,
        LATERAL (SELECT * FROM _segments
                 WHERE term >= start AND term < start || chr(1114111) AND part + 0 = of_part OFFSET 0) AS found
    UNION ALL
    SELECT * FROM _segments WHERE term = ANY (members) AND part + 0 = of_part;
END;

-- One segment for a selection that names a set. It must not reach the lists of attributes, which the reader may
-- have no right to.
CREATE OR REPLACE FUNCTION _segment_of_set(scope _scope, term_set jsonb) RETURNS _segment
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET work_mem = '64MB' AS $$
#variable_conflict use_column
DECLARE
    starts text[] COLLATE "C";
    members text[];
    edited text[];
    pending _segment[];
    united record;
    often record;
    merged _segment;
    counts int[];
BEGIN
    IF term_set ->> 'set' = ANY (scope.set_terms) THEN
        RETURN scope.set_segments[array_position(scope.set_terms, term_set ->> 'set')];
    END IF;
    -- The members that the log or a removal has touched have their segments merged. The others' are taken as stored.
    SELECT ARRAY(SELECT start FROM unnest(_strings(term_set -> 'starts')) AS start WHERE start COLLATE "C" > ' '),
           ARRAY(SELECT member FROM unnest(_strings(term_set -> 'terms')) AS member WHERE member COLLATE "C" > ' ')
    INTO starts, members;
    edited := ARRAY(
        SELECT term FROM _member_segments(scope.part, starts, members) WHERE removed IS NOT NULL
        UNION
        SELECT term FROM (SELECT string_to_table(terms || extras, ' ') COLLATE "C" AS term
                          FROM _pending(scope.part, CASE WHEN starts = '{}' THEN members END)) AS logged
        WHERE scope.has_log AND (term ^@ ANY (starts) OR term IN (SELECT unnest(members))));
    pending := CASE WHEN scope.has_log AND edited <> '{}' THEN (_pending_segments(scope, edited)).segments END;

    -- The lists of one level are about as long as each other, so they are united first.
    SELECT _union(_union_of_all(ARRAY(SELECT unnest(once)))) AS once,
           _union(_union_of_all(ARRAY(SELECT unnest(twice)))) AS twice,
           _union(_union_of_all(ARRAY(SELECT unnest(more)))) AS more,
           _concatenation(high) AS high, _concatenation(tfs) AS tfs INTO united
    FROM (SELECT array_agg(ARRAY[once::_int_list]) FILTER (WHERE once IS NOT NULL) AS once,
                 array_agg(ARRAY[twice::_int_list]) FILTER (WHERE twice IS NOT NULL) AS twice,
                 array_agg(ARRAY[more::_int_list]) FILTER (WHERE more IS NOT NULL) AS more,
                 array_agg(ARRAY[more::_int_list]) FILTER (WHERE max_tf > 3 AND more IS NOT NULL) AS high,
                 array_agg(ARRAY[tfs::_int_list]) FILTER (WHERE max_tf > 3 AND more IS NOT NULL) AS tfs
          FROM (SELECT level, once, twice, more, tfs, max_tf FROM _member_segments(scope.part, starts, members)
                WHERE term NOT IN (SELECT unnest(edited))
                UNION ALL
                SELECT _level_for(df), CASE WHEN min_tf = 1 THEN _without(slots, stale) END,
                       CASE WHEN min_tf = 2 THEN _without(slots, stale) END,
                       CASE WHEN min_tf = 3 THEN _without(slots, stale) END,
                       CASE WHEN min_tf = 3 THEN _merged_tfs(slots, tfs, stale, NULL, NULL) END, max_tf
                FROM _lists(scope.part, edited, pending)) AS lists
          GROUP BY level ORDER BY level) AS levels;
    merged.more := nullif(united.more, '{}');
    merged.twice := nullif(united.twice - united.more, '{}');
    merged.once := nullif(united.once - (united.twice | united.more), '{}');
    merged.df := _size_of(merged.once) + _size_of(merged.twice) + _size_of(merged.more);
    merged.cf := _size_of(merged.once) + 2::bigint * _size_of(merged.twice) + 3::bigint * _size_of(merged.more);
    counts := array_fill(3, ARRAY[_size_of(merged.more)]);
    merged.max_tf := 3;
    FOR often IN SELECT width_bucket(slot, (SELECT _in_memory(merged.more))) AS place, max(tf) AS tf
                 FROM (SELECT unnest(list::int[]) AS slot, unnest(list_tfs::int[]) AS tf
                       FROM unnest(united.high, united.tfs) AS lists (list, list_tfs)) AS postings
                 WHERE tf > 3 GROUP BY slot LOOP
        counts[often.place] := often.tf;
        merged.cf := merged.cf + often.tf - 3;
        merged.max_tf := greatest(merged.max_tf, often.tf);
    END LOOP;
    merged.tfs := nullif(counts, '{}');
    RETURN merged;
END
$$;

-- Scopes in which each of some sets is a term, under its name.
CREATE OR REPLACE FUNCTION _with_sets(INOUT scopes _scope[], sets jsonb[])
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    term_set jsonb;
BEGIN
    FOREACH term_set IN ARRAY sets LOOP
        FOR n IN 1 .. cardinality(scopes) LOOP
            scopes[n].set_segments := array_append(scopes[n].set_segments, _segment_of_set(scopes[n], term_set));
            scopes[n].set_terms := array_append(scopes[n].set_terms, term_set ->> 'set');
        END LOOP;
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
