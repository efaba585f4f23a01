"""Figures that must not depend on a run's depth, an id's spelling or how documents were cut."""

import pytest

import pgir


def test_depths_are_made_equal_before_comparing(client):
    # Document n ranks nth, and each query's second relevant document is below rank 100.
    index = client.load("docs", ["cat"] * 130)
    queries = {f"q{n}": "cat" for n in range(1, 9)}
    qrels = {f"q{n}": [n, 110 + n] for n in range(1, 9)}
    shallow = index.evaluate(queries, qrels).runs["bm25"]
    for run in (client.runs.get(shallow.id), shallow.scores):
        result = index.evaluate(
            queries, qrels, {"deep": "bm25"}, ["AP", "R@200"], runs={"old": run}
        )
        assert [(row["ties"], row["p"]) for row in result.compare()] == [(8, 1), (8, 1)]
        assert "old is only 100 deep" in result.notes[0]
        assert (result["deep"]["R@200"], result["old"]["R@200"]) == (1, 0.5)
    cut = index.evaluate(queries, qrels, ["bm25"], ["R"], runs=[shallow.scores], depth=4)
    assert cut == {"bm25": {"R": 0.25}, "run1": {"R": 0.25}}


def test_one_metric_does_not_change_another(client):
    index = client.load("docs", ["cat"] * 1100)
    result = index.evaluate({"q": "cat"}, {"q": [1, 1100]}, metrics=["AP", "R@2000"])
    assert result["bm25"] == {"AP": 0.5, "R@2000": 1}


def test_a_query_does_not_find_itself(zoo):
    # Query 2 is document 2. Query 1 only shares a number with document 1, which it finds first.
    queries, qrels = {2: "Cat  dog", 1: "cat"}, {2: [4], 1: [2]}

    def firsts(**options):
        given = {2: [2, 4], 1: [1, 2]}
        result = zoo.evaluate(queries, qrels, ["bm25", given], ["RR"], depth=1, **options)
        assert result.runs["bm25"].rankings() == result.runs["run1"].rankings()
        return result.runs["bm25"].rankings()

    assert firsts() == {"2": ["4"], "1": ["1"]}
    assert firsts(ignore_identical_ids=True) == {"2": ["4"], "1": ["2"]}
    assert firsts(ignore_identical_ids=False) == {"2": ["2"], "1": ["1"]}
    excluding = zoo.evaluate({"q": "cat"}, {"q": {1: -100, 2: 1}}, metrics=["RR"])
    assert excluding["bm25"] == {"RR": 1}


UUID = "9e107d9d-372b-4682-8bd8-1d3542a419d6"


@pytest.mark.parametrize(
    "key, judged",
    [
        (756, "0756"),
        ("756", "0756"),
        ("0756", "756"),
        (756, "756.0"),
        ("D-0756", "D-756"),
        (UUID, UUID.upper()),
    ],
)
def test_ids_meet_however_they_are_spelled(client, key, judged):
    index = client.load("docs", [{"id": key, "text": "cat"}])
    result = index.evaluate({"MB001": "cat"}, {"1": [judged]}, ["bm25", {"001": [judged]}], ["AP"])
    assert (result, result.notes) == ({"bm25": {"AP": 1}, "run1": {"AP": 1}}, [])


def test_ids_that_differ_stay_apart(client):
    index = client.load("docs", [{"id": "7", "text": "cat"}, {"id": "007", "text": "dog"}])
    assert index.evaluate({"q": "cat"}, {"q": ["007"]}, metrics=["AP"])["bm25"] == {"AP": 0}
    with pytest.raises(pgir.InputError, match="no query has judgments"):
        index.evaluate({"test-1": "cat"}, {"train-1": ["7"]})


def test_passages_score_as_their_documents(client, tmp_path):
    documents = [{"id": "a", "text": "cat cat " * 20}, {"id": "b#1", "text": "eel fox cat dog"}]
    index = client.load("docs", documents, passages=2, overlap=0)
    of_passages = {"q": ["a#1", "a#2", "b#1#2"]}
    result = index.evaluate({"q": "cat"}, {"q": ["b#1"]}, ["bm25", of_passages], ["RR"], depth=2)
    assert result == {"bm25": {"RR": 0.5}, "run1": {"RR": 0.5}}
    best = {"a": index.scores("cat")["a#1"], "b#1": index.scores("cat")["b#1#2"]}
    assert result.runs["bm25"].scores["q"] == pytest.approx(best)
    result.write_report(tmp_path / "page")
    assert "eel fox" in (tmp_path / "page").read_text()
    assert index.evaluate({"q": "dog"}, {"q": ["b#1#2"]}, metrics=["RR"])["bm25"] == {"RR": 1}

    chunks = [
        {"book": 2, "text": "cat cat"},
        {"book": 2, "text": "cat"},
        {"book": 1, "text": "cat ox"},
    ]
    index = client.load("chunks", chunks)
    result = index.evaluate({"q": "cat"}, {"q": [1]}, metrics=["RR"], collapse="book")
    assert result["bm25"] == {"RR": 0.5}


def test_a_composite_key(client, db, tmp_path):
    db.execute("""
        CREATE TABLE chunks (book text, page int, text text, PRIMARY KEY (book, page));
        INSERT INTO chunks VALUES ('é', 1, 'cat cat'), ('é', 2, 'cat'), ('b', 1, 'cat ox');
    """)
    index = client.create_index("chunks", ["text"])
    by_row = index.evaluate({"q": "cat"}, {"q": [("é", 2)]}, metrics=["RR"])
    by_book = index.evaluate({"q": "cat"}, {"q": ["b"]}, metrics=["RR"], collapse="book")
    for result in (by_row, by_book):
        assert result["bm25"] == {"RR": 0.5}
        result.write_report(tmp_path / "page")
        assert "cat ox" in (tmp_path / "page").read_text()
