"""Every built-in lab: its solution passes, and what should fail does."""

import json

import nbclient
import nbformat
import pytest

from pgir import labs
from pgir.labs.checking import answer_key, judge
from pgir.labs.comparing import first_difference
from pgir.labs.plots import draw
from pgir.loading.formats.judgments import read_judgments
from pgir.loading.formats.queries import read_queries

# One plausible mistake a lab: the task that it must fail, the right text, and the wrong text.
MISTAKES = {
    1: ("inverted", "count(DISTINCT id)::int", "count(id)::int"),
    2: ("byte_pairs", "sum(cf) INTO", "count(*) INTO"),
    3: ("proximity", "abs(one.position - other.position)", "other.position - one.position"),
    4: ("permuterm", "generate_series(0, length(term))", "generate_series(1, length(term))"),
    5: ("soundex", "regexp_replace(digits,", "regexp_replace(replace(digits, '0', ''),"),
    6: ("segments", "WHERE slot <> ALL (coalesce(removed, '{}'))", ""),
    7: ("variable_byte", "(byte = 0)::int", "(byte <> 0)::int"),
    8: ("weighted", " HAVING array_agg(term) @> words", ""),
    9: ("idf", "SELECT term, log(", "SELECT term, ln("),
    10: (
        "tiers",
        "rank() OVER (PARTITION BY qid ORDER BY tier)",
        "row_number() OVER (PARTITION BY qid ORDER BY tier)",
    ),
    11: ("map", "judged LEFT JOIN hits USING (qid)", "judged JOIN hits USING (qid)"),
    12: ("ranking", "sum(weight) FROM asked", "sum(tf * weight) FROM asked"),
    13: ("score", "AS avg_length FROM docs", "AS avg_length FROM docs WHERE length > 0"),
    14: (
        "query_likelihood",
        "dirichlet(coalesce(tf, 0), length, p, mu)))\n    FROM asked",
        "dirichlet(tf, length, p, mu)))\n    FROM asked",
    ),
    15: ("fusion", "(60 + rank)", "(59 + rank)"),
}

each_lab = pytest.mark.parametrize("number", range(1, 16))


def failed(report):
    assert report.error is None
    return [task.task for task in report.tasks if not task.passed]


@each_lab
def test_only_a_right_answer_on_this_data_passes(lab_dsn, number):
    lab = labs.find(number)
    key = answer_key(lab_dsn, lab, seed=1)
    solution = lab.read("solution.sql")
    assert failed(judge(lab_dsn, key, solution, "answer.sql", 30)) == []
    assert failed(judge(lab_dsn, key, lab.read("starter.sql"), "answer.sql", 30)) == lab.tasks

    task, right, wrong = MISTAKES[number]
    assert solution.count(right) == 1
    mistaken = judge(lab_dsn, key, solution.replace(right, wrong), "answer.sql", 30)
    assert failed(mistaken)[0] == task
    first = next(result for result in mistaken.tasks if not result.passed)
    assert first.hint and first.error is None and first.expected != first.actual

    # No task can be passed with the rows of an earlier check.
    pairs = zip(key.rows, answer_key(lab_dsn, lab, seed=2).rows, strict=True)
    moved = {check.task for (check, old), (_, new) in pairs if first_difference(old, new)}
    assert moved == set(lab.tasks)
    assert all(f"**{task}.**" in lab.read("handout.md") for task in lab.tasks)


@each_lab
def test_the_measures_run_on_the_built_in_collection(lab_dsn, number, tmp_path):
    lab = labs.find(number)
    labs.start(lab_dsn, lab, tmp_path)
    results = labs.run(lab_dsn, lab, lab.folder / "solution.sql")
    assert results and all(result.rows for result in results)
    for result in results:
        assert result.title in lab.read("handout.md")
        if result.plot:
            draw(result, tmp_path / "plot.png")
            assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_a_reset_takes_the_labs_index_with_it(dsn, db, tmp_path):
    labs.start(dsn, labs.find(6), tmp_path)
    db.execute("DELETE FROM lab06.notes")
    labs.reset(dsn, labs.find(6))
    assert db.execute("SELECT name, documents FROM pgir.indexes").fetchall() == [("lab06_docs", 40)]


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
