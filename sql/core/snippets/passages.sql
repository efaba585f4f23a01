-- The passage of a result that shows why it matched.

-- The places of a field's pieces that match, each with a number for the query word that it matches. A word of a
-- phrase counts only where the phrase stands whole, and near enough if it must be near another.
CREATE OR REPLACE FUNCTION _matching_pieces(
    gaps text[], pieces text[], leaves _leaf[], field int, analyzer _analyzer_settings,
    OUT places int[], OUT numbers int[]
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan SET jit = off AS $$
#variable_conflict use_column
BEGIN
    WITH cut AS (
        -- Only a sign with no space beside it makes a piece part of a longer token.
        SELECT place, piece COLLATE "C", (gap <> ' ' OR next_gap <> ' ')
               AND (place > 1 AND gap !~ '[[:space:]]' OR right(gap, 1) IN ('.', '#', '$', '@')
                    OR place < cardinality(pieces) - 1 AND next_gap !~ '[[:space:]]'
                    OR left(next_gap, 1) IN ('+', '#', '%')) AS in_token
        FROM (SELECT generate_series(1, cardinality(pieces)), unnest(gaps) COLLATE "C", unnest(pieces),
                     unnest(gaps[2:]) COLLATE "C") AS listed (place, gap, piece, next_gap)
        WHERE piece <> '' OFFSET 0
    ),
    tokens AS MATERIALIZED (
        SELECT place, last, ltrim(written) AS written, _token_term(written, analyzer) AS term, _is_extra(written) AS is_extra
        FROM (SELECT place, place AS last, lower(piece) AS written FROM cut WHERE NOT in_token AND _is_bare(piece, analyzer)
              UNION ALL
              SELECT place, last, written FROM cut, _piece_tokens(gaps, pieces, place, in_token, analyzer)
              WHERE in_token OR NOT _is_bare(piece, analyzer)
              OFFSET 0) AS words
    ),
    hits AS MATERIALIZED (
        SELECT nth, number, place, last
        FROM (SELECT nth, takes_extra_terms, generate_series(1, cardinality(words)) AS number, unnest(words) AS wanted
              FROM (SELECT nth, (leaves[nth]).words, _takes_extra_terms(leaves[nth]) AS takes_extra_terms
                    FROM generate_series(1, cardinality(leaves)) AS nth
                    WHERE coalesce((leaves[nth]).field, _matching_pieces.field) = _matching_pieces.field
                      AND ((leaves[nth]).is_whole_field IS NULL
                           OR cardinality((leaves[nth]).words) = cardinality(pieces) - 1)) AS fitting
              OFFSET 0) AS words
        JOIN tokens ON (takes_extra_terms OR NOT is_extra) AND _fills(wanted, term, written, analyzer)
    ),
    positioned AS MATERIALIZED (
        SELECT *, ((SELECT _piece_positions(gaps, pieces)))[place]::bigint AS position
        FROM hits WHERE cardinality((leaves[nth]).words) > 1
    )
    SELECT array_agg(place), array_agg(number) INTO places, numbers
    FROM (SELECT unnest(ARRAY[place, last]) AS place, nth * 1000 + number AS number
          FROM (SELECT * FROM hits WHERE cardinality((leaves[nth]).words) = 1
                UNION ALL
                SELECT nth, number, place, last FROM positioned
                WHERE (nth, position) IN (
                    SELECT nth, generate_series(span.first, span.last)
                    FROM (SELECT nth, array_agg(number) AS numbers, array_agg(position) AS positions
                          FROM positioned GROUP BY nth) AS by_leaf,
                         _spans(leaves[nth], numbers, positions) AS span) IS TRUE) AS kept) AS marked;
END
$$;

-- Where the passage with the most distinct query words starts, and how good it is.
CREATE OR REPLACE FUNCTION _best_window(places int[], numbers int[], size int, words int)
RETURNS TABLE (first int, distinct_words int, matches int)
LANGUAGE sql IMMUTABLE
BEGIN ATOMIC
    SELECT greatest(1, least(place - (words - (last - place + 1)) / 2, size - words + 1)),
           cardinality(_distinct(_sorted(filled))) AS distinct_words, cardinality(filled) AS matches
    FROM (SELECT place, max(place) OVER ahead AS last, array_agg(number) OVER ahead AS filled
          FROM (SELECT place, min(number) AS number FROM unnest(places, numbers) AS hit (place, number)
                GROUP BY place) AS hits
          WINDOW ahead AS (ORDER BY place RANGE BETWEEN CURRENT ROW AND words - 1 FOLLOWING)) AS windows
    ORDER BY distinct_words DESC, matches DESC, last - place, place LIMIT 1;
END;

CREATE OR REPLACE FUNCTION _escaped(written text, html boolean) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN html THEN replace(replace(replace(replace(replace(written,
    '&', '&amp;'), '<', '&lt;'), '>', '&gt;'), '"', '&quot;'), '''', '&#39;') ELSE written END;

-- So many pieces from "first" on, with marks around those at the places of "hits".
CREATE OR REPLACE FUNCTION _marked_passage(
    gaps text[], pieces text[], hits int[], first int, words int, marks text[], html boolean
) RETURNS text
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    size int := cardinality(pieces) - 1;
    last int := least(first + words - 1, size);
    passage text := CASE WHEN first > 1 THEN '…' ELSE '' END;
    unmarked text := CASE WHEN first = 1 THEN gaps[1] ELSE '' END;
    is_open boolean := false;
BEGIN
    FOR place IN first .. last LOOP
        IF NOT _holds(hits, place) THEN
            unmarked := unmarked || pieces[place];
        ELSE
            passage := concat(passage, _escaped(unmarked, html), CASE WHEN NOT is_open THEN marks[1] END,
                              _escaped(pieces[place], html));
            unmarked := '';
            -- Matches that touch share their marks.
            is_open := place < last AND gaps[place + 1] = '' AND _holds(hits, place + 1);
            passage := concat(passage, CASE WHEN NOT is_open THEN marks[2] END);
        END IF;
        unmarked := unmarked || CASE WHEN place < last OR last = size THEN gaps[place + 1] ELSE '…' END;
    END LOOP;
    RETURN replace(passage || _escaped(unmarked, html), _element_break(), ' ');
END
$$;

-- The best passage of some fields, or of only one.
CREATE OR REPLACE FUNCTION _best_passage(
    fields text[], only_field int, leaves _leaf[], analyzer _analyzer_settings, words int, marks text[], html boolean
) RETURNS text
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    cut record;
    hits record;
    size int;
    found_window record;
    -- The most distinct words, then the most matches, then the longest field.
    merit int[];
    best_merit int[] := '{}';
    passage text := '';
BEGIN
    FOR number IN coalesce(only_field, 1) .. coalesce(only_field, cardinality(fields)) LOOP
        CONTINUE WHEN fields[number] IS NULL;
        cut := _cut_field(fields[number], analyzer);
        size := cardinality(cut.pieces) - 1;
        hits := _matching_pieces(cut.gaps, cut.pieces, leaves, number, analyzer);
        SELECT * INTO found_window FROM _best_window(hits.places, hits.numbers, size, words);
        merit := ARRAY[coalesce(found_window.distinct_words, 0), coalesce(found_window.matches, 0), size];
        IF merit > best_merit THEN
            best_merit := merit;
            passage := _marked_passage(cut.gaps, cut.pieces, _sorted(hits.places),
                                       coalesce(found_window.first, 1), words, marks, html);
        END IF;
    END LOOP;
    RETURN passage;
END
$$;
