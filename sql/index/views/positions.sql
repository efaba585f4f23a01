-- Where each term stands, and how often in each field, from the stored terms. Both views go by term if the
-- query restricts it, and otherwise by document.

CREATE OR REPLACE VIEW _postings_by_field WITH (security_barrier) AS
WITH route AS MATERIALIZED (TABLE _route)
SELECT term COLLATE "C", id KEY_COLLATION, ((SELECT _field_names()))[field] AS field, tf, length, positions
FROM _reader, (
    SELECT NULL::text COLLATE "C" AS term, id KEY_COLLATION, 0 AS field, tf, length, NULL::int[] AS positions
    FROM _prefer('document')
    UNION ALL
    SELECT term COLLATE "C", id, field, tf, found.length, positions
    FROM _visible_documents, _field_postings(terms, spellings, extras, NULL) AS found
    WHERE (TABLE route) AND _seldom(id IS NOT NULL)
    UNION ALL
    SELECT posting.term, id, field, found.tf, found.length, positions
    FROM _postings_by_term AS posting, _field_postings(terms, spellings, extras, posting.term) AS found
    WHERE NOT (TABLE route)
) AS routes;

CREATE OR REPLACE VIEW positions WITH (security_barrier) AS
SELECT term, id, field, "position" FROM _postings_by_field, unnest(positions) AS "position";
COMMENT ON VIEW positions
    IS 'Each occurrence of each term: its field, and its place among that field''s words.';

CREATE OR REPLACE VIEW field_postings WITH (security_barrier) AS
SELECT term, id, field, tf, length FROM _postings_by_field;
COMMENT ON VIEW field_postings
    IS 'How often each term occurs in each field of each document, and that field''s length, with no weights.';
