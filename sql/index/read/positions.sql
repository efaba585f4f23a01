-- Where each term stands. Positions are not stored: the documents that matter are analysed again.

-- A document's terms in their places: all of them, or only one.
CREATE OR REPLACE FUNCTION _positions_in(fields text[], field_names text[], only_term text DEFAULT NULL)
RETURNS TABLE (term text, field text, "position" int)
LANGUAGE plpgsql STABLE COST 1 ROWS 1 SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan
AS $$
DECLARE
    -- Spares stemming most of the other words.
    start text := coalesce(_word_start(only_term, _analysis()), '');
BEGIN
    RETURN QUERY
    SELECT * FROM (SELECT _term(word, _analysis()), field_names[placed.field], place
                   FROM _placed_words(fields, _analysis()) AS placed
                   WHERE word ^@ start OR NOT _is_ascii(word) OFFSET 0) AS found (stem)
    WHERE stem = coalesce(only_term, stem);
END
$$;

CREATE OR REPLACE FUNCTION _prefer_documents() RETURNS TABLE (id KEY_TYPE, field text, "position" int)
LANGUAGE plpgsql ROWS 1 SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM _prefer('document');
END
$$;

-- Goes by term if the query restricts it, in the way that _postings chooses its route.
CREATE OR REPLACE VIEW positions WITH (security_barrier) AS
WITH route AS MATERIALIZED (TABLE _route)
SELECT term COLLATE "C", id KEY_COLLATION, field, "position"
FROM _reader, (
    SELECT NULL::text COLLATE "C" AS term, id KEY_COLLATION, field, "position" FROM _prefer_documents()
    UNION ALL
    SELECT term COLLATE "C", id, field, "position"
    FROM _source, _positions_in(fields, (SELECT _field_names()))
    WHERE (TABLE route) AND _seldom(id IS NOT NULL)
    UNION ALL
    SELECT posting.term, id, field, "position"
    FROM _postings_by_term AS posting,
         _positions_in((SELECT fields FROM _source WHERE _source.id = posting.id), (SELECT _field_names()),
                       posting.term) AS found
    WHERE NOT (TABLE route)
) AS routes;
COMMENT ON VIEW positions
    IS 'Each occurrence of each term: its field, and its place among that field''s words.';
