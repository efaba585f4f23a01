-- The ranking formulas. Only tf-idf has others, in smart.sql, and the view bm25 restates one of these.
--
-- BM25 gives a document, for each query term that it holds,
--
--     idf * (k1 + 1) * tf / (tf + K)        where K = k1 * (1 - b + b * length / average length).
--
-- K is the document's length norm. Divided through by tf, that is the first of two forms that cover
-- every model but tf-idf:
--
--     weight * (gain / (1 + K / tf) + bonus)            BM25's variants, the binary independence model, In_expB2
--     weight * ln(1 + inverse probability / (K / tf))   the language models
--
-- with K = base + slope * length. In models.sql each model sets its gain, bonus, base and slope. A
-- language model also has a background score, which does not depend on what a document holds.
--
-- In_expB2 saturates as tfn / (tfn + 1), where tfn = tf * log2(1 + c * average length / length). That is the
-- first form with a *logarithmic* norm: K = 1 / log2(1 + 1 / (slope * length)).

CREATE OR REPLACE FUNCTION _is_language_model(model ranking) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (model).name IN ('dirichlet', 'jelinek_mercer');

CREATE OR REPLACE FUNCTION _has_logarithmic_norm(model ranking) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (model).name = 'in_expb2';

-- Each term's score is a multiple of 2^-40. Sums are then exact in any order, so ties are real ties.
CREATE OR REPLACE FUNCTION _rounded(score float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN round(score * 2::float8 ^ 40) * 2::float8 ^ -40;

-- The next lower score; a little lower still in the thousands, where sums are no longer exact.
CREATE OR REPLACE FUNCTION _just_below(score float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN score - abs(score) * 1e-13 - 2::float8 ^ -40;

-- What a term weighs in a query that has it so many times. A model that version 0.1 stored has no k3, and
-- keeps its meaning: BM25 and the binary independence model count a term once, and the others each time.
CREATE OR REPLACE FUNCTION _query_weight(model ranking, repeats float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN repeats = 1 OR (model).k3 = 'Infinity' THEN repeats
            WHEN (model).k3 IS NULL THEN CASE WHEN (model).name IN ('bm25', 'bim') THEN 1 ELSE repeats END
            ELSE ((model).k3 + 1) * repeats / ((model).k3 + repeats) END;

-- One form covers every variant's idf. It is NULL under the language models and In_expB2.
CREATE OR REPLACE FUNCTION _idf(model ranking, df float8, documents float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ln(greatest((model).idf_least,
                   (documents + (model).idf_plus - (model).idf_minus * df) / (df + (model).df_plus)));

-- How many documents would hold a term if its occurrences fell at random. Past 40 for each document that is
-- all of them, and the power would underflow.
CREATE OR REPLACE FUNCTION _expected_df(cf float8, documents float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN documents * (1 - (1 - 1 / documents) ^ least(cf, 40 * documents));

CREATE OR REPLACE FUNCTION _term_weight(model ranking, query_weight float8, df float8, cf float8, documents float8)
RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN query_weight * CASE (model).name
    WHEN 'in_expb2' THEN (cf + 1) / df * ln((documents + 1) / (_expected_df(cf, documents) + 0.5)) / ln(2::float8)
    ELSE coalesce(_idf(model, df, documents), 1) END;

-- One over the term's probability in the collection. NULL but under the language models.
CREATE OR REPLACE FUNCTION _inverse_probability(model ranking, cf float8, tokens float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN _is_language_model(model) THEN greatest(tokens, cf) / cf END;

-- What each token of a document adds to K.
CREATE OR REPLACE FUNCTION _slope(model ranking, documents float8, tokens float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (model).slope * CASE WHEN _is_language_model(model) THEN 1
                            ELSE coalesce(documents / nullif(tokens, 0), 1) END;

-- K / tf. Written so that, in floating point too, it never rises with tf or falls with length, and so that
-- with b = 1 equal ratios tie.
CREATE OR REPLACE FUNCTION _norm_per_tf(tf float8, length float8, base float8, slope float8, is_logarithmic boolean)
RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN is_logarithmic THEN ln(2::float8) / (tf * ln(1 + 1 / (slope * length)))
            ELSE base / tf + slope * (length / tf) END;

-- A document can hold a term and have no length, since extra terms add none. Under Jelinek-Mercer and
-- In_expB2 its K would then be 0, so there it counts as one token.
CREATE OR REPLACE FUNCTION _least_length(model ranking) RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ((model).name IN ('jelinek_mercer', 'in_expb2'))::int;

-- What a term adds to a document that holds it.
CREATE OR REPLACE FUNCTION _term_score(
    weight float8, inverse_probability float8, norm_per_tf float8, gain float8, bonus float8
) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN _rounded(weight * CASE WHEN inverse_probability IS NULL THEN gain / (1 + norm_per_tf) + bonus
                              ELSE ln(1 + inverse_probability / norm_per_tf) END);

-- The inverse of _term_score: the greatest length at which a document gets this share of a term's weight. It
-- errs on the long side, and is NULL where length makes no difference.
CREATE OR REPLACE FUNCTION _longest_to_score(
    share float8, inverse_probability float8, tf float8, gain float8, base float8, slope float8, bonus float8,
    is_logarithmic boolean
) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN slope > 1e-6 AND share > coalesce(bonus, 0) + 1e-3 THEN
    CASE WHEN is_logarithmic THEN 1 / (2 ^ (1 / greatest(tf * (1 / share - 1), 0.01)) - 1)
         WHEN inverse_probability IS NULL THEN tf * (gain / (share - bonus) - 1) - base
         ELSE tf * (inverse_probability / (exp(least(share, 700)) - 1)) - base END / slope + 0.5
END;

-- Under a language model, a term that a document lacks has the probability lambda * P (Jelinek-Mercer) or
-- mu * P / (length + mu) (Dirichlet), where P is its probability in the collection. The background score
-- and the length score are the two parts of that logarithm.
CREATE OR REPLACE FUNCTION _background_score(model ranking, weight float8, inverse_probability float8)
RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(_rounded(weight * ln((model).smoothing / inverse_probability)), 0);

CREATE OR REPLACE FUNCTION _length_weight(model ranking, weight float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN (model).name = 'dirichlet' THEN _rounded(weight) ELSE 0 END;

CREATE OR REPLACE FUNCTION _length_score(length_weight float8, length float8, base float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN length_weight > 0 THEN -_rounded(length_weight * ln(length + base)) ELSE 0 END;

-- What holding a term adds to one document's score.
CREATE OR REPLACE FUNCTION _term_gain(
    model ranking, query_weight float8, df float8, cf float8, statistics _statistics, tf float8, length float8
) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN _term_score(
    _term_weight(model, query_weight, df, cf, (statistics).documents),
    _inverse_probability(model, cf, (statistics).tokens),
    _norm_per_tf(tf, greatest(length, _least_length(model)), (model).base,
                 _slope(model, (statistics).documents, (statistics).tokens), _has_logarithmic_norm(model)),
    (model).gain, (model).bonus);

-- What a term adds to it under a language model, held or not.
CREATE OR REPLACE FUNCTION _term_background(
    model ranking, query_weight float8, cf float8, statistics _statistics, length float8
) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN _background_score(model, query_weight, _inverse_probability(model, cf, (statistics).tokens))
     + _length_score(_length_weight(model, query_weight), length, (model).base);

-- Inside the engine, a match that nothing scores for has -Infinity. It is shown with the lowest score instead.
CREATE OR REPLACE FUNCTION _scored(score float8, lowest float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(nullif(score, '-Infinity'), lowest);

-- The Robertson-Sparck Jones weight of a term that "holders" of the "relevant" documents have.
CREATE OR REPLACE FUNCTION _rsj(holders float8, relevant float8, df float8, documents float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ln((holders + 0.5) / (relevant - holders + 0.5)
          * (documents - df - relevant + holders + 0.5) / (df - holders + 0.5));
