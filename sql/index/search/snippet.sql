-- Snippets. See core/snippets.

-- The best passage of a row's fields, or of only one, with a plan's matches marked.
CREATE OR REPLACE FUNCTION _snippet(
    permit _permit, plan _plan, fields text[], only_field int, words int, marks text[], html boolean
) RETURNS text
LANGUAGE sql STABLE
RETURN _best_passage(fields, only_field, (plan).marks, _analysis(_pins(permit, fields)), words, marks, html);

CREATE OR REPLACE FUNCTION snippet(
    query text, id KEY_TYPE, mode text DEFAULT 'any', words int DEFAULT 30, field text DEFAULT NULL,
    html boolean DEFAULT true, start_mark text DEFAULT NULL, stop_mark text DEFAULT NULL
) RETURNS text
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET jit = off
AS $$
DECLARE
    texts text[];
    only_field int;
    permit @store@._permit := CASE WHEN pgir._check_search(query, pgir.bm25(), mode) THEN @store@._permit() END;
    marks text[] := ARRAY[coalesce(start_mark, CASE WHEN html THEN '<mark>' ELSE '[' END),
                          coalesce(stop_mark, CASE WHEN html THEN '</mark>' ELSE ']' END)];
BEGIN
    IF (words BETWEEN 1 AND 1000 AND html IS NOT NULL) IS NOT TRUE THEN
        PERFORM pgir._refuse(format('words must be 1 to 1000 and html true or false, not %L and %L',
                                    words, html));
    ELSIF field IS NOT NULL THEN
        only_field := array_position(@store@._field_names(), field);
        IF only_field IS NULL THEN
            PERFORM pgir._refuse(format('%L is not one of the fields %s', field, @store@._field_names()));
        END IF;
    END IF;
    SELECT fields INTO texts FROM @store@._source_at(snippet.id);
    IF NOT FOUND THEN
        RETURN NULL;
    END IF;
    -- A search box reads the query as strictly as this row allows.
    RETURN @store@._snippet(
        permit, @store@._plan(permit, coalesce(query, ''), mode, NULL, NULL,
                              CASE WHEN mode IN ('web', 'instant') THEN ARRAY[id]::@store@._key[] END),
        texts, only_field, words, marks, html);
END
$$;
COMMENT ON FUNCTION snippet
    IS 'A document''s best passage, with the matches marked. As HTML, the text is escaped.';
