"""From text to terms."""

import random
import unicodedata

import psycopg
import pytest
from corpora import assert_healthy, found, make_docs, one
from oracle import simple_terms


def terms(db, text, analyzer="english"):
    return [t for (t,) in db.execute("SELECT term FROM pgir.tokenize(%s, %s)", [text, analyzer])]


def test_han_bigram_joins_across_spaces(db):
    assert terms(db, "红色 小 圆形", "han_bigram") == ["红色", "色小", "小圆", "圆形"]
    assert terms(db, "Café 2，海", "han_bigram") == ["café", "2", "海"]
    make_docs(db, ["红色 小 圆形", "红色，大"], "han_bigram")
    assert found(db, "色小") == [1]


def test_english_stems_and_leaves_gaps_for_stop_words(db):
    tokens = db.execute("SELECT * FROM pgir.tokenize('Analysis of the features, realized')")
    assert tokens.fetchall() == [(1, "analysi"), (4, "featur"), (5, "realiz")]


def test_simple_keeps_exactly_letters_marks_and_numbers(db):
    # Characters old enough to be known to every Python and ICU.
    known = unicodedata.ucd_3_2_0
    everything = [
        chr(code)
        for code in range(1, 0x3400)
        if known.category(chr(code)) not in ("Cn", "Cs")
        and known.category(chr(code))[0] == unicodedata.category(chr(code))[0]
    ]
    text = " ".join(f"x{character}y" for character in everything)
    assert terms(db, text, "simple") == simple_terms(text)


@pytest.mark.parametrize(
    ("analyzer", "text", "query"),
    [
        ("english", "thyroid/metabolic", "thyroid"),
        ("english", "Caf\u00e9", "cafe"),
        ("english", "Cafe\u0301", "cafe"),
        ("english", "resumes", "résumés"),
        ("english", "ﬁnal ＡＢＣ", "final abc"),
        ("english", "我家在上海东边", "上海"),
        ("english", "我家在上海东边", "海"),
        ("english", "PostgreSQL数据库", "postgresql"),
        ("english", "PostgreSQL数据库", "数据库"),
        ("english", "東京タワーに行く", "ﾀﾜｰ"),
        ("english", "서울특별시", "서울"),
        ("french", "les chevaux du Café", "cheval cafe"),
        ("german", "die Häuser", "Haus"),
        ("russian", "красные книги", "книга"),
    ],
)
def test_finds(db, analyzer, text, query):
    make_docs(db, [text, "other"], analyzer)
    db.execute("INSERT INTO docs VALUES (3, %s)", [text])
    assert found(db, query, mode="all") == [1, 3]


def test_marks_do_not_split_words(db):
    assert terms(db, "हिन्दी भาษา ที่นี่", "simple") == ["हिन्दी", "भาษา", "ที่นี่"]
    assert terms(db, "हिन्दी தமிழ்") == ["हिन्दी", "தமிழ்"]


def test_no_term_is_empty(db):
    make_docs(db, ["\u0301 →\ufe0f -- ''", "a\u0301"], "english")
    assert db.execute("SELECT * FROM docs.terms").fetchall() == []


def test_plain_queries(db):
    make_docs(db, ["cats purr", "the dog", "a dog barks", "bread 50 c b"], "english")
    assert found(db, "why do cats purr loudly") == [1]
    assert found(db, "the dog", mode="all") == found(db, "dog", mode="all") == [2, 3]
    for mode in ["any", "all"]:
        hits = [found(db, q, mode=mode) for q in ["a::b", "'", "or bread", "C++", "50%", "\\"]]
        assert hits == [[4], [], [4], [4], [4], []]


@pytest.mark.parametrize("analyzer", ["simple", "english", "han_bigram", "turkish", "greek"])
def test_bulk_and_single_analysis_agree_with_tokenize(db, analyzer):
    rng = random.Random(1)
    pieces = [*"aeΣσİI,.\"()-\n  '_/é\u0301ß²", "the", "running", ", ", ". ", "上", "海", "ｶﾞ", "😀"]
    texts = ["".join(rng.choices(pieces, k=rng.randint(0, 25))) for _ in range(300)]
    make_docs(db, texts, analyzer)
    assert_healthy(db)
    lengths = dict(db.execute("SELECT * FROM docs.documents"))
    postings = {(key, term) for term, key, _ in db.execute("SELECT * FROM docs.postings")}
    for key, text in enumerate(texts, 1):
        tokens = terms(db, text, analyzer)
        assert lengths[key] == len(tokens)
        assert postings >= {(key, term) for term in tokens}


def test_a_very_long_word(db):
    word = "".join(random.Random(1).choices("abcdefghijklmnopqrstuvwxyzé", k=3000))
    make_docs(db, [f"{word} last", f"{word}x"], "english")
    db.execute("INSERT INTO docs VALUES (3, %s)", [f"{word} last"])
    assert found(db, "last") == found(db, word) == [1, 3]


def test_a_20_megabyte_document_of_distinct_words(db):
    make_docs(db, [], "english")
    db.execute(
        "INSERT INTO docs SELECT 1, string_agg(md5(n::text), ' ') || ' finale'"
        " FROM generate_series(1, 610000) AS n"
    )
    assert one(db, "SELECT octet_length(body) FROM docs") > 20_000_000
    assert found(db, "finale") == [1]


@pytest.mark.parametrize("locale", ["", "en-US", "tr-TR"])
def test_terms_do_not_depend_on_the_locale(make_database, locale):
    provider = f"LOCALE_PROVIDER icu ICU_LOCALE '{locale}'" if locale else "LOCALE_PROVIDER libc"
    with psycopg.connect(make_database(f"ENCODING 'UTF8' LOCALE 'C' {provider}")) as db:
        assert terms(db, "TITLE ÉTÉ Straße x²", "simple") == ["title", "été", "straße", "x²"]
        assert terms(db, "IT IS INDIGO") == terms(db, "IT İS INDİGO") == ["indigo"]
        make_docs(db, ["INDIGO"], "english")
        assert [
            k
            for k, _ in db.execute(
                "SELECT id, 1 FROM docs.search('Indigo', model => "
                "pgir.model('BM25(VARIANT=ATIRE)'))"
            )
        ] == [1]
