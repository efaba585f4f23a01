-- From a query to its plan, with this index's analyzer, synonyms and words. These run with the reader's rights.

-- The short cut for mode any, and the plan for terms that are given.
CREATE OR REPLACE FUNCTION _terms_plan(permit _permit, question _question, model ranking) RETURNS _plan
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    pinned _analyzer_settings := _pins(permit, ARRAY[question.query]);
    scoring _scoring;
    plan _plan;
BEGIN
    SELECT array_agg(term), array_agg(weight) INTO scoring.terms, scoring.weights
    FROM _weighted_terms(question.query, _analysis(pinned), model, question.terms, question.weights);
    scoring.is_weighted := question.weights IS NOT NULL;
    plan.model := model;
    plan.scoring := scoring;
    plan.needs_term := true;
    plan.holding := coalesce(to_jsonb(scoring.terms), '[]');
    plan.rescores := _needs_whole_vectors(model) IS TRUE;
    IF question.mode <> 'any' THEN
        PERFORM _refuse('terms are not a query: use mode any or all') WHERE question.mode <> 'all';
        plan.rows := ROW(_holding_all(scoring.terms), NULL)::_rows;
    END IF;
    IF plan.rescores THEN
        plan.uses := _term_uses(scoring);
    END IF;
    RETURN plan;
END
$$;

-- A wildcard or a fuzzy word, with what the reader's rows have for it.
CREATE OR REPLACE FUNCTION _expanded_word(permit _permit, INOUT word _word, is_in_phrase boolean)
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
DECLARE
    expanded pgir._word := word;
    typed text := split_part(expanded.written, '~', 1);
    is_wildcard boolean := expanded.kind = 'wildcard';
    edits int := CASE WHEN length(typed) > 100 THEN 0
                      WHEN expanded.written ~ '~[0-2]$' THEN right(expanded.written, 1)::int
                      WHEN length(typed) > 5 THEN 2 WHEN length(typed) > 2 THEN 1 ELSE 0 END;
BEGIN
    expanded.may_be_stopped := is_in_phrase;
    IF btrim(typed, '*') <> '' THEN
        SELECT coalesce(array_agg(DISTINCT term) FILTER (WHERE is_term), '{}'),
               coalesce(array_agg(DISTINCT term) FILTER (WHERE is_term AND NOT is_whole), '{}'),
               every(is_whole IS TRUE OR NOT is_term) IS NOT FALSE,
               array_agg(word) FILTER (WHERE is_term AND NOT is_wildcard),
               min(term) FILTER (WHERE is_term AND pgir._plain(word, @store@._analysis()) = replace(typed, '*', '')),
               (max(ARRAY[lpad(occurrences::text, 19), term]) FILTER (WHERE is_term))[2],
               is_in_phrase AND is_wildcard AND NOT every(is_term)
        INTO expanded.terms, expanded.unsure_terms, expanded.is_whole, expanded.spellings, expanded.typed_term,
             expanded.commonest_term, expanded.may_be_stopped
        FROM (SELECT word COLLATE "C", term COLLATE "C", occurrences, is_whole
              FROM @store@._wildcard_words(permit, typed) WHERE is_wildcard
              UNION ALL
              SELECT word, term, occurrences, is_whole FROM @store@._fuzzy_words(permit, typed, edits)
              WHERE NOT is_wildcard) AS found,
             LATERAL (SELECT NOT pgir._is_stop_term(term) AS is_term) AS judged;
    END IF;
    IF cardinality(expanded.terms) < 2 THEN
        expanded.commonest_term := NULL;
    ELSIF NOT is_wildcard THEN
        expanded.commonest_term := (SELECT term FROM @store@._term_counts(permit, expanded.terms)
                                    ORDER BY df DESC, term COLLATE "C" LIMIT 1);
    END IF;
    _expanded_word.word := expanded;
END
$$;

CREATE OR REPLACE FUNCTION _expanded(permit _permit, tree jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT AS $$
DECLARE
    leaf pgir._leaf;
    child jsonb;
    children jsonb[];
BEGIN
    IF NOT pgir._is_leaf(tree) THEN
        FOREACH child IN ARRAY pgir._children_of(tree) LOOP
            children := children || @store@._expanded(permit, child);
        END LOOP;
        RETURN pgir._with_children(tree, children);
    END IF;
    leaf := pgir._leaf_in(tree);
    FOR number IN 1 .. cardinality(leaf.words) LOOP
        CONTINUE WHEN leaf.words[number].kind NOT IN ('wildcard', 'fuzzy');
        leaf.words[number] := @store@._expanded_word(permit, leaf.words[number], pgir._is_in_phrase(leaf, number));
    END LOOP;
    RETURN tree || pgir._tree_of(leaf);
END
$$;

-- The tree for a query in mode any, all or query.
CREATE OR REPLACE FUNCTION _tree(permit _permit, query text, mode text, analyzer _analyzer_settings) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    tree jsonb := CASE mode
        WHEN 'query' THEN pgir._parse_language(query, CASE WHEN strpos(query, ':') > 0 THEN @store@._field_names() END,
                                               analyzer)
        ELSE pgir._parse_plain(query, mode = 'all', analyzer) END;
BEGIN
    IF @store@._synonym_rules() IS NOT NULL THEN
        tree := pgir._tree_with_synonyms(tree, @store@._synonym_rules(), analyzer);
    END IF;
    IF mode = 'query' AND query ~ '[*~]' THEN
        PERFORM pgir._refuse_as_too_large('the limit is 50 wildcards and fuzzy words in a query', 'Use fewer.')
        WHERE jsonb_array_length(jsonb_path_query_array(
            tree, 'strict $.** ? (@.kind == "wildcard" || @.kind == "fuzzy")')) > 50;
        tree := @store@._expanded(permit, tree);
    END IF;
    RETURN tree;
END
$$;

CREATE OR REPLACE FUNCTION _restricted(permit _permit, plan _plan, filter jsonb, among _key[], for_top_k boolean)
RETURNS _plan
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF among IS NOT NULL THEN
        plan.rows := pgir._within(plan.rows, pgir._holding_keys(among));
    END IF;
    RETURN CASE WHEN filter IS NULL THEN plan ELSE @store@._with_filter(permit, plan, filter, for_top_k) END;
END
$$;

-- A NULL query matches every row. With a NULL model the plan has no scores. One that is only "for_top_k" may take
-- short cuts: it has no uses or marks, and may leave more of its filter to the table.
CREATE OR REPLACE FUNCTION _plan(
    permit _permit, query text, mode text, model ranking, filter jsonb, among _key[], for_top_k boolean DEFAULT false
) RETURNS _plan
LANGUAGE plpgsql STABLE AS $$
DECLARE
    is_box boolean := mode IN ('web', 'instant');
    analyzer pgir._analyzer_settings;
    plan pgir._plan;
BEGIN
    IF query IS NULL THEN
        plan.model := model;
        plan.is_browsing := true;
        plan.needs_term := false;
        plan.rescores := false;
        RETURN @store@._restricted(permit, plan, filter, among, for_top_k);
    ELSIF mode = 'any' AND for_top_k THEN
        plan := @store@._terms_plan(permit, ROW(query, NULL, NULL, mode), model);
        IF (plan.scoring).terms IS NOT NULL AND NOT @store@._may_have_synonyms((plan.scoring).terms) THEN
            RETURN CASE WHEN filter IS NULL AND among IS NULL THEN plan
                        ELSE @store@._restricted(permit, plan, filter, among, for_top_k) END;
        END IF;
    END IF;

    query := CASE WHEN is_box THEN pgir._box_text(query) ELSE query END;
    analyzer := @store@._analysis(@store@._pins(permit, ARRAY[query]));
    IF is_box THEN
        plan.model := model;
        RETURN @store@._box_plan(permit, pgir._parse_box(query, mode, @store@._synonym_rules(), analyzer),
                                 @store@._restricted(permit, plan, filter, among, false), for_top_k, analyzer);
    END IF;
    RETURN @store@._restricted(permit, pgir._compiled(@store@._tree(permit, query, mode, analyzer), model),
                               filter, among, for_top_k);
END
$$;
