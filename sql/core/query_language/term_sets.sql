-- A *term set* is a term that stands for many, such as those of a wildcard's words. Its posting list is made
-- up when it is read: a document is in it with the highest tf that it has for any member.
--
-- It is written as a mark that sorts after every real term, prefixes joined by |, and members, with a space
-- after each. Every term that begins with one of the prefixes is a member too.

CREATE OR REPLACE FUNCTION _term_set_mark() RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN chr(1114111) || ' ';

CREATE OR REPLACE FUNCTION _term_set(prefixes text[], members text[]) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN concat(_term_set_mark(), array_to_string(prefixes, '|'), ' ', array_to_string(members, ' '), ' ');

CREATE OR REPLACE FUNCTION _is_term_set(term text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN term COLLATE "C" ^@ _term_set_mark();

CREATE OR REPLACE FUNCTION _has_term_sets(terms text[]) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN _term_set_mark() COLLATE "C" <= ANY (terms);

CREATE OR REPLACE FUNCTION _set_prefixes(term_set text) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN string_to_array(split_part(term_set COLLATE "C", ' ', 2), '|');

CREATE OR REPLACE FUNCTION _set_members(term_set text) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN array_remove((string_to_array(term_set COLLATE "C", ' '))[3:], '');

CREATE OR REPLACE FUNCTION _is_in_set(term text, term_set text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN term COLLATE "C" ^@ ANY (_set_prefixes(term_set))
    OR strpos(term_set COLLATE "C", ' ' || term || ' ') > 0;
