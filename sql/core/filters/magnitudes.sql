-- A numeric attribute also has a list for each *magnitude*: the values from one power of two up to the next.
-- So a few lists give the rows with the highest boosts, however many different values those have.
--
-- Magnitude m starts at 2^m. Its key is ~ and a letter, which sorts after every value's key.

CREATE OR REPLACE FUNCTION _greatest_magnitude() RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 32;

-- NULL for an attribute that has none. Small integers are mostly categories, and have few lists anyway.
CREATE OR REPLACE FUNCTION _least_magnitude(attribute jsonb) RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN attribute @> '{"is_binned": true, "is_array": false}' THEN
    CASE WHEN attribute ->> 'kind' = 'int8' THEN 10
         WHEN attribute ->> 'kind' IN ('numeric', 'real', 'double precision') THEN -20 END
END;

CREATE OR REPLACE FUNCTION _magnitude_key(magnitude int) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN '~' || chr(ascii('Z') + magnitude);

CREATE OR REPLACE FUNCTION _is_magnitude(key text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN key ^@ '~';

-- From the least to the greatest.
CREATE OR REPLACE FUNCTION _magnitude_terms(attribute jsonb) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    prefix text := attribute ->> 'prefix';
BEGIN
    RETURN ARRAY(SELECT prefix || _magnitude_key(magnitude)
                 FROM generate_series(_least_magnitude(attribute), _greatest_magnitude()) AS magnitude);
END
$$;

-- The part of _attribute_reader's format that adds this term. Thresholds are exact, where a logarithm rounds.
CREATE OR REPLACE FUNCTION _magnitude_reader(attribute jsonb) RETURNS text
LANGUAGE sql STABLE
RETURN coalesce((
    SELECT format(' || CASE WHEN %%1$s >= %s THEN chr(10) || %%3$L'
                  ' || _magnitude_key(%s + width_bucket(least(%%1$s, 1e18)::float8, %L::float8[]))'
                  ' ELSE '''' END',
                  min(threshold), min(magnitude) - 1, array_agg(threshold ORDER BY magnitude))
    FROM generate_series(_least_magnitude(attribute), _greatest_magnitude()) AS magnitude,
         trim_scale(2::numeric(30, 20) ^ magnitude::numeric(30, 20)) AS threshold
    HAVING count(*) > 0), '');

-- Up to "wanted" rows with the highest values, given how many have each magnitude, and with them any negative
-- value. Every other row's value is below "bound", with NULL counting as 1.
-- Both are NULL if the lists cannot tell.
CREATE OR REPLACE FUNCTION _highest_magnitudes(
    attribute jsonb, counts bigint[], wanted float8, OUT selection jsonb, OUT bound float8
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    prefix text := attribute ->> 'prefix';
    lowest int := _least_magnitude(attribute);
    held bigint := 0;
    terms text[];
    start float8;
BEGIN
    IF counts IS NULL THEN
        RETURN;
    END IF;
    FOR magnitude IN REVERSE _greatest_magnitude() .. lowest LOOP
        EXIT WHEN held + counts[magnitude - lowest + 1] > wanted;
        held := held + counts[magnitude - lowest + 1];
        start := 2::float8 ^ magnitude;
        IF counts[magnitude - lowest + 1] > 0 THEN
            terms := array_append(terms, prefix || _magnitude_key(magnitude));
        END IF;
    END LOOP;
    IF held = 0 THEN
        RETURN;
    END IF;
    bound := start;
    IF attribute ->> 'kind' = 'int8' AND start = 2 ^ lowest AND 2 * held < wanted THEN
        -- Smaller integers' own lists make up the number. By Zipf's law, half the value has twice the rows.
        bound := ceil(start * 2 * held / wanted);
        selection := _key_range(attribute, _value_key(bound::text, attribute),
                                _value_key(start::text, attribute));
    END IF;
    selection := _connected('or', array_remove(ARRAY[
        to_jsonb(terms || CASE WHEN bound <= 1 THEN ARRAY[prefix] END),
        _key_range(attribute, NULL, 'A'),  -- the negative values
        selection
    ], NULL));
END
$$;
