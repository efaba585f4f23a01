-- What version 0.3 changes in schema pgir. From here on, the files of ../core declare the private types.

-- The installer drops it once no index of an older format is left.
COMMENT ON AGGREGATE pgir._intersection(int[]) IS 'Obsolete';
