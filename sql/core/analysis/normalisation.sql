-- Normalisation: one form for the many ways of writing the same word.

CREATE OR REPLACE FUNCTION _converted_by_server(string text, form text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE form WHEN 'lower' THEN lower(string COLLATE "und-x-icu") COLLATE "C"
                 WHEN 'NFC' THEN normalize(string, NFC)
                 WHEN 'NFD' THEN normalize(string, NFD)
                 WHEN 'NFKC' THEN normalize(string, NFKC) END;

-- Text in lower case or in a normal form. A query must give the terms that a row was given, perhaps years
-- earlier. So only settled characters are shown to the server, whatever its Unicode knows.
CREATE OR REPLACE FUNCTION _converted(string text, form text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    given text COLLATE "C" := string;
BEGIN
    -- Normalising takes quadratic time in a run of marks, and cannot be cancelled. No language needs more
    -- than 30 in a row (Unicode's stream-safe format).
    IF form <> 'lower' AND octet_length(given) > 60 THEN
        given := regexp_replace(given, '[' || _combining_marks() || ']{31,}', '', 'g');
    END IF;
    IF given !~ ('[^' || _settled() || ']') THEN
        RETURN _converted_by_server(given, form);
    END IF;
    RETURN (SELECT string_agg(_converted_by_server(run[1], form) || run[2], '' ORDER BY place)
            FROM regexp_matches(given, '([' || _settled() || ']*)([^' || _settled() || ']*)', 'g')
                WITH ORDINALITY AS runs (run, place));
END
$$;

-- Case folding. Turkish has two pairs of i: with a dot, and without.
CREATE OR REPLACE FUNCTION _lower_in(language text, string text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN language = 'turkish'
                THEN _converted(translate(replace(string COLLATE "C", E'I\u0307', 'i'), 'Iİ', 'ıi'), 'lower')
            WHEN _is_ascii(string) THEN lower(string COLLATE "C")
            ELSE _converted(string COLLATE "C", 'lower') END;

CREATE OR REPLACE FUNCTION _lower(string text, analyzer _analyzer_settings) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN _lower_in((analyzer).language, string);

-- Text in normal form NFKC, without invisible characters, and with ASCII's digits, apostrophe and hyphen.
CREATE OR REPLACE FUNCTION _cleaned(string text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
SET search_path FROM CURRENT SET standard_conforming_strings = on AS $$
DECLARE
    clean text COLLATE "C" := regexp_replace(string COLLATE "C", '[' || _invisible() || ']+', '', 'g');
    superscripts CONSTANT text := '\u00B2\u00B3\u00B9\u2070\u2074-\u2079';
    fractions CONSTANT text := '\u00BC-\u00BE\u2150-\u215F';
    narrow_spaces CONSTANT text := '\u00A0\u2009\u202F';
BEGIN
    -- NFKC would run a footnote's number into its word, and turn 1½ into 11/2.
    IF clean ~ ('[' || superscripts || fractions || narrow_spaces || ']') THEN
        clean := regexp_replace(clean, '[' || superscripts || ']+', '-\&-', 'g');
        clean := regexp_replace(clean, '[' || fractions || ']', ' \& ', 'g');
        clean := regexp_replace(clean, '(?<=[0-9])[' || narrow_spaces || '](?=[0-9]{3}(?![0-9]))', ',', 'g');
    END IF;
    -- It would do the same with ™ and a key cap's frame. A zero-width space may stand inside a word or
    -- between two, and as a hyphen it is read both ways.
    clean := translate(clean, U&'\2122\2120\20E3\2010\2011\200B\2018\2019\00B4\02BB\02BC\02BE\02BF\05F3\05F4',
                       '   ---' || repeat('''', 9));
    IF clean ~ '[\u0660-\u0669\u06F0-\u06F9\u0966-\u096F\u09E6-\u09EF\u0E50-\u0E59]' THEN
        clean := translate(clean, '٠١٢٣٤٥٦٧٨٩۰۱۲۳۴۵۶۷۸۹०१२३४५६७८९০১২৩৪৫৬৭৮৯๐๑๒๓๔๕๖๗๘๙',
                           repeat('0123456789', 5));
    END IF;
    RETURN _converted(clean, 'NFKC');
END
$$;

-- Lower-cased text, cleaned, in which all that is left beyond ASCII is part of a word.
CREATE OR REPLACE FUNCTION _spaced(lowered text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF lowered COLLATE "C" !~ ('[^' || _ordinary() || ']') THEN
        RETURN lowered;
    ELSIF lowered COLLATE "C" ~ ('[^–—“”«»°£€、。' || _ordinary() || ']') THEN
        lowered := _converted(_cleaned(lowered), 'lower');  -- NFKC makes some capitals anew, as from ℃
    END IF;
    RETURN regexp_replace(lowered COLLATE "C", '[' || _wide_separators() || ']+', ' ', 'g');
END
$$;

-- Drops the marks that writers mostly leave out, and that no stemmer expects: Hebrew and Arabic vowels, and
-- stress in Cyrillic. The Persian kaf and yeh become the Arabic ones.
CREATE OR REPLACE FUNCTION _unpointed(word text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN translate(
    regexp_replace(word COLLATE "C",
                   '([аеёиоуыэюяєії]\u0308?)[\u0300\u0301]+'
                   '|[\u0591-\u05C7\u0610-\u061A\u064B-\u065F\u0670\u06D6-\u06ED]+', '\1', 'g'),
    E'\u06A9\u06CC', E'\u0643\u064A');

-- Accent folding for a lower-case word, and the like for letters that are typed in two ways. In most other
-- scripts a mark makes a different letter, and stays.
CREATE OR REPLACE FUNCTION _folded(word text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
SET search_path FROM CURRENT SET standard_conforming_strings = on AS $$
DECLARE
    bare text COLLATE "C" := word;
BEGIN
    -- All that can change lies in these ranges: Latin to Arabic, but for а to я, and their later additions.
    IF bare !~ '[\u0080-\u042F\u0450-\u06FF\u1AB0-\u20FF]' THEN
        RETURN bare;
    END IF;
    bare := regexp_replace(
        _unpointed(_converted(bare, 'NFD')),
        '(^|[0-9α-ω' || _latin() || '])[\u0300-\u036F\u1AB0-\u1AFF\u1DC0-\u1DFF\u20D0-\u20F0]+', '\1', 'g');
    IF _is_ascii(bare) THEN
        RETURN bare;
    END IF;
    bare := translate(_converted(bare, 'NFC'), E'øłđðħıŧŋəςё\u0629\u0649\u0671',
                                               E'olddhitneσе\u0647\u064A\u0627');
    RETURN replace(replace(replace(replace(bare, 'ß', 'ss'), 'æ', 'ae'), 'œ', 'oe'), 'þ', 'th');
END
$$;

-- A word as wildcards, stop lists and lemma tables see it.
CREATE OR REPLACE FUNCTION _plain(word text, analyzer _analyzer_settings) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN (analyzer).folds AND NOT _is_ascii(word) THEN _folded(word) ELSE word END;
