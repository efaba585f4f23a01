-- Refusing a call. These return a boolean, so that they can stand in an expression.

CREATE OR REPLACE FUNCTION _refuse(message text, hint text DEFAULT NULL) RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF hint IS NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = message;
    END IF;
    RAISE invalid_parameter_value USING MESSAGE = message, HINT = hint;
END
$$;

CREATE OR REPLACE FUNCTION _refuse_as_too_large(message text, hint text) RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RAISE program_limit_exceeded USING MESSAGE = message, HINT = hint;
END
$$;
