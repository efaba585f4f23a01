-- Analyzers of the user's own.

-- The extra word that stands for the whole of a token, such as c++ or wifi, if it has one.
CREATE OR REPLACE FUNCTION _whole_word(written text, analyzer _analyzer_settings) RETURNS text
LANGUAGE sql STABLE
RETURN (SELECT ltrim(word)
        FROM unnest(_chunk_words(btrim(written), analyzer)) WITH ORDINALITY AS found (word, place)
        WHERE _is_extra(word) AND strpos(btrim(written), ' ') = 0
          AND regexp_replace(word COLLATE "C", '[' || _word_breaks(analyzer) || ']+', '', 'g')
              = array_to_string(_words(_lower(written, analyzer), analyzer), '')
        ORDER BY place LIMIT 1);

-- A word of a lemma table or synonym group, as the analyzer will meet it.
CREATE OR REPLACE FUNCTION _single_word(written text, analyzer _analyzer_settings) RETURNS text
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    words text[] := array_remove(_words(_lower(written, analyzer), analyzer), '');
    whole text := CASE WHEN NOT _is_bare(written, analyzer) THEN _whole_word(written, analyzer) END;
BEGIN
    IF whole IS NULL AND cardinality(words) IS DISTINCT FROM 1 THEN
        PERFORM _refuse(format('lemmas and synonyms must be single words, not %L', written));
    END IF;
    RETURN coalesce(whole, words[1]);
END
$$;

-- The words that an entry of a stop list drops: don't drops don, t and dont, but c++ does not drop c.
CREATE OR REPLACE FUNCTION _stopped_words(entry text, analyzer _analyzer_settings) RETURNS text[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    whole text := _whole_word(entry, analyzer);
BEGIN
    RETURN CASE WHEN whole ~ _symbol_pattern() THEN ARRAY[whole]
                ELSE array_remove(_words(_lower(entry, analyzer), analyzer) || whole, NULL) END;
END
$$;

-- {term: the term that stands for it}, from [[word, synonym, ...], ...] or {word: synonym or synonyms}.
CREATE OR REPLACE FUNCTION _synonym_terms(synonyms jsonb, analyzer _analyzer_settings) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    alike record;
    members text[];
    chosen jsonb := '{}';
    apart jsonb[] := '{}';
BEGIN
    FOR alike IN
        WITH groups AS (
            SELECT jsonb_array_elements(synonyms) WHERE jsonb_typeof(synonyms) = 'array'
            UNION ALL
            SELECT CASE jsonb_typeof(value) WHEN 'array' THEN to_jsonb(key) || value ELSE value
                   || to_jsonb(key) END
            FROM jsonb_each(CASE WHEN jsonb_typeof(synonyms) <> 'array' THEN synonyms END)
        )
        SELECT array_agg(term ORDER BY place) AS terms, max(uses) > 1 AS overlaps_others,
               min(written) FILTER (WHERE term IS NULL) AS stop_word
        FROM (SELECT *, count(*) OVER (PARTITION BY term) AS uses
              FROM (SELECT number, place, written, _term(word, analyzer) AS term
                    FROM (SELECT row_number() OVER () AS number, * FROM groups) AS numbered (number, words),
                         jsonb_array_elements_text(words) WITH ORDINALITY AS listed (written, place),
                         _single_word(written, analyzer) AS word
                    WHERE jsonb_typeof(words) = 'array'
                       OR _refuse(format('a group of synonyms must be a list of words, not %s', words))
                   ) AS analysed) AS counted
        GROUP BY number ORDER BY number
    LOOP
        IF alike.stop_word IS NOT NULL THEN
            PERFORM _refuse(format('the stop word %L cannot be a synonym', alike.stop_word));
        END IF;
        -- Groups that share a word are one group.
        members := ARRAY(SELECT chosen ->> term FROM unnest(alike.terms) AS term WHERE chosen ? term);
        members := members || alike.terms
                   || ARRAY(SELECT key FROM jsonb_each_text(chosen) WHERE members <> '{}'
                            AND value = ANY (members));
        apart := array_append(apart,
                              jsonb_object(members, array_fill(members[1], ARRAY[cardinality(members)])));
        IF alike.overlaps_others THEN
            chosen := chosen || apart[cardinality(apart)];
        END IF;
    END LOOP;
    RETURN coalesce((SELECT jsonb_object_agg(key, value) FROM unnest(apart) AS one, jsonb_each(one)), '{}')
        || chosen;
END
$$;

CREATE OR REPLACE FUNCTION create_analyzer(
    name text, language text DEFAULT 'english', stop_words text[] DEFAULT NULL,
    fold_accents boolean DEFAULT true, synonyms jsonb DEFAULT NULL, lemmas jsonb DEFAULT NULL,
    markup text DEFAULT NULL
) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    definition jsonb := jsonb_build_object(
        'language', coalesce(language, 'simple'), 'fold_accents', fold_accents, 'markup', markup,
        'custom', '{}'::jsonb);
    analyzer _analyzer_settings := _analyzer_from(definition, NULL);
BEGIN
    IF (name <> '') IS NOT TRUE THEN
        PERFORM _refuse('an analyzer needs a name');
    ELSIF EXISTS (SELECT FROM analyzers AS a WHERE a.name = create_analyzer.name) THEN
        RAISE duplicate_object USING
            MESSAGE = format('analyzer %L already exists', name),
            HINT = 'To change it, call pgir.drop_analyzer first.';
    ELSIF analyzer.stemmer IS NULL THEN
        PERFORM _refuse(format('unknown language %L', language), (
            SELECT format('Choose one of: %s.', string_agg(s.language, ', ' ORDER BY s.language))
            FROM _stemmers AS s));
    ELSIF markup <> 'html' THEN
        PERFORM _refuse(format('unknown markup %L', markup), 'Write ''html'', or leave it out.');
    ELSIF jsonb_typeof(lemmas) <> 'object' OR jsonb_typeof(synonyms) NOT IN ('object', 'array') THEN
        PERFORM _refuse('lemmas must be a JSON object, and synonyms an object or a list of groups',
                        'For example: lemmas => ''{"mice": "mouse"}'', synonyms => ''[["car", "auto"]]''.');
    END IF;

    analyzer.custom := jsonb_strip_nulls(jsonb_build_object(
        'stop_words', (SELECT coalesce(jsonb_object_agg(_plain(word, analyzer), true), '{}')
                       FROM unnest(stop_words) AS entry, unnest(_stopped_words(entry, analyzer)) AS word
                       HAVING stop_words IS NOT NULL),
        'lemmas', (SELECT jsonb_object_agg(_plain(word, analyzer), _single_word(value, analyzer))
                   FROM jsonb_each_text(lemmas), _single_word(key, analyzer) AS word)));
    analyzer.custom := analyzer.custom || jsonb_build_object('synonyms', _synonym_terms(synonyms, analyzer));
    INSERT INTO _analyzers (name, definition) VALUES (name,
                                                      jsonb_set(definition, '{custom}', analyzer.custom));
END
$$;
COMMENT ON FUNCTION create_analyzer
    IS 'Defines an analyzer: a language, stop words, accents, synonyms, lemmas and markup.';

CREATE OR REPLACE FUNCTION drop_analyzer(name text, if_exists boolean DEFAULT false) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    users text := (SELECT string_agg(i.name, ', ') FROM indexes AS i WHERE analyzer = drop_analyzer.name);
BEGIN
    IF users IS NOT NULL THEN
        RAISE dependent_objects_still_exist USING
            MESSAGE = format('analyzer %L is in use by: %s', name, users), HINT = 'Drop those indexes first.';
    END IF;
    DELETE FROM _analyzers AS a WHERE a.name = drop_analyzer.name;
    IF NOT FOUND AND (NOT if_exists
                      OR EXISTS (SELECT FROM analyzers AS a WHERE a.name = drop_analyzer.name)) THEN
        PERFORM _definition_of(name);
        RAISE insufficient_privilege USING MESSAGE = format('only the owner of analyzer %L can drop it',
                                                            name);
    END IF;
END
$$;
COMMENT ON FUNCTION drop_analyzer IS 'Removes an analyzer that no index uses.';
