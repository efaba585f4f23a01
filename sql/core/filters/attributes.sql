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
-- A row's terms are kept as one text, a line for each. After a bin, a tab and the row's own number end the line.
--
-- An attribute is described in JSON: {"prefix", "kind", "is_array", "is_binned"}. A new type needs a kind in
-- _attribute_kind, and a line in _key_for or, if it is ordered, what numbers.sql asks for.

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
    WHEN type = ANY ('{float4, float8}'::regtype[]) THEN type::text
    WHEN type = ANY ('{bool, uuid, date, timestamp, timestamptz, numeric, jsonb}'::regtype[])
        THEN (SELECT typname::text COLLATE "default" FROM pg_type WHERE oid = type)
END;

CREATE OR REPLACE FUNCTION _is_ordered(kind text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN kind NOT IN ('text', 'uuid', 'bool', 'jsonb');

-- A time's bin is its day, and a fraction's its hundredth. Beyond that a bin keeps 15 significant bits, so the
-- integers below 32,768 each have a list of their own. A fraction's keeps 8, since it is mostly asked for by range or
-- order, where each list has its cost. With "is_line", a bin is followed by the number.
-- It runs for every row of a build, and so leaves pinning the search path to its callers.
CREATE OR REPLACE FUNCTION _number_key(number numeric, kind text, is_binned boolean, is_line boolean) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    whole bigint := greatest(-9e18, least(9e18, CASE
        WHEN kind = 'int8' OR abs(number) > 1e30 THEN number
        WHEN pgir._is_time(kind) THEN floor(number / 86400) ELSE floor(number * 100) END));
    kept_bits int := CASE WHEN kind = 'int8' OR pgir._is_time(kind) THEN 15 ELSE 8 END;
    dropped_bits int := 0;
BEGIN
    IF whole BETWEEN 0 AND 32767 AND kind IN ('int8', 'date') THEN
        RETURN chr(ascii('A') + length(whole::text)) || whole::text;  -- the commonest case, and the quickest
    ELSIF is_binned AND abs(whole) >= 1 << kept_bits THEN
        dropped_bits := length(ltrim(abs(whole)::bit(64)::text, '0')) - kept_bits;
        whole := whole >> dropped_bits << dropped_bits;
    END IF;
    RETURN CASE WHEN whole < 0 THEN '-' || lpad((9223372036854775807 + whole)::text, 19, '0')
                ELSE chr(ascii('A') + length(whole::text)) || whole::text END
           || CASE WHEN dropped_bits = 0 AND kind IN ('int8', 'date') AND abs(whole) < 9e18 THEN ''
                   WHEN is_line THEN '+' || chr(9) || trim_scale(number)::text ELSE '+' END;
END
$$;

CREATE OR REPLACE FUNCTION _is_bin(key text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN key COLLATE "C" LIKE '%+' AND left(key, 1) NOT IN ('=', '@');

CREATE OR REPLACE FUNCTION _text_key(value text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN octet_length(value) > 200 OR value COLLATE "C" ~ E'[\\x01-\\x1F]'
            THEN '#' || encode(sha256(convert_to(value, 'UTF8')), 'hex') ELSE '=' || value END;

-- Objects and arrays all share one key, which no filter asks for.
CREATE OR REPLACE FUNCTION _json_key(value jsonb) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN jsonb_typeof(value) IN ('object', 'array') THEN '#'
            ELSE _text_key(_canonical(value)::text) END;

-- The key of a value that is given as text, as in a filter. NULL if only the table can judge it.
CREATE OR REPLACE FUNCTION _key_for(value text, attribute jsonb) RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
    kind pg_catalog.text := attribute ->> 'kind';
BEGIN
    IF pgir._is_ordered(kind) THEN
        RETURN pgir._number_key(pgir._parsed_number(value, kind), kind, (attribute -> 'is_binned')::boolean, false);
    END IF;
    RETURN CASE kind WHEN 'text' THEN pgir._text_key(value)
                     WHEN 'uuid' THEN '=' || value::uuid::text
                     WHEN 'bool' THEN '=' || value::bool::text END;
END
$$;

-- A row's *entry* for an attribute is its lines of that attribute, without the prefix. It is empty for NULL.
CREATE OR REPLACE FUNCTION _entry(lines text, prefix text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(rtrim(split_part(replace(
    substr(lines, nullif(strpos(lines COLLATE "C", prefix), 0)) COLLATE "C", prefix, ''), chr(1), 1), chr(10)), '');

-- The number of a key or of a one-line entry. NULL if it has none, as a bin alone does not.
CREATE OR REPLACE FUNCTION _key_number(key text, kind text) RETURNS numeric
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN kind = 'jsonb' THEN CASE WHEN key COLLATE "C" ~ '^=-?[0-9]' THEN substr(key, 2)::numeric END
    WHEN key = '' OR strpos(key COLLATE "C", '+') > 0 THEN nullif(split_part(key COLLATE "C", chr(9), 2), '')::numeric
    ELSE (substr(key, 2)::int8 - CASE WHEN ascii(key) = ascii('-') THEN 9223372036854775807 ELSE 0 END)::numeric
         * CASE kind WHEN 'date' THEN 86400 ELSE 1 END
END;

-- Its value, as the table would write it. NULL for a digest or a bin alone, and for a kind whose text depends
-- on more than its number, as 9.90 does.
CREATE OR REPLACE FUNCTION _value_of_key(key text, kind text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE
    WHEN kind = 'int8' AND ascii(key) <> ascii('-') AND strpos(key COLLATE "C", '+') = 0 THEN substr(key, 2)
    WHEN kind = 'int8' THEN _key_number(key, kind)::text
    WHEN kind = 'date' AND abs(_key_number(key, kind)) < 'Infinity'
        THEN (date '1970-01-01' + (_key_number(key, kind) / 86400)::int)::text
    WHEN _is_ordered(kind) OR ltrim(key, '@') ^@ '#' THEN NULL
    WHEN kind = 'jsonb' THEN substr(ltrim(key, '@'), 2)::jsonb #>> '{}'
    ELSE substr(key, 2)
END;

CREATE OR REPLACE FUNCTION _array_lines(elements text[], attribute jsonb) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    prefix text := attribute ->> 'prefix';
BEGIN
    RETURN CASE WHEN elements IS NULL THEN prefix ELSE (
        SELECT string_agg(DISTINCT (prefix || _key_for(element, attribute)) COLLATE "C", chr(10))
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
    WHEN (attribute -> 'is_array')::boolean THEN '_array_lines(_as_text(%1$s)::text[], %2$L)'
    WHEN attribute ->> 'kind' = 'jsonb' THEN '_json_attribute(%1$s, %3$L)'
    WHEN _is_ordered(attribute ->> 'kind') THEN '%3$L || coalesce(_number_key(' || CASE
        WHEN _is_time(attribute ->> 'kind') THEN 'extract(epoch FROM %1$s::%4$s)'
        WHEN attribute ->> 'kind' IN ('int8', 'numeric') THEN '%1$s'
        ELSE '_as_text(%1$s::%4$s)' END || '::numeric, %4$L, %5$s, true), '''')'
    ELSE '%3$L || coalesce(_text_key(%1$s::text COLLATE "C"), '''')' END,
    operand, attribute, attribute ->> 'prefix', attribute ->> 'kind', attribute ->> 'is_binned');
