-- Snippets. See core/snippets.

-- {name: number} for some fields, or with NULL for all.
CREATE OR REPLACE FUNCTION _fields_named(names text[], argument text) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    all_names text[] := CASE WHEN names IS DISTINCT FROM '{}' THEN @store@._field_names() END;
    name text;
    numbers jsonb := '{}';
BEGIN
    FOREACH name IN ARRAY coalesce(names, all_names) LOOP
        IF array_position(all_names, name) IS NULL THEN
            PERFORM pgir._refuse(format('%s: %L is not one of the fields %s', argument, name, all_names));
        END IF;
        numbers := numbers || jsonb_build_object(name, array_position(all_names, name));
    END LOOP;
    RETURN numbers;
END
$$;

-- The best passage of each of those fields, in the visible rows with some keys.
CREATE OR REPLACE FUNCTION _passages(
    permit _permit, plan _plan, ids _key[], numbers jsonb, words int, marks text[], html boolean
) RETURNS TABLE (id _key, field int, name text, passage text, merit int[])
LANGUAGE plpgsql STABLE ROWS 10 SET plan_cache_mode = force_generic_plan SET jit = off AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT texts.id, texts.field, name, passage, merit
    FROM (SELECT id::@store@._key, value::int AS field, key AS name, fields[value::int] AS text
          FROM @store@._source_among(ids::KEY_TYPE[]), jsonb_each(numbers)) AS texts
    LEFT JOIN pgir._hits_by_field(@store@._stored_documents(permit, ids), plan.marks, @store@._analysis()) AS found
        ON found.id = texts.id::text COLLATE "C" AND found.field = texts.field
    CROSS JOIN pgir._best_passage(text, hits, @store@._analysis(), words, marks, html)
    WHERE numbers <> '{}';
END
$$;

CREATE OR REPLACE FUNCTION snippet(
    query text, id KEY_TYPE, mode text DEFAULT 'any', words int DEFAULT 30, field text DEFAULT NULL,
    html boolean DEFAULT true, start_mark text DEFAULT NULL, stop_mark text DEFAULT NULL
) RETURNS text
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET jit = off
AS $$
DECLARE
    ids @store@._key[] := ARRAY[id];
    numbers jsonb := @store@._fields_named(CASE WHEN field IS NOT NULL THEN ARRAY[field] END, 'field');
    permit @store@._permit := CASE WHEN pgir._check_search(query, pgir.bm25(), mode) THEN @store@._permit() END;
    marks text[] := ARRAY[coalesce(start_mark, CASE WHEN html THEN '<mark>' ELSE '[' END),
                          coalesce(stop_mark, CASE WHEN html THEN '</mark>' ELSE ']' END)];
BEGIN
    IF (words BETWEEN 1 AND 1000 AND html IS NOT NULL) IS NOT TRUE THEN
        PERFORM pgir._refuse(format('words must be 1 to 1000 and html true or false, not %L and %L',
                                    words, html));
    END IF;
    -- A search box reads the query as strictly as this row allows.
    RETURN (SELECT passage
            FROM @store@._passages(permit, @store@._plan(permit, coalesce(query, ''), mode, NULL, NULL, ids), ids,
                                   numbers, words, marks, html) AS found
            ORDER BY merit DESC, found.field LIMIT 1);
END
$$;
COMMENT ON FUNCTION snippet
    IS 'A document''s best passage, with the matches marked. As HTML, the text is escaped.';
