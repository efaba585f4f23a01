-- The ranking formulas. Nothing else in pgir computes a score.
--
-- With x = (base + slope * length) / tf, a term that a document holds adds
--
--     weight * (gain / (1 + x) + bonus)    under the BM25 variants and the binary independence model
--     weight * ln(1 + rarity / x)          under the language models
--
-- In Okapi BM25, weight = idf, gain = k1 + 1, base = k1 * (1 - b), slope = k1 * b / average length,
-- and there is no bonus. A language model also has a part that does not depend on what matches.

-- Scores are counted in whole points of 2^-40. Their sums are then exact in any order, so ties are
-- real ties.
CREATE OR REPLACE FUNCTION _to_points(score float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN round(score * 2::float8 ^ 40);

CREATE OR REPLACE FUNCTION _score(points float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN points / 2::float8 ^ 40;

-- One point less; a little more for scores in the thousands, whose sums are no longer exact.
CREATE OR REPLACE FUNCTION _just_under(points float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN points - abs(points) * 1e-13 - 1;

-- NULL under the language models.
CREATE OR REPLACE FUNCTION _idf(model ranking, df float8, documents float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ln(CASE WHEN (model).variant IN ('okapi', 'lucene', 'bm25l')
                   THEN 1 + (documents - df + 0.5) / (df + 0.5)  -- which is (N + 1) / (df + 0.5)
               WHEN (model).variant = 'robertson' THEN greatest(1, (documents - df + 0.5) / (df + 0.5))
               WHEN (model).variant = 'bim' THEN (documents - df + 0.5) / (df + 0.5)
               WHEN (model).variant = 'atire' THEN documents / df
               WHEN (model).variant = 'bm25+' THEN (documents + 1) / df END);

-- A query term's coefficients. "emphasis" is its weight in the query.
CREATE OR REPLACE FUNCTION _coefficients(
    model ranking, emphasis float8, df float8, cf float8, documents float8, tokens float8
) RETURNS TABLE (weight float8, rarity float8)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT emphasis * coalesce(_idf(model, df, documents), 1),
           CASE WHEN (model).smoothing IS NOT NULL THEN tokens / cf END;
END;

-- The coefficients that a query's terms share.
CREATE OR REPLACE FUNCTION _curve(model ranking, avg_length float8)
RETURNS TABLE (gain float8, base float8, slope float8, bonus float8)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT CASE WHEN variant IN ('lucene', 'robertson') THEN 1
                WHEN variant = 'bm25l' THEN (k1 + 1) * k1 / saturation
                ELSE k1 + 1 END,
           CASE name WHEN 'dirichlet' THEN smoothing WHEN 'jelinek_mercer' THEN 0
                     ELSE saturation * (1 - b) END,
           CASE name WHEN 'dirichlet' THEN 0 WHEN 'jelinek_mercer' THEN smoothing / (1 - smoothing)
                     ELSE saturation * b / nullif(avg_length, 0) END,
           CASE variant WHEN 'bm25+' THEN delta WHEN 'bm25l' THEN (k1 + 1) * delta / saturation
                        ELSE 0 END
    FROM (SELECT (model).*, 0.5::float8 AS delta) AS parameters,
         LATERAL (SELECT k1 + CASE variant WHEN 'bm25l' THEN delta ELSE 0 END AS saturation) AS s;
END;

-- What a term that the document holds adds. Written so that, in floating point too, it never falls
-- as tf grows or rises as length grows, unless weight is negative.
CREATE OR REPLACE FUNCTION _points(
    weight float8, rarity float8, tf float8, length float8,
    gain float8, base float8, slope float8, bonus float8
) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN _to_points(weight * CASE WHEN rarity IS NULL
                                THEN gain / (1 + base / tf + slope * (length / tf)) + bonus
                                ELSE ln(1 + rarity / (base / tf + slope * (length / tf))) END);

-- The inverse of _points: no longer document gets this many from the term. It errs on the long side,
-- and is NULL where length makes no difference.
CREATE OR REPLACE FUNCTION _longest_for(
    points float8, weight float8, rarity float8, tf float8,
    gain float8, base float8, slope float8, bonus float8
) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN slope > 1e-6 AND weight > 0 THEN CASE
    WHEN _score(points) / weight > bonus + 1e-3 THEN
        (tf * CASE WHEN rarity IS NULL THEN gain / (_score(points) / weight - bonus) - 1
                   ELSE rarity / (exp(_score(points) / weight) - 1) END - base) / slope + 0.5
END END;

-- Under a language model, a term that a document lacks has the probability lambda / rarity
-- (Jelinek-Mercer), or mu / rarity / (length + mu) (Dirichlet). These are its logarithm's two parts.
CREATE OR REPLACE FUNCTION _background_points(model ranking, weight float8, rarity float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(_to_points(weight * ln((model).smoothing / rarity)), 0);

CREATE OR REPLACE FUNCTION _length_weight(model ranking, weight float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN (model).name = 'dirichlet' THEN _score(_to_points(weight)) ELSE 0 END;

CREATE OR REPLACE FUNCTION _length_points(length_weight float8, length float8, base float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN length_weight > 0 THEN -_to_points(length_weight * ln(length + base)) ELSE 0 END;

-- The Robertson-Sparck Jones weight of a term that "holders" of the "relevant" documents have.
CREATE OR REPLACE FUNCTION _rsj(holders float8, relevant float8, df float8, documents float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ln((holders + 0.5) / (relevant - holders + 0.5)
          * (documents - df - relevant + holders + 0.5) / (df - holders + 0.5));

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

-- A term's part in the squared length of a document's vector under "lnc", which the index stores.
-- Rounded, so that the sum is exact in any order.
CREATE OR REPLACE FUNCTION _lnc_square(tf float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN round(_smart_tf('l', tf, NULL, NULL) ^ 2 * 2::float8 ^ 34) / 2::float8 ^ 34;

-- A whole vector, for a query or a document. Where "given" has a weight, it stands for the tf's.
CREATE OR REPLACE FUNCTION _smart_vector(
    letters text, terms text[], tfs int[], dfs bigint[], documents float8, given float8[] DEFAULT NULL
) RETURNS TABLE (term text, weight float8)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT term, CASE WHEN substr(letters, 3) = 'n' OR weight = 0 THEN weight
                      ELSE weight / sqrt(sum(weight ^ 2) OVER in_order) END
    FROM (SELECT term, _smart_df(substr(letters, 2, 1), df, documents) * coalesce(
                           emphasis,
                           _smart_tf(left(letters, 1), tf, max(tf) OVER (), avg(tf::float8) OVER ())) AS weight
          FROM unnest(terms, tfs, dfs, given) AS entries (term, tf, df, emphasis)) AS weighted
    WINDOW in_order AS (ORDER BY weight ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING);
END;
