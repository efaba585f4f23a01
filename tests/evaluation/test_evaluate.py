"""Evaluating, comparing, storing and reporting, on a collection small enough to work on paper."""

import json

import psycopg
import pytest
import sqlalchemy
from click.testing import CliRunner

import pgir
from pgir.cli import commands
from pgir.evaluation import Run, read_run

QUERIES, QRELS = {"a": "cat", "b": "dog"}, {"a": [2], "b": [2]}


def test_disagreements_are_reported(zoo, caplog):
    qrels = [("a", 1, 1), ("a", 1, 1), ("a", "x", 1), ("b", 1, 1), ("lost", 1, 1)]
    result = zoo.evaluate({"a": "cat", "b": "", "c": "dog"}, qrels, metrics=["R@5"])
    assert result["bm25"] == {"R@5": 0.25}
    for cause in ("Duplicate judgments", '("lost")', '("c")', '("b")', '("x")'):
        assert cause in caplog.text
    with pytest.raises(pgir.InputError, match="none of the judged documents"):
        zoo.evaluate(QUERIES, {"a": ["x1"]})


def test_comparison_and_tables(zoo):
    # With k1 = 0 all matches tie, so "dog" finds document 2 first instead of second.
    result = zoo.evaluate(QUERIES, QRELS, ["bm25", "bm25(k1=0)"], ["RR"])
    (row,) = result.compare()
    assert [row[name] for name in ("difference", "wins", "losses", "ties")] == [0.25, 1, 0, 1]
    assert row["p_holm"] == pytest.approx(0.5)  # t = 1 with one degree of freedom
    assert result.to_pandas().loc["bm25(k1=0)", "RR"] == 0.75
    assert result.no_hit("bm25(k1=0)", k=1) == ["a"]


def test_runs_are_stored_joined_and_exported(zoo, client, db, tmp_path):
    run = zoo.evaluate(QUERIES, QRELS).runs["bm25"]
    schema = client.runs.schema
    joined = f"{schema}.results JOIN {schema}.judgments USING (test_set, query_id, doc_id)"
    assert db.execute(f"SELECT rank FROM {joined}").fetchall() == [(2,), (2,)]
    stored = client.runs.get(run.id)
    assert stored.scores["b"] == {str(hit.id): hit.score for hit in zoo.search("dog")}
    assert (stored.settings["documents"], stored.settings["analyzer"]) == (5, "english")
    for each in (stored, Run("negative", {"a": {"1": -1.0, "2": -1.0, "3": -1.00000001}})):
        each.write_trec(tmp_path / "run")
        assert read_run(tmp_path / "run").rankings()["a"] == ["1", "2", "3"]
    client.runs.delete(run.id)
    assert db.execute(f"SELECT count(*) FROM {schema}.queries").fetchone() == (0,)


def test_roles_keep_to_their_own_tables(zoo, client, db, make_role):
    role, dsn = make_role()
    db.execute(f"GRANT SELECT ON zoo TO {role}")
    for kind, privilege in [("SCHEMAS", "USAGE"), ("TABLES", "SELECT")]:
        db.execute(f"ALTER DEFAULT PRIVILEGES GRANT {privilege} ON {kind} TO PUBLIC")
    zoo.evaluate(QUERIES, QRELS)
    with pgir.connect(dsn) as other:
        index = other.index("zoo")
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            other.connection.execute(f"SELECT * FROM {client.runs.schema}.queries")
        assert "permission denied" in index.evaluate(QUERIES, QRELS).notes[0]
        db.execute(f"CREATE SCHEMA {other.runs.schema}")
        assert "another role" in index.evaluate(QUERIES, QRELS).notes[0]
        db.execute(f"DROP SCHEMA {other.runs.schema}")
        db.execute(f"GRANT CREATE ON DATABASE {db.info.dbname} TO {role}")
        assert index.evaluate(QUERIES, QRELS).runs["bm25"].id == 1


def test_a_read_only_transaction_stores_nothing(zoo, dsn):
    with psycopg.connect(dsn) as connection:
        connection.read_only = True
        database = pgir.connect(connection)
        result = database.index("zoo").evaluate(QUERIES, QRELS, metrics=["RR"])
        assert (result["bm25"], database.runs.list()) == ({"RR": 0.5}, [])


def test_autogenerate_skips_the_tables(zoo, client, dsn):
    zoo.evaluate(QUERIES, QRELS)
    engine = sqlalchemy.create_engine("postgresql+psycopg://", creator=lambda: psycopg.connect(dsn))
    with engine.connect() as connection:
        assert not pgir.include_name(client.runs.schema, "schema", {}, connection=connection)
    engine.dispose()


def test_markup_stays_text(zoo, tmp_path):
    result = zoo.evaluate({"<script>": "cat <script>"}, {"<script>": [5]}, ["bm25", "bm25(b=0)"])
    result.write_report(tmp_path / "page")
    page = (tmp_path / "page").read_text()
    assert "<b>3</b> cat &lt;script&gt;" in page
    assert "<script" not in page + result.per_query()._repr_html_()


def test_the_commands(zoo, dsn, tmp_path, monkeypatch):
    def run(line):
        result = CliRunner().invoke(commands, ["--dsn", dsn, "--format", "json", *line.split()])
        assert result.exit_code == 0, result.exception
        return json.loads(result.stdout)

    monkeypatch.chdir(tmp_path)
    for name, text in {"q": "a\tcat\nb\tdog\n", "a": "a 0 2 1", "b": "b 0 2 1"}.items():
        (tmp_path / name).write_text(text)
    evaluate = "eval zoo --queries q --qrels a -m RR"
    assert run(f"{evaluate} --export new/runs") == {"bm25": {"RR": 0.5}}
    again = run(f"{evaluate} --run new/runs/zoo-bm25.run --stored-run 1 --no-store")
    assert again == {"new/runs/zoo-bm25.run": {"RR": 0.5}, "bm25#1": {"RR": 0.5}}
    assert len(run("runs list")) == 1
    for _ in range(2):  # another ranking under the same name, and then the same again
        run("eval zoo --queries q --qrels b --export new/runs --latex new/table.tex --no-store")
    assert {path.name for path in tmp_path.glob("new/runs/*")} == {"zoo-bm25.run", "zoo-bm25-2.run"}
    assert "tabular" in (tmp_path / "new/table.tex").read_text()
    (tmp_path / "both").write_text("a 0 2 1\nb 0 2 1")
    folded = run("tune zoo --queries q --qrels both --model dirichlet --grid mu=1,10 --folds 2")
    assert [row["queries"] for row in folded["folds"]] == [1, 1]
    tuned = run("tune zoo --queries q --train b --test a -m RR --k1 1,0 --b 1")
    assert (tuned["best"], tuned["test"]["bm25"]) == ("bm25(k1=0.0, b=1.0)", {"RR": 0.5})
    with pytest.raises(pgir.InputError, match="both the training and the test"):
        zoo.tune("q", "a", "a")


def test_every_model_and_feedback_method_can_be_evaluated(zoo):
    models = [pgir.tfidf(), pgir.tfidf("nnn.ntn"), pgir.bim(), pgir.dirichlet(10)]
    models += [pgir.jelinek_mercer(0.5), "bm25+rm3(terms=5)", "bm25(b=0)+rocchio", "bm25+rsj"]
    # Only document 5 has either word.
    result = zoo.evaluate({"q": "eel"}, {"q": [5]}, models, ["RR"])
    assert result == {model: {"RR": 1} for model in models}


def test_searching_by_terms_and_by_example(zoo):
    assert [hit.id for hit in zoo.search_terms(["eel", "cat"], [1, 100], k=1)] == [1]
    assert [hit.row["text"] for hit in zoo.more_like_this(4, terms=1, among=[2, 5])] == ["cat dog"]
    assert {hit.id for hit in zoo.feedback("script", [3], query_weight=0.5)} == {1, 2, 3}
