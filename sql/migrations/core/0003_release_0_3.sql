-- What version 0.3 changes in schema pgir. From here on, the files of ../core declare the private types.

-- The installer drops these once no index of an older format is left.
COMMENT ON AGGREGATE pgir._any_bag(jsonb) IS 'Obsolete';
COMMENT ON AGGREGATE pgir._intersection(int[]) IS 'Obsolete';

-- The client reads the text of a system itself.
DO $$
BEGIN
    IF to_regproc('pgir.parse_system') IS NOT NULL THEN
        COMMENT ON FUNCTION pgir.parse_system IS 'Obsolete';
    END IF;
END
$$;
