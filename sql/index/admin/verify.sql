-- Checking the index against its table, by analysing every row again, one at a time.

CREATE OR REPLACE VIEW _disagreements AS
WITH expected AS MATERIALIZED (
    SELECT id::_key, attributes, analysed.*, _squared_norm(terms, extras, _weights()) AS squared_norm,
           (SELECT coalesce(jsonb_object_agg(term, tf), '{}') FROM _postings_of(terms, extras, attributes)) AS tfs
    FROM (SELECT id, fields, attributes, CASE WHEN _needs_pins() THEN _pinned_analysis(fields) END AS pinned
          FROM _source_rows OFFSET 0) AS held,
         _stored_terms(fields, _weights(), _analysis(pinned)) AS analysed
),
actual AS (
    SELECT id, count(*) AS postings, jsonb_object_agg(term, tf) AS tfs FROM _current_postings GROUP BY id
),
counts AS (
    SELECT term COLLATE "C", count(*) AS df, sum(cf) AS cf
    FROM expected, LATERAL (SELECT term, tf FROM _term_frequencies(terms, extras, _weights())
                            UNION ALL
                            SELECT unnest(_attribute_terms(attributes)), length) AS shares (term, cf)
    GROUP BY 1
),
differing AS (
    SELECT id, expected.tfs AS wanted, actual.tfs AS got
    FROM expected FULL JOIN actual USING (id)
    WHERE coalesce(expected.tfs, '{}') <> coalesce(actual.tfs, '{}')
       OR postings > (SELECT count(*) FROM jsonb_object_keys(actual.tfs))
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
           WHEN expected.length = stored.length THEN 'its terms, norm, attributes or slot are wrong'
           ELSE format('length is %s in the table, %s in the index',
                       coalesce(expected.length::text, 'missing'),
                       coalesce(stored.length::text, 'missing')) END
FROM expected FULL JOIN _current_documents AS stored USING (id)
WHERE expected.length IS DISTINCT FROM stored.length OR expected.attributes <> stored.attributes
   OR (expected.terms, expected.spellings, expected.extras) <> (stored.terms, stored.spellings, stored.extras)
   OR abs(expected.squared_norm - stored.squared_norm) > 1e-6
   OR slot >= 0 AND _length_at(slot) <> stored.length
UNION ALL
SELECT 'term', NULL, term,
       format('(df, cf) is %s in the table, %s in the index', (counts.df, counts.cf), (stored.df, stored.cf))
FROM counts FULL JOIN _current_terms AS stored USING (term)
WHERE (counts.df, counts.cf) IS DISTINCT FROM (stored.df, stored.cf)
UNION ALL
SELECT 'document', id, NULL, 'a column has the wrong value for it' FROM _wrong_in_columns() AS id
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
    RETURN QUERY SELECT 'table', NULL::KEY_TYPE, NULL::text, cause FROM _fault_of('@store@'::regnamespace);
    IF to_regclass('_disagreements') IS NOT NULL THEN  -- it goes with a dropped column
        RETURN QUERY SELECT CASE WHEN _is_partitioned() THEN 'partition' ELSE 'table' END, NULL::KEY_TYPE, NULL::text,
                            difference
                     FROM _compared_parts() WHERE difference IS NOT NULL;
        IF NOT (FOUND AND _is_partitioned()) THEN
            -- An internal term means nothing to the reader, so its problems are reported without it.
            RETURN QUERY
            SELECT DISTINCT d.problem, d.id::KEY_TYPE, CASE WHEN _is_text_term(d.term) THEN d.term END, d.detail
            FROM _disagreements AS d;
        END IF;
    END IF;
    PERFORM _force_row_security(_table()) WHERE forced;
END
$$;
COMMENT ON FUNCTION verify IS
    'A row for each disagreement between the index and its table; none when healthy. rebuild() mends them.';
