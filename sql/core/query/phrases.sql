-- From the text of a phrase to its leaf.

-- A phrase's words are the tokens that a document with that text would have stored.
CREATE OR REPLACE FUNCTION _literal_words(phrase text, analyzer _analyzer_settings) RETURNS _word[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    chunk text;
    written text COLLATE "C";
    word _word;
    words _word[] := '{}';
BEGIN
    FOREACH chunk IN ARRAY coalesce(_text_chunks(phrase, analyzer), '{}') LOOP
        FOREACH written IN ARRAY _chunk_words(chunk, analyzer) LOOP
            CONTINUE WHEN ascii(written) <= ascii(' ');  -- nothing, a break, or an extra word
            word := _word_of(ltrim(written, '!'),
                             ARRAY[CASE WHEN _is_filler(written) THEN written ELSE _token_term(written, analyzer) END]);
            IF length(word.written) = 1 AND _makes_bigrams(analyzer) AND word.written ~ ('[' || _unspaced() || ']') THEN
                word.kind := CASE WHEN _is_stop_term(word.terms[1]) THEN 'filler' ELSE 'character' END;
                -- han_bigram has no lists for the characters inside a run.
                word.terms := CASE WHEN word.kind = 'character' AND NOT analyzer.han_bigram THEN word.terms END;
            END IF;
            words := array_append(words, word);
        END LOOP;
    END LOOP;
    RETURN words;
END
$$;

-- The same for an operand of the query language, whose words may have * or ~.
CREATE OR REPLACE FUNCTION _operand_words(operand text, analyzer _analyzer_settings) RETURNS _word[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    unspaced text;
    pattern text;
    pieces text[];
    word _word;
    words _word[];
BEGIN
    IF translate(operand, '*~', '') = operand THEN
        RETURN _literal_words(operand, analyzer);
    END IF;
    operand := _normalised(operand, analyzer);
    IF _makes_bigrams(analyzer) THEN
        -- Characters match anywhere in a run, so * beside one adds nothing.
        unspaced := _unspaced();
        operand := regexp_replace(operand COLLATE "C", format('(?<=[%1$s])[*~]+|[*]+(?=[%1$s])', unspaced), ' ', 'g');
    END IF;
    pattern := replace('W*[*](?:W|[*])*|W+~[0-2]?(?!W)', 'W', concat('[^', _word_breaks(analyzer), unspaced, ']'));
    pieces := regexp_split_to_array(operand COLLATE "C", pattern);
    words := _literal_words(pieces[1], analyzer);
    FOR word.written IN SELECT _plain((regexp_matches(operand COLLATE "C", pattern, 'g'))[1], analyzer) LOOP
        word.kind := CASE WHEN strpos(word.written, '*') > 0 THEN 'wildcard' ELSE 'fuzzy' END;
        pieces := pieces[2:];
        words := words || word || _literal_words(pieces[1], analyzer);
    END LOOP;
    RETURN words;
END
$$;

-- NULL if there are no words. A last filler says nothing that the bigram before it has not.
CREATE OR REPLACE FUNCTION _phrase_tree(words _word[], field int) RETURNS jsonb
LANGUAGE sql STABLE
RETURN CASE WHEN cardinality(words) > 1 AND words[cardinality(words)].kind = 'filler'
                THEN _tree_of(_phrase_of(trim_array(words, 1), field))
            WHEN cardinality(words) > 0 THEN _tree_of(_phrase_of(words, field)) END;

CREATE OR REPLACE FUNCTION _proximity_tree(one _word[], other _word[], field int, distance int) RETURNS jsonb
LANGUAGE sql STABLE
RETURN CASE WHEN cardinality(one) = 0 OR cardinality(other) = 0 THEN _phrase_tree(one || other, field)
            ELSE _tree_of(ROW(one || other, field, NULL, distance, cardinality(one) + 1)::_leaf) END;

-- Adds a phrase's whole tokens to its tree. A name with a sign, such as C++, must be there as well as its
-- words. A lone compound, such as Wi-Fi, may be there in their place.
CREATE OR REPLACE FUNCTION _with_whole_tokens(tree jsonb, phrase text, field int, analyzer _analyzer_settings)
RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    compound text;
    required jsonb[];
    alternatives jsonb[];
BEGIN
    IF analyzer.stemmer IS NULL OR _is_bare(phrase, analyzer) THEN
        RETURN tree;
    END IF;
    compound := _whole_word(phrase, analyzer);
    SELECT array_agg(leaf) FILTER (WHERE has_sign), array_agg(leaf) FILTER (WHERE NOT has_sign)
    INTO required, alternatives
    FROM (SELECT form, form COLLATE "C" ~ ('^(?:' || _symbol_pattern() || ')$')
          FROM _whole_forms(_spaced(_lower(phrase, analyzer)), analyzer.language, in_query => true) AS form
          UNION ALL
          SELECT emoji, true FROM _emoji(phrase) AS emoji) AS forms (form, has_sign),
         _term(form, analyzer) AS term,
         _phrase_tree(ARRAY[_word_of(form, ARRAY[term])], field) AS leaf
    WHERE term IS NOT NULL AND (has_sign OR form = compound);
    RETURN _node('and', array_prepend(_node('or', array_prepend(tree, alternatives)), required));
END
$$;

-- The tree for some words in a row, in which no sign is an operator.
CREATE OR REPLACE FUNCTION _literal_tree(phrase text, field int, analyzer _analyzer_settings) RETURNS jsonb
LANGUAGE sql STABLE
RETURN _with_whole_tokens(_phrase_tree(_literal_words(phrase, analyzer), field), phrase, field, analyzer);
