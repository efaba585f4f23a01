-- Checking the index against its table, by analysing every row again, one at a time.

CREATE OR REPLACE VIEW _disagreements AS
WITH expected AS MATERIALIZED (SELECT id::_key, length, terms FROM _source, _analysed(fields)),
actual AS (
    SELECT id, min(length) AS length, count(*) AS postings, jsonb_object_agg(term, tf) AS terms,
           abs(min(square) - sum(_lnc_square(tf))) > 1e-6 AS wrong_square
    FROM _current_postings GROUP BY id
),
counts AS (
    SELECT key COLLATE "C" AS term, count(*) AS df, sum(value::int) AS cf
    FROM expected, jsonb_each(terms) GROUP BY 1
),
differing AS (
    SELECT id, expected.terms AS wanted, actual.terms AS got, postings
    FROM expected FULL JOIN actual USING (id)
    WHERE coalesce(expected.terms, '{}') <> coalesce(actual.terms, '{}') OR expected.length <> actual.length
       OR wrong_square OR postings > (SELECT count(*) FROM jsonb_object_keys(actual.terms))
)
SELECT 'posting' AS problem, id, term,
       CASE WHEN term IS NULL THEN 'the postings have a wrong length, or are repeated'
            ELSE format('tf is %s in the table, %s in the index',
                        coalesce(wanted ->> term, '0'), coalesce(got ->> term, '0')) END AS detail
FROM differing
LEFT JOIN jsonb_object_keys(coalesce(wanted, '{}') || coalesce(got, '{}')) AS term
       ON wanted -> term IS DISTINCT FROM got -> term
UNION ALL
SELECT 'document', id, NULL,
       format('length is %s in the table, %s in the index', expected.length,
              coalesce(stored.length::text, 'missing'))
FROM expected LEFT JOIN (SELECT id::_key, length FROM _current_documents) AS stored USING (id)
WHERE expected.length IS DISTINCT FROM stored.length
UNION ALL
SELECT 'term', NULL, term,
       format('(df, cf) is %s in the table, %s in the index', (counts.df, counts.cf), (stored.df, stored.cf))
FROM counts FULL JOIN _current_terms AS stored USING (term)
WHERE (counts.df, counts.cf) IS DISTINCT FROM (stored.df, stored.cf)
UNION ALL
SELECT 'totals', NULL, NULL,
       format('(documents, tokens) is %s in the table, %s in the index', (size, total), (documents, tokens))
FROM (SELECT count(*) AS size, coalesce(sum(length), 0) AS total FROM expected) AS summed, _current_totals
WHERE (size, total) <> (documents, tokens)
UNION ALL
SELECT 'table', NULL, NULL, 'it is unlogged, so a crash would empty it but not its index'
FROM pg_class WHERE oid = _table() AND relpersistence = 'u'
UNION ALL
SELECT 'trigger', NULL, NULL, format('%s of the 4 triggers are enabled', count(*))
FROM _triggers
WHERE enabled = 'A' OR enabled = 'O' AND NOT EXISTS (SELECT FROM pg_subscription_rel WHERE srrelid = _table())
HAVING count(*) <> 4;

CREATE OR REPLACE FUNCTION verify() RETURNS TABLE (problem text, id KEY_TYPE, term text, detail text)
LANGUAGE plpgsql
SET search_path FROM CURRENT SET row_security = off SET jit = off SET work_mem = '64MB'
AS $$
DECLARE
    forced boolean := _lift_forced_row_security(_table());
BEGIN
    RETURN QUERY SELECT d.problem, d.id::KEY_TYPE, d.term, d.detail FROM _reader, _disagreements AS d;
    PERFORM _force_row_security(_table()) WHERE forced;
END
$$;
COMMENT ON FUNCTION verify IS
    'A row for each disagreement between the index and its table; none when healthy. rebuild() mends them.';
