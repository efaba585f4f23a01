-- Reads a model from text such as 'bm25(k1=0.9, b=0.4)'.

CREATE OR REPLACE FUNCTION model(specification text) RETURNS ranking
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    parts text[] := regexp_match(lower(specification COLLATE "C"), '^\s*(\w+)\s*(?:\((.*)\))?\s*$');
    names text[] := '{k1, b, variant}';
    chosen jsonb := to_jsonb(bm25());
    argument record;
BEGIN
    IF parts[1] IS DISTINCT FROM 'bm25' THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('unknown model %L', specification),
            HINT = 'Write it like this: bm25, or bm25(k1=0.9, b=0.4).';
    END IF;
    FOR argument IN
        SELECT written, coalesce(pair[1], names[place]) AS name, pair[2] AS value
        FROM string_to_table(btrim(parts[2]), ',') WITH ORDINALITY AS arguments (written, place),
             regexp_match(written, '^\s*(?:(\w+)\s*=>?\s*)?[''"]?([\w.+-]+)[''"]?\s*$') AS pair
    LOOP
        IF (argument.name = ANY (names) AND argument.value ~ CASE jsonb_typeof(chosen -> argument.name)
                WHEN 'number' THEN '^[+-]?([0-9]+[.]?|[0-9]*[.][0-9]+)(e[+-]?[0-9]{1,2})?$' ELSE '' END
           ) IS NOT TRUE THEN
            RAISE invalid_parameter_value USING
                MESSAGE = format('cannot read %L in model %L', btrim(argument.written), specification),
                HINT = format('%s takes: %s.', parts[1], array_to_string(names, ', '));
        END IF;
        chosen := chosen || jsonb_build_object(argument.name, argument.value);
    END LOOP;
    RETURN bm25((chosen ->> 'k1')::float8, (chosen ->> 'b')::float8, chosen ->> 'variant');
END
$$;
COMMENT ON FUNCTION model IS 'Reads a value for "model =>" from text such as ''bm25(k1=0.9)''.';
