-- The arguments of a page. Its *ticks* are what the visitor has selected, as a filter.

-- A facet or, if it has edges, a range.
SELECT _define_type('_tally', 'name text, edges jsonb');

-- What a page is to count, or an error.
CREATE OR REPLACE FUNCTION _asked_tallies(source regclass, facets text[], ranges jsonb) RETURNS _tally[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN ARRAY(SELECT ROW(unnest(facets), NULL)::_tally
                 UNION ALL
                 SELECT ROW(key, value)::_tally FROM jsonb_each(ranges)
                 WHERE _range_type((_column_path(source, key, 'ranges')).type, key, value) IS NOT NULL);
END
$$;

-- True, or an error.
CREATE OR REPLACE FUNCTION _check_page(facet_k bigint, ranges jsonb, selected jsonb, words int) RETURNS boolean
LANGUAGE sql STABLE
RETURN CASE
    WHEN (facet_k >= 0) IS NOT TRUE THEN _refuse(format('facet_k must be 0 or more, not %L', facet_k))
    WHEN (words BETWEEN 1 AND 1000) IS NOT TRUE THEN _refuse(format('words must be 1 to 1000, not %L', words))
    WHEN jsonb_typeof(ranges) <> 'object'
        THEN _refuse(format('ranges must be a JSON object, not %s', ranges), 'For example: {"price": [50, 100]}.')
    WHEN jsonb_typeof(selected) <> 'object'
        THEN _refuse(format('selected must be a JSON object, not %s', selected), 'For example: {"brand": ["acme"]}.')
    ELSE selected IS NULL OR _check_filter_size(selected)
END;

-- A lone string, or the list of an "in", becomes a plain list, which takes values as a facet gives them.
CREATE OR REPLACE FUNCTION _as_ticks(selected jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    IF selected = '{}' OR jsonb_typeof(selected) <> 'object' THEN
        RETURN selected;
    END IF;
    RETURN (SELECT jsonb_object_agg(key, CASE
                       WHEN key IN ('and', 'or') AND jsonb_typeof(value) = 'array'
                           THEN to_jsonb(ARRAY(SELECT _as_ticks(jsonb_array_elements(value))))
                       WHEN key = 'not' THEN _as_ticks(value)
                       WHEN jsonb_typeof(value) = 'string' THEN _as_list(value)
                       WHEN value = jsonb_build_object('in', value -> 'in') THEN _as_list(value -> 'in')
                       ELSE value END)
            FROM jsonb_each(selected));
END
$$;

-- The ticks but for those on one column, also inside an "and".
CREATE OR REPLACE FUNCTION _without_ticks(ticks jsonb, name text) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    IF jsonb_typeof(ticks -> 'and') = 'array' THEN
        ticks['and'] := to_jsonb(ARRAY(SELECT _without_ticks(jsonb_array_elements(ticks -> 'and'), name)));
    END IF;
    RETURN ticks - name;
END
$$;
