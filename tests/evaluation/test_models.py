"""Anything that ranks can be evaluated, written up and tuned."""

import ir_measures
import pandas
import pytest

import pgir
from pgir.evaluation.grids import with_parameters

QUERIES, QRELS = {"a": "cat", "b": "dog"}, {"a": [2], "b": [2]}


def test_functions_frames_and_dicts(zoo, db):
    def backwards(text):
        return {id: -score for id, score in zoo.scores(text).items() if id != 3}

    db.execute(
        "CREATE FUNCTION lowest(query text, k bigint) RETURNS TABLE (id bigint, score int)"
        " LANGUAGE sql AS 'SELECT id, -id::int FROM zoo.matches(query) AS id'"
    )
    frame = pandas.DataFrame({"qid": ["a", "a", "b"], "docno": [1, 2, 2], "score": [0.1, 0.2, 5]})
    ranks = frame.drop(columns="score").assign(rank=[0, 1, 0])
    models = ["bm25", backwards, zoo.search, "sql:public.lowest"]
    runs = [frame, ranks, {"a": {"3": 2, "2": 1}}]
    result = zoo.evaluate(QUERIES, QRELS, models, ["RR"], runs=runs)
    expected = {"bm25": 0.5, "backwards": 1, "search": 0.5, "sql:public.lowest": 0.75}
    expected |= {"run1": 1, "run2": 0.75, "run3": 0.25}
    assert {name: means["RR"] for name, means in result.items()} == expected
    assert list(zoo.evaluate(QUERIES, QRELS, {"mine": frame, "theirs": "bim"})) == [
        "mine",
        "theirs",
    ]


def test_a_reranker_follows_any_model(zoo, monkeypatch):
    def dogs_first(query, texts):
        return [text == "cat dog" for text in texts]

    monkeypatch.setattr("pgir.encoders.load_cross_encoder", lambda name: dogs_first)
    models = ["bm25+rerank(model=mine)", "dirichlet+rerank(model=mine, depth=1)"]
    result = zoo.evaluate(QUERIES, QRELS, models, ["RR"])
    assert [means["RR"] for means in result.values()] == [1, 0.5]
    assert result.runs[models[1]].settings["rerank"] == {"model": "mine", "depth": 1}


def test_a_ranker_that_returns_nonsense_is_named(zoo):
    for results, cause in [
        (None, "expected results"),
        ({1: float("nan")}, "not a number"),
        ([1, "1"], "listed twice"),
    ]:
        with pytest.raises(pgir.InputError, match=f"mine\\('cat'\\).*{cause}"):
            zoo.evaluate(QUERIES, QRELS, {"mine": lambda text, results=results: results})
    with pytest.raises(pgir.DatabaseError, match="nowhere"):
        zoo.evaluate(QUERIES, QRELS, ["sql:nowhere.ranker"])


def test_the_write_ups(zoo, tmp_path):
    queries, qrels = dict.fromkeys("abcdef", "cat"), {n: [2] for n in "abcdef"}
    models = {"bm25(k1=0.9)": "bm25(k1=0.9)", "50% & my_own": lambda text: [2], "same": "bm25+rm3"}
    result = zoo.evaluate(queries, qrels, models, ["P@1"], depth=77)
    # All six queries gain, so 2 of the 64 choices of sign are as extreme. Holm doubles that.
    assert result.compare()[0]["p_randomisation"] == 2 / 64
    assert r"50\% \& my\_own & \textbf{1.000}$^{\dagger}$ \\" in result.to_latex()
    assert r"same & 0.000 \\" in result.to_latex()
    assert r"$^{\dagger}$" not in result.to_latex("randomisation")
    result.write_report(tmp_path / "page")
    for fact in (">english<", "k1=0.9, b=0.75", "method=rm3", ">77<"):
        assert fact in (tmp_path / "page").read_text()


def test_cross_validation_never_chooses_on_the_query_that_it_measures(zoo):
    # Each setting is right for just one query, so the other query always chooses wrongly.
    def ranker(text, favourite="none"):
        return [2] if text == favourite else [5]

    tuning = zoo.tune(QUERIES, QRELS, model=ranker, grid={"favourite": ["cat", "dog"]}, metric="RR")
    assert (tuning.best, tuning.train[0]["RR"]) == ("ranker(favourite=cat)", 0.5)
    assert tuning.test == {"ranker": {"RR": 0}, "ranker, tuned": {"RR": 0}}
    assert {row["favourite"] for row in tuning.folds} == {"cat", "dog"}
    with pytest.raises(pgir.InputError, match="cannot tune ranker"):
        zoo.tune(QUERIES, QRELS, model=ranker, grid={"colour": [1]})


def test_a_tuned_run_is_deep_enough_for_other_metrics(client):
    index = client.load("docs", ["cat"] * 130)
    queries, qrels = {"a": "cat", "b": "cat"}, {"a": [1, 120], "b": [2, 50]}
    tuning = index.tune(queries, qrels, metric="nDCG@10", grid={"b": [0, 1]})
    stored = client.runs.get(tuning.test.runs["bm25, tuned"].id)
    (means,) = index.evaluate(queries, qrels, metrics=["AP", "R@100"], runs=[stored]).values()
    assert means == pytest.approx({"AP": (1 + 2 / 120 + 1 / 2 + 2 / 50) / 4, "R@100": 0.75})


def test_ids_that_are_not_in_the_index_get_a_note(zoo, db):
    db.execute("CREATE FUNCTION odd(q text, k bigint, OUT id int, OUT score int) RETURN (77, 1)")
    models = {"mine": lambda text: ["doc2", 1], "padded": lambda text: ["02"], "odd": "sql:odd"}
    result = zoo.evaluate(QUERIES, QRELS, models, ["RR"], runs=[{"a": ["x"], "b": ["x"]}])
    assert result["padded"] == {"RR": 1}
    assert result.notes == [
        f'Top results of {name} that are not in the index count as not relevant: 1 ("{id}").'
        for name, id in [("mine", "doc2"), ("odd", 77), ("run1", "x")]
    ]


def test_accuracy_is_the_textbooks(zoo):
    # Of five documents, "cat" gets 2, 4 and 5 right in its top three, and "ox" finds nothing.
    queries, qrels = {"a": "cat", "b": "ox"}, {"a": [2], "b": [1, 2]}
    result = zoo.evaluate(queries, qrels, metrics=["Accuracy@3", "accuracy@1"])
    assert result["bm25"] == pytest.approx({"Accuracy@3": 3 / 5, "accuracy@1": 3 / 5})
    theirs = zoo.evaluate(queries, qrels, metrics=[ir_measures.Accuracy @ 3])
    assert 'is not defined are left out of its mean: 1 ("b")' in theirs.notes[0]


def test_a_sql_function_is_tuned_by_its_named_arguments(zoo, db):
    db.execute(
        "CREATE FUNCTION near(query text, k bigint, aim int = 5)"
        " RETURNS TABLE (id bigint, score int)"
        " LANGUAGE sql AS 'SELECT id, -abs(id - aim)::int FROM zoo'"
    )
    tuning = zoo.tune(QUERIES, QRELS, metric="RR", model="sql:near", grid={"aim": [1, 2, 3]})
    assert (tuning.parameters, tuning.test["sql:near, tuned"]) == ({"aim": 2}, {"RR": 1})


@pytest.mark.parametrize(
    "model, parameters, expected",
    [
        ("bm25(b=1)+rm3", {"terms": 5, "k1": 2}, "bm25(b=1, k1=2)+rm3(terms=5)"),
        ("bm25(variant=bm25+, b=1)", {"b": 0}, "bm25(variant=bm25+, b=0)"),
        ("hybrid+rerank", {"rerank.depth": 9, "b": 0}, "hybrid(model=bm25(b=0))+rerank(depth=9)"),
        ("hybrid(model=bm25+rm3)", {"terms": 5}, "hybrid(model=bm25+rm3(terms=5))"),
        ("fuse(a, tfidf(ltc.ltc), bm25)", {"b": 0}, "fuse(a, tfidf(ltc.ltc), bm25(b=0))"),
    ],
)
def test_a_parameter_goes_to_its_stage(model, parameters, expected):
    assert with_parameters(model, parameters) == expected
