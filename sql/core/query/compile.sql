-- From a tree to a plan: the selection that says what matches, and the uses that say what scores.

-- Whether the lists of a leaf's terms say which documents match it.
CREATE OR REPLACE FUNCTION _is_lone_word(leaf _leaf) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN cardinality((leaf).words) = 1 AND (leaf).field IS NULL AND (leaf).is_whole_field IS NULL
   AND (leaf).words[1].terms IS NOT NULL
   AND (leaf).words[1].is_whole IS NOT FALSE;

-- The documents that hold a term that can fill a word.
CREATE OR REPLACE FUNCTION _word_selection(word _word) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN (word).terms IS NULL THEN 'true'
            WHEN (word).starts IS NULL AND (word).is_whole IS NULL THEN to_jsonb((word).terms || (word).stand_ins)
            ELSE jsonb_build_object('set', (word).written, 'terms', (word).terms, 'starts', (word).starts) END;

-- What the lists say of a leaf. A stop word's list is long, so it is only a hint, to be read if that pays.
CREATE OR REPLACE FUNCTION _leaf_candidates(leaf _leaf) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    word _word;
    needed jsonb[];
BEGIN
    FOREACH word IN ARRAY leaf.words LOOP
        IF _is_stop_word(word) AND cardinality(word.terms) = 1 THEN
            needed := needed || jsonb_build_object('hints', jsonb_build_object(word.terms[1], true));
        ELSIF word.terms IS NOT NULL AND word.may_be_stopped IS NOT TRUE THEN
            needed := needed || _word_selection(word);
        END IF;
    END LOOP;
    RETURN _joined('and', needed);
END
$$;

-- The lists narrow the documents down, and where they cannot decide, the stored terms do.
CREATE OR REPLACE FUNCTION _leaf_selection(leaf _leaf) RETURNS jsonb
LANGUAGE sql STABLE
RETURN CASE WHEN _is_lone_word(leaf) THEN _word_selection((leaf).words[1])
            ELSE _joined('and', ARRAY[_leaf_candidates(leaf), jsonb_build_object('leaves', ARRAY[_tree_of(leaf)])]) END;

-- NULL for a tree that asks for nothing. Phrases of which a row must have any, or none, are sought in one pass.
CREATE OR REPLACE FUNCTION _selection_of(tree jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT SET search_path FROM CURRENT AS $$
DECLARE
    operator text := tree ->> 'op';
    child jsonb;
    phrase jsonb;
    phrases jsonb[];
    candidates jsonb[];
    selections jsonb[];
BEGIN
    IF _is_leaf(tree) THEN
        RETURN _leaf_selection(_leaf_in(tree));
    ELSIF operator IN ('maybe', 'ignore') THEN
        RETURN NULL;
    ELSIF operator = 'not' THEN
        RETURN _complement(_selection_of(tree -> 'of' -> 0));
    END IF;
    FOREACH child IN ARRAY _children_of(tree) LOOP
        phrase := CASE WHEN operator <> 'and' THEN child WHEN child ->> 'op' = 'not' THEN child -> 'of' -> 0 END;
        IF phrase #> '{words, 1}' IS NOT NULL AND NOT phrase ?| '{field, is_whole_field}' THEN
            phrases := phrases || phrase;
            candidates := candidates || _leaf_candidates(_leaf_in(phrase));
        ELSE
            selections := array_append(selections, _selection_of(child));
        END IF;
    END LOOP;
    IF phrases IS NOT NULL THEN
        phrase := _joined('and', ARRAY[_joined('or', candidates), jsonb_build_object('leaves', phrases)]);
        selections := selections || CASE operator WHEN 'and' THEN _complement(phrase) ELSE phrase END;
    END IF;
    RETURN _joined(CASE operator WHEN 'and' THEN 'and' ELSE 'or' END, selections);
END
$$;

-- The uses for one word of a leaf. A wildcard or a fuzzy word scores as one set of terms, in which the word as
-- typed counts in full and beside it the others half. A wildcard's commonest word gets just enough to win a tie.
CREATE OR REPLACE FUNCTION _word_uses(word _word, use _use) RETURNS _use[]
LANGUAGE plpgsql IMMUTABLE SET search_path FROM CURRENT AS $$
DECLARE
    weight float8 := use.weight;
    share float8 := CASE WHEN word.kind = 'wildcard' AND word.typed_term IS NULL THEN 1 ELSE 0.5 END;
    -- The first gives them all its rarity.
    terms text[] := CASE word.kind WHEN 'fuzzy' THEN ARRAY[word.commonest_term, word.written]
                                   ELSE ARRAY[word.written, word.commonest_term] END || word.typed_term;
    uses _use[];
BEGIN
    use.shares_rarity := true;
    FOR place IN 1 .. 3 LOOP
        CONTINUE WHEN terms[place] IS NULL;
        use.alternative := place;
        use.term := terms[place];
        use.members := CASE WHEN use.term = word.written THEN word END;
        use.weight := weight * CASE WHEN place = 3 THEN 1
                                    WHEN place = 2 AND word.kind = 'wildcard' THEN share * (1 + 1e-9) ELSE share END;
        uses := uses || use;
        use.written := NULL;
        use.leaf := NULL;
    END LOOP;
    RETURN uses;
END
$$;

-- The uses of a tree, whose words are numbered after those of "uses". A required tree matches wherever its
-- condition holds; any other adds only where it matches too.
CREATE OR REPLACE FUNCTION _with_uses(
    INOUT uses _use[], tree jsonb, weight float8, is_required boolean, condition jsonb
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    operator text := tree ->> 'op';
    use _use;
    word _word;
    leaf _leaf;
    child jsonb;
    first int := cardinality(uses) + 1;
    from_use int;
BEGIN
    weight := _times(weight, _boost_of(tree));
    IF _is_leaf(tree) THEN
        leaf := _leaf_in(tree);
        use.leaf := leaf;
        use.weight := least(weight, 1000000);
        use.condition := CASE WHEN is_required OR _is_lone_word(leaf) THEN condition
                              ELSE _joined('and', ARRAY[condition, _leaf_selection(leaf)]) END;
        FOREACH word IN ARRAY leaf.words LOOP
            CONTINUE WHEN word.kind = 'filler';
            use.word := cardinality(uses) + 1;
            use.written := word.written;
            use.term := CASE WHEN leaf.is_whole_field OR NOT _is_stop_word(word) THEN word.terms[1] END;
            uses := uses || CASE WHEN word.is_whole IS NULL THEN ARRAY[use] ELSE _word_uses(word, use) END;
            use.leaf := NULL;
        END LOOP;
    ELSIF operator = 'ignore' THEN
        use.word := first;
        use.written := tree #>> '{of, 0, words, 0, written}';
        uses := uses || use;
    ELSIF operator <> 'not' THEN
        IF operator = 'and' AND NOT is_required THEN
            condition := _joined('and', ARRAY[condition, _selection_of(tree)]);
        END IF;
        FOREACH child IN ARRAY _children_of(tree) LOOP
            from_use := cardinality(uses) + 1;
            uses := _with_uses(uses, child, weight, operator = 'and', condition);
            CONTINUE WHEN operator <> 'best';
            FOR number IN from_use .. cardinality(uses) LOOP
                uses[number].word := first;
                uses[number].alternative := from_use;
            END LOOP;
        END LOOP;
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION _uses_of(tree jsonb) RETURNS _use[]
LANGUAGE sql STABLE
RETURN CASE WHEN tree IS NULL THEN '{}' ELSE _with_uses('{}', tree, 1, true, NULL) END;

-- Gives a plan its uses, and from them what the lists add up. That is the score itself unless a use has a
-- condition, or an alternative has several uses.
CREATE OR REPLACE FUNCTION _with_scoring(INOUT plan _plan, uses _use[])
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    scoring _scoring;
    use _use;
    previous _use;
    n int := 0;
    unshared text[];  -- the terms that a repeat may join
    repeated int[] := '{}';
    first_of_word int;
    has_groups boolean := false;
BEGIN
    plan.rescores := false;
    FOR place IN 1 .. cardinality(uses) LOOP
        use := uses[place];
        IF (use.leaf).words IS NOT NULL THEN
            plan.marks := plan.marks || use.leaf;
        END IF;
        -- The lists do not know how often a stop word stands in a document, which some models need.
        CONTINUE WHEN use.term IS NULL OR (plan.model).name IS NULL
            OR _is_stop_term(use.term) AND (plan.model).name NOT IN ('bm25', 'bim');
        scoring.is_weighted := scoring.is_weighted OR use.weight <> 1;
        plan.rescores := plan.rescores OR use.condition IS NOT NULL
                         OR ((use.word, use.alternative) = (previous.word, previous.alternative)) IS TRUE;
        IF use.alternative IS NULL AND use.term = ANY (unshared) THEN
            uses[place].number := array_position(unshared, use.term);
            repeated := repeated | ARRAY[uses[place].number];
            CONTINUE;
        END IF;
        IF use.word IS DISTINCT FROM previous.word THEN
            first_of_word := n + 1;
        ELSIF use.shares_rarity AND use.term = scoring.terms[first_of_word]
              AND use.weight <= scoring.weights[first_of_word] THEN
            CONTINUE;  -- it can never be the best
        END IF;
        n := n + 1;
        uses[place].number := n;
        unshared[n] := CASE WHEN use.alternative IS NULL THEN use.term END;
        scoring.terms[n] := use.term;
        scoring.weights[n] := use.weight;
        -- The further uses of one alternative add to it, so each has a bound of its own.
        scoring.groups[n] := CASE WHEN (use.word, use.alternative) = (previous.word, previous.alternative) THEN n
                                  ELSE first_of_word END;
        has_groups := has_groups OR first_of_word < n;
        scoring.rarities[n] := CASE WHEN use.shares_rarity THEN first_of_word END;
        IF (use.members).kind IS NOT NULL THEN
            scoring.sets := scoring.sets || _word_selection(use.members);
        END IF;
        previous := use;
    END LOOP;

    FOREACH n IN ARRAY repeated LOOP
        scoring.weights[n] := _repeated_weight(plan.model, ARRAY(SELECT weight FROM unnest(uses) WHERE number = n));
    END LOOP;
    IF NOT has_groups THEN
        scoring.groups := NULL;
    END IF;
    plan.rescores := plan.rescores OR _is_beyond_lists(plan.model, scoring) IS TRUE;
    plan.scoring := scoring;
    plan.uses := uses;
END
$$;

-- Whether every document in a selection holds one of some terms or sets.
CREATE OR REPLACE FUNCTION _holds_one_of(selection jsonb, terms jsonb) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE SET search_path FROM CURRENT AS $$
DECLARE
    part jsonb;
    is_and boolean := selection -> 'and' IS NOT NULL;
BEGIN
    IF coalesce(selection -> 'and', selection -> 'or') IS NULL THEN
        RETURN terms @> CASE WHEN selection -> 'set' IS NOT NULL THEN selection -> 'set' ELSE selection END;
    END IF;
    FOREACH part IN ARRAY _elements(coalesce(selection -> 'and', selection -> 'or')) LOOP
        IF _holds_one_of(part, terms) = is_and THEN
            RETURN is_and;
        END IF;
    END LOOP;
    RETURN NOT is_and;
END
$$;

-- The rows that a query rules out with NOT, whatever else they have.
CREATE OR REPLACE FUNCTION _exclusion_in(selection jsonb) RETURNS jsonb
LANGUAGE sql STABLE
RETURN nullif(_joined('or', _elements(
    jsonb_path_query_array(coalesce(selection -> 'and', selection), 'lax $[*].not'))), '[]');

CREATE OR REPLACE FUNCTION _compiled(tree jsonb, model ranking) RETURNS _plan
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    selection jsonb := coalesce(_selection_of(tree), '[]');
    plan _plan;
    terms jsonb;
    part jsonb;
    parts jsonb[];
BEGIN
    plan.model := model;
    plan.exclusion := _exclusion_in(selection);
    plan := _with_scoring(plan, _uses_of(tree));
    terms := to_jsonb((plan.scoring).terms);
    plan.needs_term := _holds_one_of(selection, terms) IS TRUE;

    -- Ranking meets only documents that hold a term, so a part that says no more than that is not worked out.
    -- But it says how few documents a check of the text may have to read.
    FOREACH part IN ARRAY coalesce(_elements(selection -> 'and'), ARRAY[selection]) LOOP
        IF plan.holding IS NULL AND part @> terms AND terms @> part AND _text_checks(selection) IS NULL THEN
            plan.holding := part;
        ELSE
            parts := parts || part;
        END IF;
    END LOOP;
    plan.rows := ROW(nullif(_linked('and', parts), 'true'), NULL)::_rows;
    RETURN plan;
END
$$;

-- Where a plan's matches are, but for what its filter leaves to the table.
CREATE OR REPLACE FUNCTION _candidate_rows(plan _plan) RETURNS _rows
LANGUAGE sql STABLE
RETURN _within((plan).rows, (plan).holding);

-- Whether the first hits by the lists are the first matches, with their scores.
CREATE OR REPLACE FUNCTION _is_ranked_by_lists(plan _plan) RETURNS boolean
LANGUAGE sql STABLE
RETURN (plan).needs_term AND NOT (plan).rescores AND (plan).filter IS NULL AND (plan).leaders IS NULL
   AND _text_checks((plan).rows.selection) IS NULL;

-- A use for each of a scoring's terms.
CREATE OR REPLACE FUNCTION _term_uses(scoring _scoring) RETURNS _use[]
LANGUAGE sql IMMUTABLE
RETURN ARRAY(SELECT ROW(number, NULL, term, term, weight, NULL, NULL, NULL, NULL, number)::_use
             FROM unnest((scoring).terms, (scoring).weights) WITH ORDINALITY AS listed (term, weight, number));
