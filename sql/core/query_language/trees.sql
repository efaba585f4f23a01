-- A parsed query is a tree of clauses. A clause is a word, a phrase, or two of them near each other, and
-- its *steps* say what can stand at each of its places. A tree is one of:
--
--     a clause's number     {"and": [...]}     {"or": [...]}     {"not": tree}
--     {"maybe": tree}       matches everything, and adds to the score where the tree matches
--     {"best": [...]}       as "or", but only the alternative that scores most adds
--
-- Of several steps at one place, too, only the best adds. A step with no weight adds nothing.

CREATE OR REPLACE FUNCTION _tree_operator(tree jsonb) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN tree ? 'and' THEN 'and' WHEN tree ? 'or' THEN 'or' WHEN tree ? 'best' THEN 'best' END;

CREATE OR REPLACE FUNCTION _children(tree jsonb) RETURNS jsonb[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE
    listed jsonb := tree -> pgir._tree_operator(tree);
    children jsonb[] := '{}';
BEGIN
    FOR place IN 0 .. jsonb_array_length(listed) - 1 LOOP
        children := array_append(children, listed -> place);
    END LOOP;
    RETURN children;
END
$$;

-- "operator" is 'not' or 'maybe'.
CREATE OR REPLACE FUNCTION _wrapped(operator text, tree jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN tree IS NOT NULL THEN jsonb_build_object(operator, tree) END;

CREATE OR REPLACE FUNCTION _is_lone_word(clause _clause, size int) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN size = 1 AND (clause).field IS NULL AND (clause).distance IS NULL;

-- A *favourite* is a member of the term set at its place that weighs more than the rest, as the word that
-- was typed does. A set and its favourites all have the rarity of whichever comes first.
CREATE OR REPLACE FUNCTION _favourite() RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN '=';

CREATE OR REPLACE FUNCTION _is_favourite(word text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN word IS NOT DISTINCT FROM _favourite();

-- Whether a tree matches a document that has these clauses, and which of them then add to its score.
CREATE OR REPLACE FUNCTION _verdict(
    tree jsonb, matched int[], clause_scores float8[],
    OUT is_match boolean, OUT adding int[], OUT score float8
)
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    child jsonb;
    part record;
BEGIN
    is_match := tree ? 'and' OR tree ? 'maybe';
    adding := '{}';
    score := 0;
    IF tree IS NULL THEN
        is_match := false;
    ELSIF jsonb_typeof(tree) = 'number' THEN
        is_match := tree::int = ANY (matched);
        adding := ARRAY[tree::int];
        score := coalesce(clause_scores[tree::int], 0);
    ELSIF tree ? 'not' THEN
        is_match := NOT (_verdict(tree -> 'not', matched, NULL)).is_match;
    ELSE
        FOREACH child IN ARRAY CASE WHEN tree ? 'maybe' THEN ARRAY[tree -> 'maybe'] ELSE _children(tree) END
        LOOP
            part := _verdict(child, matched, clause_scores);
            IF NOT part.is_match THEN
                is_match := is_match AND NOT tree ? 'and';
                EXIT WHEN tree ? 'and';
            ELSIF NOT tree ? 'best' THEN
                adding := adding || part.adding;
                score := score + part.score;
            ELSIF NOT is_match OR part.score > score THEN
                adding := part.adding;
                score := part.score;
            END IF;
            is_match := is_match OR part.is_match;
        END LOOP;
    END IF;
    adding := CASE WHEN is_match THEN adding ELSE '{}' END;
END
$$;

-- Whether each scoring term that a match holds is sure to add. Then the lists give true scores, and not
-- only upper bounds. A required clause matches in every match; any other must be decided by its lists.
CREATE OR REPLACE FUNCTION _adds_where_held(
    tree jsonb, is_required boolean, possible jsonb[], certain jsonb[]
) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    child jsonb;
BEGIN
    IF tree IS NULL OR tree ? 'not' THEN
        RETURN true;
    ELSIF jsonb_typeof(tree) = 'number' THEN
        RETURN is_required OR possible[tree::int] = certain[tree::int];
    ELSIF tree ? 'maybe' THEN
        RETURN _adds_where_held(tree -> 'maybe', false, possible, certain);
    ELSIF tree ? 'best' OR tree ? 'and' AND NOT is_required THEN
        RETURN false;
    END IF;
    FOREACH child IN ARRAY _children(tree) LOOP
        IF NOT _adds_where_held(child, tree ? 'and', possible, certain) THEN
            RETURN false;
        END IF;
    END LOOP;
    RETURN true;
END
$$;
