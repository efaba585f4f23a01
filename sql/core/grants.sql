-- Nothing here is SECURITY DEFINER, and the views read only what everyone may, so all of it is for
-- everyone. Granting outright overrides a database's default privileges, and mends a restore without grants.
GRANT USAGE ON SCHEMA pgir TO PUBLIC;
GRANT EXECUTE ON ALL ROUTINES IN SCHEMA pgir TO PUBLIC;
GRANT SELECT ON ALL TABLES IN SCHEMA pgir TO PUBLIC;
GRANT INSERT, DELETE ON _analyzers TO PUBLIC;
