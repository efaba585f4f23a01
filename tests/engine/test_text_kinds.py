"""Text as people write it is found by what people type. The examples are model-written."""

import json
import random
import unicodedata

import psycopg
import pytest
from corpora import assert_healthy, found, make_docs, one

# For each analyzer: a query, and a document that it must find.
FINDS = {
    "english": [
        # Invisible characters
        ("international", "inter\u00adnational"),
        ("database", "data\u2060base"),
        ("workshop", "work\u200bshop"),
        ("install", "1\ufe0f\u20e3Install it"),
        ("میخواهم", "می\u200cخواهم"),
        ("نمی\u200cدانم", "نمیدانم"),
        # Case, and optional marks and letters
        ("κοσμοσ", "κόσμος"),
        ("שלום", "שָׁלוֹם"),
        ("молоко", "молоко\u0301"),
        ("елка", "Ёлка"),
        ("كتاب", "کتاب"),
        ("احمد", "أَحْمَد"),
        ("gardabaer", "Garðabær"),
        ("thorsmork", "Þórsmörk"),
        ("O'Neil", "O\u02bcNeil"),
        ("obrien", "O\u2019Brien"),
        ("hawaii", "Hawai\u02bbi"),
        ("research", "research²"),
        ("co2", "CO₂"),
        ("km2", "km²"),
        ("1984", "١٩٨٤"),
        # Symbols
        ("AT&T", "AT&T invoice"),
        ("🍕", "lunch 🍕"),
        ("👍", "agreed👍🏽"),
        ("🇫🇷", "Paris 🇫🇷"),
        # Numbers and codes
        ("10000", "10,000"),
        ("25,000", "25000"),
        ("7500000", "7\u202f500\u202f000"),
        ("USA", "U.S.A."),
        ("N.Y.C.", "NYC"),
        ("covid19", "COVID-19-related"),
        ("9783161484100", "ISBN 978-3-16-148410-0"),
        ("4.5.6", "tool-4.5.6.tar.gz"),
        # Joined words
        ("wifi", "Wi-Fi"),
        ("e-mails", "email"),
        ("acdc", "AC/DC"),
        ("nodejs", "Node.js"),
        ("profile", "load_user_profile"),
        ("account", "loadUserAccount"),
        ("server", "HTTPServer"),
        ("important", "_important_"),
        # Scripts without spaces
        ("ปลา", "แมวชอบกินปลา"),
        ("ເຂົ້າ", "ຂ້ອຍກິນເຂົ້າ"),
        ("책이", "책을 읽는다"),
        ("학교가", "학교에서 만나요"),
        ("猫が", "猫を見た"),
    ],
    "spanish": [
        ("informacion", "información"),
        ("organizacion", "organizaciones"),
        ("comia", "comía"),
        ("hablaría", "hablamos"),
        ("te", "un té verde"),
        ("15000", "15.000"),
    ],
    "portuguese": [("informacoes", "informações"), ("possivel", "possível"), ("irmã", "irma")],
    "french": [
        ("riviere", "rivière"),
        ("lumieres", "lumière"),
        ("chanterent", "chantèrent"),
        ("homme", "l\u2019homme"),
    ],
    "turkish": [("KIZLARI", "kızları"), ("İSTANBUL", "istanbul"), ("cocuklari", "çocukları")],
    "russian": [("молока", "молоко\u0301")],
}


@pytest.mark.parametrize("analyzer", FINDS)
def test_a_query_finds_its_document(db, analyzer):
    queries, texts = zip(*FINDS[analyzer], strict=True)
    make_docs(db, texts, analyzer)
    db.execute("INSERT INTO docs SELECT -id, body FROM docs")
    assert_healthy(db)
    for key, query in enumerate(queries, 1):
        for mode in ["any", "all"]:
            assert found(db, query, mode=mode)[:2] == [-key, key], (query, mode)
    db.execute("DELETE FROM docs; SELECT docs.maintain()")
    assert db.execute("SELECT * FROM docs.terms").fetchall() == []


def settings(analyzer, pins="NULL"):
    return f"pgir._analyzer_from(pgir._definition_of('{analyzer}'), {pins})"


def terms(db, text, analyzer="english"):
    return [t for (t,) in db.execute("SELECT term FROM pgir.tokenize(%s, %s)", [text, analyzer])]


def snippet(db, query, key, mode="any"):
    return one(db, "SELECT docs.snippet(%s, %s, %s, html => false)", [query, key, mode])


def test_the_whole_token_ranks_first(db):
    rivals = [
        ["C compiler", "C# compiler", "C++ compiler"],
        ["net core", ".NET core"],
        ["release 3.2.1", "release 1.2.3"],
        ["T-100", "A-100"],
        ["5.1 litres", "1.5 litres"],
        ["load user profile", "loadUserProfile", "load_user_profile"],
    ]
    texts = [text for group in rivals for text in group]
    make_docs(db, texts, "english")
    for query in ["C++", "C#", ".NET", "1.2.3", "A-100", "1.5", *rivals[-1][1:]]:
        for mode in ["any", "query"]:
            assert query in texts[found(db, query, mode=mode)[0] - 1], (query, mode)


def test_what_must_not_match(db):
    texts = ["inter\u00adnational", "1.5", "won 2-0", "10²", "나무", "ice\u00a0cream"]
    make_docs(db, texts, "english")
    for query in ["national", "15", "20", "102", "나이", "icecream"]:
        assert found(db, query) == [], query


def test_extra_terms_add_no_length_and_no_position(db):
    make_docs(db, ["good ❤\ufe0f food", "Wi-Fi router", "wi fi router"], "english")
    assert dict(db.execute("SELECT * FROM docs.documents")) == {1: 2, 2: 3, 3: 3}
    assert found(db, '"good food"', mode="query") == [1]
    assert found(db, '"Wi-Fi router"', mode="query") == [2, 3]
    extras = db.execute("SELECT * FROM pgir.extra_terms('Wi-Fi, C++ and Euclid''s 10,000')")
    assert extras.fetchall() == [("wifi",), ("c++",), ("10000",)]


def test_all_the_words_means_a_token_or_its_parts(db):
    texts = ["Wi-Fi at AT&T", "wifi AT&T", "AT&T wi fi", "wi AT&T", "Wi-Fi at T"]
    make_docs(db, texts, "english")
    assert sorted(found(db, "the Wi-Fi of AT&T", mode="all")) == [1, 2, 3]


def test_the_query_language_knows_whole_tokens(db):
    texts = ["C++ book", "C# book", "C book", "e-mail 🍕", "email", "AT&T", "load_user", "x² table"]
    make_docs(db, texts, "english")
    for query, keys in {
        "C++": [1],
        '"c++ book"': [1],
        "book -C#": [1, 3],
        "body:email": [4, 5],
        "e-mail": [4, 5],
        "body:🍕": [4],
        "AT&T": [6],
        '"load user"': [7],
        "load_us*": [7],
        '"x 2 table"': [8],
    }.items():
        assert sorted(found(db, query, mode="query")) == keys, query


def test_phrases_typed_without_accents_or_spaces(db):
    make_docs(db, ["ils chantèrent faux", "แมวชอบกินปลา", "ปลากินแมว"], "french")
    assert found(db, '"chanterent faux"', mode="query") == [1]
    assert found(db, "กินปลา", mode="query") == [2]


def test_snippets_mark_what_matched(db):
    text = "Free Wi-Fi, inter\u00adnational 🍕 load_user getName แมวชอบกินปลา U.S.A."
    make_docs(db, [text], "english")
    for query, marked in {
        "wifi": "[Wi]-[Fi],",
        "international": "[inter\u00adnational]",
        "🍕": "[🍕]",
        "user": "load_[user]",
        "name": "[getName]",
        "ปลา": "กิน[ปลา]",
        "usa": "[U].[S].[A].",
    }.items():
        passage = snippet(db, query, 1)
        assert marked in passage and passage.count("[") == marked.count("["), query
        assert passage.replace("[", "").replace("]", "") == text


def test_stop_words_alone_find_a_field_that_is_just_those(db):
    titles = ["The Who", "It", "Will", "What We Do and Why We Do It Again and Again", "Who is it"]
    db.execute("CREATE TABLE docs (id int PRIMARY KEY, title text, body text)")
    for row in enumerate(titles, 1):
        db.execute("INSERT INTO docs VALUES (%s, %s, 'It will be the book')", row)
    db.execute("SELECT pgir.create_index('docs', '{title,body}')")
    db.execute("INSERT INTO docs SELECT -id, title, NULL FROM docs")
    for key, title in enumerate(titles, 1):
        for mode in ["any", "all"]:
            assert sorted(found(db, title.upper() + "?", mode=mode)) == [-key, key]
    assert found(db, "the") == []


def test_synonyms_and_stop_words_may_be_whole_tokens(db):
    db.execute("""SELECT pgir.create_analyzer('code', stop_words => '{f#}',
                  synonyms => '[["c++", "cpp"], ["Wi-Fi", "wlan"], ["🍕", "pizza"]]')""")
    make_docs(db, ["C++", "C", "cpp", "wi-fi", "🍕", "F"], "code")
    assert sorted(found(db, "cpp")) == [1, 3]
    assert 3 in found(db, "c++", mode="all")
    assert [found(db, query) for query in ["wlan", "pizzas", "f"]] == [[4], [5], [6]]


def test_an_analyzer_stored_in_the_first_format_keeps_its_lists(db):
    lists = {
        "stop_words": {"της": True},
        "lemmas": {"ёж": "hedgehog"},
        "synonyms": {"οδος": "road"},
    }
    definition = {"language": "english", "fold_accents": True, "custom": lists}
    db.execute("INSERT INTO pgir._analyzers VALUES ('old', DEFAULT, %s)", [json.dumps(definition)])
    assert terms(db, "της ёж οδός", "old") == ["hedgehog", "road"]


@pytest.mark.parametrize("analyzer", ["english", "french", "simple"])
def test_a_pin_changes_only_its_word(db, analyzer):
    def analysed(pins):
        chosen = settings(analyzer, pins)
        sql = f"SELECT written, terms[1] FROM unnest(pgir._literal_words(%s, {chosen}))"
        return dict(db.execute(sql, ["Added the Cafés, Wi-Fi and load_user"]))

    assert analysed("""'{"added": "pinned"}'""") == {**analysed("NULL"), "added": "pinned"}


def test_html(db):
    db.execute("SELECT pgir.create_analyzer('pages', markup => 'html')")
    page = (
        '<!DOCTYPE html><style>p {color: red}</style><SCRIPT type="x">if (a < b) hidden()</SCRIPT>'
        '<p class="lead" title="1 > 0"><b>In</b>ternational caf&eacute;s</p><p>AT&amp;T<br/>'
        "&#x4E0A;&#28023; <!-- <p>secret</p> --> 3 < 4 &lt;div&gt; &bogus;"
        " &#0;&#xD800;&#99999999;</p>"
    )
    assert terms(db, page, "pages") == ["intern", "cafe", "上海", "3", "4", "div", "bogus"]
    make_docs(db, [page, "<div>plain</div>"], "pages")
    assert found(db, "<div>") == found(db, "AT&T") == [1]
    assert found(db, '"international cafes"', mode="query") == [1]
    marked = one(db, "SELECT docs.snippet('cafe', 1)")
    assert marked.startswith("International <mark>cafés</mark> AT&amp;T 上海")
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="unknown markup 'xml'"):
        db.execute("SELECT pgir.create_analyzer('other', markup => 'xml')")


@pytest.mark.parametrize("analyzer", ["english", "simple", "han_bigram"])
@pytest.mark.parametrize("kind", ["text[]", "jsonb", "json"])
def test_a_phrase_stays_within_an_element(db, analyzer, kind):
    db.execute(f"CREATE TABLE docs (id int PRIMARY KEY, tags {kind})")
    for key, tags in enumerate([["red wine", "glass bottle"], ["cup", "wine glass"]], 1):
        db.execute(
            "INSERT INTO docs VALUES (%s, %s)", [key, tags if "[" in kind else json.dumps(tags)]
        )
    db.execute("SELECT pgir.create_index('docs', '{tags}', analyzer => %s)", [analyzer])
    assert (
        found(db, '"wine glass"', mode="query") == found(db, "wine /5 glass", mode="query") == [2]
    )
    assert snippet(db, "glass", 1) == "red wine [glass] bottle"


@pytest.mark.parametrize("marks", ["\u0301\u0316", "\u0301\u00ad\u0316", "\uff9e\u0334", "\u0f73"])
def test_a_long_run_of_marks_is_dropped(db, marks):
    word = "a" + marks * 100_000
    make_docs(db, [f"{word} kept"], "french")
    assert terms(db, f"z{word}", "french") == ["za"]
    assert found(db, f"{word} kept") == [1]
    for call in ["complete(%s)", "suggest(%s)", "snippet(%s, 1)"]:
        db.execute(f"SELECT * FROM docs.{call}", [word])


@pytest.mark.parametrize("piece", [" ", "<a ", '<a b="', "<!--", "&", "a-", "1,", "aB", "海"])
def test_long_repetitive_text_is_read(db, piece):
    db.execute("SELECT pgir.create_analyzer('pages', markup => 'html')")
    text = f"first {piece * 2000}x <p>"
    make_docs(db, [text], "pages")
    assert found(db, text) == [1]
    assert snippet(db, "first", 1).startswith("[first]")


def test_suggest_takes_a_long_word(db):
    make_docs(db, ["vitamin"], "english")
    long = "a" * 256
    assert (
        one(db, "SELECT suggestion FROM docs.suggest(%s)", [f"vitamn {long}"]) == f"vitamin {long}"
    )


def test_only_characters_of_unicode_10_are_converted(db):
    known = unicodedata.ucd_3_2_0
    old = [chr(code) for code in range(33, 0x30000) if known.category(chr(code))[0] != "C"]
    changing = " ".join(c for c in old if c != c.lower() or c != unicodedata.normalize("NFKD", c))
    assert one(db, "SELECT pgir._converted(%s, 'lower')", [changing]) == changing.lower()
    for form in ["NFC", "NFD", "NFKC"]:
        expected = unicodedata.normalize(form, changing)
        assert one(db, "SELECT pgir._converted(%s, %s)", [changing, form]) == expected
    # Capitals of Unicode 11, 14 and 16, and a modifier letter of 14.
    newer = "\u1c90\U00010570\ua7cb\ua7f2"
    assert terms(db, f"É{newer}É", "simple") == [f"é{newer}é"]
    assert terms(db, f"É{newer}É") == [f"e{newer}e"]


@pytest.mark.parametrize("analyzer", ["english", "french", "turkish"])
def test_any_text_gives_clean_terms_and_finds_itself(db, analyzer):
    rng = random.Random(2)
    pieces = [
        *"aIbZ19-_.,:/'&@+#$%=~\\\"^! \t\n\x1f",
        *"éİΣ²½\u00ad\u200b\u0301’＋＝＂ก책이🍕™℃",
        "the",
    ]
    texts = ["".join(rng.choices(pieces, k=rng.randint(1, 12))) for _ in range(400)]
    make_docs(db, texts, analyzer)
    assert_healthy(db)
    written = db.execute("SELECT term, word FROM docs.terms").fetchall()
    assert not [c for term, word in written for c in term + word if c in ' =~"\\!' or c < " "]
    lost = db.execute("""
        SELECT body FROM docs JOIN docs.documents USING (id)
        WHERE length > 0 AND docs.count(body, 'all', among => ARRAY[id]) = 0""").fetchall()
    assert lost == []
