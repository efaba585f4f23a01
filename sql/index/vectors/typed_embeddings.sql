-- nearest and hybrid again, with the same arguments, for an embedding that is an array or has one of pgvector's types.
--
-- PostgREST cannot pass an argument of an open type, and refuses a call that two functions could take. It
-- reads a function's first parameters as its arguments. With the results listed first, these fit no call.
DO $$
DECLARE
    definition text;
BEGIN
    FOR definition IN
        SELECT format($sql$
            CREATE OR REPLACE FUNCTION %1$s(OUT %2$s, %3$s) RETURNS SETOF record
            LANGUAGE sql STABLE ROWS 10 AS 'SELECT * FROM @store@.%1$s(%4$s)';
            COMMENT ON FUNCTION %1$s(%5$s) IS 'As %1$s on text, for an array or a value of any vector type.'
            $sql$, proname, replace(results, ', ', ', OUT '), pg_get_function_arguments(oid),
            replace(array_to_string(proargnames[:pronargs], ', '), 'embedding', 'pgir._as_text(embedding)'),
            pg_get_function_identity_arguments(oid))
        FROM pg_proc, substring(pg_get_function_result(oid) FROM '^TABLE[(](.*)[)]') AS results
        WHERE pronamespace = '@store@'::regnamespace AND proname IN ('nearest', 'hybrid') AND results IS NOT NULL
    LOOP
        EXECUTE replace(definition, 'embedding text', 'embedding anycompatible');
    END LOOP;
END
$$;
