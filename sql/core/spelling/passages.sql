-- Cutting text as it was written into pieces that a snippet can mark.

-- Matches a gap and then a piece: a word, or a single character where the analyzer makes bigrams.
CREATE OR REPLACE FUNCTION _piece_pattern(field text, analyzer _analyzer_settings) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN (analyzer).han_bigram THEN format('([%1$s]*)([%2$s]|[^%1$s%2$s]+|$)', _word_breaks(analyzer), _han())
    WHEN (analyzer).stemmer IS NULL
        THEN CASE WHEN _is_ascii(field) THEN '(\W*)(\w+|$)'
                  ELSE format('([%1$s]*)([^%1$s]+|$)', _separators()) END
    WHEN _is_ascii(field) THEN '([\W_]*)([A-Za-z0-9]+|$)'
    -- An emoji is a piece, and a word goes on across an invisible character.
    ELSE format('((?:(?![%3$s])[%1$s])*)([%2$s%3$s]\uFE0F?|[^%1$s%2$s]+(?:[%4$s]+[^%1$s%2$s]+)*|$)',
                _word_breaks(analyzer), _unspaced(), _pictographs(), _invisible())
END;

-- A field's pieces, each with the gap before it. The last piece is empty. "previous" and "next" are the
-- pieces that it forms bigrams with. "token" is the text around it up to a space, if that has other pieces.
CREATE OR REPLACE FUNCTION _pieces(field text, analyzer _analyzer_settings)
RETURNS TABLE (place bigint, gap text, piece text, previous text, next text, token text)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT place, parts[1], parts[2],
           CASE WHEN parts[1] = '' OR (analyzer).han_bigram THEN lag(parts[2]) OVER in_order END,
           CASE WHEN lead(parts[1]) OVER in_order = '' OR (analyzer).han_bigram
               THEN lead(parts[2]) OVER in_order END,
           CASE WHEN (analyzer).stemmer IS NOT NULL AND count(*) OVER in_token > 1
               THEN string_agg(parts[1] || parts[2], '') OVER in_token END
    FROM (SELECT parts, place, count(*) FILTER (WHERE parts[1] ~ '\s') OVER (ORDER BY place) AS spaces_before
          FROM replace(_visible_text(field, analyzer) COLLATE "C", _element_break(), ' ') AS shown,
               regexp_matches(shown, _piece_pattern(shown, analyzer), 'g')
                   WITH ORDINALITY AS found (parts, place)
         ) AS counted
    WINDOW in_order AS (PARTITION BY (analyzer).han_bigram AND parts[2] ~ ('[' || _han() || ']')
                        ORDER BY place),
           in_token AS (PARTITION BY spaces_before ORDER BY place ROWS BETWEEN 6 PRECEDING AND 6 FOLLOWING);
END;

CREATE OR REPLACE FUNCTION _piece_words(
    previous text, piece text, next text, token text, analyzer _analyzer_settings
) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    lowered text := _lower(piece, analyzer);
    words text[] := _indexed_words(CASE WHEN analyzer.stemmer IS NULL THEN lowered ELSE piece END, analyzer);
BEGIN
    IF piece COLLATE "C" ~ ('[' || _unspaced() || ']') THEN
        RETURN words || ARRAY[previous || piece, piece || next];
    ELSIF token IS NULL OR piece = '' THEN
        RETURN words;
    END IF;
    RETURN words || ARRAY(
        SELECT form FROM _whole_forms(_spaced(_lower(token, analyzer)), analyzer.language, false) AS form
        WHERE strpos(form, lowered) > 0);
END
$$;

-- What a piece can match by: the terms of its words, of its bigrams and of the whole token that it is part
-- of, and its spelling after a space.
CREATE OR REPLACE FUNCTION _piece_keys(
    previous text, piece text, next text, token text, analyzer _analyzer_settings
) RETURNS TABLE (key text)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT unnest(ARRAY[_term(word, analyzer), ' ' || word])
    FROM (SELECT unnest(CASE
                     WHEN token IS NULL AND _is_bare(piece, analyzer) THEN ARRAY[lower(piece COLLATE "C")]
                     ELSE _piece_words(previous, piece, next, token, analyzer) END) AS word) AS words;
END;

CREATE OR REPLACE FUNCTION _escaped(written text, html boolean) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN html THEN replace(replace(replace(replace(replace(written,
    '&', '&amp;'), '<', '&lt;'), '>', '&gt;'), '"', '&quot;'), '''', '&#39;') ELSE written END;
