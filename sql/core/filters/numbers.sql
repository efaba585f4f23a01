-- An attribute of an ordered kind keeps each value as an exact number: a time as its seconds since 1970.
-- A kind needs a line in _attribute_reader and in _parsed_number. A float goes by its shortest text,
-- since a cast would keep only 15 digits.

CREATE OR REPLACE FUNCTION _is_time(kind text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN kind IN ('date', 'timestamp', 'timestamptz');

-- NULL if only the table can judge the value, as 2.5 for an integer.
CREATE OR REPLACE FUNCTION _parsed_number(value text, kind text) RETURNS numeric
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE kind
    WHEN 'int8' THEN CASE WHEN value COLLATE "C" ~ '^-?[0-9]{1,19}$' THEN value::numeric END
    WHEN 'numeric' THEN value::numeric
    WHEN 'real' THEN _as_text(value::float4)::numeric
    WHEN 'double precision' THEN _as_text(value::float8)::numeric
    WHEN 'date' THEN extract(epoch FROM value::date)
    WHEN 'timestamp' THEN extract(epoch FROM value::timestamp)
    WHEN 'timestamptz' THEN extract(epoch FROM value::timestamptz) END;

-- The numbers that a comparison such as < 20 lets through, or NULL.
CREATE OR REPLACE FUNCTION _bounded_by(operator text, value jsonb, kind text) RETURNS numrange
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (SELECT CASE operator WHEN '>' THEN numrange(number, NULL, '()') WHEN '>=' THEN numrange(number, NULL, '[)')
                             WHEN '<' THEN numrange(NULL, number, '()') ELSE numrange(NULL, number, '(]') END
        FROM _parsed_number(value #>> '{}', kind) AS number WHERE number IS NOT NULL);
