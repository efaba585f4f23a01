-- The ranking formula. Nothing else in pgir computes a score.

CREATE OR REPLACE FUNCTION bm25(k1 float8 DEFAULT 1.2, b float8 DEFAULT 0.75, variant text DEFAULT 'okapi')
RETURNS ranking
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF (k1 BETWEEN 0 AND 1000000) IS NOT TRUE THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('k1 must be between 0 and 1000000, not %L', k1);
    ELSIF (b BETWEEN 0 AND 1) IS NOT TRUE THEN
        RAISE invalid_parameter_value USING MESSAGE = format('b must be between 0 and 1, not %L', b);
    ELSIF (variant IN ('okapi', 'lucene', 'robertson', 'atire', 'bm25l', 'bm25+')) IS NOT TRUE THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('unknown BM25 variant %L', variant),
            HINT = 'Choose one of: okapi, lucene, robertson, atire, bm25l, bm25+.';
    END IF;
    RETURN ROW('bm25'::text, variant, k1, b);
END
$$;
COMMENT ON FUNCTION bm25 IS
    'BM25, for "model =>". k1 sets how fast repeats saturate, b how much length counts.';

CREATE OR REPLACE FUNCTION _idf(model ranking, df float8, documents float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ln(CASE (model).variant
    WHEN 'robertson' THEN greatest(1, (documents - df + 0.5) / (df + 0.5))
    WHEN 'atire' THEN documents / df
    WHEN 'bm25+' THEN (documents + 1) / df
    ELSE 1 + (documents - df + 0.5) / (df + 0.5)  -- bm25l's (N + 1) / (df + 0.5) is the same number
END);

-- In every variant, a term adds this to a document's score:
--
--     idf * (gain * tf / (tf + base + slope * length) + bonus)
--
-- In Okapi BM25, gain = k1 + 1, base = k1 * (1 - b), slope = k1 * b / average length, and no bonus.
CREATE OR REPLACE FUNCTION _curve(model ranking, avg_length float8)
RETURNS TABLE (gain float8, base float8, slope float8, bonus float8)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT CASE WHEN variant IN ('lucene', 'robertson') THEN 1
                WHEN variant = 'bm25l' THEN (k1 + 1) * k1 / saturation
                ELSE k1 + 1 END,
           saturation * (1 - b),
           saturation * b / nullif(avg_length, 0),
           CASE variant WHEN 'bm25+' THEN delta
                        WHEN 'bm25l' THEN (k1 + 1) * delta / saturation
                        ELSE 0 END
    FROM (SELECT (model).variant, (model).k1, (model).b, 0.5::float8 AS delta) AS parameters,
         LATERAL (SELECT k1 + CASE variant WHEN 'bm25l' THEN delta ELSE 0 END AS saturation) AS s;
END;

-- Scores are counted in whole points of 2^-40. Their sums are then exact in any order, so bounds
-- need no tolerance and ties are real ties.
CREATE OR REPLACE FUNCTION _score(points float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN points / 2::float8 ^ 40;

-- Written so that, in floating point too, it never falls as tf grows or rises as length grows.
CREATE OR REPLACE FUNCTION _points(
    idf float8, tf float8, length float8, gain float8, base float8, slope float8, bonus float8
) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN round(idf * (gain / (1 + base / tf + slope * (length / tf)) + bonus) * 2::float8 ^ 40);
