"""What clauses, spellings and synonyms add to a score."""

import json
import random

import psycopg
import pytest
from corpora import (
    explained,
    found,
    make_docs,
    make_titled,
    matches,
    one,
    random_text,
    rewrite,
    scores,
    search,
)
from oracle import assert_same_hits, ranking

WORDS = ["a", "b", "c", "d", "e", "f"]
MODELS = ["bm25", "bm25(variant=bm25l)", "bim", "dirichlet", "jelinek_mercer", "tfidf(ltc.ltc)"]


def set_synonyms(db, synonyms):
    db.execute("SELECT pgir.set_synonyms('docs', %s)", [json.dumps(synonyms)])


def random_scorer(rng, depth):
    """A query, and a function from a document's fields and term scores to its score or None."""
    if depth == 0:
        words = rng.sample(WORDS, rng.choice([1, 1, 2]))
        prefix, numbers = rng.choice([("", [0, 1])] * 3 + [("title:", [0]), ("body:", [1])])
        boost, phrase = rng.choice([1, 1, 0.5, 10]), " ".join(words)

        def score(fields, shares):
            if any(phrase in fields[number] for number in numbers):
                return boost * sum(shares[word] for word in words)

        return f'{prefix}"{phrase}"^{boost}', score
    (a, of_a), (b, of_b) = (random_scorer(rng, rng.randrange(depth)) for _ in range(2))
    text, rule = rng.choice(
        [
            (f"({a} {b})", lambda x, y: None if x is y is None else (x or 0) + (y or 0)),
            (f"({a} AND {b})", lambda x, y: None if None in (x, y) else x + y),
            (f"(+{a} {b})", lambda x, y: None if x is None else x + (y or 0)),
            (f"({a} -{b})", lambda x, y: x if y is None else None),
        ]
    )
    return text, lambda *document: rule(of_a(*document), of_b(*document))


def test_a_clause_adds_only_where_it_matches(db):
    rng = random.Random(3)
    rows = [[" ".join(rng.choices(WORDS, k=rng.randint(1, n))) for n in (2, 6)] for _ in range(70)]
    make_titled(db, rows, ", analyzer => 'simple'")
    by_word = {word: scores(db, word) for word in WORDS}
    summing = {"mode": "query", "model": "bm25(k3=Infinity)"}
    for _ in range(30):
        query, score = random_scorer(rng, 3)
        expected = {
            key: score(fields, {word: by_word[word].get(key) for word in WORDS})
            for key, fields in enumerate(rows, 1)
        }
        expected = {key: value for key, value in expected.items() if value is not None}
        assert scores(db, query, **summing) == pytest.approx(expected), query


@pytest.mark.parametrize("model", MODELS)
def test_the_top_is_exact_and_explained_under_every_model(db, model):
    rng = random.Random(5)
    words = ["cat", "cart", "carts", "car", "card", "dog", "dig", "big", "fish"]
    make_titled(
        db, [[" ".join(rng.choices(words, k=rng.randint(1, n))) for n in (2, 7)] for _ in range(60)]
    )
    db.execute("UPDATE docs SET body = 'cargo cargo cargo cargo dog' WHERE id % 20 = 0")
    set_synonyms(db, [["fish", "big cat", "dig"]])
    for mode, query in [
        ("query", 'dog "big car"^4 title:card'),
        ("query", "+car* dog~"),
        ("any", "fish dog"),
        ("web", 'dog OR "big cat" -card'),
        ("instant", "dog car"),
    ]:
        options = {"mode": mode, "model": model}
        every = sorted(scores(db, query, **options).items(), key=lambda hit: (-hit[1], hit[0]))
        assert search(db, query, k=3, **options) == every[:3], query
        for key, score in every[0], every[-1]:
            assert explained(db, query, key, **options) == pytest.approx(score), query


def test_pruning_counts_each_group_once_and_in_full(db):
    rng = random.Random(11)
    texts = [random_text(rng) for _ in range(6000)]
    make_docs(db, texts)
    groups = [["w1", "w9"], ["w2", "w5", "w30"], ["w3", "w4"], ["w6"], ["w7", "w8", "w12"]]
    set_synonyms(db, [group for group in groups if len(group) > 1])
    queries = [" ".join(map(rng.choice, rng.sample(groups, rng.randint(1, 4)))) for _ in range(25)]
    expected = {query: ranking(scores(db, query)) for query in queries}

    def check():
        for query, hits in expected.items():
            for k in [1, 10, 50]:
                assert_same_hits(search(db, query, k=k), hits[:k])

    check()
    rewrite(db, "pgir._candidates_in_groups", "met[list_group[i]]);", "met[1]);")
    with pytest.raises(AssertionError):
        check()


def test_spellings_share_one_rarity_and_the_typed_one_wins(db):
    rare = ["mango app", "djongo app", "machine lemur", "machine lever"]
    make_docs(db, rare + ["django app"] * 50 + ["machine learning"] * 50, "english")
    assert found(db, "django~", mode="query", k=52)[50:] == [1, 2]
    assert found(db, "djongo~", mode="query", k=1) == [2]
    for query, mode in [("machine le*", "query"), ("machine le", "instant")]:
        hits = search(db, query, mode=mode, k=52)
        assert [key for key, _ in hits[50:]] == [3, 4]
        assert hits[0][1] == pytest.approx(hits[-1][1])


def test_boosted_fields_and_phrases(db):
    rows = [("pie", "apple"), ("apple", "a long text on pie"), ("", "york has new shops")]
    make_titled(db, [*rows, ("", "cheap flights to new york city")])
    assert found(db, "title:apple^10 body:apple", mode="query") == [2, 1]
    assert found(db, 'new york "new york"^10', mode="query") == [4, 3]


def test_a_phrase_stays_within_one_element(db):
    db.execute("""CREATE TABLE docs (id int PRIMARY KEY, tags text[], extra jsonb);
        INSERT INTO docs VALUES (1, '{red wine, glass bottle}', '["red wine", "glass bottle"]'),
            (2, '{tall wine glass}', NULL), (3, NULL, '{"a": "wine glasses"}')""")
    db.execute("SELECT pgir.create_index('docs', '{tags,extra}')")
    for mode in ["query", "web"]:
        assert matches(db, '"wine glass"', mode=mode) == [2, 3]


def test_a_wildcard_in_a_phrase_may_be_any_word(db):
    make_docs(
        db, ["check-in desk", "check inside", "in check", "scikit-learn", "scikit"], "english"
    )
    assert matches(db, "check-in*", mode="query") == [1, 2]
    assert matches(db, "scikit-*", mode="query") == [4]
    assert matches(db, "in*", mode="query") == [2]


@pytest.mark.parametrize("analyzer", ["english", "spanish", "simple", "han_bigram"])
def test_phrases_in_the_log_match_as_in_a_new_index(db, analyzer):
    rng = random.Random(6)
    words = ["the", "de", "will", "willing", "Books", "book", "día", "dia", "leía", "上海", "a_b"]

    def text(size):
        return "".join(w + rng.choice([" ", " ", ", ", "—"]) for w in rng.choices(words, k=size))

    make_docs(db, [text(6) for _ in range(60)], analyzer)
    db.execute("UPDATE docs SET body = %s || body WHERE id %% 9 = 0", [text(2)])
    create = "SELECT pgir.create_index('docs', '{body}', name => 'built', analyzer => %s)"
    db.execute(create, [analyzer])
    for _ in range(25):
        query = '"' + text(rng.randint(2, 3)).strip() + '"'
        assert search(db, query, "built", mode="query") == search(db, query, mode="query"), query
    assert db.execute("SELECT * FROM docs.verify()").fetchall() == []


def test_a_document_scores_by_its_best_synonym(db):
    texts = [
        "ml",
        "machine learning",
        "ml machine learning",
        "washing machine",
        "laptop",
        "thinkpad",
    ]
    make_docs(db, [*texts, "c++", "cpp", "c"], "english")
    short, long = scores(db, "ml"), scores(db, "machine learning")
    assert found(db, "laptop") == found(db, "laptop", mode="query") == [5]
    set_synonyms(db, [["ml", "machine learning"], {"laptop": ["thinkpad"]}, ["c++", "cpp"]])
    expected = {1: short[1], 2: long[2], 3: max(short[3], long[3])}
    for mode in ["any", "all", "query"]:
        assert scores(db, "ml", mode=mode) == pytest.approx(expected)
    for mode in ["all", "query", "web", "instant"]:
        quoted = '"machine learning"' if mode == "query" else "machine learning"
        assert matches(db, quoted, mode=mode) == [1, 2, 3]
        assert matches(db, "laptops", mode=mode) == [5, 6]
        assert matches(db, "thinkpad", mode=mode) == [6]
        assert matches(db, "cpp", mode=mode) == [7, 8]
        assert 8 in matches(db, "c++", mode=mode)
    assert matches(db, "machine -ml", mode="web") == [4]
    assert one(db, "SELECT docs.snippet('laptop', 6, html => false)") == "[thinkpad]"
    set_synonyms(db, [])
    assert scores(db, "ml") == short


def test_synonyms_reach_other_sessions_and_outlast_a_new_analyzer(db, dsn):
    make_docs(db, ["laptops", "notebooks"])
    with psycopg.connect(dsn, autocommit=True) as other:
        assert found(other, "laptops") == found(other, "laptops", mode="web") == [1]
        set_synonyms(db, {"laptops": "notebooks"})
        assert found(other, "laptops") == found(other, "laptops", mode="web") == [1, 2]
        db.execute("CALL pgir.alter_index('docs', analyzer => 'english')")
        assert found(other, "laptop") == [1, 2]
    for wrong in [["a", "b"], [["a", 1]], {"a": ["!"]}, "a"]:
        with pytest.raises(psycopg.errors.InvalidParameterValue, match="synonym"):
            set_synonyms(db, wrong)
