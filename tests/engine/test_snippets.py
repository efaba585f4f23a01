"""A snippet marks what matched, and nothing else."""

import random

import pytest
from corpora import make_docs, one

TEXTS = [
    "A leap year, then a Leap of Faith; faith alone",
    "The Who",
    "who saw the who",
    "good ❤️ food and good wine",
    "red far far far shoe, red old shoe",
    "Wi-Fi hotspot, wifi hotspot",
    "北京，京大，北京大学",
]


@pytest.fixture
def marked(db):
    make_docs(db, TEXTS, "english")
    call = "SELECT docs.snippet(%s, %s, %s, html => false)"
    return lambda query, key, mode: one(db, call, [query, key, mode])


def test_a_phrase_is_marked_only_where_it_stands_whole(marked):
    for (query, key), expected in {
        ('"leap of faith"', 1): "A leap year, then a [Leap] [of] [Faith]; faith alone",
        ('"leap of faith" year', 1): "A leap [year], then a [Leap] [of] [Faith]; faith alone",
        ('"faith of leap" -year', 1): TEXTS[0],
        ('"leap of fai*"', 1): "A leap year, then a [Leap] [of] [Faith]; faith alone",
        ('"The Who"', 2): "[The] [Who]",
        ('"The Who"', 3): "who saw [the] [who]",
        ('"good food"', 4): "[good] ❤️ [food] and good wine",
        ("red /2 shoe", 5): "red far far far [shoe], [red] old [shoe]",
        ('"wifi hotspot"', 6): "Wi-Fi hotspot, [wifi] [hotspot]",
        ("北京大", 7): "北京，京大，[北京大]学",
    }.items():
        assert marked(query, key, "query") == expected, query


@pytest.mark.parametrize("mode", ["any", "all", "web"])
def test_a_name_of_stop_words_is_marked_where_it_is_the_whole_field(marked, mode):
    assert marked("the who", 2, mode) == marked('"The Who"', 2, mode) == "[The] [Who]"
    assert marked("wifi", 6, mode) == "[Wi]-[Fi] hotspot, [wifi] hotspot"


def test_what_was_typed_into_a_box_is_marked(marked):
    whole = "A leap year, then a [Leap] [of] [Faith]; faith alone"
    assert marked('"leap of faith" -cat', 1, "web") == whole
    assert marked("fiath alon", 1, "instant").endswith("Leap of [Faith]; [faith] [alone]")
    assert marked("The Who", 2, "instant") == "[The] [Who]"
    assert marked("the who", 3, "any") == TEXTS[2]


def test_a_phrase_keeps_to_its_field_and_to_one_element(db):
    db.execute("""CREATE TABLE docs (id int PRIMARY KEY, title text, tags text[]);
                  INSERT INTO docs VALUES (1, 'glass', '{red wine, glass bottle, wine glass}');
                  SELECT pgir.create_index('docs', '{title, tags}')""")
    call = "SELECT docs.snippet(%s, 1, 'query', html => false)"
    assert one(db, call, ['"wine glass"']) == "red wine glass bottle [wine] [glass]"
    assert one(db, call, ["title:glass"]) == "[glass]"


@pytest.mark.parametrize("analyzer", ["english", "simple", "han_bigram"])
def test_any_text_comes_back_whole_and_any_typing_is_answered(db, analyzer):
    rng = random.Random(6)
    parts = [*"()[]\\%_?*+$^|.'\"-~ \n", " ", " ", "cats", "the", "Café", "京", "都", "ปลา", "🍕"]
    parts += ["ΟΣ", "\u0301", "\u00ad", "’", "ß", "1", "ﬁ", "İ"]
    texts = ["".join(rng.choices(parts, k=rng.randint(0, 25))) for _ in range(40)]
    make_docs(db, texts, analyzer)
    whole = (
        "SELECT docs.snippet(%s, %s, %s, 1000, html => false, start_mark => '', stop_mark => '')"
    )
    for key, text in enumerate(texts, 1):
        typed = text[: rng.randint(0, 12)]
        assert one(db, whole, [typed, key, rng.choice(["any", "web", "instant"])]) == text
        for call in ["complete", "suggest"]:
            found = f"SELECT * FROM docs.{call}(%s, among => %s::int[])"
            rows = db.execute(found, [typed, [key]]).fetchall()
            assert all(row[-1] <= 1 for row in rows), typed
