-- A *selection* is a set of documents that posting lists can give, written in JSON:
--
--     ["a", "b"]                                     those that hold any of these terms; [] is nothing
--     {"prefix": p, "from": key, "below": key}       those with an attribute's key in this range
--     {"and": [...]}   {"or": [...]}   {"not": s}    true is everything
--
-- The lists cannot decide every filter. So a filter becomes two selections: "possible" holds every row that
-- passes, and "certain" only rows that pass. If they differ, the table judges the rows in between.

CREATE OR REPLACE FUNCTION _both(one jsonb, other jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN coalesce(one, 'true') = 'true' THEN coalesce(other, 'true')
            WHEN coalesce(other, 'true') = 'true' THEN one
            WHEN '[]' IN (one, other) THEN '[]'
            ELSE jsonb_build_object('and', jsonb_build_array(one, other)) END;

CREATE OR REPLACE FUNCTION _complement(selection jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE selection WHEN 'true' THEN '[]' WHEN '[]' THEN 'true'
                      ELSE jsonb_build_object('not', selection) END;

-- "operator" is 'and' or 'or'.
CREATE OR REPLACE FUNCTION _connected(operator text, selections jsonb[]) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    neutral jsonb := CASE operator WHEN 'and' THEN 'true' ELSE '[]' END;
BEGIN
    selections := array_remove(selections, neutral);
    RETURN CASE WHEN _complement(neutral) = ANY (selections) THEN _complement(neutral)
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

-- The terms for some values, each with a mark before its key. NULL if the lists do not know one of them.
CREATE OR REPLACE FUNCTION _terms_for(listed jsonb, attribute jsonb, mark text) RETURNS text[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    terms text[] := '{}';
    value jsonb;
    key text;
BEGIN
    FOR place IN 0 .. jsonb_array_length(listed) - 1 LOOP
        value := listed -> place;
        key := CASE WHEN jsonb_typeof(value) IN ('object', 'array') THEN NULL
                    WHEN value = 'null' THEN ''
                    WHEN attribute ->> 'kind' = 'jsonb' THEN _json_key(value)
                    ELSE _value_key(value #>> '{}', attribute) END;
        IF key IS NULL THEN
            RETURN NULL;
        END IF;
        terms := array_append(terms, (attribute ->> 'prefix') || mark || key);
    END LOOP;
    RETURN terms;
END
$$;

-- Beside a JSON attribute's terms for some values, those for what a facet would give as the same text: for "5",
-- the number. NULL if that could be an array or an object.
CREATE OR REPLACE FUNCTION _terms_of_same_text(listed jsonb, prefix text) RETURNS text[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN (SELECT coalesce(array_agg(prefix || mark || _text_key(item #>> '{}')), '{}')
            FROM jsonb_array_elements(listed) AS item, unnest('{"", @}'::text[]) AS mark
            WHERE _may_be_json_text(item) HAVING bool_or(left(item #>> '{}', 1) IN ('[', '{')) IS NOT TRUE);
END
$$;

-- One attribute against one operator that is not a range. That is NULL for a bare value or list.
-- Where the lists cannot help, anything is possible.
CREATE OR REPLACE FUNCTION _membership(
    attribute jsonb, operator text, value jsonb, OUT possible jsonb, OUT certain jsonb
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    is_json boolean := attribute ->> 'kind' = 'jsonb';
    is_list boolean := jsonb_typeof(value) = 'array';
    listed jsonb := _as_list(value);
    terms text[];
    more text[];
    negated record;
BEGIN
    IF operator IN ('!=', '<>', 'not in') THEN
        negated := _membership(attribute, CASE operator WHEN 'not in' THEN 'in' ELSE '=' END, value);
        possible := _complement(negated.certain);
        certain := _complement(negated.possible);
        RETURN;
    ELSIF operator IS NULL OR operator = 'in' OR operator = '=' AND NOT is_list THEN
        terms := _terms_for(listed, attribute, '');
        IF is_json THEN
            more := CASE WHEN operator IS NULL AND is_list THEN _terms_of_same_text(listed, attribute ->> 'prefix')
                         ELSE '{}' END;
            terms := CASE WHEN num_nulls(terms, more) = 0 THEN terms || _terms_for(listed, attribute, '@') || more END;
        END IF;
    ELSIF operator IN ('contains', '@>', 'overlaps', '&&') AND (is_json OR (attribute -> 'is_array')::boolean)
          AND listed <> '[]' AND NOT listed @> '[null]' THEN
        terms := _terms_for(listed, attribute, CASE WHEN is_json THEN '@' ELSE '' END);
        IF is_json AND NOT is_list AND operator IN ('contains', '@>') THEN
            terms := terms || _terms_for(listed, attribute, '');  -- a JSON scalar contains itself
        END IF;
    END IF;

    possible := CASE WHEN terms IS NULL THEN 'true'
                     WHEN is_list AND operator IN ('contains', '@>') THEN _holding_all(terms)
                     ELSE to_jsonb(terms) END;
    certain := CASE WHEN terms IS NULL THEN '[]' ELSE possible END;
    FOR i IN 1 .. coalesce(cardinality(terms), 0) LOOP
        IF _is_bin(substr(terms[i], 3)) THEN
            certain := '[]';
        END IF;
    END LOOP;
END
$$;

-- One attribute against its part of a filter.
CREATE OR REPLACE FUNCTION _attribute_selection(
    attribute jsonb, test jsonb, OUT possible jsonb, OUT certain jsonb
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    comparison record;
    part record;
    key text COLLATE "C";
    -- The ends of the possible range and of the certain one. All bounds make one range, since each alone
    -- might hold half the table.
    lowest text[] COLLATE "C";
    highest text[] COLLATE "C";
BEGIN
    IF jsonb_typeof(test) <> 'object' OR test = '{}' THEN
        part := _membership(attribute, NULL, test);
        possible := part.possible;
        certain := part.certain;
        RETURN;
    END IF;
    possible := 'true';
    certain := 'true';
    FOR comparison IN SELECT lower(given.key) AS operator, value FROM jsonb_each(test) AS given LOOP
        key := CASE WHEN _is_bound(comparison.operator, comparison.value) AND _is_ordered(attribute ->> 'kind')
                    THEN _value_key(comparison.value #>> '{}', attribute) END;
        -- A key with ~ after it comes just after that key. A bin lies on both sides of the value.
        IF key IS NULL THEN
            part := _membership(attribute, comparison.operator, comparison.value);
            possible := _both(possible, part.possible);
            certain := _both(certain, part.certain);
        ELSIF comparison.operator ^@ '>' THEN
            lowest[1] := greatest(lowest[1], key || CASE
                WHEN comparison.operator = '>' AND NOT _is_bin(key) THEN '~' ELSE '' END);
            lowest[2] := greatest(lowest[2], key || CASE
                WHEN comparison.operator = '>' OR _is_bin(key) THEN '~' ELSE '' END);
        ELSE
            highest[1] := least(highest[1], key || CASE
                WHEN comparison.operator = '<=' OR _is_bin(key) THEN '~' ELSE '' END);
            highest[2] := least(highest[2], key || CASE
                WHEN comparison.operator = '<=' AND NOT _is_bin(key) THEN '~' ELSE '' END);
        END IF;
    END LOOP;
    IF coalesce(lowest, highest) IS NOT NULL THEN
        possible := _both(possible, _key_range(attribute, lowest[1], highest[1]));
        certain := _both(certain, _key_range(attribute, lowest[2], highest[2]));
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION _key_range(attribute jsonb, lowest text, below text) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN jsonb_build_object('prefix', attribute -> 'prefix', 'from', coalesce(lowest, '-'),
                          'below', coalesce(below, '~'));

-- "attributes" is {name: attribute}. If any part is beyond the lists, the table must see the filter, if
-- only to report a mistake in it.
CREATE OR REPLACE FUNCTION _filter_selection(
    filter jsonb, attributes jsonb, OUT possible jsonb, OUT certain jsonb, OUT needs_table boolean
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    name text;
    test jsonb;
    key text;
    negated record;
    items record;
    part record;
BEGIN
    -- The commonest filter is one attribute and one value, such as {"tenant": 7}. That has one term.
    name := jsonb_path_query_first(filter, 'strict $.keyvalue().key', silent => true) #>> '{}';
    IF jsonb_typeof(filter -> name) IN ('number', 'string', 'boolean') AND filter - name = '{}' THEN
        key := _value_key(filter ->> name, attributes -> name);
        IF NOT _is_bin(key) THEN
            possible := jsonb_build_array((attributes -> name ->> 'prefix') || key);
            certain := possible;
            needs_table := false;
            RETURN;
        END IF;
    END IF;
    needs_table := jsonb_typeof(filter) <> 'object';
    possible := 'true';
    certain := CASE WHEN needs_table THEN '[]' ELSE 'true' END;
    FOR name, test IN SELECT * FROM jsonb_each(CASE WHEN NOT needs_table THEN filter END) LOOP
        IF name = 'not' AND jsonb_typeof(test) = 'object' THEN
            negated := _filter_selection(test, attributes);
            possible := _both(possible, _complement(negated.certain));
            certain := _both(certain, _complement(negated.possible));
            needs_table := needs_table OR negated.needs_table;
        ELSIF name IN ('and', 'or') AND jsonb_typeof(test) = 'array' THEN
            SELECT array_agg(item.possible) AS possible, array_agg(item.certain) AS certain,
                   bool_or(item.needs_table) IS TRUE AS needs_table INTO items
            FROM jsonb_array_elements(test), _filter_selection(value, attributes) AS item;
            possible := _both(possible, _connected(name, items.possible));
            certain := _both(certain, _connected(name, items.certain));
            needs_table := needs_table OR items.needs_table;
        ELSIF attributes ? name THEN
            part := _attribute_selection(attributes -> name, test);
            possible := _both(possible, part.possible);
            certain := _both(certain, part.certain);
            needs_table := needs_table OR part.possible <> part.certain OR '[]' = part.certain;
        ELSE
            certain := '[]';
            needs_table := true;
        END IF;
    END LOOP;
END
$$;
