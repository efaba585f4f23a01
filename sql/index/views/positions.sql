-- Where each term stands, and how often in each field, from the stored terms. Both views go by term if the
-- query restricts it, and otherwise by document.

CREATE OR REPLACE VIEW positions WITH (security_barrier) AS
WITH route AS MATERIALIZED (TABLE _route)
SELECT term COLLATE "C", id KEY_COLLATION, ((SELECT _field_names()))[field] AS field, "position"
FROM _reader, (
    SELECT NULL::text COLLATE "C" AS term, id KEY_COLLATION, field, "position" FROM _prefer('document')
    UNION ALL
    SELECT term COLLATE "C", id, field, "position" FROM _visible_documents, _positions(terms, spellings, NULL)
    WHERE (TABLE route) AND _seldom(id IS NOT NULL)
    UNION ALL
    SELECT posting.term, id, field, "position"
    FROM _postings_by_term AS posting, _positions(terms, spellings, posting.term)
    WHERE NOT (TABLE route)
) AS routes;
COMMENT ON VIEW positions
    IS 'Each occurrence of each term: its field, and its place among that field''s words.';

CREATE OR REPLACE VIEW field_postings WITH (security_barrier) AS
WITH route AS MATERIALIZED (TABLE _route)
SELECT term COLLATE "C", id KEY_COLLATION, ((SELECT _field_names()))[field] AS field, tf, length
FROM _reader, (
    SELECT NULL::text COLLATE "C" AS term, id KEY_COLLATION, field, tf, length FROM _prefer('document')
    UNION ALL
    SELECT term COLLATE "C", id, field, tf, found.length
    FROM _visible_documents, _field_postings(terms, extras, NULL) AS found
    WHERE (TABLE route) AND _seldom(id IS NOT NULL)
    UNION ALL
    SELECT posting.term, id, field, found.tf, found.length
    FROM _postings_by_term AS posting, _field_postings(terms, extras, posting.term) AS found
    WHERE NOT (TABLE route)
) AS routes;
COMMENT ON VIEW field_postings
    IS 'How often each term occurs in each field of each document, and that field''s length, with no weights.';
