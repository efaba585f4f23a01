-- Task 1, jaccard.
CREATE FUNCTION jaccard(a text, b text)
RETURNS float8 LANGUAGE sql AS $$
    SELECT count(*) FILTER (WHERE words = 2)::float8 / count(*)
    FROM (SELECT count(*) AS words FROM unnest(bigrams(a) || bigrams(b)) AS gram GROUP BY gram) AS grams
$$;

-- Task 2, edit_distance.
CREATE FUNCTION edit_distance(a text, b text)
RETURNS int LANGUAGE plpgsql AS $$
DECLARE
    -- Element j + 1 is the distance to the first j characters of b.
    above int[] := ARRAY(SELECT generate_series(0, length(b)));
    current int[];
BEGIN
    FOR i IN 1 .. length(a) LOOP
        current := ARRAY[i];
        FOR j IN 1 .. length(b) LOOP
            current[j + 1] := least(above[j + 1] + 1, current[j] + 1,
                                    above[j] + (substr(a, i, 1) <> substr(b, j, 1))::int);
        END LOOP;
        above := current;
    END LOOP;
    RETURN above[length(b) + 1];
END
$$;

-- Task 3, soundex.
CREATE FUNCTION soundex_code(word text)
RETURNS text LANGUAGE sql AS $$
    SELECT rpad(upper(left(word, 1)) || replace(substr(runs, 2), '0', ''), 4, '0')
    FROM translate(word, 'bfpvcgjkqsxzdtlmnraeiouhwy', '11112222222233455600000000') AS digits,
         regexp_replace(digits, '(.)\1+', '\1', 'g') AS runs
$$;

-- Task 4, correct.
CREATE FUNCTION correct(word text)
RETURNS text LANGUAGE sql AS $$
    SELECT term FROM terms WHERE jaccard(word, term) >= 0.25
    ORDER BY edit_distance(word, term), cf DESC, term LIMIT 1
$$;

-- Task 5, context.
CREATE FUNCTION in_context(before text, word text, after text)
RETURNS text LANGUAGE sql AS $$
    SELECT term FROM terms
    LEFT JOIN word_pairs AS leading_in ON leading_in.a = before AND leading_in.b = term
    LEFT JOIN word_pairs AS leading_out ON leading_out.a = term AND leading_out.b = after
    WHERE abs(length(term) - length(word)) <= 1 AND edit_distance(word, term) <= 1
    ORDER BY (1 + coalesce(leading_in.n, 0)) * (1 + coalesce(leading_out.n, 0)) DESC, term LIMIT 1
$$;
