-- Making up the posting list of a term set. See core/query_language/term_sets.sql.

-- One segment for a set. "edited" are those of its members that the log or a removal has touched, whose
-- segments must be merged first. The others' lists are taken as they are stored.
CREATE OR REPLACE FUNCTION _set_segment(scope _scope, prefix text, members text[], edited text[])
RETURNS _segment
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET work_mem = '64MB' SET enable_nestloop = on AS $$
#variable_conflict use_column
DECLARE
    pending _segment[] := CASE WHEN scope.has_log AND edited <> '{}'
                               THEN (_pending_segments(scope, edited)).segments END;
    united record;
    often record;
    merged _segment;
    counts int[];
BEGIN
    WITH lists AS MATERIALIZED (
        SELECT CASE WHEN removed IS NOT NULL THEN term END AS missed, once, twice, more,
               CASE WHEN (max_tf <= 3) IS NOT TRUE THEN tfs END AS tfs, NULL::int[] AS stale
        FROM (SELECT * FROM _segments WHERE term >= prefix AND term < prefix || chr(1114111)
              UNION ALL
              SELECT * FROM _segments WHERE term = ANY (members)) AS stored
        WHERE part + 0 = scope.part AND (edited = '{}' OR term NOT IN (SELECT unnest(edited)))
        UNION ALL
        SELECT NULL, CASE WHEN min_tf = 1 THEN _without(slots, stale) END,
               CASE WHEN min_tf = 2 THEN _without(slots, stale) END, CASE WHEN min_tf = 3 THEN slots END, tfs, stale
        FROM _lists(scope.part, edited, pending)
    )
    SELECT ARRAY(SELECT missed FROM lists WHERE missed IS NOT NULL) AS missed,
           _union_of_all(ARRAY(SELECT once::_int_list FROM lists WHERE once IS NOT NULL)) AS once,
           _union_of_all(ARRAY(SELECT twice::_int_list FROM lists WHERE twice IS NOT NULL)) AS twice,
           _union_of_all(ARRAY(SELECT _without(more, stale)::_int_list FROM lists WHERE more IS NOT NULL)) AS more,
           array_agg(slot) AS high_slots, array_agg(tf) AS high_tfs
    INTO united
    FROM (SELECT unnest(more) AS slot, unnest(tfs) AS tf, stale FROM lists WHERE tfs IS NOT NULL) AS postings
    WHERE tf > 3 AND (slot = ANY (stale)) IS NOT TRUE;
    IF united.missed <> '{}' THEN
        RETURN _set_segment(scope, prefix, members, ARRAY(SELECT DISTINCT unnest(edited || united.missed)));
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
                 FROM unnest(united.high_slots, united.high_tfs) AS high (slot, tf) GROUP BY slot LOOP
        counts[often.place] := often.tf;
        merged.cf := merged.cf + often.tf - 3;
        merged.max_tf := greatest(merged.max_tf, often.tf);
    END LOOP;
    RETURN ROW(NULL, merged.df, merged.cf, NULL, nullif(merged.once, '{}'), nullif(merged.twice, '{}'),
               nullif(merged.more, '{}'), nullif(counts, '{}'), merged.max_tf, NULL)::_segment;
END
$$;

-- As _pending_segments, with a segment for each set among the terms.
CREATE OR REPLACE FUNCTION _segments_with_sets(
    scope _scope, terms text[], OUT segments _segment[], OUT listed _length_table
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    prefix text COLLATE "C";
    members text[];
    edited text[] := '{}';
    logged text[] := '{}';
    pending record;
BEGIN
    segments := array_fill(NULL::_segment, ARRAY[cardinality(terms)]);
    FOR number IN 1 .. cardinality(terms) LOOP
        CONTINUE WHEN NOT _is_term_set(terms[number]) OR terms[number] IS NULL;
        -- A set must not reach the lists of attributes, which the reader may have no right to.
        prefix := CASE WHEN _is_text_term(_set_prefix(terms[number])) THEN _set_prefix(terms[number]) END;
        members := ARRAY(SELECT member FROM unnest(_set_members(terms[number])) AS member
                         WHERE _is_text_term(member) AND (member ^@ prefix) IS NOT TRUE);
        IF scope.has_log THEN
            edited := ARRAY(
                SELECT DISTINCT term FROM (SELECT jsonb_object_keys(bag) COLLATE "C" AS term FROM _log
                                           WHERE part = scope.part) AS keys
                WHERE term ^@ prefix OR term IN (SELECT unnest(members)));
            logged := logged || edited;
        END IF;
        segments[number] := _set_segment(scope, prefix, members, edited);
    END LOOP;
    IF _needs_log(scope) THEN
        pending := _pending_segments(scope, terms || logged);
        listed := pending.listed;
        FOR number IN 1 .. cardinality(terms) LOOP
            CONTINUE WHEN _is_term_set(terms[number]);
            segments[number] := pending.segments[number];
        END LOOP;
    END IF;
END
$$;

-- What _lists needs beside the stored segments of some terms.
CREATE OR REPLACE FUNCTION _newest_segments(scope _scope, terms text[]) RETURNS _segment[]
LANGUAGE sql STABLE
RETURN CASE WHEN _has_term_sets(terms) THEN (_segments_with_sets(scope, terms)).segments
            WHEN (scope).has_log THEN (_pending_segments(scope, terms)).segments END;
