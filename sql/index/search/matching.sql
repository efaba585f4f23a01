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

-- A plan's matches in two parts: the rows that the lists are sure of, and the keys that the table has passed.
CREATE OR REPLACE FUNCTION _sifted(permit _permit, plan _plan, OUT sure _rows, OUT passed _key[])
LANGUAGE plpgsql STABLE AS $$
DECLARE
    candidates pgir._rows := pgir._candidate_rows(plan);
BEGIN
    sure := candidates;
    passed := '{}';
    IF plan.filter IS NULL THEN
        RETURN;
    ELSIF plan.certain <> '[]' THEN
        candidates := @store@._found(permit, candidates);
    END IF;
    sure := pgir._within(candidates, plan.certain);
    candidates := pgir._within(candidates, pgir._complement(plan.certain));
    -- If the lists rule nothing out, the table finds the rows itself.
    passed := @store@._passing(plan.filter, CASE WHEN candidates IS NULL THEN NULL
                                                 ELSE @store@._keys(permit, candidates) END);
END
$$;

-- Exactly a plan's matches.
CREATE OR REPLACE FUNCTION _matching(permit _permit, plan _plan) RETURNS _rows
LANGUAGE plpgsql STABLE AS $$
DECLARE
    sifted record := @store@._sifted(permit, plan);
    rows pgir._rows := sifted.sure;
BEGIN
    IF cardinality(sifted.passed) > 0 THEN
        rows.selection := pgir._joined('or', ARRAY[coalesce(rows.selection, 'true'), pgir._holding_keys(sifted.passed)]);
    END IF;
    RETURN rows;
END
$$;

CREATE OR REPLACE FUNCTION _matching_keys(permit _permit, plan _plan) RETURNS _key[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    sifted record := @store@._sifted(permit, plan);
BEGIN
    RETURN @store@._keys(permit, sifted.sure) || sifted.passed;
END
$$;
