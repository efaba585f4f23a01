-- Checking the index against its table, by analysing every row again, one at a time.

CREATE OR REPLACE VIEW _disagreements AS
WITH expected AS MATERIALIZED (
    SELECT id::_key, length, squared_norm, attributes,
           (SELECT coalesce(jsonb_object_agg(term, tf), '{}') FROM _bag_entries(bag)) AS terms
    FROM _source_rows,
         _analysed(fields, attributes, CASE WHEN _needs_pins() THEN _pinned_analysis(fields) END)
),
actual AS (
    SELECT id, count(*) AS postings, jsonb_object_agg(term, tf) AS terms FROM _current_postings GROUP BY id
),
counts AS (
    SELECT key COLLATE "C" AS term, count(*) AS df, sum(_cf_share(key, value::int, length)) AS cf
    FROM expected, jsonb_each(terms) GROUP BY 1
),
differing AS (
    SELECT id, expected.terms AS wanted, actual.terms AS got
    FROM expected FULL JOIN actual USING (id)
    WHERE coalesce(expected.terms, '{}') <> coalesce(actual.terms, '{}')
       OR postings > (SELECT count(*) FROM jsonb_object_keys(actual.terms))
)
SELECT 'posting' AS problem, id, term,
       CASE WHEN term IS NULL THEN 'a posting is repeated'
            ELSE format('tf is %s in the table, %s in the index',
                        coalesce(wanted ->> term, '0'), coalesce(got ->> term, '0')) END AS detail
FROM differing
LEFT JOIN jsonb_object_keys(coalesce(wanted, '{}') || coalesce(got, '{}')) AS term
       ON wanted -> term IS DISTINCT FROM got -> term
UNION ALL
SELECT 'document', id, NULL, CASE
           WHEN expected.length = stored.length THEN 'its norm, its attributes or its slot is wrong'
           ELSE format('length is %s in the table, %s in the index',
                       coalesce(expected.length::text, 'missing'),
                       coalesce(stored.length::text, 'missing')) END
FROM expected FULL JOIN _current_documents AS stored USING (id)
WHERE expected.length IS DISTINCT FROM stored.length OR expected.attributes <> stored.attributes
   OR abs(expected.squared_norm - stored.squared_norm) > 1e-6
   OR slot >= 0 AND _length_at(slot) <> stored.length
UNION ALL
SELECT 'term', NULL, term,
       format('(df, cf) is %s in the table, %s in the index', (counts.df, counts.cf), (stored.df, stored.cf))
FROM counts FULL JOIN _current_terms AS stored USING (term)
WHERE (counts.df, counts.cf) IS DISTINCT FROM (stored.df, stored.cf)
UNION ALL
SELECT 'totals', NULL, NULL,
       format('(documents, tokens) is %s in the table, %s in the index', (size, total), (documents, tokens))
FROM (SELECT count(*) AS size, coalesce(sum(length), 0) AS total FROM expected) AS summed,
     (SELECT sum(documents) AS documents, sum(tokens) AS tokens
      FROM unnest(_parts()) AS part, _part_totals(part)) AS stored
WHERE (size, total) <> (documents, tokens);

CREATE OR REPLACE FUNCTION verify() RETURNS TABLE (problem text, id KEY_TYPE, term text, detail text)
LANGUAGE plpgsql
SET search_path FROM CURRENT SET row_security = off SET jit = off SET work_mem = '64MB'
AS $$
DECLARE
    forced boolean := _lift_forced_row_security(_table());
BEGIN
    PERFORM _lock_source();
    RETURN QUERY SELECT kind, NULL::KEY_TYPE, NULL::text, cause FROM _fault('@store@'::regnamespace);
    IF to_regclass('_disagreements') IS NULL THEN
        PERFORM _force_row_security(_table()) WHERE forced;
        RETURN;  -- it went with a dropped column
    END IF;
    RETURN QUERY SELECT 'partition', NULL::KEY_TYPE, NULL::text,
                        format('%s has yet to be read by maintain()', leaf)
                 FROM (SELECT * FROM _leaves WHERE NOT is_tracked OFFSET 0) AS untracked
                 WHERE pg_relation_size(leaf) > 0 AND NOT _holds_rows_of(part, leaf);
    IF FOUND THEN
        PERFORM _force_row_security(_table()) WHERE forced;
        RETURN;
    END IF;
    -- An internal term means nothing to the reader, so its problems are reported without it.
    RETURN QUERY
    SELECT DISTINCT d.problem, d.id::KEY_TYPE, CASE WHEN _is_text_term(d.term) THEN d.term END, d.detail
    FROM _disagreements AS d;
    PERFORM _force_row_security(_table()) WHERE forced;
END
$$;
COMMENT ON FUNCTION verify IS
    'A row for each disagreement between the index and its table; none when healthy. rebuild() mends them.';
