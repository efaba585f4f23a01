-- Attributes: columns whose values an index keeps as internal terms, so that each value has a posting list.
--
-- A term is the attribute's prefix and then the value's key:
--
--     (nothing)   NULL
--     =acme       a text, a uuid, a boolean or a JSON scalar; after @, an element of a JSON array
--     #9f86…      the digest of a text that is long or has a control character
--     C42         a number, a date or a time, written so that keys sort as the values do
--     H1048576+   a *bin* of such values, from this one on. Bins bound the number of lists.
--
-- A number may have a second term, for its magnitude: see magnitudes.sql.
--
-- An attribute is described in JSON: {"prefix", "kind", "is_array", "is_binned"}.

CREATE OR REPLACE FUNCTION _attribute_prefix(number int) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN chr(1) || chr(ascii('@') + number);

-- NULL for a type whose equal values may differ as text, or change with no write, as an enum's labels do.
CREATE OR REPLACE FUNCTION _attribute_kind(type regtype, collation_id oid) RETURNS text
LANGUAGE sql STABLE
RETURN CASE
    WHEN type = ANY ('{int2, int4, int8}'::regtype[]) THEN 'int8'
    WHEN type = ANY ('{text, varchar}'::regtype[])
        THEN (SELECT 'text' FROM pg_collation WHERE oid = collation_id AND collisdeterministic)
    WHEN type = ANY ('{bool, uuid, date, timestamp, timestamptz, numeric, float4, float8, jsonb}'::regtype[])
        THEN (SELECT typname::text COLLATE "default" FROM pg_type WHERE oid = type)
END;

CREATE OR REPLACE FUNCTION _is_ordered(kind text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN kind NOT IN ('text', 'uuid', 'bool', 'jsonb');

-- Where a value lies on a scale of whole numbers: a date or time in days, a fraction in hundredths.
CREATE OR REPLACE FUNCTION _ordinal(value int8) RETURNS numeric
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN value;
CREATE OR REPLACE FUNCTION _ordinal(value numeric) RETURNS numeric
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN floor(value * 100);
CREATE OR REPLACE FUNCTION _ordinal(value float8) RETURNS numeric
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN _ordinal(value::numeric);
CREATE OR REPLACE FUNCTION _ordinal(value date) RETURNS numeric
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN floor(extract(epoch FROM value) / 86400);
CREATE OR REPLACE FUNCTION _ordinal(value timestamp) RETURNS numeric
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN floor(extract(epoch FROM value) / 86400);
CREATE OR REPLACE FUNCTION _ordinal(value timestamptz) RETURNS numeric
LANGUAGE sql STABLE PARALLEL SAFE RETURN _ordinal(value AT TIME ZONE 'UTC');

-- A bin keeps 15 significant bits, so the integers below 32,768 each have a list of their own.
-- It runs for every row of a build, and so leaves pinning the search path to its callers.
CREATE OR REPLACE FUNCTION _ordered_key(ordinal numeric, kind text, is_binned boolean) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    whole bigint := greatest(least(ordinal, 9e18), -9e18);
    dropped_bits int := 0;
BEGIN
    IF is_binned AND abs(whole) >= 32768 THEN
        dropped_bits := length(ltrim(abs(whole)::bit(64)::text, '0')) - 15;
        whole := whole >> dropped_bits << dropped_bits;
    END IF;
    RETURN CASE WHEN whole < 0 THEN '-' || lpad((9223372036854775807 + whole)::text, 19, '0')
                ELSE chr(ascii('A') + length(whole::text)) || whole::text END
           || CASE WHEN dropped_bits = 0 AND kind IN ('int8', 'date') AND abs(whole) < 9e18 THEN ''
                   ELSE '+' END;
END
$$;

CREATE OR REPLACE FUNCTION _is_bin(key text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN key COLLATE "C" LIKE '%+' AND left(key, 1) NOT IN ('=', '@');

CREATE OR REPLACE FUNCTION _text_key(value text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN octet_length(value) > 200 OR value COLLATE "C" ~ E'[\\x01-\\x1F]'
            THEN '#' || encode(sha256(convert_to(value, 'UTF8')), 'hex') ELSE '=' || value END;

-- As JSON, with 1.0 and 1 alike.
CREATE OR REPLACE FUNCTION _canonical(value jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE jsonb_typeof(value) WHEN 'number' THEN to_jsonb(trim_scale(value::numeric)) ELSE value END;

-- Objects and arrays all share one key, which no filter asks for.
CREATE OR REPLACE FUNCTION _json_key(value jsonb) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN jsonb_typeof(value) IN ('object', 'array') THEN '#'
            ELSE _text_key(_canonical(value)::text) END;

-- The key of a value that is given as text, as in a filter. NULL if only the table can judge it.
CREATE OR REPLACE FUNCTION _value_key(value text, attribute jsonb) RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    kind text := attribute ->> 'kind';
    ordinal numeric;
BEGIN
    CASE kind
        WHEN 'text' THEN RETURN _text_key(value);
        WHEN 'uuid' THEN RETURN '=' || value::uuid::text;
        WHEN 'bool' THEN RETURN '=' || value::bool::text;
        WHEN 'int8' THEN
            ordinal := CASE WHEN value ~ '^-?[0-9]{1,19}$' THEN value::numeric END;
        WHEN 'date' THEN ordinal := _ordinal(value::date);
        WHEN 'timestamp' THEN ordinal := _ordinal(value::timestamp);
        WHEN 'timestamptz' THEN ordinal := _ordinal(value::timestamptz);
        WHEN 'numeric' THEN ordinal := _ordinal(value::numeric);
        WHEN 'float4' THEN ordinal := _ordinal(value::float4::float8);
        WHEN 'float8' THEN ordinal := _ordinal(value::float8);
    END CASE;
    RETURN _ordered_key(ordinal, kind, (attribute -> 'is_binned')::boolean);
END
$$;

-- The inverse, as the value's own text. NULL for a bin or a digest.
CREATE OR REPLACE FUNCTION _key_value(key text, kind text) RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    rest text := substr(ltrim(key, '@'), 2);
    ordinal bigint;
BEGIN
    IF ltrim(key, '@') ^@ '#' OR _is_bin(key) THEN
        RETURN NULL;
    ELSIF NOT _is_ordered(kind) THEN
        RETURN CASE kind WHEN 'jsonb' THEN rest::jsonb #>> '{}' ELSE rest END;
    END IF;
    ordinal := rest::bigint - CASE WHEN key ^@ '-' THEN 9223372036854775807 ELSE 0 END;
    RETURN CASE kind WHEN 'date' THEN (date '1970-01-01' + ordinal::int)::text ELSE ordinal::text END;
END
$$;

-- A row's terms are kept as one text, a line for each.
CREATE OR REPLACE FUNCTION _attribute_terms(lines text) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN string_to_array(lines COLLATE "C", chr(10));

CREATE OR REPLACE FUNCTION _array_attribute(elements text[], attribute jsonb) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    prefix text := attribute ->> 'prefix';
BEGIN
    RETURN CASE WHEN elements IS NULL THEN prefix ELSE (
        SELECT string_agg(DISTINCT (prefix || _value_key(element, attribute)) COLLATE "C", chr(10))
        FROM unnest(elements) AS element) END;
END
$$;

CREATE OR REPLACE FUNCTION _json_attribute(value jsonb, prefix text) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF jsonb_typeof(value) = 'array' THEN
        RETURN (SELECT string_agg(DISTINCT (prefix || '@' || _json_key(element)) COLLATE "C", chr(10))
                FROM jsonb_array_elements(value) AS element WHERE element <> 'null');
    END IF;
    RETURN prefix || coalesce(_json_key(nullif(value, 'null')), '');
END
$$;

-- SQL for the terms of "operand", as _attribute_terms reads them.
CREATE OR REPLACE FUNCTION _attribute_reader(operand text, attribute jsonb) RETURNS text
LANGUAGE sql STABLE
RETURN format(CASE
    WHEN attribute ->> 'kind' IS NULL THEN 'CASE WHEN %1$s IS NULL THEN NULL::text END'
    WHEN (attribute -> 'is_array')::boolean THEN '_array_attribute(%1$s::text[], %2$L)'
    WHEN attribute ->> 'kind' = 'jsonb' THEN '_json_attribute(%1$s, %3$L)'
    WHEN _is_ordered(attribute ->> 'kind')
        THEN '%3$L || coalesce(_ordered_key(_ordinal(%1$s::%4$s), %4$L, %5$s), '''')'
             || _magnitude_reader(attribute)
    ELSE '%3$L || coalesce(_text_key(%1$s::text COLLATE "C"), '''')' END,
    operand, attribute, attribute ->> 'prefix', attribute ->> 'kind', attribute ->> 'is_binned');

-- What a JSON value counts for in a facet: itself or, if it is an array, each distinct element.
CREATE OR REPLACE FUNCTION _json_values(value jsonb) RETURNS SETOF text
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT element #>> '{}'
    FROM (SELECT DISTINCT _canonical(element) FROM jsonb_path_query(value, 'lax $[*]') AS element)
        AS elements (element);
END;
