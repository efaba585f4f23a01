-- A row's *entry* for an attribute is its lines of that attribute, without the prefix. It is empty if the row has
-- no value. A column stands for an entry by two numbers: see index/write/columns.sql.

CREATE OR REPLACE FUNCTION _entry(lines text, prefix text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN split_part(lines COLLATE "C", prefix, 3) = ''
            THEN split_part(split_part(lines COLLATE "C", prefix, 2), chr(10), 1)
            ELSE replace(rtrim(substring(lines COLLATE "C" FROM '(?:' || prefix || E'[^\n]*\n?)+'), chr(10)),
                         prefix, '') END;

CREATE OR REPLACE FUNCTION _nearest_float(exact numeric) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN abs(exact) BETWEEN 1e-300 AND 1e300 OR exact = 0 THEN exact::float8 ELSE 'NaN' END;

-- An entry's *identity* tells it from other entries. Its *number* is the nearest float, and "is_rounded" if another value
-- could have the same. An entry that is not one number has NaN.
CREATE OR REPLACE FUNCTION _entry_values(entry text, kind text)
RETURNS TABLE (identity bigint, number float8, is_rounded boolean)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT _digest(nullif(entry, '')), number, number <> 'NaN' AND _number(number) <> exact
    FROM (SELECT exact, CASE WHEN entry <> '' THEN _nearest_float(exact) END AS number
          FROM (SELECT CASE WHEN entry <> '' AND strpos(entry, chr(10)) = 0 THEN _key_number(entry, kind) END AS exact
                OFFSET 0) AS parsed
          OFFSET 0) AS nearest;
END;

-- Whether its rows can have one number each.
CREATE OR REPLACE FUNCTION _has_numbers(attribute jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN attribute -> 'is_array' = 'false' AND (_is_ordered(attribute ->> 'kind') OR attribute ->> 'kind' = 'jsonb');

-- Whether each entry is one value, and no other entry has that value.
CREATE OR REPLACE FUNCTION _is_single_valued(attribute jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN attribute -> 'is_array' = 'false' AND attribute ->> 'kind' <> 'jsonb';

-- The part of a list from one slot to another.
CREATE OR REPLACE FUNCTION _slots_between(list int[], first_slot int, last_slot int) RETURNS int[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(_slice(list, width_bucket(first_slot - 1, list) + 1,
                       nullif(width_bucket(last_slot, list) - width_bucket(first_slot - 1, list), 0)), '{}');

-- A document's *address* is its part and its slot in one number.
CREATE OR REPLACE FUNCTION _address(part int, slot int) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (part::bigint << 32) | (slot & 4294967295);

CREATE OR REPLACE FUNCTION _part_at(address bigint) RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN address >> 32;

CREATE OR REPLACE FUNCTION _slot_at(address bigint) RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN address::bit(32)::int;

-- The k commonest values, given how many rows have each entry. NULL if one of them is not known.
CREATE OR REPLACE FUNCTION _facet_of(entries text[], counts bigint[], kind text, k int) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN (SELECT coalesce(jsonb_agg(commonest.*), '[]')
            FROM (SELECT value, sum(count) AS count
                  FROM unnest(entries, counts) AS counted (entry, count),
                       LATERAL (SELECT DISTINCT _key_value(string_to_table(entry, chr(10)), kind) COLLATE "C")
                           AS held (value)
                  GROUP BY value ORDER BY value IS NULL DESC, 2 DESC, value LIMIT k) AS commonest
            HAVING bool_or(value IS NULL) IS NOT TRUE);
END
$$;

-- A filter's or a range's values as a column's numbers. NULL unless each has a float to itself.
CREATE OR REPLACE FUNCTION _exact_floats(listed jsonb, kind text) RETURNS float8[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN (SELECT coalesce(array_agg(number), '{}')
            FROM jsonb_array_elements(listed) AS value,
                 LATERAL (SELECT CASE WHEN kind <> 'jsonb' THEN _parsed_number(value #>> '{}', kind)
                                      WHEN jsonb_typeof(value) = 'number' THEN value::numeric END AS exact
                          OFFSET 0) AS parsed,
                 _nearest_float(exact) AS number
            HAVING every(number <> 'NaN' AND _number(number) = exact) IS NOT FALSE);
END
$$;

-- The rows in one interval of a range. Those with no value have a NULL "number".
SELECT _define_type('_bucket', 'number int, count bigint, lowest float8, highest float8, is_rounded boolean');

-- {"min", "max", "counts"}, or NULL if floats do not tell them exactly.
CREATE OR REPLACE FUNCTION _range_of(buckets _bucket[], edges int, kind text) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN (SELECT jsonb_build_object('min', _number_as_json(_number(min(lowest)), kind),
                                      'max', _number_as_json(_number(max(highest)), kind),
                                      'counts', jsonb_agg(coalesce(count, 0) ORDER BY number))
            FROM generate_series(0, edges) AS number LEFT JOIN unnest(buckets) AS bucket USING (number)
            HAVING bool_or(is_rounded OR highest = 'NaN' OR _is_time(kind) AND greatest(-lowest, highest) >= 4e9)
                   IS NOT TRUE);
END
$$;
