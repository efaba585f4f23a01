"""The query language against a plain reading of the documents."""

import fnmatch
import random
import re

import psycopg
import pytest
from corpora import found, make_docs, matches, one, scores, search
from oracle import edit_distance

WORDS = ["cat", "cats", "cart", "act", "dog", "dogs", "bird", "fish", "the", "of"]
STEMS = {"cats": "cat", "dogs": "dog", "the": None, "of": None}


def stem(word):
    return STEMS.get(word, word)


def random_phrase(rng):
    """Its text, and for each place a test of the word there."""
    kind, word = rng.random(), rng.choice(WORDS[:8])
    if kind < 0.15:
        pattern = rng.choice(["ca*", "*s", "c*t", "*i*", "z*"])
        return pattern, [lambda w: stem(w) and fnmatch.fnmatch(w, pattern)]
    if kind < 0.25:
        return f"{word}~", [lambda w: stem(w) and edit_distance(w, word) <= 1]
    words = [word] if kind < 0.7 else rng.choices(WORDS, k=rng.randint(2, 3))
    tests = [lambda w, q=q: (stem(w) or w) == (stem(q) or q) for q in words]
    return (word if len(words) == 1 else '"' + " ".join(words) + '"'), tests


def spans(tests, words):
    starts = range(len(words) - len(tests) + 1)
    fits = [s for s in starts if all(test(words[s + i]) for i, test in enumerate(tests))]
    return [(start, start + len(tests) - 1) for start in fits]


def random_tree(rng, depth):
    """A query, and a function that tells whether a document's fields match it."""
    kind = rng.random()
    if depth == 0 or kind < 0.25:
        (text, tests), (other, other_tests) = random_phrase(rng), random_phrase(rng)
        distance = rng.choice([None, None, None, 1, 3])
        prefix, numbers = rng.choice([("", [0, 1])] * 4 + [("title:", [0]), ("BODY:", [1])])

        def holds(words):
            if distance is None:
                return bool(spans(tests, words))
            pairs = [(a, b) for a in spans(tests, words) for b in spans(other_tests, words)]
            return any(0 < max(b[0] - a[1], a[0] - b[1]) <= distance for a, b in pairs)

        text += f" /{distance} {other}" if distance else ""
        return prefix + text + rng.choice(["", "", "^2"]), lambda d: any(
            holds(d[n]) for n in numbers
        )
    (a, is_a), (b, is_b), (c, is_c) = (random_tree(rng, depth - 1) for _ in range(3))
    return rng.choice(
        [
            (f"({a} AND {b})", lambda d: is_a(d) and is_b(d)),
            (f"({a} OR {b} AND {c})", lambda d: is_a(d) or is_b(d) and is_c(d)),
            (f"({a} {b})", lambda d: is_a(d) or is_b(d)),
            (f"({a} NOT {b})", lambda d: is_a(d) and not is_b(d)),
            (f"({a} OR NOT {b})", lambda d: is_a(d) or not is_b(d)),
            (f"(NOT {a})", lambda d: not is_a(d)),
            (f"(+{a} {b} -{c})", lambda d: is_a(d) and not is_c(d)),
        ]
    )


@pytest.mark.parametrize(("seed", "key_type"), [(1, "int"), (2, "text")])
def test_random_trees_match_what_a_reader_would(db, seed, key_type):
    rng, documents = random.Random(seed), {}

    def write(count):
        for key in map(str, rng.sample(range(90), count)):
            documents[key] = [rng.choices(WORDS, k=rng.randint(0, most)) for most in (3, 9)]
            db.execute(
                "INSERT INTO docs VALUES (%s, %s, %s)"
                " ON CONFLICT (id) DO UPDATE SET title = excluded.title, body = excluded.body",
                [key, *(", ".join(words).title() for words in documents[key])],
            )

    db.execute(f"CREATE TABLE docs (id {key_type} PRIMARY KEY, title text, body text)")
    write(60)
    db.execute("SELECT pgir.create_index('docs', '{title,body}')")
    for writes in [0, 20, 90, 90]:
        write(writes)
        for _ in range(30):
            query, holds = random_tree(rng, rng.randint(0, 2))
            expected = {key for key, fields in documents.items() if holds(fields)}
            every_score = scores(db, query, mode="query")
            assert set(map(str, every_score)) == expected, query
            assert matches(db, query, mode="query") == sorted(every_score), query
            best = sorted(every_score.items(), key=lambda hit: (-hit[1], hit[0]))
            assert search(db, query, mode="query", k=3, skip=1) == best[1:4], query


def query(db, text, **arguments):
    return sorted(found(db, text, mode="query", **arguments))


def test_wildcards_and_fuzzy_words_go_by_spelling_not_by_stem(db):
    make_docs(db, ["university", "universe", "organization", "organ", "Cafés"], "english")
    db.execute("INSERT INTO docs VALUES (6, 'universities realization')")
    assert query(db, "universit*") == [1, 6]
    assert query(db, "*ization") == [3, 6]
    assert query(db, "cafe*") == [5]
    assert query(db, "univesrity~") == [1]
    assert query(db, "oragn~ AND NOT oragn~0") == [4]


@pytest.mark.parametrize("query", ["flaoting~", "floati*", "+boat +*oating", "floati* OR zebra"])
def test_a_spelling_is_found_however_it_is_set_among_its_stems_others(db, query):
    spelt = ["Floating", "(floating)", "free—floating", "a_floating", "ﬂoating", "float\xading"]
    others = ["floats", "float ing", "floated, é", "refloatingly floats"]
    make_docs(db, [f"boat {text}" for text in spelt + others], analyzer="english")
    hits = search(db, query, mode="query")
    assert sorted(key for key, _ in hits) == [1, 2, 3, 4, 5, 6]


def test_phrases(db):
    texts = [
        "book of life",
        "book in life",
        "to be or not to be",
        "上海东边",
        "上海，海东",
        "ha ha",
        "ha",
    ]
    make_docs(db, texts, "english")
    assert query(db, '"books of life"') == query(db, "“book of li*”") == [1]
    assert query(db, '"not to be"') == [3]
    assert query(db, '"上海东"') == query(db, "上海东") == query(db, "body:边") == [4]
    assert query(db, '"ha ha"') == query(db, "ha /1 ha") == [6]
    assert query(db, '"not to be" OR life', filter={"id": {">": 1}}) == [2, 3]
    assert query(db, "NOT life", among=[1, 7]) == [7]
    assert query(db, "the AND life") == [1, 2]


def test_a_phrase_is_found_however_its_words_are_written(db):
    texts = [
        "Café—ﬁnal",
        "cafe™ ＦＩＮＡＬＳ 海",
        "cafe\u0301, final",
        "café é final",
        "dying skies",
        "海cafe海 上final",
        "the \u212aey海to海be",
    ]
    make_docs(db, texts, "english")
    assert query(db, '"cafe final"') == [1, 2, 3]
    assert query(db, '"die sky"') == [5]
    assert query(db, '"the key"') == query(db, '"to 海 be"') == [7]


def test_boosts_multiply_shares_and_excluded_words_add_nothing(db):
    make_docs(db, ["a b", "a", "a c", "b"])
    a, b = scores(db, "a"), scores(db, "b")
    assert scores(db, "+a (b^1.5)^2 -c", mode="query") == pytest.approx(
        {1: a[1] + 3 * b[1], 2: a[2]}
    )
    explained = "SELECT sum(score) FROM docs.explain('+a b^3 -c', %s, mode => 'query')"
    assert [one(db, explained, [key]) for key in (1, 3)] == pytest.approx([a[1] + 3 * b[1], 0])


def test_syntax_errors_give_the_position(db):
    make_docs(db, ["a"])
    for text, message in {
        "a AND": "position 6: expected a word",
        "  (a OR b": "position 3: this parenthesis is never closed",
        "a b)": "position 4: this parenthesis was never opened",
        'é "b c': "position 3: this quotation mark",
        "a titel:b": "position 3: 'titel' is not one of the fields",
        "a^x": "position 2: expected a boost",
        "a~3": "position 1: a fuzzy word",
        "(" * 70 + "a" + ")" * 70: "the limit for nesting",
        "a " * 5001: "the limit for a query",
    }.items():
        with pytest.raises(psycopg.errors.SyntaxError, match=re.escape(message)):
            search(db, text, mode="query")


def test_any_string_gives_a_result_or_a_positioned_error(db):
    make_docs(db, ["a b 海", "the c"], "english")
    rng, outcomes = random.Random(4), set()
    pieces = [
        *'ab海é()"+-*~^:/.\\%_ \t\u0301',
        " ",
        " ",
        "AND",
        "OR",
        "NOT",
        "the",
        "body:",
        "/2",
        "^2",
        "9" * 30,
    ]
    for _ in range(2500):
        text = "".join(rng.choices(pieces, k=rng.randint(0, 9)))
        try:
            outcomes.add(bool(search(db, text, mode="query")))
        except psycopg.errors.SyntaxError as error:
            assert 1 <= int(re.search(r"at position (\d+)", str(error))[1]) <= len(text) + 1, text
            outcomes.add("error")
    assert outcomes == {True, False, "error"}


def test_a_wildcard_may_stand_for_any_number_of_words(db):
    words = [f"w{n}" for n in range(10_100)]
    make_docs(db, [" ".join(words), "w1"])
    assert query(db, "w*") == query(db, "w1*") == [1, 2]
    assert query(db, "w2*") == [1]
    assert found(db, " ".join(words[:1500])) == [1, 2]


def test_positions(db):
    db.execute("""CREATE TABLE docs (id int PRIMARY KEY, title text, body text);
                  INSERT INTO docs VALUES (1, 'Cats', 'the cat and a dog'), (2, NULL, 'dog');
                  SELECT pgir.create_index('docs', '{title,body}')""")
    rows = [
        ("cat", 1, "body", 2),
        ("cat", 1, "title", 1),
        ("dog", 1, "body", 5),
        ("dog", 2, "body", 1),
    ]
    for where, expected in {"true": rows, "term = 'dog'": rows[2:], "id = 1": rows[:3]}.items():
        assert sorted(db.execute(f"SELECT * FROM docs.positions WHERE {where}")) == expected


def test_field_postings_take_no_weights_whichever_field_is_longest(db):
    db.execute("""CREATE TABLE docs (id int PRIMARY KEY, title text, body text);
                  INSERT INTO docs VALUES (1, 'Cats', 'A cat chased cats and dogs'),
                      (2, 'Dog bites cat, says Wi-Fi', 'dogs'), (3, NULL, 'cat'), (4, 'cat', NULL);
                  SELECT pgir.create_index('docs', '{title,body}', weights => '{3,2}')""")
    rows = [
        ("cat", 1, "body", 2, 4),
        ("cat", 1, "title", 1, 1),
        ("cat", 2, "title", 1, 6),
        ("cat", 3, "body", 1, 1),
        ("cat", 4, "title", 1, 1),
        ("dog", 1, "body", 1, 4),
        ("dog", 2, "body", 1, 1),
        ("dog", 2, "title", 1, 6),
    ]
    view = "SELECT * FROM docs.field_postings WHERE "
    assert sorted(db.execute(view + "term IN ('cat', 'dog')")) == rows
    by_term = sorted(db.execute(view + "term >= ''"))
    assert sorted(db.execute(view + "id > 0")) == by_term
    assert ("wifi", 2, "title", 1, 6) in by_term


@pytest.mark.parametrize("analyzer", ["english", "han_bigram"])
@pytest.mark.parametrize("folded", [True, False])
def test_chinese_phrases_beside_other_words(db, analyzer, folded):
    make_docs(db, [], analyzer)
    for row in enumerate(["北京 2008 奥运", "北京大学", "foo 上海 bar 海东 bar 上海东"], 1):
        db.execute("INSERT INTO docs VALUES (%s, %s)", row)
    if folded:
        db.execute("SELECT docs.maintain()")
    assert query(db, '"北京 2008"') == query(db, "北京2008") == [1]
    assert query(db, "北京*") == query(db, "*京") == [1, 2]
    assert query(db, '"foo 上海东 bar"') == []
    assert query(db, '"bar 上海东"') == [3]
    assert one(db, "SELECT docs.snippet('京大', 2, 'query', html => false)") == "北[京大]学"


def test_exclusions_beside_operators(db):
    make_docs(db, ["cat", "cat dog", "dog sat", "fish", "résumé", "presume"], "english")
    assert query(db, "cat -dog OR sat") == query(db, "cat NOT dog\u2003OR sat") == [1, 3]
    assert query(db, "dog -cat AND sat") == query(db, '"dig~ sat"') == [3]
    assert found(db, "(" * 40 + "fish" + ")^.000000001" * 40, mode="query") == [4]
    assert scores(db, "résumé~", mode="query")[5] == scores(db, "résumé")[5]


@pytest.mark.parametrize("letters", ["abcde", "abя海_"])
def test_a_fuzzy_word_finds_every_word_within_its_edits(db, letters):
    rng = random.Random(8)

    def slipped(word):
        at = rng.randrange(len(word) + 1)
        start, rest, letter = word[:at], word[at:], rng.choice(letters)
        ends = [rest[1:], letter + rest, letter + rest[1:], rest[:2][::-1] + rest[2:]]
        return start + rng.choice(ends) or letter

    typed = ["".join(rng.sample(letters * 2, size)) for size in [1, 2, 3, 4, 5, 6, 6, 6, 7, 7, 9]]
    words = sorted({slipped(slipped(word)) for word in typed for _ in range(300)})
    make_docs(db, words)
    for word in typed:
        # Swapped letters may be parted again.
        swaps = [word[:i] + word[i : i + 2][::-1] + word[i + 2 :] for i in range(len(word) - 1)]
        distances = [
            min([edit_distance(word, other), *(1 + edit_distance(s, other) for s in swaps)])
            for other in words
        ]
        for most in range(3):
            expected = [key for key, distance in enumerate(distances, 1) if distance <= most]
            assert matches(db, f"{word}~{most}", mode="query") == expected, (word, most)


def test_a_greek_prefix_may_end_in_either_sigma(db):
    make_docs(db, ["ΟΔΟΣ", "οδοσήμανση", "ως", "ωστόσο", "οδικός"], "greek")
    for prefix, keys, words in [
        *[(typed, [1, 2], ["οδος", "οδοσήμανση"]) for typed in ["ΟΔΟΣ", "οδος", "οδοσ"]],
        *[(typed, [3, 4], ["ως", "ωστόσο"]) for typed in ["ΩΣ", "ωσ"]],
    ]:
        assert query(db, prefix + "*") == keys
        assert sorted(dict(db.execute("SELECT * FROM docs.complete(%s)", [prefix]))) == words


@pytest.mark.parametrize("folded", [True, False])
def test_chinese_synonyms_apply_in_the_query_language(db, folded):
    synonyms = '[["北京", "首都", "beijing"]]'
    db.execute("SELECT pgir.create_analyzer('alike', synonyms => %s)", [synonyms])
    make_docs(db, [], "alike")
    for row in enumerate(["北京大学", "在首都 大学", "Beijing", "北 京 首 都"], 1):
        db.execute("INSERT INTO docs VALUES (%s, %s)", row)
    if folded:
        db.execute("SELECT docs.maintain()")
    for word in ["北京", "首都", "beijing"]:
        assert scores(db, word, mode="query") == scores(db, word)
        assert query(db, word) == query(db, f"body:{word}") == [1, 2, 3]
        assert query(db, f"{word} /1 大学") == [1, 2]
        assert query(db, f"NOT {word}") == [4]
    assert query(db, '"北京大学"') == [1]


def test_a_repeated_clause_counts_as_k3_says(db):
    make_docs(db, ["a b c", "b a", "a b d", "c", "e"])
    repeated = '"a b" c "a b"^3 -d ' * 50 + "(e AND NOT c)"
    once = {"mode": "query", "model": "bm25(k3=0)"}
    assert scores(db, repeated, **once) == pytest.approx(scores(db, '"a b"^3 c e -d', **once))
    assert query(db, repeated) == [1, 4, 5]
    assert scores(db, "a a a c", mode="query") == scores(db, "a a a c")
