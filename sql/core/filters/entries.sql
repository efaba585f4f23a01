-- A row's *entry* for an attribute is its lines of that attribute, without the prefix. It is empty if the row has
-- no value. A column stands for an entry by two numbers: see index/write/columns.sql.

CREATE OR REPLACE FUNCTION _entry(lines text, prefix text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN split_part(lines COLLATE "C", prefix, 3) = ''
            THEN split_part(split_part(lines COLLATE "C", prefix, 2), chr(10), 1)
            ELSE replace(rtrim(substring(lines COLLATE "C" FROM '(?:' || prefix || E'[^\n]*\n?)+'), chr(10)),
                         prefix, '') END;

-- Its *identity* tells it from other entries. Its *number* is the nearest float, and "is_rounded" if another value
-- could have the same. An entry that is not one number has NaN.
CREATE OR REPLACE FUNCTION _entry_values(entry text, kind text)
RETURNS TABLE (identity bigint, number float8, is_rounded boolean)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT _digest(nullif(entry, '')), number, number <> 'NaN' AND _number(number) <> exact
    FROM (SELECT exact, CASE WHEN entry = '' THEN NULL
                             WHEN abs(exact) BETWEEN 1e-300 AND 1e300 OR exact = 0 THEN exact::float8
                             ELSE 'NaN' END AS number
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
