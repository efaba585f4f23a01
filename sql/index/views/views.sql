-- The index as tables that anyone who may read the user's table can SELECT from.

CREATE OR REPLACE VIEW stats WITH (security_barrier) AS
SELECT documents::bigint, tokens::bigint, tokens / nullif(documents, 0) AS avg_length
FROM _reader, _term_statistics(_permit(), NULL);
COMMENT ON VIEW stats IS 'One row: the number of documents, their total length and the average.';

CREATE OR REPLACE VIEW documents WITH (security_barrier) AS
SELECT id::KEY_TYPE KEY_COLLATION, length FROM _reader, _current_documents
WHERE NOT is_restricted OR (part, slot) IN (SELECT * FROM _visible_slots(_permit()));
COMMENT ON VIEW documents IS 'Each document''s length in terms, field weights included.';

-- The keys come from the table, whose index has the collation that a condition on them will have.
CREATE OR REPLACE VIEW _visible_documents WITH (security_barrier) AS
SELECT _source.id, length, terms, spellings, extras
FROM _reader, _source,
     LATERAL (SELECT * FROM _current_documents WHERE id = _source.id::_key OFFSET 0) AS stored
WHERE NOT is_restricted OR (part, slot) IN (SELECT * FROM _visible_slots(_permit()));

CREATE OR REPLACE VIEW _postings_by_term WITH (security_barrier) AS
SELECT term, id::KEY_TYPE KEY_COLLATION, tf, length, terms, spellings, extras FROM _reader, _current_postings
WHERE _is_text_term(term) AND (NOT is_restricted OR (part, slot) IN (SELECT * FROM _visible_slots(_permit())));

CREATE OR REPLACE VIEW terms WITH (security_barrier) AS
-- Under a policy the segments' spellings would tell of hidden rows.
WITH visible AS MATERIALIZED (
    SELECT jsonb_object_agg(term, spellings) AS spellings FROM _terms_in_rows(_permit(), NULL)
)
SELECT term, df, cf, CASE
           WHEN _has_one_entry(spellings)
               THEN replace(btrim(split_part(spellings, '=', 1), ' "'), '~', term)
           -- A function is not inlined if its argument holds a subquery.
           ELSE (SELECT word FROM (SELECT coalesce(spellings, (TABLE visible) ->> term) AS packed OFFSET 0) AS spelt,
                                  _commonest_spelling(packed, term))
       END COLLATE "C" AS word
FROM _reader, (
    SELECT * FROM _current_terms WHERE _is_text_term(term) AND NOT row_security_active(_table())
    UNION ALL
    SELECT term, count(*), sum(tf), NULL FROM _postings_by_term WHERE row_security_active(_table()) GROUP BY term
) AS counted;
COMMENT ON VIEW terms IS
    'Each term: in how many documents (df), how often in all (cf), and its commonest spelling.';

CREATE OR REPLACE VIEW _postings_by_document WITH (security_barrier) AS
SELECT term COLLATE "C", _source.id, tf, length, df
FROM _reader, _source, _document_terms((SELECT _permit()), ARRAY[_source.id::_key], with_df => true)
WHERE _seldom(_source.id IS NOT NULL);

-- Some views have two *routes* to the same rows, and should go by document if the query restricts id and not
-- term. A view cannot see its caller's WHERE, but the planner drops a branch whose column is NULL if that
-- column is restricted. So empty branches go first, and each one that remains leaves this note.
CREATE OR REPLACE FUNCTION _prefer(route text)
RETURNS TABLE (term text, id KEY_TYPE, tf int, length int, df bigint)
LANGUAGE plpgsql ROWS 1 SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM set_config('pgir.route', route, true);
END
$$;

-- Reads the note and clears it.
CREATE OR REPLACE VIEW _route AS
SELECT current_setting('pgir.route', true) IS NOT DISTINCT FROM 'document'
       AND set_config('pgir.route', '', true) = '' AS by_document;

CREATE OR REPLACE VIEW _postings WITH (security_barrier) AS
WITH route AS MATERIALIZED (TABLE _route)
SELECT term COLLATE "C", id KEY_COLLATION, tf, length, df
FROM (
    SELECT NULL::text COLLATE "C" AS term, id KEY_COLLATION, tf, length, df FROM _prefer('document')
    UNION ALL
    SELECT term COLLATE "C", NULL::KEY_TYPE KEY_COLLATION, tf, length, df FROM _prefer('term')
    UNION ALL
    SELECT term, id, tf, length, df FROM _postings_by_document WHERE (TABLE route)
    UNION ALL
    SELECT term, id, tf, length, count(*) OVER (PARTITION BY term)
    FROM _postings_by_term WHERE NOT (TABLE route)
) AS routes;

CREATE OR REPLACE VIEW postings WITH (security_barrier) AS
SELECT term, id, tf FROM _postings;
COMMENT ON VIEW postings IS 'How often each term occurs in each document, field weights included.';

-- The textbook's formula. core/ranking/scorer.sql has it rearranged, to serve other models too.
CREATE OR REPLACE VIEW bm25 WITH (security_barrier) AS
WITH collection AS MATERIALIZED (SELECT documents::float8 AS n, avg_length, k1, b FROM stats, pgir.bm25())
SELECT term, id, tf, df, length, idf,
       _rounded(idf * tf * (k1 + 1) / (tf + k1 * (1 - b + b * length / avg_length))) AS weight
FROM _postings, collection, LATERAL (SELECT ln(1 + (n - df + 0.5) / (df + 0.5)) AS idf) AS term_weight;
COMMENT ON VIEW bm25 IS
    'What each term adds to each document''s score, at the default k1 and b. Sum weight by id.';
