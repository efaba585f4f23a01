-- An attribute of an ordered kind keeps each value as an exact number: a time as its seconds since 1970.
-- A kind needs a _number, and a line in _parsed_number and in _number_as_json.

CREATE OR REPLACE FUNCTION _is_time(kind text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN kind IN ('date', 'timestamp', 'timestamptz');

CREATE OR REPLACE FUNCTION _number(value int8) RETURNS numeric
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN value;
CREATE OR REPLACE FUNCTION _number(value numeric) RETURNS numeric
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN value;
CREATE OR REPLACE FUNCTION _number(value date) RETURNS numeric
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN extract(epoch FROM value);
CREATE OR REPLACE FUNCTION _number(value timestamp) RETURNS numeric
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN extract(epoch FROM value);
CREATE OR REPLACE FUNCTION _number(value timestamptz) RETURNS numeric
LANGUAGE sql STABLE PARALLEL SAFE RETURN extract(epoch FROM value);
-- A cast would keep only 15 digits of a float. Its shortest text tells it from every other.
CREATE OR REPLACE FUNCTION _number(value float4) RETURNS numeric
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET extra_float_digits = 1 RETURN value::text::numeric;
CREATE OR REPLACE FUNCTION _number(value float8) RETURNS numeric
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET extra_float_digits = 1 RETURN value::text::numeric;

-- NULL if only the table can judge the value, as 2.5 for an integer.
CREATE OR REPLACE FUNCTION _parsed_number(value text, kind text) RETURNS numeric
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
    IF kind = 'int8' THEN
        RETURN CASE WHEN value ~ '^-?[0-9]{1,19}$' THEN value::numeric END;
    END IF;
    RETURN CASE kind
        WHEN 'numeric' THEN value::numeric
        WHEN 'real' THEN pgir._number(value::float4)
        WHEN 'double precision' THEN pgir._number(value::float8)
        WHEN 'date' THEN pgir._number(value::date)
        WHEN 'timestamp' THEN pgir._number(value::timestamp)
        WHEN 'timestamptz' THEN pgir._number(value::timestamptz) END;
END
$$;

-- The numbers that a comparison such as < 20 lets through, or NULL.
CREATE OR REPLACE FUNCTION _bounded_by(operator text, value jsonb, kind text) RETURNS numrange
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (SELECT CASE operator WHEN '>' THEN numrange(number, NULL, '()') WHEN '>=' THEN numrange(number, NULL, '[)')
                             WHEN '<' THEN numrange(NULL, number, '()') ELSE numrange(NULL, number, '(]') END
        FROM _parsed_number(value #>> '{}', kind) AS number WHERE number IS NOT NULL);

-- As to_jsonb writes the value. A time is exact to the microsecond within 4e9 seconds of 1970.
CREATE OR REPLACE FUNCTION _number_as_json(number numeric, kind text) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN NOT _is_time(kind) THEN to_jsonb(number) ELSE CASE kind
    WHEN 'date' THEN to_jsonb((to_timestamp(number) AT TIME ZONE 'UTC')::date)
    WHEN 'timestamp' THEN to_jsonb(to_timestamp(number) AT TIME ZONE 'UTC')
    WHEN 'timestamptz' THEN to_jsonb(to_timestamp(number)) END END;
