-- Nothing here is SECURITY DEFINER, so a call can do only what its caller could. Granting outright
-- overrides a database's default privileges.
GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA pgir TO PUBLIC;
