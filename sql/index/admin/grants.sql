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

GRANT SELECT ON stats, documents, terms, postings, positions, bm25 TO PUBLIC;
GRANT EXECUTE ON FUNCTION
    search, scores, matches, explain, search_terms, expand, feedback, more_like_this,
    suggest, complete, snippet, top_terms
TO PUBLIC;

-- Those run with their caller's rights, so the caller needs what they use.
GRANT SELECT ON
    _source, _entries, _lists, _stored_df, _stored_words, _collection, _blocks, _key_ranges, _slots_by_key,
    _collection_at_rest, _postings_by_term, _loose_postings, _overridden, _reader_stats, _reader_terms
TO PUBLIC;
GRANT EXECUTE ON FUNCTION
    -- the index's definition
    _name, _table, _id, _key_column, _fields, _field_names, _weights, _summary,
    _analysis, _analyzer_name, _analyzer_definition,
    -- the views
    _refuse_old_snapshot, _analysed, _seldom, _visible_keys, _visible_documents, _spellings, _frequencies,
    _prefer, _prefer_documents, _positions_in,
    -- ranking
    _search, _restricted_search, _best_slots, _beyond_lists, _kept_slots, _first_by_key, _slot_of, _passing,
    -- every match
    _scores, _summed_scores, _matches, _holders, _blocks_of, _allowed, _document_terms,
    -- tf-idf
    _query_vector, _asked_vector, _tfidf_points, _cosine_scores, _cosine_candidates, _slots_reaching,
    -- the query language and spelling
    _query_search, _query_matches, _read_query, _candidate_slots, _is_decided, _united, _satisfying,
    _unscored, _grams_within, _shelf, _start_shelf, _end_shelf, _size_class,
    _loose_counts, _vocabulary, _real_words, _words_within, _corrections, _documents_with
TO PUBLIC;
