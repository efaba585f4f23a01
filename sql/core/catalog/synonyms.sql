-- An index's synonyms are recorded in its own schema, where they outlast its stores.

-- What rules were worked out for. Under another analyzer, stemmer or format they must be made again.
CREATE OR REPLACE FUNCTION _synonym_setting(definition jsonb) RETURNS jsonb
LANGUAGE sql STABLE
RETURN jsonb_build_array(_digest(definition::text), current_setting('server_version_num')::int / 10000,
                         _index_format());

CREATE OR REPLACE FUNCTION set_synonyms(name text, synonyms jsonb) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET standard_conforming_strings = on AS $$
DECLARE
    index _index_schemas := _own_index(name, 'set the synonyms of');
    definition jsonb;
    analyzer _analyzer_settings;
    wrong jsonb;
    each_store regnamespace;
BEGIN
    EXECUTE format('SELECT %s._analyzer_definition()', index.store::regnamespace) INTO definition;
    analyzer := _analyzer_from(definition, NULL);
    IF (SELECT count(*) FROM (SELECT FROM _synonym_pairs(synonyms) LIMIT 500001) AS pairs) > 500000 THEN
        PERFORM _refuse_as_too_large('the limit is 500,000 pairs of synonyms',
                                     'A group of n makes n * n. An object, which goes one way, makes fewer.');
    END IF;
    SELECT written INTO wrong
    FROM (SELECT DISTINCT unnest(ARRAY[written, alternative]) AS written FROM _synonym_pairs(synonyms))
        AS given
    WHERE _synonym_key(written, analyzer) = '{}' LIMIT 1;
    IF FOUND THEN
        PERFORM _refuse(format('a synonym must be text with a word in it, of at most 200 characters, not %s',
                               left(wrong::text, 220)));
    END IF;
    PERFORM _record(index, '_synonyms()', format(
        'RETURNS jsonb LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog RETURN %L::jsonb',
        jsonb_build_object('given', synonyms, 'for', _synonym_setting(definition),
                           'rules', _synonym_rules(synonyms, analyzer))));
    -- Cached plans hold the old rules as constants. Altering the functions that gave them drops those plans.
    FOR each_store IN SELECT store FROM _stores WHERE schema = index.schema AND store <> schema LOOP
        EXECUTE format('ALTER FUNCTION %1$s._synonym_rules IMMUTABLE;'
                       ' ALTER FUNCTION %1$s._may_have_synonyms IMMUTABLE', each_store);
    END LOOP;
END
$$;
COMMENT ON FUNCTION set_synonyms
    IS 'Replaces the synonyms that an index applies to queries. It needs no rebuild.';

CREATE OR REPLACE FUNCTION synonyms(name text) RETURNS jsonb
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    RETURN coalesce(_ask((_own_index(name, 'read the synonyms of')).schema, '_synonyms') -> 'given', '[]');
END
$$;
COMMENT ON FUNCTION synonyms IS 'For an index''s owner: its synonyms, as set_synonyms was given them.';
