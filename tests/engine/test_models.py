"""The other ranking models, each against an example worked by hand and against an oracle."""

import math
import random

import bm25s
import psycopg
import pytest
from corpora import assert_healthy, make_docs, make_written_docs, one, random_query, scores, search
from oracle import Collection, assert_same_hits, model_scores, ranking

# Example 12.3 of Manning, Raghavan and Schütze has two documents of eight words, like these.
REPORTS = ["profit a b c d e revenue down", "loss f g h i j revenue further"]
LOG2, LOG3 = math.log10(2), math.log10(3)


@pytest.mark.parametrize(
    ("model", "texts", "query", "expected"),
    [
        ("jelinek_mercer(0.5)", REPORTS, "revenue down", [math.log(3 / 256), math.log(1 / 256)]),
        ("dirichlet(mu=16)", REPORTS, "revenue down", [math.log(6 / 576), math.log(3 / 576)]),
        ("bim", ["a b", "a", "a", "c"], "a b", [0, math.log(1.5 / 3.5), math.log(1.5 / 3.5)]),
        # tfn = 2, and two occurrences are expected in 1.5 of two documents.
        ("in_expb2", ["a a", "b b"], "a", [3 / 1 * 2 / 3 * math.log2(3 / 2)]),
        ("in_expb2", ["a " * 2000, "b " * 2000], "a", [2000 * math.log2(3 / 2.5)]),
        ("tfidf(ntn.nnn)", ["a a b", "b", "c"], "a", [2 * LOG3]),
        ("tfidf", ["a a b", "b", "c"], "a", [(1 + LOG2) / math.hypot(1 + LOG2, 1)]),
        ("tfidf(ann.bpn)", ["a b b", "b", "c"], "a", [0.75 * LOG2]),
        ("tfidf(Lnn.nnn)", ["a a a b", "b"], "a a", [2 * (1 + LOG3) / (1 + LOG2)]),
    ],
)
def test_worked_examples(db, model, texts, query, expected):
    make_docs(db, texts)
    assert [score for _, score in search(db, query, model=model)] == pytest.approx(
        expected, abs=1e-9
    )


@pytest.fixture
def written(db):
    return make_written_docs(db, random.Random(11))


def test_each_model_agrees_with_the_oracle(db, written):
    rng, oracle = random.Random(2), Collection(written)
    models = [("bim", ""), *[("dirichlet", mu) for mu in [0.5, 20, 1000]]]
    models += [("jelinek_mercer", weight) for weight in [0.05, 0.7]]
    models += [("in_expb2", c) for c in [0.01, 1, 50]]
    models = models * 12 + [("tfidf", "lnc.ltc")] * 5
    for tf, df, normalisation in zip("nlabL" * 2, "ntp" * 4, "nc" * 5, strict=False):
        models.append(
            ("tfidf", f"{tf}{df}{normalisation}.{rng.choice('nlabL')}{df}{rng.choice('nc')}")
        )
    for name, parameter in models:
        query, k = random_query(rng) + rng.choice(["", " new", " unknown"]), rng.choice([1, 10, 50])
        model, expected = f"{name}({parameter})", model_scores(oracle, query, name, parameter)
        every_score = scores(db, query, model=model)
        assert every_score == pytest.approx(expected, abs=1e-9), model
        hits = search(db, query, k=k, model=model)
        assert hits == sorted(every_score.items(), key=lambda hit: (-hit[1], hit[0]))[:k], model
        for key, score in hits[:1]:
            explained = "SELECT sum(score) FROM docs.explain(%s, %s, pgir.model(%s))"
            assert one(db, explained, [query, key, model]) == pytest.approx(score, abs=1e-9)


@pytest.mark.parametrize("variant", ["lucene", "robertson", "atire", "bm25l", "bm25+"])
def test_bm25_variants_agree_with_bm25s(db, written, variant):
    keys, theirs = list(written), bm25s.BM25(method=variant, k1=1.2, b=0.75, delta=0.5)
    theirs.index([text.split() for text in written.values()], show_progress=False)
    for query in ["w1 w2", "w3 w40 w150", "w7 new", "w1"]:
        # bm25s also credits the terms that a document lacks, under bm25l and bm25+.
        expected = {}
        for term in query.split():
            for key, score in zip(keys, theirs.get_scores([term]), strict=True):
                if term in written[key].split():
                    expected[key] = expected.get(key, 0) + float(score)
        ours = scores(db, query, model=f"bm25(variant={variant})")
        assert ours == pytest.approx(expected, rel=1e-5, abs=1e-5)
        assert_same_hits(search(db, query, model=f"bm25(variant={variant})"), ranking(ours)[:10])


@pytest.mark.parametrize(
    ("stored", "same"),
    [("bm25", "bm25(k3=0)"), *[(model, model) for model in ["bim", "tfidf", "dirichlet"]]],
)
def test_a_model_stored_before_k3_existed_keeps_its_meaning(db, stored, same):
    make_docs(db, ["a b", "b", "c", "a a c", "d"])
    db.execute(f"CREATE TABLE kept AS SELECT pgir.{stored}() AS m; UPDATE kept SET m.k3 = NULL")
    for mode in ["any", "query"]:
        hits = db.execute("SELECT id, score FROM kept, docs.search('a a b', 10, m, %s)", [mode])
        assert hits.fetchall() == search(db, "a a b", model=same)


def test_the_stored_vector_lengths_count_chinese_characters(db):
    make_docs(db, ["上海 上 cat", "海"], "english")
    norm = math.sqrt((1 + LOG2) ** 2 + 3)  # 上 twice; 海, 上海 and cat once
    assert search(db, "cat", model="tfidf") == [(1, pytest.approx(1 / norm))]
    assert_healthy(db)


@pytest.mark.parametrize("tied", [range(1, 3001), range(2300, 3001)])
def test_thousands_of_ties_order_by_id(db, tied):
    make_docs(db, [("a" if key in tied else "b") + " x" * (key % 7) for key in range(1, 3001)])
    db.execute("DELETE FROM docs WHERE id = %s", [tied[2]])
    hits = search(db, "a", model="bim", k=4, skip=1)
    assert [key for key, _ in hits] == [tied[1], *tied[3:6]]


@pytest.mark.parametrize(("model", "mode"), [("dirichlet", "any"), ("bm25", "instant")])
def test_a_term_that_no_kept_row_has_counts_as_it_does_without_the_filter(db, model, mode):
    make_docs(db, [*(f"cats w{n % 7}" for n in range(10_000)), "cat rare"])
    query = "rare cats" if mode == "any" else "cat"
    kept = dict(search(db, query, model=model, mode=mode, among=list(range(1, 321)), k=320))
    assert kept[320] == pytest.approx(scores(db, query, model=model, mode=mode)[320])


def test_search_terms_weighs_terms_and_does_not_analyse_them(db):
    make_docs(db, ["databases", "cats", "cats and databases"], "english")
    parts = {word: scores(db, word) for word in ["databases", "cats"]}
    expected = {
        k: 2 * parts["databases"].get(k, 0) + 0.5 * parts["cats"].get(k, 0) for k in [1, 2, 3]
    }
    hits = db.execute("SELECT id, score FROM docs.search_terms('{databas,cat}', '{2,0.5}')")
    assert_same_hits(hits.fetchall(), ranking(expected))
    assert one(db, "SELECT count(*) FROM docs.search_terms('{cats}')") == 0
    huge = "SELECT array_agg(id) FROM docs.search_terms('{databas}', '{1000000}', k => 1)"
    assert one(db, huge) == [1]


def test_bad_models_and_weights_name_the_cause(db):
    make_docs(db, ["a"])
    for call, message in {
        "pgir.tfidf('lnc')": "not a SMART scheme",
        "pgir.dirichlet(0)": "mu must be",
        "pgir.jelinek_mercer(1)": "lambda must be",
        "pgir.in_expb2(0)": "c must be",
        "pgir.model('bim(1)')": "cannot read '1'",
        "docs.search_terms('{a}', '{1,2}')": "one number for each term",
        "docs.search_terms('{a}', '{-1}')": "between 0 and",
        "docs.feedback('a', method => 'x')": "unknown feedback method",
        "docs.feedback('a', method => 'rsj', model => pgir.tfidf())": "cannot serve tfidf",
        "docs.feedback('a', query_weight => 2)": "between 0 and 1",
        "docs.feedback('a', non_relevant => '{1}')": "rm3 cannot use non_relevant",
        "docs.feedback('a', '{1}', scores => '{1,2}')": "one number for each relevant",
        "docs.feedback('a', '{1}', scores => '{NaN}')": "finite",
        "docs.feedback('a', k => -1)": "k must be 0 or more",
        "docs.more_like_this(1, k => -1)": "k must be 0 or more",
    }.items():
        with pytest.raises(psycopg.errors.InvalidParameterValue, match=message):
            db.execute(f"SELECT * FROM {call}")
