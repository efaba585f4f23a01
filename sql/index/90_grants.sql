-- Everyone may try to read the index; the views then ask for the right to read the user's table.

-- Default privileges may have granted our private objects to someone. Take all that back.
DO $$
DECLARE
    this oid := quote_ident(current_schema())::regnamespace;
    granted record;
BEGIN
    FOR granted IN
        SELECT DISTINCT kind, object,
               CASE WHEN grantee = 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS role
        FROM (SELECT 'TABLE', oid::regclass::text, relowner, relacl FROM pg_class WHERE relnamespace = this
              UNION ALL
              SELECT 'FUNCTION', oid::regprocedure::text, proowner,
                     coalesce(proacl, acldefault('f', proowner))
              FROM pg_proc WHERE pronamespace = this
              UNION ALL
              SELECT 'SCHEMA', oid::regnamespace::text, nspowner, nspacl FROM pg_namespace WHERE oid = this
             ) AS objects (kind, object, owner, acl),
             aclexplode(acl)
        WHERE grantee <> owner
          -- An upgrade keeps the grants that the owner has made since.
          AND NOT EXISTS (SELECT FROM _definition)
    LOOP
        EXECUTE format('REVOKE ALL ON %s %s FROM %s', granted.kind, granted.object, granted.role);
    END LOOP;
    EXECUTE format('GRANT USAGE ON SCHEMA %I TO PUBLIC', current_schema());
    EXECUTE format('GRANT EXECUTE ON FUNCTION _refresh TO %s',
                   (SELECT relowner::regrole FROM pg_class WHERE oid = 'pgir._index_files'::regclass));
    FOR field IN 1 .. cardinality(_weights()) LOOP
        EXECUTE format('GRANT EXECUTE ON FUNCTION _field_%s TO PUBLIC', field);
    END LOOP;
END
$$;

GRANT SELECT ON
    stats, documents, terms, postings, bm25, positions, _reader_stats, _reader_terms, _stored_words,
    _source, _entries, _lists, _stored_df, _collection, _blocks, _key_ranges, _slots_by_key,
    _postings_by_term
TO PUBLIC;

GRANT EXECUTE ON FUNCTION
    search, scores, matches, explain, search_terms, expand, feedback, more_like_this,
    suggest, complete, snippet, top_terms,
    _name, _analyzer_definition, _field_names, _prefer_documents, _document_positions, _loose_counts,
    _vocabulary,
    _real_words, _documents_with, _words_within, _united, _corrections, _read_query, _candidate_slots,
    _satisfying, _unscored, _query_search,
    _search, _scores, _tfidf_shares, _bags, _first_by_key,
    _table, _weights, _analyzer_name, _analysis, _key_column, _summary, _id, _fields,
    _refuse_old_snapshot, _analysed, _seldom, _visible_keys, _visible_documents, _spellings, _frequencies,
    _slot_of, _prefer, _passing,
    _best_slots, _beyond_lists, _kept_slots, _restricted_search
TO PUBLIC;
