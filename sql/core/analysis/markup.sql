-- The text that a reader of HTML sees.

-- {name: code point} for the entities of HTML 4, and those of HTML 5 for ASCII and European letters. Those that name
-- a letter and its accent, as eacute does, are left to _accented_letter.
CREATE OR REPLACE FUNCTION _html_entities() RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN '{
    "excl": 33, "QUOT": 34, "quot": 34, "num": 35, "dollar": 36, "percnt": 37, "AMP": 38, "amp": 38,
    "apos": 39, "lpar": 40, "rpar": 41, "ast": 42, "midast": 42, "plus": 43, "comma": 44, "period": 46,
    "sol": 47, "colon": 58, "semi": 59, "LT": 60, "lt": 60, "equals": 61, "GT": 62, "gt": 62, "quest": 63,
    "commat": 64, "lbrack": 91, "lsqb": 91, "bsol": 92, "rbrack": 93, "rsqb": 93, "lowbar": 95, "grave": 96,
    "lbrace": 123, "lcub": 123, "verbar": 124, "vert": 124, "rbrace": 125, "rcub": 125, "nbsp": 160,
    "iexcl": 161, "cent": 162, "pound": 163, "curren": 164, "yen": 165, "brvbar": 166, "sect": 167,
    "uml": 168, "copy": 169, "ordf": 170, "laquo": 171, "not": 172, "shy": 173, "reg": 174, "macr": 175,
    "deg": 176, "plusmn": 177, "sup2": 178, "sup3": 179, "acute": 180, "micro": 181, "para": 182,
    "middot": 183, "cedil": 184, "sup1": 185, "ordm": 186, "raquo": 187, "frac14": 188, "frac12": 189,
    "frac34": 190, "iquest": 191, "angst": 197, "AElig": 198, "ETH": 208, "times": 215, "Oslash": 216,
    "THORN": 222, "szlig": 223, "aelig": 230, "eth": 240, "divide": 247, "oslash": 248, "thorn": 254,
    "Dstrok": 272, "dstrok": 273, "Hstrok": 294, "hstrok": 295, "imath": 305, "inodot": 305, "IJlig": 306,
    "ijlig": 307, "kgreen": 312, "Lmidot": 319, "lmidot": 320, "Lstrok": 321, "lstrok": 322, "napos": 329,
    "ENG": 330, "eng": 331, "OElig": 338, "oelig": 339, "Tstrok": 358, "tstrok": 359, "fnof": 402,
    "circ": 710, "tilde": 732, "Alpha": 913, "Beta": 914, "Gamma": 915, "Delta": 916, "Epsilon": 917,
    "Zeta": 918, "Eta": 919, "Theta": 920, "Iota": 921, "Kappa": 922, "Lambda": 923, "Mu": 924, "Nu": 925,
    "Xi": 926, "Omicron": 927, "Pi": 928, "Rho": 929, "Sigma": 931, "Tau": 932, "Upsilon": 933, "Phi": 934,
    "Chi": 935, "Psi": 936, "Omega": 937, "alpha": 945, "beta": 946, "gamma": 947, "delta": 948,
    "epsilon": 949, "zeta": 950, "eta": 951, "theta": 952, "iota": 953, "kappa": 954, "lambda": 955,
    "mu": 956, "nu": 957, "xi": 958, "omicron": 959, "pi": 960, "rho": 961, "sigmaf": 962, "sigma": 963,
    "tau": 964, "upsilon": 965, "phi": 966, "chi": 967, "psi": 968, "omega": 969, "thetasym": 977,
    "upsih": 978, "piv": 982, "ensp": 8194, "emsp": 8195, "thinsp": 8201, "zwnj": 8204, "zwj": 8205,
    "lrm": 8206, "rlm": 8207, "dash": 8208, "hyphen": 8208, "ndash": 8211, "mdash": 8212, "lsquo": 8216,
    "rsquo": 8217, "sbquo": 8218, "ldquo": 8220, "rdquo": 8221, "bdquo": 8222, "dagger": 8224, "Dagger": 8225,
    "bull": 8226, "hellip": 8230, "permil": 8240, "prime": 8242, "Prime": 8243, "lsaquo": 8249,
    "rsaquo": 8250, "oline": 8254, "frasl": 8260, "euro": 8364, "image": 8465, "weierp": 8472, "real": 8476,
    "trade": 8482, "alefsym": 8501, "larr": 8592, "uarr": 8593, "rarr": 8594, "darr": 8595, "harr": 8596,
    "crarr": 8629, "lArr": 8656, "uArr": 8657, "rArr": 8658, "dArr": 8659, "hArr": 8660, "forall": 8704,
    "part": 8706, "exist": 8707, "empty": 8709, "nabla": 8711, "isin": 8712, "notin": 8713, "ni": 8715,
    "prod": 8719, "sum": 8721, "minus": 8722, "lowast": 8727, "radic": 8730, "prop": 8733, "infin": 8734,
    "ang": 8736, "and": 8743, "or": 8744, "cap": 8745, "cup": 8746, "int": 8747, "there4": 8756, "sim": 8764,
    "cong": 8773, "asymp": 8776, "ne": 8800, "equiv": 8801, "le": 8804, "ge": 8805, "sub": 8834, "sup": 8835,
    "nsub": 8836, "sube": 8838, "supe": 8839, "oplus": 8853, "otimes": 8855, "perp": 8869, "sdot": 8901,
    "lceil": 8968, "rceil": 8969, "lfloor": 8970, "rfloor": 8971, "lang": 9001, "rang": 9002, "loz": 9674,
    "spades": 9824, "clubs": 9827, "hearts": 9829, "diams": 9830, "odot": 8857, "tdot": 8411
}'::jsonb;

CREATE OR REPLACE FUNCTION _accented_letter(entity text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN substring(normalize(left(entity, 1) || chr(('{
    "grave": 768, "acute": 769, "circ": 770, "tilde": 771, "macr": 772, "breve": 774, "dot": 775, "uml": 776,
    "ring": 778, "dblac": 779, "caron": 780, "cedil": 807, "ogon": 808
}'::jsonb -> substr(entity, 2))::int), NFC) FROM '^.$');

-- The character for what follows &, as in "amp", "#38" or "#x26". NULL for an unknown name.
CREATE OR REPLACE FUNCTION _html_character(entity text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    code int := CASE WHEN left(entity, 2) IN ('#x', '#X')
                         THEN ('x' || lpad(substr(entity, 3), 8, '0'))::bit(32)::int
                     WHEN entity ^@ '#' THEN substr(entity, 2)::int
                     ELSE coalesce((_html_entities() -> entity)::int, ascii(_accented_letter(entity))) END;
BEGIN
    RETURN CASE WHEN code < 32 OR code BETWEEN x'D800'::int AND x'DFFF'::int OR code > x'10FFFF'::int THEN ' '
                -- Browsers read these numbers as Windows-1252.
                WHEN code BETWEEN 128 AND 159 THEN substr('€ ‚ƒ„…†‡ˆ‰Š‹Œ Ž  ‘’“”•–—˜™š›œ žŸ', code - 127, 1)
                ELSE chr(code) END;
END
$$;

CREATE OR REPLACE FUNCTION _html_text(html text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
SET search_path FROM CURRENT SET standard_conforming_strings = on AS $$
DECLARE
    shown text COLLATE "C" := html;
    attributes CONSTANT text := $re$(?:[^<>]|=\s*"[^"]*"|=\s*'[^']*')*$re$;
    inline_tags CONSTANT text := 'abbr|a|bdi|bdo|big|b|cite|code|del|dfn|em|font|ins|i|kbd|mark|samp|small'
                                 '|span|strike|strong|sub|s|time|tt|u|var|wbr';
BEGIN
    IF strpos(shown, '<') > 0 THEN
        shown := regexp_replace(shown, '<!--.*?(?:-->|$)', '', 'g');
        shown := regexp_replace(shown, '<script[\s>].*?(?:</script\s*>|$)', ' ', 'gi');
        shown := regexp_replace(shown, '<style[\s>].*?(?:</style\s*>|$)', ' ', 'gi');
        -- An inline tag may stand inside a word. Any other ends one.
        shown := regexp_replace(shown, format('</?(?:%s)(?:[\s/]%s)?>', inline_tags, attributes), '', 'gi');
        shown := btrim(regexp_replace(shown, '(?: *<(?:/?[A-Za-z]|[!?])' || attributes || '>)+ *', ' ', 'g'));
    END IF;
    IF strpos(shown, '&') = 0 THEN
        RETURN shown;
    END IF;
    RETURN (
        SELECT string_agg(CASE WHEN place = 1 THEN piece ELSE coalesce(
                   _html_character(entity[2]) || substr(piece, length(entity[1]) + 1), '&' || piece) END,
                   '' ORDER BY place)
        FROM string_to_table(shown, '&') WITH ORDINALITY AS pieces (piece, place),
             regexp_match(left(piece, 12), '^((#[0-9]{1,8}|#[xX][0-9A-Fa-f]{1,7}|[A-Za-z0-9]+);?)') AS entity
    );
END
$$;

-- A field without its markup. Queries have none.
CREATE OR REPLACE FUNCTION _visible_text(field text, analyzer _analyzer_settings) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN (analyzer).html THEN _html_text(field) ELSE field END;
