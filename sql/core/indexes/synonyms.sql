-- An index's synonyms are recorded in its own schema, where they outlast its stores. They are in a table, since
-- anyone can read a function's text. The function _synonyms() names the row that is in force.

-- What rules were worked out for. Under another analyzer, stemmer or format they must be made again.
CREATE OR REPLACE FUNCTION _synonym_setting(definition jsonb) RETURNS jsonb
LANGUAGE sql STABLE
RETURN jsonb_build_array(_digest(definition::text), current_setting('server_version_num')::int / 10000,
                         _index_format());

CREATE OR REPLACE FUNCTION _check_may_search(index_schema regnamespace) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    source regclass := (_index_at(index_schema)).source;
BEGIN
    IF has_any_column_privilege(source, 'SELECT') THEN
        RETURN _check_schema_usage(source);
    END IF;
    RAISE insufficient_privilege USING MESSAGE = format('permission denied for index %s', index_schema);
END
$$;

-- NULL, as after a restore of the schema alone; or an error, if the row is only too new for the snapshot.
CREATE OR REPLACE FUNCTION _missing_synonyms(set_by xid8) RETURNS jsonb
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    IF NOT _reads_committed() AND _ended_after_snapshot(set_by) THEN
        RAISE serialization_failure USING
            MESSAGE = 'the synonyms have changed since this transaction began', HINT = 'Run the transaction again.';
    END IF;
    RETURN NULL;
END
$$;

CREATE OR REPLACE FUNCTION _record_synonyms(index _index_schemas, recorded jsonb) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM _record(index, '_synonyms()', format(
        'RETURNS jsonb LANGUAGE sql RETURN coalesce('
        '(SELECT recorded FROM %I._synonym_sets WHERE set_by = %2$L LIMIT 1), _missing_synonyms(%2$L))',
        index.name, pg_current_xact_id()));
    EXECUTE format('DELETE FROM %I._synonym_sets WHERE true', index.name);
    EXECUTE format('INSERT INTO %I._synonym_sets VALUES (pg_current_xact_id(), $1)', index.name) USING recorded;
END
$$;

-- Every index has the table, so that a dump of the data alone, or a publication, finds it at the other end.
CREATE OR REPLACE FUNCTION _make_synonym_table(index_schema regnamespace) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    settled oid[];
    former jsonb;  -- format 0002 has them in the function's text
BEGIN
    IF to_regclass(index_schema || '._synonym_sets') IS NOT NULL THEN
        RETURN;
    END IF;
    settled := _objects_in(index_schema);
    former := _ask(index_schema, '_synonyms');
    EXECUTE format($sql$
        CREATE TABLE %1$s._synonym_sets (set_by xid8 NOT NULL, recorded jsonb NOT NULL);
        ALTER TABLE %1$s._synonym_sets ENABLE ROW LEVEL SECURITY, REPLICA IDENTITY FULL, OWNER TO %2$s;
        CREATE POLICY for_readers ON %1$s._synonym_sets FOR SELECT USING ((SELECT _check_may_search(%1$L)));
        $sql$, index_schema, (SELECT nspowner::regrole FROM pg_namespace WHERE oid = index_schema));
    PERFORM _grant_by_rule(index_schema, settled);
    PERFORM _record_synonyms(_index_at(index_schema), former) WHERE former IS NOT NULL;
END
$$;

CREATE OR REPLACE FUNCTION set_synonyms(name text, synonyms jsonb) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET standard_conforming_strings = on AS $$
DECLARE
    index _index_schemas := _own_index(name, 'set the synonyms of');
    definition jsonb;
    analyzer _analyzer_settings;
    wrong jsonb;
    giver regprocedure;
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
    PERFORM _make_synonym_table(index.schema);
    PERFORM _record_synonyms(index, jsonb_build_object(
        'given', synonyms, 'for', _synonym_setting(definition), 'rules', _synonym_rules(synonyms, analyzer)));
    -- Cached plans hold the old rules as constants. Altering the functions that gave them drops those plans.
    FOR giver IN SELECT oid FROM _stores JOIN pg_proc ON oid = ANY (_members(store, 'pg_proc'))
                 WHERE schema = index.schema AND proname ~ 'synonym' AND provolatile = 'i' LOOP
        EXECUTE format('ALTER FUNCTION %s IMMUTABLE', giver);
    END LOOP;
END
$$;
COMMENT ON FUNCTION set_synonyms
    IS 'Replaces the synonyms that an index applies to queries. It needs no rebuild.';

CREATE OR REPLACE FUNCTION synonyms(name text) RETURNS jsonb
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    getter regprocedure := to_regprocedure(
        format('%I._synonyms()', (_own_index(name, 'read the synonyms of')).name));
    recorded jsonb;
BEGIN
    IF getter IS NOT NULL THEN
        EXECUTE format('SELECT %s', getter) INTO recorded;
    END IF;
    RETURN coalesce(recorded -> 'given', '[]');
END
$$;
COMMENT ON FUNCTION synonyms IS 'For an index''s owner: its synonyms, as set_synonyms was given them.';
