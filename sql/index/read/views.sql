-- The index as tables that anyone who may read the user's table can SELECT from.

CREATE OR REPLACE VIEW stats WITH (security_barrier) AS
SELECT documents, tokens, tokens::float8 / nullif(documents, 0) AS avg_length
FROM _reader, _in_snapshot, _current_totals;
COMMENT ON VIEW stats IS 'One row: the number of documents, their total length and the average.';

CREATE OR REPLACE VIEW terms WITH (security_barrier) AS
WITH loose_words AS MATERIALIZED (SELECT by_term FROM _loose_words)
SELECT term, df, cf,
       coalesce(
           -- Most terms have one spelling, or one that outnumbers all the others together.
           CASE WHEN loose THEN NULL WHEN words IS NULL THEN term ELSE (
               SELECT CASE WHEN 2 * sum((spelling).value::bigint)::bigint < cf THEN term
                           ELSE min((spelling).key) FILTER (WHERE 2 * (spelling).value::bigint > cf) END
               FROM (SELECT jsonb_each(words[1]) AS spelling) AS spellings)
           END,
           (SELECT word FROM _commonest_word(term, cf, words || CASE WHEN loose THEN ARRAY(
                SELECT jsonb_array_elements((SELECT by_term FROM loose_words) -> term)) END))) AS word
FROM _reader, _in_snapshot, _current_terms;
COMMENT ON VIEW terms IS
    'Each term: in how many documents (df), how often in all (cf), and its commonest spelling.';

-- Functions that run under the caller's search path need private names for these.
CREATE OR REPLACE VIEW _reader_stats WITH (security_invoker) AS TABLE stats;
CREATE OR REPLACE VIEW _reader_terms WITH (security_invoker) AS TABLE terms;

CREATE OR REPLACE VIEW _postings_by_term WITH (security_barrier) AS
SELECT term, id::KEY_TYPE KEY_COLLATION, tf, length, square, documents, tokens
FROM _reader, _in_snapshot, _current_postings;

-- The postings that the reader cannot get from _lists: the log's, or under row-level security all of
-- theirs, which come with their collection's totals.
CREATE OR REPLACE VIEW _loose_postings WITH (security_barrier) AS
SELECT _logged_postings.*, NULL::bigint AS documents, NULL::bigint AS tokens
FROM _reader, _logged_postings WHERE NOT restricted
UNION ALL
SELECT _current_postings.* FROM _reader, _in_snapshot, _current_postings WHERE restricted;

-- The keys whose postings in _lists no longer count.
CREATE OR REPLACE VIEW _overridden WITH (security_barrier) AS
SELECT id FROM _reader, _pending WHERE NOT restricted;

-- The lists cannot be searched by document, but a document can be analysed again.
CREATE OR REPLACE VIEW _postings_by_document WITH (security_barrier) AS
SELECT key COLLATE "C" AS term, id, value::int AS tf, length, (frequencies ->> key)::bigint AS df
FROM _reader, _source,
     LATERAL (SELECT *, _frequencies(terms) AS frequencies FROM _analysed(fields) OFFSET 0) AS bag,
     jsonb_each(bag.terms)
WHERE _seldom(id IS NOT NULL);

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

-- Both routes give the same rows, and exactly one runs: by document if the query restricts id and not
-- term. A view cannot see its caller's WHERE, but the planner drops a branch whose column is NULL if
-- that column is restricted. So two empty branches go first, and those that remain leave a note.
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

-- Goes by document if the query restricts id, in the same way, and otherwise through the blocks.
CREATE OR REPLACE VIEW documents WITH (security_barrier) AS
WITH route AS MATERIALIZED (SELECT by_document OR restricted AS by_document FROM _route, _reader)
SELECT id KEY_COLLATION, length
FROM _reader, _in_snapshot, (
    SELECT id KEY_COLLATION, length FROM _prefer('document')
    UNION ALL
    SELECT NULL::KEY_TYPE KEY_COLLATION, length FROM _prefer('block')
    UNION ALL
    SELECT id, length FROM _current_documents WHERE (TABLE route)
    UNION ALL
    SELECT id::KEY_TYPE KEY_COLLATION, length FROM _documents_by_block WHERE NOT (TABLE route)
) AS routes;
COMMENT ON VIEW documents IS 'Each document''s length in terms, field weights included.';

CREATE OR REPLACE VIEW postings AS
SELECT term, id, tf FROM _postings;
COMMENT ON VIEW postings IS 'How often each term occurs in each document, field weights included.';

CREATE OR REPLACE VIEW bm25 AS
WITH collection AS MATERIALIZED (
    SELECT documents, gain, base, bonus, _slope(pgir.bm25(), documents, tokens) AS slope
    FROM stats, pgir.bm25()
)
SELECT term, id, tf, df, length, idf,
       _score(_points(idf, NULL, _thinness(tf, length, base, slope), gain, bonus)) AS weight
FROM _postings, collection, LATERAL (SELECT _idf(pgir.bm25(), df, documents) AS idf) AS rarity;
COMMENT ON VIEW bm25 IS
    'What each term adds to each document''s score, at the default k1 and b. Sum weight by id.';
