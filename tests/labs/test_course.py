"""Every built-in lab: its solution passes, and what should fail does."""

import json
import re
from contextlib import contextmanager
from pathlib import Path

import msgspec
import nbclient
import nbformat
import pytest

from pgir import labs
from pgir.labs.checking import answer_key, judge, try_task
from pgir.labs.comparing import first_difference
from pgir.labs.plots import draw
from pgir.labs.session import Clock, build, run_script, scratch
from pgir.loading.formats.judgments import read_judgments
from pgir.loading.formats.queries import read_queries

MISTAKES = Path(__file__).parent / "mistakes"

each_lab = pytest.mark.parametrize("lab", labs.catalog(), ids=lambda lab: lab.name)


def wrong_answers(lab):
    """Each is the solution, with a model-written mistake made in one task's part of it."""
    solution = lab.read("solution.sql")
    parts = dict(zip(lab.tasks, re.split(r"(?m)^(?=-- Task )", solution)[1:], strict=True))
    mistakes = msgspec.toml.decode((MISTAKES / f"{lab.name}.toml").read_bytes())
    for task, right in parts.items():
        assert len(mistakes[task]) >= 2
        for name, edits in mistakes[task].items():
            wrong = right
            for old, new in edits:
                assert wrong.count(old) == 1, name
                wrong = wrong.replace(old, new)
            yield task, name, solution.replace(right, wrong)


@contextmanager
def judging(dsn, lab, trial):
    """failures(script, tasks), as `judge` finds them, on tables that are built only once."""
    with scratch(dsn, Clock(120)) as cursor:
        build(cursor, lab, trial.collection)
        cursor.execute("SAVEPOINT built")

        def failures(script, tasks):
            cursor.execute("ROLLBACK TO built")
            run_script(cursor, script, "answer.sql")
            results = [try_task(cursor, trial, task) for task in tasks]
            return [result for result in results if not result.passed]

        yield failures


@each_lab
def test_every_wrong_answer_fails(lab_dsn, lab, pytestconfig):
    for seed in range(1, pytestconfig.getoption("lab_seeds") + 1):
        key = answer_key(lab_dsn, lab, seed)
        assert judge(lab_dsn, key, lab.read("solution.sql"), "answer.sql", 30).passed
        edge_cases, generated = key.trials

        # The edge cases alone catch them all, so no mark depends on the luck of a seed.
        with judging(lab_dsn, lab, edge_cases) as failures:
            missed = [
                (task, name)
                for task, name, script in wrong_answers(lab)
                if not any(f.hint and f.error is None for f in failures(script, [task]))
            ]
        assert missed == []

        # No task can be passed with the rows of another collection.
        known = {check.query: rows for check, rows in edge_cases.rows}
        moved = {c.task for c, rows in generated.rows if first_difference(known[c.query], rows)}
        assert moved == set(lab.tasks)


@each_lab
def test_every_task_is_checked_without_the_solution(lab_dsn, lab, tmp_path):
    copy = labs.new(tmp_path / "copy", like=lab)
    (copy.folder / "solution.sql").unlink()
    report = labs.check(lab_dsn, copy, lab.folder / "starter.sql")
    assert report.error is None
    assert [task.task for task in report.tasks if not task.passed] == lab.tasks
    assert all(f"**{task}.**" in lab.read("handout.md") for task in lab.tasks)


@each_lab
def test_the_measures_run_on_the_built_in_collection(lab_dsn, lab, tmp_path):
    labs.start(lab_dsn, lab, tmp_path)
    results = labs.run(lab_dsn, lab, lab.folder / "solution.sql")
    assert results and all(result.rows for result in results)
    for result in results:
        assert result.title in lab.read("handout.md")
        if result.plot:
            draw(result, tmp_path / "plot.png")
            assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_a_reset_takes_the_labs_index_with_it(dsn, db, tmp_path):
    labs.start(dsn, labs.find(13), tmp_path)
    db.execute("DELETE FROM lab13.docs")
    labs.reset(dsn, labs.find(13))
    assert db.execute("SELECT name, documents FROM pgir.indexes").fetchall() == [("lab13_docs", 40)]


def test_the_notebook_runs(dsn, tmp_path, monkeypatch):
    monkeypatch.setenv("PGIR_DSN", dsn)
    monkeypatch.setenv("SCIFACT", str(tmp_path / "absent"))
    labs.start(dsn, labs.find(13), tmp_path)
    notebook = nbformat.read(tmp_path / "bm25.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=str(tmp_path))
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 2
    # No document has "lunar" or "shadows".
    assert any("1 of 14 queries" in output.get("text", "") for output in outputs)


def test_lab_13_reproduces_the_reference_figures_on_scifact(dsn, shared_data, tmp_path):
    scifact, lab = shared_data / "scifact", labs.find(13)
    with open(scifact / "corpus.jsonl", encoding="utf-8") as lines:
        documents = [(row["_id"], row["title"], row["text"]) for row in map(json.loads, lines)]
    judged = read_judgments(scifact, None, None, [])
    qrels = [(query, *pair) for query, grades in judged.items() for pair in grades.items()]
    # The reference lists the first queries with no hit, by id as text.
    texts = read_queries(scifact, None, [])
    queries = {key: texts[key] for key in judged if key <= "1197"}
    labs.start(dsn, lab, tmp_path, labs.Collection(documents, queries, qrels))
    query = """SELECT ARRAY(SELECT key FROM zero_hits JOIN queries USING (qid) ORDER BY qid),
                      (SELECT score FROM bm25_scores('vitamin', 1.2, 0.75) JOIN docs USING (id)
                       WHERE key = '12009265')"""
    [(missed, weight)] = labs.run(dsn, lab, lab.folder / "solution.sql", query)[0].rows
    assert missed == ["1", "1049", "1088", "1110", "1175", "1191", "1196", "1197"]
    assert weight == pytest.approx(8.608077, abs=1e-6)
