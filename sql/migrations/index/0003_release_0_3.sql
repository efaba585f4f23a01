-- From format 0002. Public functions have gained arguments, so a store is made anew.

CREATE OR REPLACE FUNCTION _index_format() RETURNS text
LANGUAGE sql STABLE
RETURN '0003';
