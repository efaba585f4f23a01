"""Modes web and instant. tests/docs/test_catalogue.py tries them on the example's products."""

import json
import random
from collections import Counter

import pytest
from box_oracle import Box, Shelf
from corpora import call, explained, found, make_docs, make_titled, matches, one, scores, search
from oracle import ranking

BOTH = pytest.mark.parametrize("mode", ["web", "instant"])


def page(db, query, **arguments):
    sql, values = call("docs.page", query, **arguments)
    return one(db, f"SELECT {sql}", values)


def marked(db, query, key, mode):
    return one(db, "SELECT docs.snippet(%s, %s, %s, html => false)", [query, key, mode])


def set_synonyms(db, *groups):
    db.execute("SELECT pgir.set_synonyms('docs', %s)", [json.dumps(groups)])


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


def test_phrases_and_exclusions_are_never_corrected_or_dropped(db):
    make_docs(db, ["leather boots", "rubber boots", "leather belt"], "english")
    for query, expected in {
        '"lether boots"': [],
        '"boots leather" belt': [],
        '"leather boots" cheap': [1],
        "boots -lether": [1, 2],
        "bootz -leather": [2],
        "cheap boots -leather": [2],
    }.items():
        assert matches(db, query, mode="web") == expected, query


@BOTH
def test_a_field_that_is_the_query_comes_first(db, mode):
    plugins = [(f"django-django{n}", "django django for django") for n in range(30)]
    others = [("Django", "web framework " * 40), ("The Who", "band"), ("Café Noir!", "x " * 99)]
    make_titled(db, [*plugins, *others, ("noir cafe", "a cafe noir")], ", weights => '{3,1}'")
    for query, key in {"django": 31, "the who": 32, "CAFÉ-noir": 33}.items():
        hits = search(db, query, mode=mode, k=50)
        assert hits[0][0] == key, query
        assert explained(db, query, key, mode=mode) == pytest.approx(hits[0][1])
        assert one(db, "SELECT docs.count(%s, %s)", [query, mode]) == len(hits)
        assert search(db, query, mode=mode, k=2, skip=1) == hits[1:3]
    assert found(db, "django", mode=mode, filter={"id": {"<": 3}}) == [1, 2]
    assert found(db, "django", mode=mode, among=[4, 31]) == [31, 4]


@BOTH
def test_words_run_together_or_split(db, mode):
    make_docs(db, ["rain coat hook", "yellow raincoat", "coat for rain", "sleeping bag"], "english")
    assert matches(db, "rain coat", mode=mode) == [1, 2, 3]
    assert matches(db, "raincoat", mode=mode) == [1, 2]
    assert matches(db, "sleepingbag", mode=mode) == [4]
    assert marked(db, "rain coat", 2, mode) == "yellow [raincoat]"
    assert marked(db, "raincoat", 1, mode) == "[rain] [coat] hook"


@BOTH
def test_stop_words_count_but_are_never_required(db, mode):
    titles = ["Vitamin C", "Vitamin A", "What If? Serious Answers", "IT department", "Down jacket"]
    make_docs(db, [*titles, "Serious jacket", "What now"], "english")
    assert found(db, "vitamin A", mode=mode) == [2, 1]
    assert matches(db, "the serious", mode=mode) == [3, 6]
    for query, key in {"what if": 3, "IT": 4, "down": 5}.items():
        assert found(db, query, mode=mode) == [key], query


@BOTH
def test_synonyms_of_a_typo_a_start_or_a_word_in_a_phrase(db, mode):
    make_docs(db, ["tv stand", "television stand", "stand by", "stand for a tv"], "english")
    set_synonyms(db, ["tv", "television"])
    assert matches(db, "televsion", mode=mode) == [1, 2, 4]
    if mode == "web":
        assert matches(db, '"tv stand"', mode=mode) == [1, 2]
        assert marked(db, '"tv stand"', 2, mode) == "[television] [stand]"
    else:
        assert matches(db, "televis", mode=mode) == [1, 2, 4]
        assert marked(db, "televis", 1, mode) == "[tv] stand"
    db.execute("DELETE FROM docs WHERE id = 2")
    assert matches(db, "televsion", mode=mode) == matches(db, "televis", mode=mode) == [1, 4]
    assert marked(db, "televsion", 1, mode) == "[tv] stand"


@BOTH
def test_a_number_has_no_typos_but_may_be_part_of_a_code(db, mode):
    make_docs(db, ["Pump KX77120-B", "Pump 77121", "Valve 2024"], "english")
    assert matches(db, "77120", mode=mode) == [1]
    assert matches(db, "2025", mode=mode) == []
    assert marked(db, "77120", 1, mode) == "Pump [KX77120]-B"


@BOTH
def test_a_query_that_matches_as_typed_has_no_guesses(db, mode):
    rows = [("wool sock", "clothes"), ("rock shoe", "shoes"), ("lock", "tools"), ("sack", "bags")]
    make_titled(db, rows)
    as_typed = page(db, "sock", mode=mode, facets=["body"])
    assert [hit["id"] for hit in as_typed["hits"]] == [1] == matches(db, "sock", mode=mode)
    assert as_typed["total"] == 1 == one(db, "SELECT docs.count('sock', %s)", [mode])
    assert as_typed["facets"] == {"body": [{"value": "clothes", "count": 1}]}
    assert not as_typed["corrected"] and not as_typed["dropped"]
    # A tick never changes how the query is read. A filter says which rows exist.
    assert page(db, "sock", mode=mode, selected=json.dumps({"body": ["bags"]}))["total"] == 0
    assert page(db, "sock", mode=mode, filter={"body": "bags"})["corrected"] == {"sock": "sack"}


@BOTH
def test_a_page_says_what_was_corrected_and_dropped(db, mode):
    make_docs(db, ["waterproof rain jacket", "rain hat", "wool jacket"], "english")
    corrected = page(db, "watterproof jaket", mode=mode)
    assert corrected["corrected"] == {"watterproof": "waterproof", "jaket": "jacket"}
    assert (corrected["total"], corrected["dropped"]) == (1, [])
    fewer = page(db, "cheap rain jaket", mode=mode)
    assert (fewer["total"], fewer["hits"][0]["id"]) == (3, 1)
    assert (fewer["corrected"], fewer["dropped"]) == ({"jaket": "jacket"}, ["cheap"])


def test_a_snippet_marks_what_made_its_row_match(db):
    make_docs(db, ["cart and card holders", "card holders", "I don't know", "Wi-Fi"], "english")
    assert matches(db, "cart hol", mode="instant") == [1]
    for (query, key), snippet in {
        ("cart hol", 1): "[cart] and card [holders]",
        ("carf hol", 2): "[card] [holders]",
        ("card holders cheap", 2): "[card] [holders]",
        ("don'", 3): "I [don]'[t] know",
        ("wifi", 4): "[Wi]-[Fi]",
    }.items():
        assert key in matches(db, query, mode="instant"), query
        assert marked(db, query, key, "instant") == snippet, query


@BOTH
def test_spaces_before_a_query_change_nothing(db, mode):
    make_docs(db, ["life", "life of Pi", "still life"], "english")
    expected = search(db, "life", mode=mode)
    for query in [" life", "\tlife", "\u00a0\u3000life", "LIFE"]:
        assert search(db, query, mode=mode) == expected, query


@pytest.mark.parametrize("mode", ["any", "all", "web", "instant"])
def test_feedback_that_adds_nothing_finds_what_a_synonym_finds(db, mode):
    make_docs(db, ["television stand", "television", "radio"], "english")
    set_synonyms(db, ["tv", "television"])
    again = db.execute("SELECT id FROM docs.feedback('tv', query_weight => 1, mode => %s)", [mode])
    assert [key for (key,) in again] == found(db, "tv", mode=mode) == [2, 1]


def test_a_start_of_very_many_words(db):
    make_docs(db, [f"d{n} {'rare' if n < 3 else 'common'}" for n in range(500)] + ["rare x"])
    assert found(db, "rare d", mode="instant") == [1, 2, 3]
    assert matches(db, "comon d", mode="instant") == list(range(4, 501))
    assert matches(db, "d", mode="instant") == list(range(1, 501))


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
    assert page(db, "gone wi ", mode="instant")["dropped"] == ["wi"]


# The wanted title, a rival with some of its words, and ways to ask: with a typo, a word too many,
# run together or split.
LANGUAGES = {
    "simple": ("Blue Garden Chair", "chair covers for a blue garden", ["blue gardn chair"]),
    "french": ("Le Château de ma mère", "Ma mère au château fort", ["chateua de ma mere poche"]),
    "german": (
        "Die Unendliche Geschichte",
        "Geschichte der unendlichen Zahl",
        ["unendlihce gesch"],
    ),
    "russian": ("Мастер и Маргарита", "Маргарита и её мастер класс", ["мастер маргорита"]),
    "greek": ("Η μεγάλη χίμαιρα", "Χίμαιρα και μεγάλη θάλασσα", ["μεγαλη χιμιαρα"]),
    "turkish": ("Kürk Mantolu Madonna", "Madonna ve mantolu kürk satışı", ["KÜRKMANTOLU madona"]),
    "arabic": ("موسم الهجرة إلى الشمال", "الشمال بعد الهجرة في موسم المطر", ["موسم الهجرة الشمل"]),
    "hindi": ("गोदान उपन्यास संग्रह", "संग्रह में उपन्यास गोदान समीक्षा", ["गोदान उपन्यस"]),
    "english": ("上海旅游指南", "指南针与上海的旅游历史", ["上海旅游 便宜"]),
    "han_bigram": ("上海旅游指南", "指南针与上海的旅游历史", ["上海旅游 便宜"]),
}


@pytest.mark.parametrize("analyzer", LANGUAGES)
def test_other_analyzers_and_scripts(db, analyzer):
    title, rival, queries = LANGUAGES[analyzer]
    make_docs(db, [rival, title, "other"], analyzer)
    for size in range(1, len(title) + 1):
        assert 2 in found(db, title[:size], mode="instant"), title[:size]
    for mode in ["web", "instant"]:
        for query in [title, f"{title} paperback", *queries]:
            hits = search(db, query, mode=mode)
            assert hits and hits[0][0] == 2, (query, mode)
            for key, score in hits:
                assert explained(db, query, key, mode=mode) == pytest.approx(score), (query, mode)
                assert "[" in marked(db, query, key, mode), (query, mode)


def random_rows(rng, letters, stop_words):
    """Titles and texts of words that are often near each other, or one the start of another."""
    words = ["".join(rng.choices(letters, k=rng.choice([2, 3, 3, 4, 5, 6, 9]))) for _ in range(50)]
    pairs = [rng.sample(words, 2) for _ in range(6)]
    pool = [*words, *map("".join, pairs), *map(" ".join, pairs), *stop_words * 4]
    rng.shuffle(pool)

    def text(longest):
        weights = [1 / (rank + 4) for rank in range(len(pool))]
        return " ".join(rng.choices(pool, weights, k=rng.randint(1, longest)))

    return [(f"{text(3)} {rng.choice(words)}", text(9)) for _ in range(150)]


def random_typing(rng, letters, rows):
    """Words of some row, with the slips that people make."""
    words = rng.choice(rng.choice(rows)).split()
    words = words[rng.randrange(len(words)) :][: rng.randint(1, 4)]
    if rng.random() < 0.15:
        words += [rng.choice(row[1].split()) for row in rng.sample(rows, 5)]
    for slip in rng.choices(["typo", "typo", "extra", "join", "split", "cut"], k=rng.randint(0, 2)):
        n = rng.randrange(len(words))
        word, at = words[n], rng.randint(1, len(words[n]))
        if slip == "typo":
            words[n] = word[: at - rng.randint(0, 1)] + rng.choice(letters) + word[at:]
        elif slip == "extra":
            words.insert(n, rng.choice([*rng.choice(rows)[1].split(), "zzzz"]))
        elif slip == "join":
            words[n : n + 2] = ["".join(words[n : n + 2])]
        elif slip == "split":
            words[n : n + 1] = f"{word[:at]} {word[at:]}".split()
        else:
            words[-1] = words[-1][:at]
    return " ".join(words) + rng.choice(["", "", "", " "])


@pytest.mark.parametrize(
    ("analyzer", "letters", "stop_words"),
    [("english", "bckz", ["the", "of"]), ("simple", "абвг", [])],
    ids=["english", "cyrillic"],
)
def test_matches_and_scores_equal_the_oracle(db, analyzer, letters, stop_words):
    rng = random.Random(2)
    rows = random_rows(rng, letters, stop_words)
    make_titled(db, rows, f", weights => '{{3,1}}', analyzer => '{analyzer}'")
    db.execute("DELETE FROM docs WHERE id % 13 = 0")
    db.execute("UPDATE docs SET body = %s || ' ' || body WHERE id %% 17 = 0", [letters * 2])
    stored = {key: tuple(fields) for key, *fields in db.execute("SELECT * FROM docs")}
    shelf, readings = Shelf(stored, (3, 1), stop_words), Counter()
    for _ in range(120):
        text, mode = random_typing(rng, letters, rows), rng.choice(["web", "instant"])
        limit = rng.choice([None, None, None, 40])
        asked = {"mode": mode} | ({"filter": {"id": {"<": limit}}} if limit else {})
        box = Box(shelf, text, mode, limit and range(limit))
        readings[box.reading] += 1
        case = (text, asked, box.reading)
        assert matches(db, text, **asked) == sorted(box.scores), case
        assert scores(db, text, **asked) == pytest.approx(box.scores, abs=1e-6), case

        served = page(db, text, k=5, **asked)
        best = [score for _, score in ranking(box.scores)[:5]]
        assert served["total"] == len(box.scores), case
        assert [hit["score"] for hit in served["hits"]] == pytest.approx(best, abs=1e-6), case
        assert box.reading > 1 or not (served["corrected"] or served["dropped"]), case
        for hit in served["hits"]:
            assert hit["score"] == pytest.approx(box.scores[hit["id"]], abs=1e-6), case
            assert "<mark>" in "".join(hit["snippets"].values()), case
        for hit in served["hits"][:1]:
            assert explained(db, text, hit["id"], **asked) == pytest.approx(hit["score"]), case
    assert min(readings[1], readings[2], readings[3]) >= 10


@pytest.mark.parametrize("analyzer", ["english", "han_bigram"])
def test_no_text_is_an_error(db, analyzer):
    make_docs(db, ["a b 海", "the cat sat", "c++ e-mail 上海", "The Who, who"], analyzer)
    set_synonyms(db, ["cat", "e-mail", "上海"])
    rng = random.Random(7)
    pieces = [*"ab海é()\"“+-*~^:/.\\%_'&# \t\u0301\u200b🍕ǂ\U0010ffff", *"    "]
    pieces += ["AND", " OR ", "the", "who", "cat", "body:", "/2", "~3", "9" * 30, "x" * 300]
    texts = ["".join(rng.choices(pieces, k=rng.randint(0, 9))) for _ in range(100)]
    for text in [None, "the who", "cat " * 300_000, '"a b" -' * 400, "x" * 3000, *texts]:
        for mode in ["web", "instant"]:
            expected = matches(db, text, mode=mode)
            assert sorted(found(db, text, mode=mode)) == expected, text
            assert text is None or page(db, text, mode=mode)["total"] == len(expected), text
