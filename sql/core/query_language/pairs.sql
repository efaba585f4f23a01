-- Word pairs, which make phrases fast. An index with "phrases" lists each document under every two words
-- that stand side by side in it, stop words included. Pairs share a bounded number of lists, so a list only
-- narrows the documents down, and their text still decides.

-- What a word of a phrase is compared by: its term, or for a stop word its spelling after a space.
CREATE OR REPLACE FUNCTION _phrase_key(word text, term text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(term, ' ' || word);

CREATE OR REPLACE FUNCTION _pair_term(first_key text, second_key text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN chr(2) || to_hex(hashtext((first_key || ' ' || second_key) COLLATE "C") & 65535);
