-- Cutting text as it was written into pieces that a snippet can mark.

-- Words, or single characters where the analyzer makes bigrams, each with the gap before it. The last
-- piece is empty. "previous" and "next" are the pieces that it forms bigrams with.
CREATE OR REPLACE FUNCTION _pieces(field text, analyzer _analyzer_settings)
RETURNS TABLE (place bigint, gap text, piece text, previous text, next text)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT place, parts[1], parts[2],
           CASE WHEN parts[1] = '' OR (analyzer).han_bigram THEN lag(parts[2]) OVER in_order END,
           CASE WHEN lead(parts[1]) OVER in_order = '' OR (analyzer).han_bigram
               THEN lead(parts[2]) OVER in_order END
    FROM regexp_matches(field COLLATE "C", CASE
             WHEN (analyzer).han_bigram
                 THEN '([_' || _separators() || ']*)([' || _han() || ']|[^_' || _separators() || _han()
                     || ']+|$)'
             WHEN _is_ascii(field) THEN '(\W*)(\w+|$)'
             WHEN NOT _makes_bigrams(analyzer)
                 THEN '([' || _separators() || ']*)([^' || _separators() || ']+|$)'
             ELSE '([' || _separators() || ']*)([' || _cjk() || ']|[^' || _separators() || _cjk() || ']+|$)'
         END, 'g') WITH ORDINALITY AS found (parts, place)
    WINDOW in_order AS (PARTITION BY (analyzer).han_bigram
                        AND parts[2] ~ ('[' || _han() || ']') ORDER BY place);
END;

-- What a piece can match by: its terms and its bigrams', and its spelling after a space.
CREATE OR REPLACE FUNCTION _piece_keys(previous text, piece text, next text, analyzer _analyzer_settings)
RETURNS TABLE (key text)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT unnest(ARRAY[_term(word, analyzer), ' ' || word])
    FROM (SELECT unnest(CASE WHEN _is_ascii(piece) THEN ARRAY[lower(piece COLLATE "C")]
                             ELSE _words(lowered, analyzer)
                                 || ARRAY[previous || piece, piece || next] END) AS word
          FROM (SELECT _lower(piece) AS lowered OFFSET 0) AS l) AS words;
END;

CREATE OR REPLACE FUNCTION _escaped(written text, html boolean) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN html THEN replace(replace(replace(replace(replace(written,
    '&', '&amp;'), '<', '&lt;'), '>', '&gt;'), '"', '&quot;'), '''', '&#39;') ELSE written END;
