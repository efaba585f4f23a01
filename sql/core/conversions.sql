-- Conversions of a user's values that neither depend on settings nor fail.

-- A date or a number must read the same whatever the writer's settings.
CREATE OR REPLACE FUNCTION _as_text(value anyelement) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
SET search_path FROM CURRENT
SET DateStyle = 'ISO, YMD' SET IntervalStyle = 'postgres' SET TimeZone = 'UTC' SET extra_float_digits = 1
AS $$ SELECT value::text $$;

-- json accepts escapes that jsonb refuses: NUL, and half a surrogate pair.
CREATE OR REPLACE FUNCTION _as_jsonb(value json) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN regexp_replace(value::text COLLATE "C",
                      '(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\u(?:0000|d[89a-f]..)', '\1', 'gi')::jsonb;
