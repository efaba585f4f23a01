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

CREATE OR REPLACE FUNCTION _cut_field(field text, analyzer _analyzer_settings, OUT gaps text[], OUT pieces text[])
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    shown text COLLATE "C" := ' ' || _visible_text(field, analyzer) || ' ';
BEGIN
    SELECT array_agg(parts[1]), array_agg(parts[2]) INTO gaps, pieces
    FROM (SELECT regexp_matches(shown, _piece_pattern(analyzer), 'g')) AS cut (parts) WHERE parts <> '{"",""}';
    gaps[1] := substr(gaps[1], 2);
    gaps[cardinality(gaps)] := left(gaps[cardinality(gaps)], -1);
END
$$;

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

-- Where a piece gives a word, or an extra word, by the rules for a document: the last piece that the word covers.
CREATE OR REPLACE FUNCTION _end_of_word(
    gaps text[], pieces text[], place int, word text, is_extra boolean, analyzer _analyzer_settings
) RETURNS int
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    piece text COLLATE "C" := pieces[place];
    next int := place + 1;
BEGIN
    IF is_extra THEN
        piece := _token_at(gaps, pieces, place);
    ELSIF _makes_bigrams(analyzer) AND piece ~ ('^[' || _unspaced() || ']') THEN
        -- han_bigram's bigrams reach across whatever stands between two characters.
        WHILE analyzer.han_bigram AND pieces[next] COLLATE "C" !~ ('[' || _han() || ']') LOOP
            next := next + 1;
        END LOOP;
        IF pieces[next] COLLATE "C" ~ ('^[' || _unspaced() || ']') AND (gaps[next] = '' OR analyzer.han_bigram) THEN
            RETURN CASE WHEN _normalised(piece || pieces[next], analyzer) = word THEN next END;
        END IF;
    END IF;
    RETURN CASE WHEN CASE WHEN is_extra THEN ' ' ELSE '' END || word = ANY (
                    _chunk_words(CASE WHEN analyzer.stemmer IS NULL THEN _lower(piece, analyzer) ELSE piece END, analyzer))
                THEN place END;
END
$$;
