-- This index's synonyms.

-- NULL if there are none. This and the others are IMMUTABLE, so that plans hold their results and an index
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

CREATE OR REPLACE FUNCTION _may_have_synonyms(terms text[]) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN _synonym_rules() IS NOT NULL AND (_synonym_rules() -> 'starts') ?| terms;
