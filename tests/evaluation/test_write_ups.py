"""One table over several collections, and a report that says what it found."""

import json
import re

import numpy
import pytest
from click.testing import CliRunner
from scipy import stats

import pgir
from pgir.cli import commands
from pgir.evaluation.significance import paired_t_test, randomisation_test


def asking(count, relevant):
    """So many queries for "cat", which ranks the zoo's documents 1, 2, 3."""
    ids = [f"q{n}" for n in range(count)]
    return dict.fromkeys(ids, "cat"), {id: [relevant] for id in ids}


def text_of(page):
    body = page.read_text().partition("</h1>")[2]
    return " ".join(re.sub(r"<[^>]*>", " ", body).split())


def test_one_table_for_several_collections(client, zoo, tmp_path):
    queries, qrels = asking(2, 1)
    collections = {"zoo": asking(6, 2), "few": {"index": "zoo", "queries": queries, "qrels": qrels}}
    study = client.evaluate(collections, {"bm25": "bm25", "a|b": lambda text: [2, 1]}, ["RR"])
    assert study == {"bm25": {"RR": 0.75}, "a|b": {"RR": 0.75}}
    assert study.collections["few"]["bm25"] == {"RR": 1}
    assert study.to_markdown().splitlines()[:4] == [
        "| Model | zoo RR     | few RR    | mean RR   |",
        "| ----- | ---------- | --------- | --------- |",
        "| bm25  | 0.500      | **1.000** | **0.750** |",
        r"| a\|b  | **1.000**† | 0.500†    | **0.750** |",
    ]
    latex = study.to_latex("randomisation")
    assert r" & \multicolumn{1}{c}{zoo} & \multicolumn{1}{c}{few} & " in latex
    assert r"& \textbf{1.000}$^{\dagger}$ & 0.500 & \textbf{0.750} \\" in latex
    study.write_report(tmp_path / "page")
    assert text_of(tmp_path / "page").startswith("bm25 and a|b tie for best by RR")


def test_a_mistake_in_any_collection_comes_before_all_searching(client, zoo):
    queries, qrels = asking(2, 1)
    for last, cause in [
        ({"index": "zoo", "queries": queries, "qrels": {"q0": [99]}}, "last: .*none of the judged"),
        ({"index": "zoo", "queries": queries, "qrels": qrels, "models": ["bim"]}, "same models"),
        ({"index": "zoo", "queries": queries, "qrels": qrels, "deep": 1}, "unknown option"),
        (queries, "needs queries and judgments"),
    ]:
        with pytest.raises(pgir.InputError, match=cause):
            client.evaluate({"zoo": (queries, qrels), "last": last})
    assert client.runs.list() == []


def test_the_test_of_a_mean_over_collections():
    random = numpy.random.default_rng(1)
    one, other = random.normal(0.1, 0.3, 40), random.normal(0.05, 0.5, 7)
    # The sum of two means is their difference, once one of them has its sign turned.
    welch = stats.ttest_ind(one, -other, equal_var=False).pvalue
    assert paired_t_test(one, other) == pytest.approx(welch)
    # The lone loss weighs as much as the three gains together.
    assert randomisation_test([1, 1, 1], [-1]) == 1


def test_the_command_takes_several_indexes(dsn, zoo, tmp_path):
    (tmp_path / "queries.tsv").write_text("q1\tcat\nq2\tdog\n")
    words = ["--dsn", dsn, "eval", "zoo", "zoo", "-m", "RR", "--markdown", tmp_path / "table.md"]
    for document in (1, 2):
        (qrels := tmp_path / f"{document}.txt").write_text(f"q1 0 {document} 1\nq2 0 2 1\n")
        words += ["--queries", tmp_path / "queries.tsv", "--qrels", qrels]
    result = CliRunner().invoke(commands, [*map(str, words), "--format", "json"])
    assert json.loads(result.stdout)["means"] == {"bm25": {"RR": (0.75 + 0.5) / 2}}
    assert "| zoo (1) RR | zoo (2) RR | mean RR |" in (tmp_path / "table.md").read_text()


def test_the_report_opens_with_its_finding(zoo, tmp_path):
    queries, qrels = asking(6, 2)
    nearly = {id: [1, 2] if id == "q0" else [2] for id in queries}
    models = {"bm25": "bm25", "mine": lambda text: [2], "nearly": nearly}
    zoo.evaluate(queries, qrels, models, ["RR"]).write_report(tmp_path / "page")
    text = text_of(tmp_path / "page")
    assert text.startswith(
        "mine is best by RR, with 1.0000 over 6 queries on zoo; its lead is significant over bm25"
        " (p &lt; 0.001), but is not significant over nearly (p = 0.363)."
        " Mean RR, on a scale from 0 to 1 bm25 0.5000 mine 1.0000 nearly 0.9167"
    )
    assert "up: nearly is better on 5" in text
    worst = text.partition("The worst queries")[2]
    assert "mine Every query has the best score that it could. nearly q0: cat (0.5000)" in worst
    assert "(1.0000)" not in worst
