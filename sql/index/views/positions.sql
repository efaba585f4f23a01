-- Where each term stands, and how often in each field. Neither is stored: the documents that matter are
-- analysed again.

-- A document's terms in their places: all of them, or only one.
CREATE OR REPLACE FUNCTION _positions_in(permit _permit, fields text[], field_names text[], only_term text)
RETURNS TABLE (term text, field text, "position" int)
LANGUAGE plpgsql STABLE COST 1 ROWS 1 SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan
AS $$
DECLARE
    pinned _analyzer_settings := _pins(permit, fields);
    -- Spares stemming most of the other words.
    start text := '';
BEGIN
    RETURN QUERY
    SELECT * FROM (SELECT _term(word, _analysis(pinned)), field_names[placed.field], place
                   FROM _placed_words(fields, _analysis()) AS placed
                   WHERE word ^@ start OR NOT _is_ascii(word) OFFSET 0) AS found (stem)
    WHERE stem = coalesce(only_term, stem);
END
$$;

CREATE OR REPLACE FUNCTION _field_postings_in(permit _permit, fields text[], field_names text[])
RETURNS TABLE (term text, field text, tf int, length int)
LANGUAGE plpgsql STABLE COST 1 ROWS 1 SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan
AS $$
#variable_conflict use_column
DECLARE
    pinned _analyzer_settings := _pins(permit, fields);
BEGIN
    RETURN QUERY
    SELECT term, name, tf, length
    FROM unnest(fields, field_names) AS named (field, name),
         _bag_of_words(ARRAY[field], '{1}', _analysis(pinned)), _bag_entries(bag);
END
$$;

-- One posting, field by field. The longest field need not be analysed: it has what the others leave.
CREATE OR REPLACE FUNCTION _posting_by_field(
    permit _permit, fields text[], field_names text[], of_term text, whole_tf int, whole_length int
) RETURNS TABLE (field text, tf int, length int)
LANGUAGE plpgsql STABLE COST 1 ROWS 1 SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan
AS $$
DECLARE
    longest int := 1;
BEGIN
    FOR number IN 2 .. cardinality(field_names) LOOP
        IF octet_length(fields[number]) > coalesce(octet_length(fields[longest]), 0) THEN
            longest := number;
        END IF;
    END LOOP;
    FOR number IN 1 .. cardinality(field_names) LOOP
        CONTINUE WHEN number = longest;
        SELECT field_names[number], _tf_in(bag ->> of_term), analysed.length INTO field, tf, length
        FROM _pins(permit, fields[number:number]) AS pinned,
             _bag_of_words(fields[number:number], '{1}', _analysis(pinned)) AS analysed;
        whole_tf := whole_tf - coalesce(tf, 0) * (_weights())[number];
        whole_length := whole_length - length * (_weights())[number];
        IF tf IS NOT NULL THEN
            RETURN NEXT;
        END IF;
    END LOOP;
    field := field_names[longest];
    tf := whole_tf / (_weights())[longest];
    length := whole_length / (_weights())[longest];
    IF tf > 0 THEN
        RETURN NEXT;
    END IF;
END
$$;

-- These go by term if the query restricts it, and otherwise by document.
CREATE OR REPLACE VIEW positions WITH (security_barrier) AS
WITH route AS MATERIALIZED (TABLE _route)
SELECT term COLLATE "C", id KEY_COLLATION, field, "position"
FROM _reader, (
    SELECT NULL::text COLLATE "C" AS term, id KEY_COLLATION, field, "position" FROM _prefer('document')
    UNION ALL
    SELECT term COLLATE "C", id, field, "position"
    FROM _source, _positions_in((SELECT _permit()), fields, (SELECT _field_names()), NULL)
    WHERE (TABLE route) AND _seldom(id IS NOT NULL)
    UNION ALL
    SELECT posting.term, id, field, "position"
    FROM _postings_by_term AS posting,
         _positions_in((SELECT _permit()), (SELECT fields FROM _source_at(posting.id)),
                       (SELECT _field_names()), posting.term) AS found
    WHERE NOT (TABLE route)
) AS routes;
COMMENT ON VIEW positions
    IS 'Each occurrence of each term: its field, and its place among that field''s words.';

CREATE OR REPLACE VIEW field_postings WITH (security_barrier) AS
WITH route AS MATERIALIZED (TABLE _route)
SELECT term COLLATE "C", id KEY_COLLATION, field, tf, length
FROM _reader, (
    SELECT NULL::text COLLATE "C" AS term, id KEY_COLLATION, field, tf, length FROM _prefer('document')
    UNION ALL
    SELECT term COLLATE "C", id, field, tf, length
    FROM _source, _field_postings_in((SELECT _permit()), fields, (SELECT _field_names()))
    WHERE (TABLE route) AND _seldom(id IS NOT NULL)
    UNION ALL
    SELECT posting.term, id, field, found.tf, found.length
    FROM _postings_by_term AS posting,
         _posting_by_field((SELECT _permit()), (SELECT fields FROM _source_at(posting.id)),
                           (SELECT _field_names()), posting.term, posting.tf, posting.length) AS found
    WHERE NOT (TABLE route)
) AS routes;
COMMENT ON VIEW field_postings
    IS 'How often each term occurs in each field of each document, and that field''s length, with no weights.';
