-- The analyzers by name, and the settings that the rest of this folder reads.
--
-- Analysis follows the textbook's steps, each in a file of its own:
--
--     markup          "<b>Wi-Fi</b> Caf&eacute;s"  ->  "Wi-Fi Cafés"
--     normalisation   lower case, and Unicode's normal form
--     words           wi, fi, cafés
--     extra_words     wifi
--     terms           wi, fi, cafe, wifi
--
-- documents.sql and queries.sql put the steps together. Three idioms recur:
--
-- * A one-line SQL function is inlined into its caller, where an index's analyzer is a constant. So its CASE
--   costs only the branch for that analyzer, and plain ASCII words never leave it. The rest goes to PL/pgSQL.
-- * PL/pgSQL copies a composite argument at each call, word lists and all. So what runs for each word takes
--   the settings one by one.
-- * OFFSET 0 keeps a subquery whole, so that a value is computed once and not again at each use.

CREATE OR REPLACE VIEW _stemmers AS
SELECT regexp_replace(dictname, '_stem$', '') COLLATE "default" AS language, oid AS stemmer FROM pg_ts_dict
WHERE dictnamespace = 'pg_catalog'::regnamespace AND (dictname LIKE '%\_stem' OR dictname = 'simple');

CREATE OR REPLACE VIEW analyzers AS
SELECT name, NULL::name AS owner, jsonb_build_object('language', name) AS definition
FROM (SELECT language FROM _stemmers UNION ALL SELECT 'han_bigram') AS built_in (name)
UNION ALL
SELECT name, owner, definition FROM _analyzers;
COMMENT ON VIEW analyzers IS 'Every analyzer. The built-in ones have no owner.';
GRANT SELECT ON analyzers, _stemmers TO PUBLIC;

CREATE OR REPLACE FUNCTION _definition_of(analyzer text) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    found jsonb := (SELECT definition FROM analyzers WHERE name = analyzer ORDER BY owner NULLS FIRST
                    LIMIT 1);
BEGIN
    IF found IS NULL THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('unknown analyzer %L', analyzer),
            HINT = (SELECT format('Choose one of: %s.', string_agg(name, ', ' ORDER BY name)) FROM analyzers);
    END IF;
    RETURN found;
END
$$;

-- The settings for a stored definition. "pins" is NULL, or {word: term} for words whose stem has changed.
CREATE OR REPLACE FUNCTION _analyzer_from(definition jsonb, pins jsonb) RETURNS _analyzer_settings
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    analyzer _analyzer_settings;
BEGIN
    analyzer.language := definition ->> 'language';
    analyzer.han_bigram := analyzer.language = 'han_bigram';
    analyzer.is_custom := definition ? 'fold_accents';
    analyzer.stemmer := (SELECT stemmer FROM _stemmers
                         WHERE language = analyzer.language AND (language <> 'simple' OR analyzer.is_custom));
    analyzer.folds := analyzer.stemmer IS NOT NULL AND definition -> 'fold_accents' IS DISTINCT FROM 'false';
    analyzer.fold_first := analyzer.folds AND analyzer.language = 'english';
    analyzer.html := coalesce(definition ->> 'markup' = 'html', false);
    analyzer.custom := definition -> 'custom';
    -- A definition with no word on markup is in the first format, which folded fewer letters.
    IF analyzer.is_custom AND NOT definition ? 'markup' AND NOT _is_ascii(analyzer.custom::text) THEN
        SELECT jsonb_object_agg(list.key, coalesce(refolded || list.value, list.value)) INTO analyzer.custom
        FROM jsonb_each(analyzer.custom) AS list,
             LATERAL (SELECT jsonb_object_agg(CASE WHEN analyzer.folds THEN _folded(key) ELSE replace(key, 'ς', 'σ') END,
                                              value) AS refolded
                      FROM jsonb_each(list.value) WHERE NOT _is_ascii(key)) AS folding;
    END IF;
    IF pins IS NOT NULL THEN
        analyzer.custom := coalesce(analyzer.custom, '{}') || jsonb_build_object('pins', pins);
    END IF;
    RETURN analyzer;
END
$$;
