-- tf-idf, by the letters of the SMART notation.

CREATE OR REPLACE FUNCTION _smart_tf(letter text, tf float8, max_tf float8, mean_tf float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE letter WHEN 'l' THEN 1 + log(tf) WHEN 'n' THEN tf WHEN 'b' THEN 1
                   WHEN 'a' THEN 0.5 + 0.5 * tf / max_tf
                   WHEN 'L' THEN (1 + log(tf)) / (1 + log(mean_tf)) END;

CREATE OR REPLACE FUNCTION _smart_df(letter text, df float8, documents float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE letter WHEN 'n' THEN 1 WHEN 't' THEN log(documents / df)
                   WHEN 'p' THEN log(greatest(1, (documents - df) / df)) END;

-- A whole vector, for a query or a document. Where "given" has a weight, it stands for the tf's.
CREATE OR REPLACE FUNCTION _smart_vector(
    letters text, terms text[], tfs int[], dfs bigint[], documents float8, given float8[] DEFAULT NULL
) RETURNS TABLE (term text, weight float8)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT term, CASE WHEN substr(letters, 3) = 'n' OR weight = 0 THEN weight
                      ELSE weight / sqrt(sum(weight ^ 2) OVER in_order) END
    FROM (SELECT term, _smart_df(substr(letters, 2, 1), df, documents) * coalesce(
                           given_weight,
                           _smart_tf(left(letters, 1), tf, max(tf) OVER (), avg(tf::float8) OVER ()))
                               AS weight
          FROM unnest(terms, tfs, dfs, given) AS entries (term, tf, df, given_weight)
         ) AS weighted
    WINDOW in_order AS (ORDER BY weight ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING);
END;

-- The query's vector, parallel to its terms. A term that no document holds weighs nothing.
CREATE OR REPLACE FUNCTION _tfidf_query_weights(scoring _scoring, model ranking) RETURNS float8[]
LANGUAGE plpgsql IMMUTABLE SET search_path FROM CURRENT AS $$
BEGIN
    -- A term can come twice, so each goes by its number.
    RETURN ARRAY(
        WITH known AS (
            SELECT array_agg(number::text) AS numbers, array_agg(weight) AS weights, array_agg(df) AS dfs
            FROM unnest(scoring.weights, (scoring.statistics).dfs) WITH ORDINALITY AS asked (weight, df, number)
            WHERE df > 0
        )
        SELECT coalesce(weight, 0)
        FROM generate_series(1, cardinality(scoring.terms)) AS number
        LEFT JOIN (SELECT term::int AS number, weight
                   FROM known, _smart_vector(right(model.variant, 3), numbers, weights::int[], dfs,
                                             (scoring.statistics).documents,
                                             CASE WHEN scoring.is_weighted THEN weights END)) AS weighed USING (number)
        ORDER BY number);
END
$$;

-- Whether a score needs more of a document than its postings for the query's terms and its stored norm.
CREATE OR REPLACE FUNCTION _needs_whole_vectors(model ranking) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (model).name = 'tfidf' AND (model).variant !~ '^([nlb].n|lnc)';

-- Whether the lists give no score or bound at all. Under tf-idf they know neither groups nor most schemes' norms.
CREATE OR REPLACE FUNCTION _is_beyond_lists(model ranking, scoring _scoring) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (model).name = 'tfidf'
   AND (_needs_whole_vectors(model) OR (scoring).groups IS NOT NULL OR (scoring).sets IS NOT NULL);

CREATE OR REPLACE FUNCTION _shown_idf(model ranking, df float8, documents float8) RETURNS float8
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN CASE WHEN (model).name = 'tfidf' THEN _smart_df('t', df, documents) ELSE _idf(model, df, documents) END;
