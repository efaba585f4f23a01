"""Any ranker can be followed by feedback or a reranker, and fused with any other."""

import pytest

import pgir

QUERIES, QRELS = {"a": "cat", "b": "dog"}, {"a": [2], "b": [2]}
ONE = {"a": {"1": 9, "2": 5, "x": 1}, "b": {"4": 1}}
OTHER = {"a": {"2": 3, "3": 2}, "b": {"2": 1}}


def test_feedback_after_a_users_ranker_is_that_after_the_same_model(zoo, db):
    db.execute("""
        CREATE FUNCTION mine(query text, k bigint) RETURNS TABLE (id text, score float8)
        LANGUAGE sql AS 'SELECT id::text, score FROM zoo.search(query, k)'""")
    run = {id: zoo.scores(text) | {"gone": 99} for id, text in QUERIES.items()}
    firsts = ["bm25", "sql:mine", "scores", "earlier"]
    models = [zoo.scores, *(f"{first}+rm3(documents=2)" for first in firsts)]
    result = zoo.evaluate(QUERIES, QRELS, models, ["RR"], runs={"earlier": run})
    expected = {str(hit.id): hit.score for hit in zoo.feedback("dog", documents=2)}
    assert expected.keys() > {"2", "4"}
    for model in models[1:]:
        assert result.runs[model].scores["b"] == pytest.approx(expected), model


def test_stages_follow_in_any_order(zoo, monkeypatch, tmp_path):
    def dogs_first(query, texts):
        return [100 * (text == "cat dog") for text in texts]

    monkeypatch.setattr("pgir.encoders.load_cross_encoder", lambda name: dogs_first)
    models = ["one+rerank", "in_expb2+rerank+rm3", "fuse(one, bm25+rm3)+rerank"]
    result = zoo.evaluate(QUERIES, QRELS, models, ["RR"], runs={"one": ONE})
    assert result.runs["one+rerank"].rankings()["a"] == ["2", "1"]
    expected = {str(hit.id): hit.score for hit in zoo.feedback("cat", [2], model="in_expb2")}
    assert result.runs[models[1]].scores["a"] == pytest.approx(expected)
    assert result[models[2]] == {"RR": 1}
    result.write_report(tmp_path / "page")
    assert "ranker=one" in (tmp_path / "page").read_text()


def test_runs_are_fused(zoo):
    models = ["fuse(one, other)", "fuse(one, other, fusion=weighted, weights=1:3)"]
    result = zoo.evaluate(QUERIES, QRELS, models, ["RR"], runs={"one": ONE, "other": OTHER})
    by_rank, by_score = (result.runs[model].scores for model in models)
    assert by_rank["a"] == pytest.approx(
        {"2": 1 / 62 + 1 / 61, "1": 1 / 61, "3": 1 / 62, "x": 1 / 63}
    )
    assert list(by_rank["b"]) == ["2", "4"]  # a tie
    assert by_score["a"] == pytest.approx({"2": 0.5 + 3, "1": 1, "3": 0, "x": 0})
    for model, cause in [
        ("fuse(one)", "two models or more"),
        ("fuse(one, another)", "unknown model 'another'"),
        ("fuse(one, bm25, weights=1)", "one number for each ranking"),
        ("fuse(one, bm25, weights=0:0)", "not both 0"),
    ]:
        with pytest.raises(pgir.Error, match=cause):
            zoo.evaluate(QUERIES, QRELS, [model], runs={"one": ONE})


def test_the_weights_of_a_fusion_are_tuned(zoo):
    runs, grid = {"one": ONE, "other": OTHER}, {"weights": ["1:0", "0:1"]}
    tuning = zoo.tune(QUERIES, QRELS, metric="RR", model="fuse(one, other)", grid=grid, runs=runs)
    assert tuning.best == "fuse(one, other, weights=0:1)"


def test_a_run_of_documents_is_not_taken_for_one_of_passages(client):
    index = client.load("docs", [{"id": n, "text": "cat ox " * 3} for n in "ab"], passages=2)
    options = {"metrics": ["RR"], "runs": {"one": {"q": ["a", "b"]}, "other": {"q": ["b"]}}}
    fused = index.evaluate({"q": "cat"}, {"q": ["b"]}, ["fuse(one, other)"], **options)
    assert fused["fuse(one, other)"] == {"RR": 1}
    with pytest.raises(pgir.InputError, match="ranks documents but the index ranks passages"):
        index.evaluate({"q": "cat"}, {"q": ["b"]}, ["fuse(one, bm25)"], **options)


def test_a_composite_key_is_one_document_to_every_ranker(client, db):
    db.execute("""
        CREATE TABLE chunks (book text, page int, text text, PRIMARY KEY (book, page));
        INSERT INTO chunks VALUES ('é', 1, 'cat cat'), ('é', 2, 'cat ox')""")
    index = client.create_index("chunks", ["text"])
    models = {"mine": lambda text: [(("é", 2), 1)], "both": "fuse(mine, bm25)", "more": "mine+rm3"}
    result = index.evaluate({"q": "cat"}, {"q": [("é", 2)]}, models, ["RR"])
    assert result.runs["both"].rankings() == {"q": ['["é", 2]', '["é", 1]']}
    assert result["more"] == {"RR": 1}


def test_hybrid_takes_any_model(client, admin):
    if not admin.execute("SELECT FROM pg_available_extensions WHERE name = 'vector'").rowcount:
        pytest.skip("the server has no pgvector")
    admin.execute("CREATE EXTENSION vector")
    index = client.load("zoo", ["cat cat", "cat dog", "dog dog", "eel fox"])
    index.embed(lambda texts: [[1, len(text), text.count("o")] for text in texts], progress=False)
    models = ["hybrid(model=bm25+rm3, dense_weight=2)", "hybrid", "fuse(bm25, dense)", "dense+rm3"]
    runs = index.evaluate(QUERIES, QRELS, models, ["RR"]).runs
    expected = {str(hit.id): 2 / (60 + hit.rank) for hit in index.nearest("cat")}
    for hit in index.feedback("cat"):
        expected[str(hit.id)] += 1 / (60 + hit.rank)
    assert runs[models[0]].scores["a"] == pytest.approx(expected)
    assert runs["hybrid"].results() == runs["fuse(bm25, dense)"].results()
    assert len(runs["dense+rm3"].scores["a"]) == 4
