-- The passage of a result that shows why it matched. The matcher says which of the stored tokens match, and
-- they are then found in the text by their spelling.

-- One spelling of a query's word in a field, and whether each of its tokens is a match, in order. A word of a
-- phrase is one only where the phrase stands whole.
SELECT _define_type('_spelt_hits', 'number int, spelling text COLLATE "C", is_extra boolean, matches boolean[]');

CREATE OR REPLACE FUNCTION _hits_by_field(documents _document[], leaves _leaf[], analyzer _analyzer_settings)
RETURNS TABLE (id text, field int, hits _spelt_hits[])
LANGUAGE plpgsql STABLE ROWS 10 SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan SET jit = off AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT documents[document].id COLLATE "default", field, array_agg(spelt)
    FROM (SELECT document, field,
                 ROW(nth * 1000 + number, spelling, place IS NULL, array_agg(is_match ORDER BY place))::_spelt_hits
          FROM _hits(documents, leaves, analyzer)
          GROUP BY document, field, nth, number, spelling, place IS NULL HAVING bool_or(is_match)
         ) AS grouped (document, field, spelt)
    GROUP BY document, field;
END
$$;

-- The places of the pieces that match, each with the number of the query's word.
CREATE OR REPLACE FUNCTION _matching_pieces(
    gaps text[], pieces text[], hits _spelt_hits[], analyzer _analyzer_settings, OUT places int[], OUT numbers int[]
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    spellings text[] COLLATE "C" := string_to_array(_normalised(array_to_string(pieces, chr(10)), analyzer), chr(10));
    hit _spelt_hits;
    firsts int[];
    lasts int[];
BEGIN
    FOREACH hit IN ARRAY hits LOOP
        firsts := array_positions(spellings, hit.spelling);
        lasts := firsts;
        -- A token that is not simply a piece is in one, or has one in it.
        IF hit.is_extra OR cardinality(firsts) <> cardinality(hit.matches) THEN
            SELECT array_agg(place), array_agg(last) INTO firsts, lasts
            FROM (SELECT place::int, _end_of_word(gaps, pieces, place::int, hit.spelling, hit.is_extra, analyzer) AS last
                  FROM unnest(spellings) WITH ORDINALITY AS listed (spelling, place), _plain(spelling, analyzer) AS letters
                  WHERE letters <> '' AND strpos(letters, _plain(hit.spelling, analyzer))
                                          + strpos(_plain(hit.spelling, analyzer), letters) > 0
                  OFFSET 0) AS tried
            WHERE last IS NOT NULL;
        END IF;
        FOR n IN 1 .. _size_of(firsts) LOOP
            CONTINUE WHEN NOT hit.matches[n];
            places := places || ARRAY[firsts[n], lasts[n]];
            numbers := numbers || ARRAY[hit.number, hit.number];
        END LOOP;
    END LOOP;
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

-- A field's best passage. Its merit is the number of distinct words in it, then of matches, then the field's length.
CREATE OR REPLACE FUNCTION _best_passage(
    field text, hits _spelt_hits[], analyzer _analyzer_settings, words int, marks text[], html boolean,
    OUT passage text, OUT merit int[]
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    cut record := _cut_field(coalesce(field, ''), analyzer);
    size int := cardinality(cut.pieces) - 1;
    matching record := _matching_pieces(cut.gaps, cut.pieces, coalesce(hits, '{}'), analyzer);
    best record;
BEGIN
    SELECT * INTO best FROM _best_window(matching.places, matching.numbers, size, words);
    merit := ARRAY[coalesce(best.distinct_words, 0), coalesce(best.matches, 0), size];
    passage := _marked_passage(cut.gaps, cut.pieces, _sorted(matching.places), coalesce(best.first, 1), words, marks, html);
END
$$;
