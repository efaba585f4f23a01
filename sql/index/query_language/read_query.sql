-- From a query's text to its parsed form, with this index's synonyms and words, and on to a request.

-- NULL if there are none. This and the next two are IMMUTABLE, so that plans hold their results and an index
-- without synonyms pays nothing. set_synonyms drops those plans.
CREATE OR REPLACE FUNCTION _synonym_rules() RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE SET search_path FROM CURRENT AS $$
DECLARE
    recorded jsonb;
BEGIN
    IF to_regprocedure(format('%s._synonyms()', _index())) IS NOT NULL THEN
        EXECUTE format('SELECT %s._synonyms()', _index()) INTO recorded;
    END IF;
    RETURN CASE WHEN recorded IS NULL OR recorded -> 'for' = _synonym_setting(_analyzer_definition())
                THEN nullif(recorded -> 'rules', 'null')
                ELSE _synonym_rules(recorded -> 'given', _analysis()) END;
END
$$;

CREATE OR REPLACE FUNCTION _uses_synonyms() RETURNS boolean
LANGUAGE plpgsql IMMUTABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN _synonym_rules() IS NOT NULL;
END
$$;

CREATE OR REPLACE FUNCTION _may_have_synonyms(terms text[]) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN _uses_synonyms() AND (_synonym_rules() -> 'starts') ?| terms;

CREATE OR REPLACE FUNCTION _uses_pairs() RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN false;

-- "reading" matters in mode instant; see _with_typing.
CREATE OR REPLACE FUNCTION _parsed_query(permit _permit, query text, mode text, reading text) RETURNS _parsed
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    read text := CASE WHEN mode IN ('web', 'instant') THEN pgir._box_text(query) ELSE query END;
    analyzer pgir._analyzer_settings := @store@._analysis(@store@._pins(permit, ARRAY[read]));
    parsed pgir._parsed;
BEGIN
    IF mode = 'query' THEN
        parsed := pgir._parse_query(read, CASE WHEN strpos(read, ':') > 0 THEN @store@._field_names() END,
                                    analyzer);
    ELSIF mode = 'web' THEN
        parsed := pgir._parse_web(read, analyzer);
    ELSE
        parsed := pgir._parse_words(read, NULL, mode <> 'any', mode = 'instant', analyzer);
    END IF;
    IF @store@._uses_synonyms() THEN
        parsed := pgir._with_synonyms(parsed, @store@._synonym_rules(), analyzer);
    END IF;
    IF mode = 'instant' THEN
        parsed := @store@._with_typing(permit, parsed, read, reading);
    ELSIF mode = 'query' AND read ~ '[*~]' THEN
        parsed := @store@._with_patterns(permit, parsed);
    END IF;
    RETURN parsed;
END
$$;

-- The posting lists narrow the documents down. Where they cannot decide (a phrase, a field, a spelling), the
-- request keeps the parsed query to check on the text.
CREATE OR REPLACE FUNCTION _query_request(permit _permit, query text, mode text, model ranking)
RETURNS _request
LANGUAGE plpgsql STABLE AS $$
DECLARE
    is_phrase boolean := query ^@ '"';
    word text;
    words text[];
    terms text[];
    signs text[];
    request pgir._request;
BEGIN
    IF (mode = 'query' OR mode = 'web' AND strpos(query, '+') = 0) AND octet_length(query) < 200
       AND query COLLATE "C" ~ pgir._simple_query_pattern() AND NOT @store@._needs_pins() THEN
        FOREACH word IN ARRAY string_to_array(lower(btrim(query, '"') COLLATE "C"), ' ') LOOP
            signs := array_append(signs, CASE WHEN word ^@ '-' THEN '-'
                                              WHEN word ^@ '+' OR is_phrase OR mode = 'web' THEN '+' END);
            word := ltrim(word, '+-');
            words := array_append(words, word);
            terms := array_append(terms, pgir._term(word, @store@._analysis()));
        END LOOP;
        IF NOT @store@._may_have_synonyms(terms) THEN
            request := pgir._simple_request(words, terms, signs, is_phrase, @store@._uses_pairs());
        END IF;
    END IF;
    IF request.terms IS NULL THEN
        request := pgir._request_for(@store@._parsed_query(permit, query, mode, 'whole'), model,
                                     @store@._uses_pairs());
    END IF;
    RETURN request;
END
$$;

-- The parsed query with the words of one text in the place of its term sets and wildcards. Mode instant
-- allows typos only if the text does not match without them.
CREATE OR REPLACE FUNCTION _parsed_for_text(permit _permit, query text, mode text, fields text[])
RETURNS _parsed
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    pinned pgir._analyzer_settings := @store@._pins(permit, fields);
    written jsonb := (
        SELECT jsonb_object_agg(word, pgir._term(ltrim(word, '+'), @store@._analysis(pinned)))
        FROM (SELECT DISTINCT word
              FROM pgir._placed_words(fields, @store@._analysis(), for_phrases => true)) AS words);
    reading text;
    parsed pgir._parsed;
BEGIN
    FOREACH reading IN ARRAY '{unfinished, corrected}'::text[] LOOP
        parsed := @store@._parsed_query(permit, query, mode, reading);
        parsed.steps := ARRAY(
            SELECT step FROM unnest(parsed.steps) AS step
            WHERE NOT pgir._is_open(step) AND NOT pgir._is_favourite(word)
            UNION ALL
            SELECT ROW(clause, side, place, size, value, key, weight)::pgir._step
            FROM unnest(parsed.steps) AS step, jsonb_each_text(written)
            WHERE pgir._is_open(step) AND pgir._fills(step, key, value, @store@._analysis()));
        EXIT WHEN mode <> 'instant';
        EXIT WHEN (pgir._verdict(parsed.tree, ARRAY(
            SELECT clause FROM unnest(parsed.steps) WHERE term IN (SELECT value FROM jsonb_each_text(written))
        ), NULL)).is_match;
    END LOOP;
    RETURN parsed;
END
$$;
