-- The ranking models that "model =>" takes. Each checks its arguments, and works out its coefficients
-- for scorer.sql.

CREATE OR REPLACE FUNCTION bm25(
    k1 float8 DEFAULT 1.2, b float8 DEFAULT 0.75, variant text DEFAULT 'okapi', k3 float8 DEFAULT 8
) RETURNS ranking
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    variants CONSTANT text[] := '{okapi, lucene, robertson, atire, bm25l, bm25+}';
    delta float8 := 0.5;
    saturation float8 := k1 + CASE variant WHEN 'bm25l' THEN delta ELSE 0 END;
    model ranking;
BEGIN
    IF (k1 BETWEEN 0 AND 1000000) IS NOT TRUE THEN
        PERFORM _refuse(format('k1 must be between 0 and 1000000, not %L', k1));
    ELSIF (b BETWEEN 0 AND 1) IS NOT TRUE THEN
        PERFORM _refuse(format('b must be between 0 and 1, not %L', b));
    ELSIF (k3 BETWEEN 0 AND 1000000 OR k3 = 'Infinity') IS NOT TRUE THEN
        PERFORM _refuse(format('k3 must be between 0 and 1000000, or Infinity, not %L', k3));
    ELSIF (variant = ANY (variants)) IS NOT TRUE THEN
        PERFORM _refuse(format('unknown BM25 variant %L', variant),
                        format('Choose one of: %s.', array_to_string(variants, ', ')));
    END IF;
    model.name := 'bm25';
    model.variant := variant;
    model.k1 := k1;
    model.b := b;
    model.k3 := k3;
    model.base := saturation * (1 - b);
    model.slope := saturation * b;
    model.gain := CASE WHEN variant IN ('lucene', 'robertson') THEN 1
                       WHEN variant = 'bm25l' THEN (k1 + 1) * k1 / saturation
                       ELSE k1 + 1 END;
    model.bonus := CASE variant WHEN 'bm25+' THEN delta WHEN 'bm25l' THEN (k1 + 1) * delta / saturation
                                ELSE 0 END;
    -- Okapi's 1 + (N - df + 0.5) / (df + 0.5) is (N + 1) / (df + 0.5).
    model.idf_plus := CASE variant WHEN 'atire' THEN 0 WHEN 'robertson' THEN 0.5 ELSE 1 END;
    model.idf_minus := CASE variant WHEN 'robertson' THEN 1 ELSE 0 END;
    model.df_plus := CASE WHEN variant IN ('atire', 'bm25+') THEN 0 ELSE 0.5 END;
    model.idf_least := 1;
    RETURN model;
END
$$;
COMMENT ON FUNCTION bm25 IS
    'BM25. k1 and k3 set how fast repeats saturate in a document and in the query, b how much length counts.';

CREATE OR REPLACE FUNCTION bim() RETURNS ranking
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    model ranking := bm25(0, 0, 'robertson', 0);
BEGIN
    model.name := 'bim';
    model.idf_least := 0;  -- a term in more than half the documents counts against them
    RETURN model;
END
$$;
COMMENT ON FUNCTION bim IS 'The binary independence model, with no relevance information.';

CREATE OR REPLACE FUNCTION in_expb2(c float8 DEFAULT 1) RETURNS ranking
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    model ranking;
BEGIN
    IF (c BETWEEN 0.001 AND 1000000) IS NOT TRUE THEN
        PERFORM _refuse(format('c must be between 0.001 and 1000000, not %L', c));
    END IF;
    model.name := 'in_expb2';
    model.smoothing := c;
    model.k3 := 'Infinity';
    model.base := 0;
    model.slope := 1 / c;
    model.gain := 1;
    model.bonus := 0;
    RETURN model;
END
$$;
COMMENT ON FUNCTION in_expb2 IS 'In_expB2, of divergence from randomness. The greater c, the less length counts.';

CREATE OR REPLACE FUNCTION tfidf(scheme text DEFAULT 'lnc.ltc') RETURNS ranking
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    model ranking;
BEGIN
    IF (scheme ~ '^[nlabL][ntp][nc][.][nlabL][ntp][nc]$') IS NOT TRUE THEN
        PERFORM _refuse(format('%L is not a SMART scheme', scheme),
                        'Write document.query, as in lnc.ltc: tf is n, l, a, b or L; df is n, t or p; '
                        'normalisation is n or c.');
    END IF;
    model.name := 'tfidf';
    model.variant := scheme;
    model.k3 := 'Infinity';
    RETURN model;
END
$$;
COMMENT ON FUNCTION tfidf IS 'The vector space model, with weights in SMART notation.';

CREATE OR REPLACE FUNCTION dirichlet(mu float8 DEFAULT 1000) RETURNS ranking
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    model ranking;
BEGIN
    IF (mu BETWEEN 1e-9 AND 1e9) IS NOT TRUE THEN
        PERFORM _refuse(format('mu must be above 0 and at most 1e9, not %L', mu));
    END IF;
    model.name := 'dirichlet';
    model.smoothing := mu;
    model.k3 := 'Infinity';
    model.base := mu;
    model.slope := 0;
    RETURN model;
END
$$;
COMMENT ON FUNCTION dirichlet
    IS 'Log query likelihood, each document padded with mu tokens of the collection.';

CREATE OR REPLACE FUNCTION jelinek_mercer(lambda float8 DEFAULT 0.7) RETURNS ranking
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    model ranking;
BEGIN
    IF (lambda >= 1e-9 AND lambda < 1) IS NOT TRUE THEN
        PERFORM _refuse(format('lambda must be above 0 and below 1, not %L', lambda));
    END IF;
    model.name := 'jelinek_mercer';
    model.smoothing := lambda;
    model.k3 := 'Infinity';
    model.base := 0;
    model.slope := lambda / (1 - lambda);
    RETURN model;
END
$$;
COMMENT ON FUNCTION jelinek_mercer IS 'Log query likelihood, with weight lambda on the collection.';

CREATE OR REPLACE FUNCTION model(specification text) RETURNS ranking
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT
SET standard_conforming_strings = on AS $$
DECLARE
    parts text[] := regexp_match(specification COLLATE "C", '^\s*(\w+)\s*(?:\((.*)\))?\s*$');
    family text := lower(parts[1] COLLATE "C");
    names text[] := CASE family WHEN 'bm25' THEN '{k1, b, variant, k3}' WHEN 'tfidf' THEN '{scheme}'
                                WHEN 'dirichlet' THEN '{mu}' WHEN 'jelinek_mercer' THEN '{lambda}'
                                WHEN 'in_expb2' THEN '{c}' WHEN 'bim' THEN '{}'::text[] END;
    given text[] := '{}';
    arguments text;
    argument record;
    model ranking;
BEGIN
    IF names IS NULL THEN
        PERFORM _refuse(format('unknown model %L', specification),
                        'Write bm25, in_expb2, tfidf, bim, dirichlet or jelinek_mercer, with any arguments '
                        'as in bm25(k1=0.9, b=0.4).');
    END IF;
    FOR argument IN
        SELECT written, coalesce(lower(pair[1]), names[place]) AS name, pair[2] AS value
        FROM string_to_table(btrim(parts[2] COLLATE "C"), ',') WITH ORDINALITY AS listed (written, place),
             regexp_match(written, '^\s*(?:(\w+)\s*=>?\s*)?[''"]?([\w.+-]+)[''"]?\s*$') AS pair
    LOOP
        IF (argument.name = ANY (names) AND argument.name <> ALL (given) AND argument.value ~* CASE
                WHEN argument.name IN ('variant', 'scheme') THEN ''
                ELSE '^[+-]?([0-9]+[.]?|[0-9]*[.][0-9]+)(e[+-]?[0-9]{1,2})?$|^inf(inity)?$' END
        ) IS NOT TRUE THEN
            PERFORM _refuse(format('cannot read %L in model %L', btrim(argument.written), specification),
                            format('Its arguments are: %s(%s).', family, array_to_string(names, ', ')));
        END IF;
        given := given || argument.name;
        arguments := concat_ws(', ', arguments, format('%I => %L', argument.name, CASE argument.name
            WHEN 'variant' THEN lower(argument.value COLLATE "C") ELSE argument.value END));
    END LOOP;
    EXECUTE format('SELECT * FROM %I(%s)', family, arguments) INTO model;
    RETURN model;
END
$$;
COMMENT ON FUNCTION model IS 'Reads a value for "model =>" from text such as ''bm25(k1=0.9)''.';
