-- Cutting text as it was written into pieces that a snippet can mark.
--
-- A piece is a word, an emoji, or a single character where the analyzer makes bigrams. A field is two
-- parallel arrays: the pieces, of which the last is empty, and the gap before each.

-- Matches a gap and then a piece, in any text.
CREATE OR REPLACE FUNCTION _piece_pattern(analyzer _analyzer_settings) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN (analyzer).han_bigram THEN format('([%1$s]*)([%2$s]|[^%1$s%2$s]+|$)', _word_breaks(analyzer), _han())
    -- A word goes on across an invisible character.
    ELSE format(E'((?:(?![%3$s])[%1$s])*)([%2$s%3$s]\\uFE0F?|[^%1$s%2$s]+(?:[%4$s]+[^%1$s%2$s]+)*|$)',
                _word_breaks(analyzer), _unspaced(), _pictographs(), _invisible())
END;

-- Whether a text's pieces are just what stands between its breaks, which is far quicker to find.
CREATE OR REPLACE FUNCTION _splits_plainly(shown text, analyzer _analyzer_settings) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN _is_ascii(shown) OR NOT _makes_bigrams(analyzer)
       OR shown COLLATE "C" !~ ('[' || _unspaced() || _han() || _pictographs() || _invisible() || ']');

-- The text between two spaces that a piece is part of.
CREATE OR REPLACE FUNCTION _token_at(gaps text[], pieces text[], place int) RETURNS text
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    most_pieces CONSTANT int := 20;
    token text := pieces[place];
BEGIN
    FOR i IN REVERSE place .. greatest(place - most_pieces, 1) LOOP
        token := gaps[i] || token;
        EXIT WHEN gaps[i] COLLATE "C" ~ '[[:space:]]';
        token := concat(pieces[i - 1], token);
    END LOOP;
    FOR i IN place + 1 .. least(place + most_pieces, cardinality(pieces)) LOOP
        token := token || gaps[i];
        EXIT WHEN gaps[i] COLLATE "C" ~ '[[:space:]]';
        token := token || pieces[i];
    END LOOP;
    RETURN token;
END
$$;

-- The words that a piece can match by: its own, and as extra words its bigrams or, with "in_token", the whole
-- forms that it is part of.
CREATE OR REPLACE FUNCTION _piece_words(
    gaps text[], pieces text[], place int, in_token boolean, analyzer _analyzer_settings
) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    piece text COLLATE "C" := pieces[place];
    lowered text := _lower(piece, analyzer);
    words text[] := _indexed_words(CASE WHEN analyzer.stemmer IS NULL THEN lowered ELSE piece END, analyzer);
    previous int := place - 1;
    next int := place + 1;
BEGIN
    IF NOT _makes_bigrams(analyzer) THEN
        RETURN words;
    ELSIF analyzer.han_bigram THEN
        -- Its bigrams reach across whatever stands between two characters.
        IF piece ~ ('[' || _han() || ']') THEN
            WHILE pieces[previous] COLLATE "C" !~ ('[' || _han() || ']') LOOP
                previous := previous - 1;
            END LOOP;
            WHILE pieces[next] COLLATE "C" !~ ('[' || _han() || ']') LOOP
                next := next + 1;
            END LOOP;
            words := words || ARRAY[pieces[previous] || piece, piece || pieces[next]];
        END IF;
    ELSIF piece ~ ('[' || _unspaced() || ']') THEN
        words := words || ARRAY[CASE WHEN gaps[place] = '' THEN pieces[previous] || piece END,
                                CASE WHEN gaps[next] = '' THEN piece || pieces[next] END];
    ELSIF in_token THEN
        words := words || ARRAY(
            SELECT ' ' || form
            FROM _whole_forms(_spaced(_lower(_token_at(gaps, pieces, place), analyzer)),
                              analyzer.language, false) AS form
            WHERE strpos(form, lowered) > 0);
    END IF;
    RETURN words;
END
$$;

-- Each piece's position among the words, as phrases count it.
CREATE OR REPLACE FUNCTION _piece_positions(gaps text[], pieces text[]) RETURNS int[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN ARRAY(
        SELECT sum((piece COLLATE "C" !~ ('^[' || _pictographs() || ']'))::int
                   + CASE WHEN strpos(gap, _element_break()) > 0 THEN 100 ELSE 0 END)
                   OVER (ROWS UNBOUNDED PRECEDING)
        FROM (SELECT unnest(gaps), unnest(pieces)) AS cut (gap, piece));
END
$$;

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
