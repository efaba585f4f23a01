-- The ranking models that "model =>" takes. Each checks its arguments.

CREATE OR REPLACE FUNCTION bm25(
    k1 float8 DEFAULT 1.2, b float8 DEFAULT 0.75, variant text DEFAULT 'okapi'
) RETURNS ranking
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF (k1 BETWEEN 0 AND 1000000) IS NOT TRUE THEN
        PERFORM _refuse(format('k1 must be between 0 and 1000000, not %L', k1));
    ELSIF (b BETWEEN 0 AND 1) IS NOT TRUE THEN
        PERFORM _refuse(format('b must be between 0 and 1, not %L', b));
    ELSIF (variant IN ('okapi', 'lucene', 'robertson', 'atire', 'bm25l', 'bm25+')) IS NOT TRUE THEN
        PERFORM _refuse(format('unknown BM25 variant %L', variant),
                        'Choose one of: okapi, lucene, robertson, atire, bm25l, bm25+.');
    END IF;
    RETURN ROW('bm25'::text, variant, k1, b, NULL::float8);
END
$$;
COMMENT ON FUNCTION bm25 IS 'BM25. k1 sets how fast repeats saturate, b how much length counts.';

CREATE OR REPLACE FUNCTION bim() RETURNS ranking
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ROW('bim', 'bim', 0, 0, NULL)::ranking;  -- BM25 with k1 = 0, and an idf that can be negative
COMMENT ON FUNCTION bim IS 'The binary independence model, with no relevance information.';

CREATE OR REPLACE FUNCTION tfidf(scheme text DEFAULT 'lnc.ltc') RETURNS ranking
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF (scheme ~ '^[nlabL][ntp][nc][.][nlabL][ntp][nc]$') IS NOT TRUE THEN
        PERFORM _refuse(format('%L is not a SMART scheme', scheme),
                        'Write document.query, as in lnc.ltc: tf is n, l, a, b or L; df is n, t or p; '
                        'normalisation is n or c.');
    END IF;
    RETURN ROW('tfidf'::text, scheme, NULL::float8, NULL::float8, NULL::float8);
END
$$;
COMMENT ON FUNCTION tfidf IS 'The vector space model, with weights in SMART notation.';

CREATE OR REPLACE FUNCTION dirichlet(mu float8 DEFAULT 1000) RETURNS ranking
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF (mu BETWEEN 1e-9 AND 1e9) IS NOT TRUE THEN
        PERFORM _refuse(format('mu must be above 0 and at most 1e9, not %L', mu));
    END IF;
    RETURN ROW('dirichlet'::text, NULL::text, NULL::float8, NULL::float8, mu);
END
$$;
COMMENT ON FUNCTION dirichlet IS 'Log query likelihood, each document padded with mu tokens of the collection.';

CREATE OR REPLACE FUNCTION jelinek_mercer(lambda float8 DEFAULT 0.7) RETURNS ranking
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF (lambda >= 1e-9 AND lambda < 1) IS NOT TRUE THEN
        PERFORM _refuse(format('lambda must be above 0 and below 1, not %L', lambda));
    END IF;
    RETURN ROW('jelinek_mercer'::text, NULL::text, NULL::float8, NULL::float8, lambda);
END
$$;
COMMENT ON FUNCTION jelinek_mercer IS 'Log query likelihood, with weight lambda on the collection.';

CREATE OR REPLACE FUNCTION model(specification text) RETURNS ranking
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    parts text[] := regexp_match(specification COLLATE "C", '^\s*(\w+)\s*(?:\((.*)\))?\s*$');
    family text := lower(parts[1] COLLATE "C");
    names text[] := CASE family WHEN 'bm25' THEN '{k1, b, variant}' WHEN 'tfidf' THEN '{scheme}'
                                WHEN 'dirichlet' THEN '{mu}' WHEN 'jelinek_mercer' THEN '{lambda}'
                                WHEN 'bim' THEN '{}'::text[] END;
    given jsonb := '{}';
    argument record;
BEGIN
    IF names IS NULL THEN
        PERFORM _refuse(format('unknown model %L', specification),
                        'Write bm25, tfidf, bim, dirichlet or jelinek_mercer, with any arguments as in '
                        'bm25(k1=0.9, b=0.4).');
    END IF;
    FOR argument IN
        SELECT written, coalesce(lower(pair[1]), names[place]) AS name, pair[2] AS value
        FROM string_to_table(btrim(parts[2] COLLATE "C"), ',') WITH ORDINALITY AS listed (written, place),
             regexp_match(written, '^\s*(?:(\w+)\s*=>?\s*)?[''"]?([\w.+-]+)[''"]?\s*$') AS pair
    LOOP
        IF (argument.name = ANY (names) AND NOT given ? argument.name AND argument.value ~* CASE
                WHEN argument.name IN ('variant', 'scheme') THEN ''
                ELSE '^[+-]?([0-9]+[.]?|[0-9]*[.][0-9]+)(e[+-]?[0-9]{1,2})?$' END) IS NOT TRUE THEN
            PERFORM _refuse(format('cannot read %L in model %L', btrim(argument.written), specification),
                            format('Its arguments are: %s(%s).', family, array_to_string(names, ', ')));
        END IF;
        given := given || jsonb_build_object(argument.name, argument.value);
    END LOOP;
    RETURN CASE family
        WHEN 'bm25' THEN bm25(coalesce((given ->> 'k1')::float8, (bm25()).k1),
                              coalesce((given ->> 'b')::float8, (bm25()).b),
                              coalesce(lower(given ->> 'variant' COLLATE "C"), (bm25()).variant))
        WHEN 'tfidf' THEN tfidf(coalesce(given ->> 'scheme', (tfidf()).variant))
        WHEN 'dirichlet' THEN dirichlet(coalesce((given ->> 'mu')::float8, (dirichlet()).smoothing))
        WHEN 'jelinek_mercer'
            THEN jelinek_mercer(coalesce((given ->> 'lambda')::float8, (jelinek_mercer()).smoothing))
        ELSE bim()
    END;
END
$$;
COMMENT ON FUNCTION model IS 'Reads a value for "model =>" from text such as ''bm25(k1=0.9)''.';
