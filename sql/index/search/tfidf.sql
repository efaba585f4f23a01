-- tf-idf by whole vectors, which serves every scheme.

-- The query's vector, over those of its terms that some document holds.
CREATE OR REPLACE FUNCTION _query_vector(
    model ranking, terms text[], emphasis float8[], is_weighted boolean, dfs bigint[], documents float8
) RETURNS TABLE (term text, weight float8)
LANGUAGE sql IMMUTABLE
BEGIN ATOMIC
    SELECT * FROM _smart_vector(right((model).variant, 3), terms, emphasis::int[], dfs, documents,
                                CASE WHEN is_weighted THEN emphasis END);
END;

-- That vector as {term: weight}, by the reader's statistics.
CREATE OR REPLACE FUNCTION _asked_vector(wanted text[], weights float8[], is_weighted boolean, model ranking)
RETURNS jsonb
LANGUAGE plpgsql STABLE SET extra_float_digits = 1  -- so that weights pass through jsonb unchanged
AS $$
BEGIN
    RETURN (SELECT jsonb_object_agg(term, weight)
            FROM (SELECT array_agg(term) AS known, array_agg(weights[array_position(wanted, term)]) AS given,
                         array_agg(df) AS dfs
                  FROM _reader_terms WHERE term = ANY (wanted)) AS gathered,
                 _reader_stats, _query_vector(model, known, given, is_weighted, dfs, documents));
END
$$;

-- What each of the query's terms adds to each of some documents, by reading them.
CREATE OR REPLACE FUNCTION _tfidf_points(
    wanted text[], weights float8[], is_weighted boolean, model ranking, ids KEY_TYPE[]
) RETURNS TABLE (id KEY_TYPE, term text, points float8)
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
DECLARE
    size float8 := (SELECT documents FROM _reader_stats);
    asked jsonb := _asked_vector(wanted, weights, is_weighted, model);
BEGIN
    RETURN QUERY
    SELECT id, term, _to_points(weight * (asked -> term)::float8)
    FROM (SELECT id, array_agg(term) AS terms, array_agg(tf) AS tfs, array_agg(df) AS dfs
          FROM _document_terms(ids, with_df => substr(model.variant, 2, 1) <> 'n') GROUP BY id) AS bags,
         _smart_vector(left(model.variant, 3), terms, tfs, dfs, size)
    WHERE asked ? term;
END
$$;
