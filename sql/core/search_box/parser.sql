-- Reading what was typed into a search box, which has no syntax to get wrong.

SELECT _define_type('_search_box', $$
    words      _word[],  -- in order, with those of its phrases, but not of its exclusions
    required   int[],    -- the numbers of those that a match should have, and that may be guessed at or dropped
    unfinished int,      -- the number of a word that is still being typed
    is_instant boolean,
    exact      jsonb,    -- the tree of its phrases, exclusions and ORs, which are never loosened
    uses       _use[]    -- the ways in which a row can have each word
$$);

-- What is read of such a text. Nobody types more, and it must not be refused.
CREATE OR REPLACE FUNCTION _box_text(query text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN left(query, 2000);

CREATE OR REPLACE FUNCTION _most_box_words() RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 50;

-- What it counts for that a row has a word in one of these ways.
CREATE OR REPLACE FUNCTION _credit(way text) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE way WHEN 'as typed' THEN 1 WHEN 'unfinished' THEN 0.8 WHEN 'guessed' THEN 0.6 WHEN 'stop word' THEN 0.5 END;

-- The use for having a box's word as "leaf", which scores by "term". All of a word's ways share one rarity, so that a
-- rare spelling is not taken for a better match.
CREATE OR REPLACE FUNCTION _box_use(number int, leaf _leaf, term text, weight float8) RETURNS _use
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ROW(number, NULL, NULL, term, weight, NULL, true, NULL, leaf, NULL)::_use;

-- The same for some terms in a row, which score by the longest. "spellings" are how they were typed, if they were.
CREATE OR REPLACE FUNCTION _stand_in(number int, terms text[], weight float8, spellings text[] DEFAULT NULL)
RETURNS _use
LANGUAGE plpgsql IMMUTABLE SET search_path FROM CURRENT AS $$
DECLARE
    term text;
    longest text;
    words _word[] := '{}';
BEGIN
    FOREACH term IN ARRAY terms LOOP
        words := words || _word_of(spellings[cardinality(words) + 1], ARRAY[term]);
        IF longest IS NULL OR _is_stop_term(longest) OR length(term) > length(longest) AND NOT _is_stop_term(term) THEN
            longest := term;
        END IF;
    END LOOP;
    RETURN _box_use(number, _phrase_of(nullif(words, '{}')), longest, weight);
END
$$;

-- The terms in a row by which a row has a synonym. A name with a sign, such as C++, is its whole token.
CREATE OR REPLACE FUNCTION _synonym_phrase(synonym text, analyzer _analyzer_settings) RETURNS text[]
LANGUAGE sql STABLE
RETURN CASE WHEN _whole_word(synonym, analyzer) COLLATE "C" ~ _symbol_pattern()
            THEN ARRAY[_term(_whole_word(synonym, analyzer), analyzer)]
            ELSE ARRAY(SELECT terms[1] FROM unnest(_literal_words(synonym, analyzer)) WHERE terms IS NOT NULL) END;

-- The tree for a phrase or an exclusion. In a search box, each word of a phrase has its own synonyms too.
CREATE OR REPLACE FUNCTION _quoted_tree(phrase text, synonyms jsonb, analyzer _analyzer_settings) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    words _word[] := _literal_words(phrase, analyzer);
BEGIN
    FOR number IN 1 .. cardinality(words) LOOP
        CONTINUE WHEN synonyms #> ARRAY['rules', words[number].terms[1]] IS NULL;
        words[number].terms := words[number].terms || ARRAY(
            SELECT terms[1]
            FROM unnest(_strings(synonyms #> ARRAY['rules', words[number].terms[1]])) AS synonym,
                 _synonym_phrase(synonym, analyzer) AS terms
            WHERE cardinality(terms) = 1);
    END LOOP;
    RETURN _with_whole_tokens(_phrase_tree(words, NULL), phrase, NULL, analyzer);
END
$$;

-- Mode web: its words, whether each stands free, and the tree of the rest. OR joins the two parts beside it, so
-- "a b OR c" needs a, and b or c.
CREATE OR REPLACE FUNCTION _parse_web(
    query text, synonyms jsonb, analyzer _analyzer_settings, OUT words _word[], OUT is_free boolean[], OUT exact jsonb
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET standard_conforming_strings = on AS $$
DECLARE
    tokens text[] := ARRAY(SELECT (regexp_matches(_with_plain_quotes(query) COLLATE "C",
                                                  '(?:(?<!\S)-)?"[^"]*"|[^\s"]+', 'g'))[1]);
    follows_or boolean := false;
    precedes_or boolean;
    is_excluded boolean;
    token text;
    own_words _word[];
    words_read int := 0;
    tree jsonb;
    alternatives jsonb[];
    parts jsonb[];
BEGIN
    words := '{}';
    FOR at IN 1 .. cardinality(tokens) LOOP
        EXIT WHEN words_read >= _most_box_words();
        IF precedes_or THEN
            precedes_or := false;
            follows_or := true;
            CONTINUE;
        END IF;
        precedes_or := at + 1 < cardinality(tokens) AND tokens[at + 1] = 'OR';
        is_excluded := tokens[at] COLLATE "C" ~ ('^-(?:"|[^' || _punctuation() || '])');
        token := substr(tokens[at], 1 + is_excluded::int);
        own_words := _plain_words(token, analyzer);
        words_read := words_read + cardinality(own_words);

        -- As in the query language, a stop word excludes only in quotes.
        tree := CASE WHEN token ^@ '"' OR is_excluded AND _words_tree(own_words, true) IS NOT NULL
                         THEN _quoted_tree(btrim(token, '"'), synonyms, analyzer)
                     WHEN follows_or OR precedes_or THEN _words_tree(own_words, true) END;
        IF is_excluded THEN
            tree := _node('not', ARRAY[tree]);
        ELSE
            words := words || own_words;
            is_free := is_free || array_fill(tree IS NULL, ARRAY[cardinality(own_words)]);
        END IF;
        alternatives := array_append(alternatives, _tree_with_synonyms(tree, synonyms, analyzer));
        IF NOT precedes_or THEN
            parts := array_append(parts, _node('or', alternatives));
            alternatives := NULL;
        END IF;
        follows_or := false;
    END LOOP;
    exact := _node('and', parts);
END
$$;

-- A box's words as they were typed, each with the whole tokens that it is a part of, and with its synonyms.
CREATE OR REPLACE FUNCTION _parse_box(query text, mode text, synonyms jsonb, analyzer _analyzer_settings)
RETURNS _search_box
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    typed _word[];
    is_free boolean[];
    box _search_box;
    word _word;
    use _use;
    has_terms boolean;
    keys text[];
    rule record;
    other text;
    seen text[] := '{}';
    required text[] := '{}';
    n int := 0;
BEGIN
    IF mode = 'web' AND query ~ '["“”„]|-|OR' THEN
        SELECT * INTO typed, is_free, box.exact FROM _parse_web(query, synonyms, analyzer);
    ELSE
        typed := _plain_words(query, analyzer);
    END IF;
    has_terms := NOT _is_stop_term((_key_terms(typed))[1]);
    box.is_instant := mode = 'instant';
    IF box.is_instant AND query !~ '[[:space:]]$' AND cardinality(typed) <= _most_box_words() THEN
        box.unfinished := cardinality(typed) - (SELECT count(*) FROM unnest(typed) WHERE kind = 'extra');
    END IF;
    typed := typed[:_most_box_words()];
    FOREACH word IN ARRAY typed LOOP
        keys := keys || CASE WHEN has_terms AND _is_stop_word(word) THEN '' ELSE word.terms[1] END;
    END LOOP;

    box.words := '{}';
    box.required := '{}';
    box.uses := '{}';
    rule := _longest_rule('{}', 0, NULL);
    FOR place IN 1 .. cardinality(typed) LOOP
        word := typed[place];
        IF place > rule.last AND synonyms IS NOT NULL THEN
            rule := _longest_rule(keys, place, synonyms);
        END IF;
        CONTINUE WHEN word.kind = 'extra';
        n := n + 1;
        box.words := box.words || word;

        -- Stop words are required only where there are no others, and a repeated word counts once.
        use := _stand_in(n, word.terms, _credit(CASE WHEN keys[place] = '' THEN 'stop word' ELSE 'as typed' END),
                         ARRAY[word.written]);
        use.written := word.written;
        IF keys[place] <> '' AND is_free[place] IS NOT FALSE AND (use.term <> ALL (required) OR n = box.unfinished) THEN
            box.required := box.required || n;
            required := required || use.term;
        END IF;
        use.term := CASE WHEN use.term <> ALL (seen) OR n = box.unfinished THEN use.term END;
        seen := seen || word.terms;
        box.uses := box.uses || use;
        FOREACH other IN ARRAY array_remove(word.stand_ins || CASE
            WHEN NOT has_terms THEN _accented_twin(word.written, analyzer) END, NULL)
        LOOP
            box.uses := box.uses || _stand_in(n, ARRAY[other], _credit('as typed'));
        END LOOP;
        FOREACH other IN ARRAY coalesce(rule.alternatives, '{}') LOOP
            box.uses := box.uses || _stand_in(n, _synonym_phrase(other, analyzer), _credit('as typed'));
        END LOOP;
    END LOOP;
    box.unfinished := nullif(box.unfinished, 0);
    RETURN box;
END
$$;
