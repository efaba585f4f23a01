-- Plain words, as modes any and all and a search box have them.

-- Whether the analyzer needs a word's accents to stem it, and drops them only afterwards.
CREATE OR REPLACE FUNCTION _stems_with_accents(analyzer _analyzer_settings) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (analyzer).folds AND NOT (analyzer).fold_first;

-- A word's token: its term, or that of a stop word.
CREATE OR REPLACE FUNCTION _token_term(written text, analyzer _analyzer_settings) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN coalesce(_term(written, analyzer), _stop_term(written));

-- The words of a text, stop words and extra words included.
CREATE OR REPLACE FUNCTION _plain_words(query text, analyzer _analyzer_settings) RETURNS _word[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    longest_token CONSTANT int := 50;  -- pairing more words with their extra words would be quadratic
    chunk text;
    in_chunk text[];
    written text;
    extra text;
    word _word;
    words _word[] := '{}';
BEGIN
    FOREACH chunk IN ARRAY coalesce(_text_chunks(query, analyzer), '{}') LOOP
        in_chunk := array_remove(_query_chunk_words(chunk, analyzer), '');
        FOREACH written IN ARRAY in_chunk LOOP
            word := _word_of(ltrim(written), ARRAY[_token_term(written, analyzer)]);
            IF _is_extra(written) THEN
                CONTINUE WHEN _is_stop_word(word);
                word.kind := 'extra';
            ELSIF _is_extra(in_chunk[cardinality(in_chunk)]) AND cardinality(in_chunk) <= longest_token THEN
                FOREACH extra IN ARRAY in_chunk LOOP
                    IF _is_extra(extra) AND strpos(_plain(extra, analyzer), _plain(written, analyzer)) > 0 THEN
                        word.stand_ins := array_remove(word.stand_ins || _term(extra, analyzer), NULL);
                    END IF;
                END LOOP;
            END IF;
            words := array_append(words, word);
        END LOOP;
    END LOOP;
    RETURN words;
END
$$;

-- The tree for any of some words, or for all of them. It is NULL if they are all stop words.
CREATE OR REPLACE FUNCTION _words_tree(words _word[], needs_all boolean) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    word _word;
    tree jsonb;
    trees jsonb[];
    has_term boolean := false;
BEGIN
    FOREACH word IN ARRAY words LOOP
        IF NOT needs_all THEN
            word.stand_ins := NULL;
        END IF;
        tree := _tree_of(_phrase_of(ARRAY[word]));
        has_term := has_term OR NOT _is_stop_word(word);
        trees := array_append(trees, CASE WHEN _is_stop_word(word) THEN _node('ignore', ARRAY[tree])
                                          WHEN needs_all AND word.kind = 'extra' THEN _node('maybe', ARRAY[tree])
                                          ELSE tree END);
    END LOOP;
    RETURN CASE WHEN has_term THEN _node(CASE WHEN needs_all THEN 'and' ELSE 'or' END, trees) END;
END
$$;

-- Where accents alone tell a word from a stop word, as té from te, the index has this extra term for it.
CREATE OR REPLACE FUNCTION _accented_twin(written text, analyzer _analyzer_settings) RETURNS text
LANGUAGE sql STABLE
RETURN CASE WHEN _stems_with_accents(analyzer) THEN _term(' ' || _folded(written) || '_', analyzer) END;

-- Modes any and all. A query of only stop words asks for a field that is just those, as a name would be.
CREATE OR REPLACE FUNCTION _parse_plain(query text, needs_all boolean, analyzer _analyzer_settings) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    words _word[] := _plain_words(query, analyzer);
    tree jsonb := _words_tree(words, needs_all);
    name _leaf := _phrase_of(words);
    twin text;
BEGIN
    IF tree IS NOT NULL OR cardinality(words) = 0 THEN
        RETURN tree;
    ELSIF cardinality(words) = 1 THEN
        twin := _accented_twin(words[1].written, analyzer);
    END IF;
    name.is_whole_field := true;
    RETURN _node('or', ARRAY[
        _tree_of(name),
        CASE WHEN twin IS NOT NULL THEN _tree_of(_phrase_of(ARRAY[_word_of(words[1].written, ARRAY[twin])])) END]);
END
$$;

-- The distinct terms of a query, or of "terms" if it is those that are given, and what each weighs. This is the
-- short cut to a plan for mode any.
CREATE OR REPLACE FUNCTION _weighted_terms(
    query text, analyzer _analyzer_settings, model ranking, terms text[] DEFAULT NULL,
    weights float8[] DEFAULT NULL
) RETURNS TABLE (term text, weight float8)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT term, coalesce(sum(weight), _query_weight(model, count(*)))
    FROM (SELECT coalesce(given, _term(word, analyzer)) COLLATE "C" AS term, weight
          FROM (SELECT unnest(_words_of_query(query, analyzer)), unnest(terms), unnest(weights))
              AS words (word, given, weight)
          OFFSET 0) AS analysed
    WHERE term IS NOT NULL
    GROUP BY term;
END;
