-- What users see of their indexes.

CREATE OR REPLACE VIEW indexes AS
SELECT name, source, _key_text(_key_columns_of(store)) COLLATE "C" AS key,
       ARRAY(SELECT _column_read_by(store, '_field_' || field)
             FROM generate_series(1, jsonb_array_length(summary -> 'weights')) AS field) AS fields,
       ARRAY(SELECT jsonb_array_elements(summary -> 'weights')::int) AS weights,
       summary ->> 'analyzer' AS analyzer,
       CASE WHEN sees_all THEN (summary ->> 'documents')::bigint END AS documents,
       _bytes_in(store) AS size,
       CASE WHEN sees_all THEN (summary ->> 'pending')::bigint END AS pending,
       ARRAY(SELECT jsonb_array_elements_text(summary -> 'attributes')) AS attributes,
       true AS phrases,  -- a view cannot lose a column while users' views are bound to it
       store::regnamespace::text COLLATE "default" AS store,
       coalesce(_noted(store, '_format'), '0001') AS format,
       CASE WHEN _noted(store, '_format') IS NOT NULL
            THEN coalesce((SELECT cause FROM _fault_of(store)), _ask(store, '_difference') ->> 0) END AS problem,
       _key_columns_of(store) AS key_columns
FROM _index_schemas,
     LATERAL (SELECT CASE WHEN source IS NOT NULL THEN _ask(store, '_summary') END AS summary OFFSET 0) AS s,
     LATERAL (SELECT has_any_column_privilege(source, 'SELECT') AND NOT row_security_active(source)
              AS sees_all) AS reader;
COMMENT ON VIEW indexes IS
    'Every index: what it reads, its documents, its size in bytes and its changes not yet folded in.';
