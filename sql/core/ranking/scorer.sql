-- The ranking formulas. Nothing else in pgir computes a score.
--
-- A term is spread thin in a document that is long and holds it seldom:
--
--     thinness = (base + slope * length / average length) / tf
--
-- and it adds to that document's score
--
--     weight * (gain / (1 + thinness) + bonus)    under BM25 and the binary independence model
--     weight * ln(1 + rarity / thinness)          under the language models
--
-- In Okapi BM25, weight = idf, gain = k1 + 1, base = k1 * (1 - b), slope = k1 * b and there is no bonus.
-- A language model has no average length, and also a part that does not depend on what matches.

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

-- A multiple of "radix" that falls as points rise, for intarray to sort by.
CREATE OR REPLACE FUNCTION _sort_key(points float8, radix int) RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (1e9::float8 - asinh(points) * 1e7::float8)::int / radix * radix;

-- NULL under the language models.
CREATE OR REPLACE FUNCTION _idf(model ranking, df float8, documents float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ln(greatest((model).idf_least,
                   (documents + (model).idf_plus - (model).idf_minus * df) / (df + (model).df_plus)));

-- A query term's coefficients. "emphasis" is its weight in the query.
CREATE OR REPLACE FUNCTION _weight(model ranking, emphasis float8, df float8, documents float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN emphasis * coalesce(_idf(model, df, documents), 1);

CREATE OR REPLACE FUNCTION _rarity(model ranking, cf float8, tokens float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN (model).smoothing IS NOT NULL THEN tokens / cf END;

CREATE OR REPLACE FUNCTION _coefficients(
    model ranking, emphasis float8, df float8, cf float8, documents float8, tokens float8
) RETURNS TABLE (weight float8, rarity float8)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT _weight(model, emphasis, df, documents), _rarity(model, cf, tokens);
END;

-- The model's slope for each token of length.
CREATE OR REPLACE FUNCTION _slope(model ranking, documents float8, tokens float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (model).slope * CASE WHEN (model).smoothing IS NULL THEN documents / nullif(tokens, 0) ELSE 1 END;

-- Written so that, in floating point too, it never rises with tf or falls with length, and so that
-- with b = 1 equal ratios tie.
CREATE OR REPLACE FUNCTION _thinness(tf float8, length float8, base float8, slope float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN base / tf + slope * (length / tf);

-- What a term that the document holds adds.
CREATE OR REPLACE FUNCTION _points(weight float8, rarity float8, thinness float8, gain float8, bonus float8)
RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN _to_points(weight * CASE WHEN rarity IS NULL THEN gain / (1 + thinness) + bonus
                                ELSE ln(1 + rarity / thinness) END);

-- The inverse of _points: no longer document gets this share of a term's weight. It errs on the long
-- side, and is NULL where length makes no difference.
CREATE OR REPLACE FUNCTION _longest_for(
    share float8, rarity float8, tf float8, gain float8, base float8, slope float8, bonus float8
) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN slope > 1e-6 AND share > coalesce(bonus, 0) + 1e-3 THEN
    (tf * CASE WHEN rarity IS NULL THEN gain / (share - bonus) - 1 ELSE rarity / (exp(share) - 1) END - base)
    / slope + 0.5
END;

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
                           _smart_tf(left(letters, 1), tf, max(tf) OVER (), avg(tf::float8) OVER ()))
                               AS weight
          FROM unnest(terms, tfs, dfs, given) AS entries (term, tf, df, emphasis)) AS weighted
    WINDOW in_order AS (ORDER BY weight ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING);
END;
