"""What reads every match or every row, against the oracle, on an index that is being written."""

import math
import random
from collections import Counter

import pytest
from corpora import (
    VOCABULARY,
    make_docs,
    make_written_docs,
    matches,
    random_query,
    random_text,
    scores,
    search,
)
from oracle import Collection, assert_same_hits, model_scores, ranking


@pytest.fixture
def oracle(db):
    rng = random.Random(3)
    make_written_docs(db, rng)
    for key in range(2, 30):
        db.execute("UPDATE docs SET body = %s WHERE id = %s", [random_text(rng), key])
    return Collection(dict(db.execute("SELECT id, body FROM docs")))


def test_scores_and_matches(db, oracle):
    rng = random.Random(4)
    for _ in range(25):
        query = " ".join(random_query(rng).split()[: rng.choice([2, 9])])
        few, many = rng.sample(range(1600), 200), rng.sample(range(1600), 1200)
        for mode in ["any", "all"]:
            everything = oracle.scores(query, mode=mode)
            for options, kept in [
                ({}, range(1600)),
                ({"among": few}, few),
                ({"among": many, "filter": {"id": {"<": 700}}}, [k for k in many if k < 700]),
            ]:
                expected = {key: everything[key] for key in everything.keys() & kept}
                assert scores(db, query, mode=mode, **options) == pytest.approx(expected, abs=1e-9)
                assert matches(db, query, mode=mode, **options) == sorted(expected)
                written = query.replace(" ", " AND " if mode == "all" else " OR ")
                assert matches(db, written, mode="query", **options) == sorted(expected)


@pytest.mark.parametrize("scheme", ["lnc.ltc", "ntn.nnn", "atc.ltc"])
def test_the_top_k_by_tfidf(db, oracle, scheme):
    rng = random.Random(6)
    for _ in range(12):
        query, k, among = random_query(rng), rng.choice([1, 10, 200]), rng.sample(range(1500), 300)
        best = ranking(model_scores(oracle, query, "tfidf", scheme))
        assert_same_hits(search(db, query, k=k, model=f"tfidf({scheme})"), best[:k])
        hits = search(db, query, k=k, model=f"tfidf({scheme})", among=among)
        assert_same_hits(hits, [hit for hit in best if hit[0] in among][:k])


@pytest.mark.parametrize("shortest", [0, 25])
def test_the_top_k_by_tfidf_over_changes_and_short_vectors(db, shortest):
    rng = random.Random(shortest)
    texts = [
        random_text(rng) + " " + " ".join(rng.sample(VOCABULARY, shortest)) for _ in range(6000)
    ]
    # Long documents with short vectors.
    make_docs(db, texts + [f"w{n} " * 30 + "w1" for n in range(2, 200, 3)])
    db.execute("UPDATE docs SET body = body || ' w3 w3 w3 w40' WHERE id % 25 = 0")
    db.execute("DELETE FROM docs WHERE id % 300 = 1; INSERT INTO docs VALUES (0, 'w1 w1 w7 new')")
    oracle = Collection(dict(db.execute("SELECT id, body FROM docs")))
    for _ in range(20):
        query, k = random_query(rng) + rng.choice([" w1", " w2 w3"]), rng.choice([1, 10, 30])
        scheme = rng.choice(["lnc.ltc", "lnc.nnn", "lnc.bpn"])
        every_score = scores(db, query, model=f"tfidf({scheme})")
        assert every_score == pytest.approx(model_scores(oracle, query, "tfidf", scheme), abs=1e-9)
        best = sorted(every_score.items(), key=lambda hit: (-hit[1], hit[0]))
        assert search(db, query, k=k, skip=2, model=f"tfidf({scheme})") == best[2 : k + 2]


def test_documents_by_either_route(db, oracle):
    for where in ["true", "id >= 0", "length >= 0"]:
        rows = db.execute(f"SELECT id, length FROM docs.documents WHERE {where}")
        assert sorted(rows) == sorted(oracle.lengths.items())


def test_top_terms(db, oracle):
    cf = {term: sum(postings.values()) for term, postings in oracle.postings.items()}
    df = {term: len(postings) for term, postings in oracle.postings.items()}
    overall = {t: cf[t] * math.log10(oracle.size / df[t]) / oracle.tokens for t in cf}
    rows = db.execute("SELECT term, score FROM docs.top_terms(150)").fetchall()
    assert_same_hits(rows, ranking(overall)[:150])

    bags = [bag for key, bag in oracle.counts.items() if key < 100]
    here = sum(bags, Counter())
    shares = {term: count / here.total() for term, count in here.items()}
    apart = {t: share * math.log(share * oracle.tokens / cf[t]) for t, share in shares.items()}
    rows = db.execute(
        """SELECT term, score, documents FROM docs.top_terms(20, '{"id": {"<": 100}}')"""
    )
    rows = rows.fetchall()
    assert_same_hits([row[:2] for row in rows], ranking(apart)[:20])
    assert [row[2] for row in rows] == [sum(row[0] in bag for bag in bags) for row in rows]


def test_a_terms_word_with_or_without_a_majority(db):
    texts = [
        "cats cats cat",
        "dog dogs",
        "runs runs running running run",
        "ship ship ships shipping",
    ]
    make_docs(db, [*texts, "fish fish fishes"], "english")
    words = dict(db.execute("SELECT term, word FROM docs.terms"))
    assert words == {"cat": "cats", "dog": "dog", "run": "running", "ship": "ship", "fish": "fish"}


def test_positions_of_one_term_are_those_of_the_whole_view(db):
    make_docs(db, ["Dying skies die", "Cafés, ﬁnal café", "universities " + "x" * 1200], "english")
    rows = db.execute("SELECT * FROM docs.positions").fetchall()
    for term in {row[0] for row in rows}:
        found = db.execute("SELECT * FROM docs.positions WHERE term = %s", [term])
        assert sorted(found) == sorted(row for row in rows if row[0] == term)
