-- A *selection* is a set of documents that posting lists can give, written in JSON:
--
--     ["a", "b"]                                     those that hold any of these terms; [] is nothing
--     {"prefix": p, "from": key, "below": key}       those with an attribute's key in this range
--     {"bins": [...], "numbers": "{[1.5,2)}"}        those in an attribute's bins whose own number is among these
--     {"and": [...]}   {"or": [...]}   {"not": s}    true is everything

CREATE OR REPLACE FUNCTION _complement(selection jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE selection WHEN 'true' THEN '[]' WHEN '[]' THEN 'true'
                      ELSE jsonb_build_object('not', selection) END;

-- "operator" is 'and' or 'or'. NULL if a part is.
CREATE OR REPLACE FUNCTION _linked(operator text, selections jsonb[]) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    neutral jsonb := CASE operator WHEN 'and' THEN 'true' ELSE '[]' END;
BEGIN
    selections := array_remove(selections, neutral);
    RETURN CASE WHEN num_nulls(VARIADIC selections) > 0 THEN NULL
                WHEN _complement(neutral) = ANY (selections) THEN _complement(neutral)
                WHEN cardinality(selections) > 1 THEN jsonb_build_object(operator, selections)
                ELSE coalesce(selections[1], neutral) END;
END
$$;

-- The documents that hold every one of these terms. With no term, that is none.
CREATE OR REPLACE FUNCTION _holding_all(terms text[]) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN (SELECT jsonb_build_object('and', coalesce(jsonb_agg(ARRAY[term]), '[[]]'))
            FROM unnest(terms) AS term);
END
$$;

-- Those in some bins whose number is among some numbers. NULL for an array, whose lines do not have the numbers.
CREATE OR REPLACE FUNCTION _in_bins(attribute jsonb, bins text[], numbers nummultirange) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN bins IS NULL THEN '[]'
            WHEN attribute -> 'is_array' = 'false' THEN jsonb_build_object('bins', bins, 'numbers', numbers) END;

-- Those that have one of some values. "marks" are what may stand before its key: @ for an element of a JSON array.
-- NULL if the lists do not know one of the values.
CREATE OR REPLACE FUNCTION _holding_one_of(attribute jsonb, listed jsonb, marks text[] DEFAULT '{""}') RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    kind text := attribute ->> 'kind';
    value jsonb;
    key text;
    terms text[] := '{}';
    bins text[];
    numbers numrange[] := '{}';
BEGIN
    FOREACH value IN ARRAY _elements(listed) LOOP
        key := CASE WHEN jsonb_typeof(value) IN ('object', 'array') THEN NULL WHEN value = 'null' THEN ''
                    WHEN kind = 'jsonb' THEN _json_key(value) ELSE _key_for(value #>> '{}', attribute) END;
        IF key IS NULL THEN
            RETURN NULL;
        ELSIF _is_bin(key) THEN
            bins := array_append(bins, (attribute ->> 'prefix') || key);
            numbers := array_append(numbers, _bounded_by('>=', value, kind) * _bounded_by('<=', value, kind));
            CONTINUE;
        END IF;
        FOR n IN 1 .. cardinality(marks) LOOP
            terms := array_append(terms, (attribute ->> 'prefix') || marks[n] || key);
        END LOOP;
    END LOOP;
    RETURN _linked('or', ARRAY[to_jsonb(terms), _in_bins(attribute, bins, nummultirange(VARIADIC numbers))]);
END
$$;

-- Those within some bounds, such as {">=": 10, "<": 20}. A bin at either end may lie on both sides of its bound.
CREATE OR REPLACE FUNCTION _within_bounds(attribute jsonb, bounds jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    kind text := attribute ->> 'kind';
    wanted numrange := (SELECT range_intersect_agg(side) FROM jsonb_each(bounds), _bounded_by(key, value, kind) AS side
                        HAVING every(side IS NOT NULL));
    first text := _number_key(lower(wanted), kind, (attribute -> 'is_binned')::boolean, false);
    last text := _number_key(upper(wanted), kind, (attribute -> 'is_binned')::boolean, false);
    binned jsonb := _in_bins(attribute, (SELECT array_agg(DISTINCT (attribute ->> 'prefix') || key)
                                         FROM unnest(ARRAY[first, last]) AS key WHERE _is_bin(key)), multirange(wanted));
BEGIN
    -- A key with ~ after it comes just after that key.
    RETURN CASE WHEN isempty(wanted) THEN '[]' WHEN wanted IS NOT NULL THEN _linked('or', ARRAY[
        binned, jsonb_build_object(
            'prefix', attribute -> 'prefix',
            'from', coalesce(first || CASE WHEN _is_bin(first) OR NOT lower_inc(wanted) THEN '~' ELSE '' END, '-'),
            'below', coalesce(last || CASE WHEN _is_bin(last) OR NOT upper_inc(wanted) THEN '' ELSE '~' END, '~'))]) END;
END
$$;

-- One attribute against one of _tests. NULL if the lists cannot tell.
CREATE OR REPLACE FUNCTION _test_selection(attribute jsonb, operator text, value jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT SET search_path FROM CURRENT AS $$
DECLARE
    is_json boolean := attribute ->> 'kind' = 'jsonb';
    is_list boolean := jsonb_typeof(value) = 'array';
    listed jsonb := _as_list(value);
    marks text[] := CASE WHEN is_json THEN '{"", @}' ELSE '{""}' END;
BEGIN
    IF operator = 'BOUNDS' THEN
        RETURN _within_bounds(attribute, value);
    ELSIF operator = 'LIST' AND is_json THEN
        -- "5" also stands for the number. Only the table knows which arrays and objects a text stands for.
        RETURN _holding_one_of(attribute, listed || to_jsonb(ARRAY(
            SELECT CASE WHEN item #>> '{}' ~ '^[[{]' THEN '{}' ELSE (item #>> '{}')::jsonb END
            FROM jsonb_array_elements(listed) AS item WHERE _may_be_json_text(item))), marks);
    ELSIF operator IN ('in', 'LIST') OR operator = '=' AND NOT is_list THEN
        RETURN _holding_one_of(attribute, listed, marks);
    ELSIF operator NOT IN ('contains', 'overlaps') OR NOT is_json AND attribute -> 'is_array' = 'false'
          OR listed = '[]' OR listed @> '[null]' THEN
        RETURN NULL;
    ELSIF is_json AND (is_list OR operator = 'overlaps') THEN
        marks := '{@}';  -- a JSON scalar contains only itself
    END IF;
    RETURN CASE WHEN operator = 'overlaps' THEN _holding_one_of(attribute, listed, marks) ELSE _linked('and', ARRAY(
        SELECT _holding_one_of(attribute, jsonb_build_array(item), marks) FROM jsonb_array_elements(listed) AS item)) END;
END
$$;

-- A selection that holds every row that passes a filter, and no other if it "is_exact". Otherwise the table must
-- see the filter, if only to report a mistake in it. "attributes" is {name: attribute}.
CREATE OR REPLACE FUNCTION _selection_for(filter jsonb, attributes jsonb, OUT selection jsonb, OUT is_exact boolean)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    name text;
    given jsonb;
    part record;
BEGIN
    is_exact := jsonb_typeof(filter) = 'object';
    selection := 'true';
    FOR name, given IN SELECT * FROM jsonb_each(CASE WHEN is_exact THEN filter END) LOOP
        IF name = 'not' AND jsonb_typeof(given) = 'object' THEN
            part := _selection_for(given, attributes);
            part.selection := CASE WHEN part.is_exact THEN _complement(part.selection) END;
        ELSIF name IN ('and', 'or') AND jsonb_typeof(given) = 'array' THEN
            SELECT _linked(name, array_agg(each.selection)) AS selection, every(each.is_exact) AS is_exact INTO part
            FROM jsonb_array_elements(given) AS item, _selection_for(item, attributes) AS each;
        ELSE
            SELECT _linked('and', array_agg(CASE WHEN is_negated THEN _complement(each) ELSE each END)
                                      FILTER (WHERE each IS NOT NULL)) AS selection,
                   every(each IS NOT NULL) AS is_exact INTO part
            FROM _tests(given), _test_selection(attributes -> name, operator, value) AS each;
        END IF;
        selection := _joined('and', ARRAY[selection, part.selection]);
        is_exact := is_exact AND part.is_exact IS NOT FALSE;
    END LOOP;
END
$$;
