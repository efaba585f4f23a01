"""Modes web and instant."""

import random

import pytest
from corpora import explained, found, make_docs, make_titled, matches, one, scores, search
from oracle import edit_distance


def test_web_syntax(db):
    make_docs(
        db, ["red shoe", "red hat", "blue shoe", "shoe red", "to be or not", "Wi-Fi"], "english"
    )
    for query, expected in {
        "red shoes": [1, 4],
        '"red shoe"': [1],
        "“red shoe": [1, 4],
        "shoe -red": [3],
        'red -"red hat"': [1, 4],
        "shoe red OR blue": [1, 3, 4],
        "the red OR blue shoe": [1, 3, 4],
        'the "red hat" of': [2],
        "red or hat": [2],
        "OR red - hat OR": [2],
        "(red AND hat*)^": [2],
        "red -the": [1, 2, 4],
        '"be or not"': [5],
        "wifi": [6],
    }.items():
        assert matches(db, query, mode="web") == expected, query
        assert sorted(found(db, query, mode="web")) == expected, query
    assert scores(db, "shoes", mode="web") == scores(db, "shoes", mode="all")


@pytest.mark.parametrize("mode", ["web", "instant"])
def test_a_field_that_is_the_query_comes_first(db, mode):
    plugins = [(f"django-django{n}", "django django for django") for n in range(30)]
    others = [("Django", "web framework " * 40), ("The Who", "band"), ("Café Noir!", "x " * 99)]
    make_titled(db, [*plugins, *others, ("noir cafe", "cafe noir cafe")], ", weights => '{3,1}'")
    for query, key in {"django": 31, "the who": 32, "CAFE-noir": 33}.items():
        hits = search(db, query, mode=mode, k=50)
        assert hits[0][0] == key
        assert explained(db, query, key, mode=mode) == pytest.approx(hits[0][1])
        assert one(db, "SELECT docs.count(%s, %s)", [query, mode]) == len(hits)
        assert search(db, query, mode=mode, k=2, skip=1) == hits[1:3]
    assert found(db, "django", mode=mode, filter={"id": {"<": 3}}) == [1, 2]
    assert found(db, "django", mode=mode, among=[4, 31]) == [31, 4]


def test_instant_against_a_plain_reading(db):
    rng = random.Random(2)
    words = ["".join(rng.choices("abcd", k=rng.randint(3, 7))) for _ in range(40)]
    make_docs(db, [" ".join(rng.sample(words, 4)) for _ in range(150)])
    db.execute("UPDATE docs SET body = body || ' abcabc abcabc' WHERE id % 2 = 0")
    db.execute("SELECT docs.maintain(); DELETE FROM docs WHERE id % 13 = 0")
    db.execute("UPDATE docs SET body = 'dddaaa ' || body WHERE id % 17 = 0")
    texts = {key: body.split() for key, body in db.execute("SELECT * FROM docs")}

    def holding(whole, start, slips):
        def starts(word):
            if slips and len(start) > 3:
                return any(edit_distance(word[:n], start) <= 1 for n in range(len(word) + 1))
            return word.startswith(start) or len(start) == 3 and edit_distance(word, start) <= slips

        return {
            key
            for key, text in texts.items()
            if any(map(starts, text)) and any(edit_distance(w, whole) <= slips for w in text)
        }

    for _ in range(30):
        whole, start = rng.choice(words), rng.choice([*words, "dddaaa"])[: rng.randint(1, 6)]
        query = f"{whole} {start}"
        as_typed, corrected = holding(whole, start, 0), holding(whole, start, 1)
        hits = search(db, query, mode="instant", k=200)
        keys = [key for key, _ in hits]
        assert set(keys[: len(as_typed)]) == as_typed, query
        assert sorted(keys) == sorted(corrected) == matches(db, query, mode="instant"), query
        assert search(db, query, mode="instant", k=4) == hits[:4], query


def test_a_start_of_very_many_words(db):
    make_docs(db, [f"d{n} {'rare' if n < 3 else 'common'}" for n in range(500)] + ["rare x"])
    assert found(db, "rare d", mode="instant") == [1, 2, 3]
    assert matches(db, "comon d", mode="instant") == list(range(4, 501))
    assert matches(db, "d", mode="instant") == list(range(1, 501))


def test_an_instant_snippet_marks_typos_only_where_they_are_needed(db):
    make_docs(db, ["cart and card holders", "card holders"], "english")
    marked = "SELECT docs.snippet('cart hol', %s, 'instant', html => false)"
    assert one(db, marked, [1]) == "[cart] and card [holders]"
    assert one(db, marked, [2]) == "[card] [holders]"


def test_every_prefix_of_a_title_finds_it(db):
    titles = ["Gone with the Wind", "python3-django", "Running libraries", "Éducation française"]
    make_docs(db, titles, "english")
    for key, title in enumerate(titles, 1):
        for size in range(1, len(title) + 1):
            assert key in found(db, title[:size], mode="instant"), title[:size]
    assert found(db, "pyhton3-djnag", mode="instant") == [2]
    assert found(db, "python3xdjang", mode="instant") == [2]
    assert found(db, "pytho-n3dj", mode="instant") == [2]
    assert one(db, "SELECT id FROM docs.feedback('djnago', mode => 'instant')") == 2
    assert found(db, "gone wi ", mode="instant") == []


@pytest.mark.parametrize("analyzer", ["english", "han_bigram"])
def test_no_text_is_an_error(db, analyzer):
    make_docs(db, ["a b 海", "the cat sat", "c++ e-mail 上海"], analyzer)
    db.execute("""SELECT pgir.set_synonyms('docs', '[["cat", "e-mail", "上海"]]')""")
    rng = random.Random(7)
    pieces = [*"ab海é()\"“+-*~^:/.\\%_'&# \t\u0301\u200b🍕ǂ\U0010ffff", *"    "]
    pieces += ["AND", " OR ", "the", "cat", "body:", "/2", "~3", "9" * 30, "x" * 300]
    texts = ["".join(rng.choices(pieces, k=rng.randint(0, 9))) for _ in range(100)]
    for text in [None, "cat " * 300_000, '"a b" -' * 400, "x" * 3000, *texts]:
        for mode in ["web", "instant"]:
            assert sorted(found(db, text, mode=mode)) == matches(db, text, mode=mode), text
