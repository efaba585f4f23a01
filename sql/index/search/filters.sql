-- Filters run on the user's table, with the reader's rights and the table's own indexes.

-- The keys that pass a filter: out of "candidates" unless that is NULL, and no more than "most".
CREATE OR REPLACE FUNCTION _passing(filter jsonb, candidates KEY_TYPE[], most bigint DEFAULT NULL)
RETURNS KEY_TYPE[]
LANGUAGE plpgsql STABLE
SET enable_seqscan = on SET enable_bitmapscan = on
AS $$
DECLARE
    passing KEY_TYPE[];
BEGIN
    EXECUTE format(
        'SELECT ARRAY(SELECT %1$I::KEY_TYPE FROM ONLY %2$s WHERE ($1 IS NULL OR %1$I::KEY_TYPE = ANY ($1))'
        ' AND %3$s LIMIT $2)',
        _key_column(), _table(), _condition(_table(), filter))
    INTO passing USING candidates, most;
    RETURN passing;
END
$$;
