-- A parsed query is a tree, in JSON. A node is a _leaf, or {"op": operator, "of": [its children]}:
--
--     and, or, not   as in logic
--     best           as "or", but only the child that scores most adds to the score
--     maybe          matches everything, and adds to the score where its child matches
--     ignore         a stop word, which only explain shows
--
-- Any node may have a "boost". NULL is the tree of a query with no word in it.

CREATE OR REPLACE FUNCTION _node(operator text, children jsonb[]) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
BEGIN
    children := array_remove(children, NULL);
    IF cardinality(children) > 1 OR cardinality(children) = 1 AND operator NOT IN ('and', 'or', 'best') THEN
        RETURN jsonb_build_object('op', operator, 'of', children);
    END IF;
    RETURN children[1];
END
$$;

CREATE OR REPLACE FUNCTION _children_of(tree jsonb) RETURNS jsonb[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN _elements(tree -> 'of');

CREATE OR REPLACE FUNCTION _with_children(tree jsonb, children jsonb[]) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN jsonb_set(tree, '{of}', to_jsonb(children));

CREATE OR REPLACE FUNCTION _boost_of(tree jsonb) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce((tree -> 'boost')::float8, 1);

CREATE OR REPLACE FUNCTION _is_leaf(tree jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN tree ? 'words';

CREATE OR REPLACE FUNCTION _leaf_in(tree jsonb) RETURNS _leaf
LANGUAGE sql STABLE PARALLEL SAFE
RETURN jsonb_populate_record(NULL::_leaf, tree);

CREATE OR REPLACE FUNCTION _tree_of(leaf _leaf) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN jsonb_strip_nulls(to_jsonb(leaf));

-- The leaf for some words in a row.
CREATE OR REPLACE FUNCTION _phrase_of(words _word[], field int DEFAULT NULL) RETURNS _leaf
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ROW(words, field, NULL, NULL, NULL)::_leaf;

-- The word that any of some terms fills.
CREATE OR REPLACE FUNCTION _word_of(written text, terms text[], starts text[] DEFAULT NULL) RETURNS _word
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ROW('term', written, terms, starts, NULL, NULL, NULL, NULL, NULL, NULL, NULL)::_word;

CREATE OR REPLACE FUNCTION _is_stop_word(word _word) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (word).kind = 'term' AND _is_stop_term((word).terms[1]);

-- Whether a leaf's word has others beside it, on its own side of a distance.
CREATE OR REPLACE FUNCTION _is_in_phrase(leaf _leaf, number int) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN number >= (leaf).second_phrase THEN cardinality((leaf).words) > (leaf).second_phrase
            ELSE coalesce((leaf).second_phrase - 1, cardinality((leaf).words)) > 1 END;
