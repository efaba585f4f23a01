-- Sets of rows, as the parts of a search hand them to each other.
--
-- A query adds five kinds of selection to those of selections.sql:
--
--     {"set": name, "terms": [...], "starts": [...]}   those with one of the terms, or with one that begins so
--     {"keys": [...]}                                  those with these keys
--     {"at_least": n, "of": [...]}                     those that are in so many of the selections
--     {"leaves": [...]}                                those whose stored terms match any: see query/matcher.sql
--     {"hints": {term: true}}                          at least those with all these terms, beside such leaves

SELECT _define_type('_part_slots', 'part int, slots int[], is_complement boolean');

-- The rows of a selection, where NULL stands for all. If "found" is set, it is sought only among those slots.
SELECT _define_type('_rows', 'selection jsonb, found _part_slots[]');

-- The rows that lead by a column: see index/ranking/leading_rows.sql. Without "has_others", they are all the rows.
SELECT _define_type('_leaders', 'leaders _rows, has_others boolean, bound float8');

-- A JSON array as an array.
CREATE OR REPLACE FUNCTION _elements(list jsonb) RETURNS jsonb[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
    RETURN ARRAY(SELECT pg_catalog.jsonb_array_elements(list));
END
$$;

CREATE OR REPLACE FUNCTION _strings(list jsonb) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
    RETURN CASE WHEN list <> 'null' THEN ARRAY(SELECT pg_catalog.jsonb_array_elements_text(list)) END;
END
$$;

-- As _linked, but flat and with no part twice, so that the lists are read in the best order. NULL parts are
-- left out.
CREATE OR REPLACE FUNCTION _joined(operator text, selections jsonb[]) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    selection jsonb;
    part jsonb;
    parts jsonb[] := '{}';
    terms jsonb := '[]';
    hints jsonb := 'true';
BEGIN
    FOREACH selection IN ARRAY coalesce(array_remove(selections, NULL), '{}') LOOP
        FOREACH part IN ARRAY coalesce(_elements(selection -> operator), ARRAY[selection]) LOOP
            IF operator = 'or' AND jsonb_typeof(part) = 'array' THEN
                terms := CASE WHEN terms @> part THEN terms ELSE terms || part END;
            ELSIF operator = 'and' AND part -> 'hints' IS NOT NULL THEN
                hints := jsonb_build_object('hints', coalesce(hints -> 'hints', '{}') || (part -> 'hints'));
            ELSIF part <> ALL (parts) THEN
                parts := array_append(parts, part);
            END IF;
        END LOOP;
    END LOOP;
    RETURN _linked(operator, CASE operator WHEN 'or' THEN array_prepend(terms, parts) ELSE parts || hints END);
END
$$;

CREATE OR REPLACE FUNCTION _within(rows _rows, selection jsonb) RETURNS _rows
LANGUAGE sql STABLE PARALLEL SAFE
RETURN ROW(nullif(_joined('and', ARRAY[(rows).selection, selection]), 'true'), (rows).found)::_rows;

-- NULL keys stand for no limit.
CREATE OR REPLACE FUNCTION _holding_keys(ids anyarray) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN ids IS NOT NULL THEN pg_catalog.jsonb_build_object('keys', ids::pg_catalog.text[]) END
$$;

-- The parts of a selection that read stored terms, and so are worth putting off. NULL if there are none.
CREATE OR REPLACE FUNCTION _text_checks(selection jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN NOT selection @? 'strict $.** ? (exists(@.leaves))' THEN NULL
            WHEN selection -> 'and' IS NULL THEN selection
            ELSE jsonb_build_object('and', jsonb_path_query_array(
                     selection, 'strict $.and[*] ? (exists(@.** ? (exists(@.leaves))))')) END;

-- Whether such checks must go through each document token by token, and cannot just look for a string.
CREATE OR REPLACE FUNCTION _are_costly(checks jsonb) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN checks @? 'strict $.** ? (@.kind != "term" || exists(@.distance))';

CREATE OR REPLACE FUNCTION _in_both(one _slot_set, other _slot_set) RETURNS _slot_set
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ROW(CASE WHEN (one).is_complement AND (other).is_complement THEN (one).slots | (other).slots
                WHEN (one).is_complement THEN (other).slots - (one).slots
                WHEN (other).is_complement THEN (one).slots - (other).slots
                ELSE (one).slots & (other).slots END,
           (one).is_complement AND (other).is_complement)::_slot_set;

-- The part of a list from one slot to another.
CREATE OR REPLACE FUNCTION _slots_between(list int[], first_slot int, last_slot int) RETURNS int[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(_slice(list, width_bucket(first_slot - 1, list) + 1,
                       nullif(width_bucket(last_slot, list) - width_bucket(first_slot - 1, list), 0)), '{}');
