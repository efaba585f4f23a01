-- Every match of a plan, with no scoring.

-- The keys that pass a filter on the user's table, with the reader's rights and the table's own indexes:
-- out of "candidates" unless that is NULL, and no more than "most".
CREATE OR REPLACE FUNCTION _passing(filter jsonb, candidates _key[], most bigint DEFAULT NULL) RETURNS _key[]
LANGUAGE plpgsql STABLE
SET enable_seqscan = on SET enable_bitmapscan = on
AS $$
DECLARE
    passing KEY_TYPE[];
BEGIN
    EXECUTE format(
        'SELECT ARRAY(SELECT %s FROM %s AS r WHERE %s AND %s LIMIT $2)',
        @store@._key_of('r'), @store@._table(),
        CASE WHEN candidates IS NULL THEN 'true' ELSE @store@._key_among('r', '$1') END,
        pgir._condition(@store@._table(), filter))
    INTO passing USING candidates::KEY_TYPE[], most;
    RETURN passing;
END
$$;

-- The keys that match a plan. If the lists rule nothing out, the table finds the rows for a filter itself.
CREATE OR REPLACE FUNCTION _matching_keys(permit _permit, plan _plan) RETURNS _key[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    candidates pgir._rows := pgir._candidate_rows(plan);
BEGIN
    RETURN CASE WHEN plan.filter IS NULL THEN @store@._keys(permit, candidates)
                ELSE @store@._passing(plan.filter, @store@._keys_unless_all(permit, candidates)) END;
END
$$;

-- The same as rows.
CREATE OR REPLACE FUNCTION _matching(permit _permit, plan _plan) RETURNS _rows
LANGUAGE sql STABLE
RETURN CASE WHEN (plan).filter IS NULL THEN _candidate_rows(plan)
            ELSE ROW(_holding_keys(_matching_keys(permit, plan)), NULL)::_rows END;
