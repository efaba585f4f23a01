-- From plain words, or from given terms, to a request.

-- The distinct terms of a query, or of "terms" if it is those that are given, and what each weighs.
CREATE OR REPLACE FUNCTION _weighted_terms(
    query text, analyzer _analyzer_settings, model ranking, terms text[] DEFAULT NULL,
    weights float8[] DEFAULT NULL
) RETURNS TABLE (term text, weight float8)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT term, coalesce(sum(weight), _query_weight(model, count(*)))
    FROM (SELECT coalesce(given, _indexed_term(word, analyzer)) COLLATE "C" AS term, weight
          FROM (SELECT unnest(_query_words(query, analyzer)), unnest(terms), unnest(weights))
               AS words (word, given, weight)
          OFFSET 0) AS analysed
    WHERE term IS NOT NULL
    GROUP BY term;
END;

-- The documents that hold every word of a query.
CREATE OR REPLACE FUNCTION _holding_every_word(query text, analyzer _analyzer_settings)
RETURNS TABLE (selection jsonb)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT jsonb_build_object('and', coalesce(jsonb_agg(terms), '[[]]')) FROM _required_terms(query, analyzer);
END;

-- Where a request's matches are, whether or not they score.
CREATE OR REPLACE FUNCTION _match_selection(request _request, selection jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN CASE WHEN request.allows_no_term THEN coalesce(selection, 'true')
                ELSE _both(coalesce(to_jsonb(request.terms), '[]'), selection) END;
END
$$;

-- Whether the posting lists alone say what matches.
CREATE OR REPLACE FUNCTION _is_decided_by_lists(request _request) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (request).filter IS NULL AND ((request).parsed).tree IS NULL;
