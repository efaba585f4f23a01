"""Relevance feedback and more_like_this, on examples worked by hand."""

import math

import pytest
from corpora import make_docs, one, scores


@pytest.fixture
def pets(db):
    make_docs(db, ["cat purr purr fur", "cat fur", "purr", "dog bark", "dog fur", "fish"])
    return db


def expansion(db, arguments):
    return dict(db.execute(f"SELECT * FROM docs.expand({arguments})"))


def ids(db, call):
    return one(db, f"SELECT coalesce(array_agg(id ORDER BY rank), '{{}}') FROM docs.{call}")


def test_rm3_mixes_the_query_with_the_relevance_model(pets):
    # The two documents give cat 3/8, fur 3/8 and purr 1/4.
    assert expansion(pets, "'cat', '{1,2}'") == pytest.approx(
        {"cat": 0.7 + 0.3 * 3 / 8, "fur": 0.3 * 3 / 8, "purr": 0.3 / 4}
    )
    assert expansion(pets, "'cat', '{1,2}', terms => 2, query_weight => 0.8") == pytest.approx(
        {"cat": 0.9, "fur": 0.1}
    )


@pytest.mark.parametrize("model", ["bm25", "dirichlet(2)"])
def test_pseudo_feedback_trusts_each_result_by_its_score(pets, model):
    found = scores(pets, "cat", model=model)
    first, second = math.exp(found[1]), math.exp(found[2])
    weights = expansion(pets, f"'cat', model => pgir.model('{model}')")
    assert weights["purr"] == pytest.approx(0.3 * (first / 2) / (first + second))
    # Another ranker's results, of which one is no document.
    given = f"'cat', '{{99,2,1}}', scores => '{{1000,{found[2]},{found[1]}}}'"
    assert expansion(pets, given) == pytest.approx(weights)


def test_rocchio_adds_the_centroid_as_a_unit_vector(pets):
    purr = 1 + math.log10(2)
    norm = math.sqrt(purr**2 + 2)
    assert expansion(pets, "'cat', '{1}', method => 'rocchio'") == pytest.approx(
        {"cat": 0.7 + 0.3 / norm, "purr": 0.3 * purr / norm, "fur": 0.3 / norm}
    )


def test_rocchio_moves_away_from_non_relevant_documents(pets):
    half = math.sqrt(0.5)  # each term's weight in "cat fur" and in "dog fur"
    judged = "method => 'rocchio', non_relevant => '{5,99,NULL}'"
    assert expansion(pets, f"'cat', '{{2}}', {judged}") == pytest.approx(
        {"cat": 0.7 + 0.3 * half, "fur": 0.3 * (half - 0.2 * half)}
    )
    assert expansion(pets, f"'cat', '{{2}}', {judged}, non_relevant_weight => 2").keys() == {"cat"}
    assert expansion(pets, f"'dog cat', '{{}}', {judged}") == pytest.approx(
        {"cat": 0.7 * half, "dog": (0.7 - 0.3 * 0.2) * half}
    )
    # A top result that is known not to be relevant lends no terms.
    assert expansion(pets, f"'dog', {judged}").keys() == {"dog", "bark"}
    assert ids(pets, f"feedback('dog', {judged})") == [4, 5]


def test_rsj_weights_take_the_place_of_the_idf(pets):
    # N = 6, R = 2. cat: r = 2, df = 2. fur: r = 2, df = 3.
    cat, fur = math.log(2.5 / 0.5 * 4.5 / 0.5), math.log(2.5 / 0.5 * 3.5 / 1.5)
    hits = pets.execute(
        "SELECT id, score FROM docs.feedback('cat', '{1,2}', method => 'rsj', terms => 1,"
        " query_weight => 0.5, model => pgir.bm25(k1 => 0))"
    )
    assert dict(hits) == pytest.approx({1: cat + fur / 2, 2: cat + fur / 2, 5: fur / 2})


def test_feedback_finds_documents_without_the_querys_words(pets):
    assert sorted(ids(pets, "feedback('cat')")) == [1, 2, 3, 5]
    assert sorted(ids(pets, "feedback('cat', mode => 'all')")) == [1, 2]
    assert ids(pets, """feedback('cat', filter => '{"id": {">": 1}}')""") == [2, 5]
    for nothing in ["'{}'", "NULL", "'{99}'"]:
        assert ids(pets, f"feedback('cat', {nothing})") == ids(pets, "search('cat')")
    assert ids(pets, "feedback('zebra')") == []


def test_more_like_this_leaves_the_document_itself_out(pets):
    assert ids(pets, "more_like_this(1)") == [2, 3, 5]
    assert pets.execute("SELECT rank, id FROM docs.more_like_this(1, 1, skip => 1)").fetchall() == [
        (2, 3)
    ]
    assert ids(pets, "more_like_this(6)") == ids(pets, "more_like_this(99)") == []
