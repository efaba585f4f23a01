-- Reading the user's rows, with the reader's rights.
--
-- The public views carry branches that seldom run, for row-level security and for lookups by document.
-- The planner adds up their costs all the same, and above jit_above_cost spends seconds compiling.
-- Functions that declare a small cost keep that work out of its sight.

-- The same as its argument, but the planner takes it to hold for one row in two hundred.
CREATE OR REPLACE FUNCTION _seldom(fact boolean) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN nullif(fact, true) IS NULL;

-- A transaction that has not written cannot hold a hidden row's key, and is spared the fingerprints.
CREATE OR REPLACE FUNCTION _visible_keys() RETURNS TABLE (id _key, fingerprint bigint)
LANGUAGE plpgsql STABLE ROWS 100 SET jit = off AS $$
BEGIN
    IF pg_current_xact_id_if_assigned() IS NULL THEN
        RETURN QUERY SELECT _source.id::_key, NULL::bigint FROM _source;
    ELSE
        RETURN QUERY SELECT _source.id::_key, _fingerprint(fields) FROM _source;
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION _visible_documents() RETURNS SETOF text[]
LANGUAGE plpgsql STABLE ROWS 1 SET jit = off AS $$
BEGIN
    RETURN QUERY SELECT fields FROM _source;
END
$$;

CREATE OR REPLACE FUNCTION _spellings(fields text[]) RETURNS TABLE (word text, term text, weight int)
LANGUAGE plpgsql STABLE COST 1 ROWS 1 SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan
AS $$
BEGIN
    RETURN QUERY SELECT * FROM _occurrences(fields, _weights(), _analysis()) AS found
                 WHERE _is_spelling(found.word, found.term);
END
$$;

CREATE OR REPLACE FUNCTION _frequencies(bag jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE COST 1 SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN (SELECT jsonb_object_agg(term, df) FROM _reader_terms
            WHERE term = ANY (ARRAY(SELECT jsonb_object_keys(bag))));
END
$$;
