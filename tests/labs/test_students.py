"""`pgir lab` as a student uses it."""

import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

import pgir
from pgir import labs
from pgir.cli.labs import lab as commands
from pgir.labs.comparing import first_difference


@pytest.fixture
def cli(dsn, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PGIR_DSN", dsn)
    return lambda *words: CliRunner().invoke(
        commands, list(map(str, words)), catch_exceptions=False
    )


def test_a_lab_from_start_to_pass(cli, tmp_path):
    assert [lab["lab"] for lab in json.loads(cli("list", "--format", "json").stdout)] == [
        *range(1, 18)
    ]
    cli("start", 7)
    answer, solution = tmp_path / "lab07" / "answer.sql", labs.find(7).read("solution.sql")

    answer.write_text(solution.replace("lag(id, 1, 0)", "lag(id)"))
    result = cli("check", 7)
    assert result.exit_code == 1
    assert "pass  zipf" in result.stdout and "FAIL  gaps" in result.stdout
    assert re.search(
        r'expected  \["(\w+)", (\d+), \2\]\n  yours +\["\1", \2, null\]', result.stdout
    )
    assert "lag() takes a default" in result.stdout
    assert "data      --edge-cases" in result.stdout
    assert cli("run", 7, "--edge-cases", "SELECT max(id) FROM docs").stdout.split()[-1] == "300"
    seed = result.stdout.split()[-1]
    assert cli("check", 7, "--seed", seed).stdout == result.stdout

    answer.write_text("-- a comment\n\nSELEC 1;")
    assert "answer.sql, line 3: syntax error" in cli("check", 7).stdout

    answer.write_text(solution)
    assert cli("check", "compression").exit_code == 0
    assert cli("run", 7, "SELECT gamma_code(5), gamma_code(1)").stdout.split()[2:] == ["11001", "0"]
    assert "Heaps' law" in cli("run", 7).stdout
    assert (tmp_path / "lab07" / "plot1.png").exists()


def test_pasted_rows_pass_only_on_their_own_data(dsn, example, tmp_path):
    answer, solution = tmp_path / "answer.sql", example.folder / "solution.sql"
    pasted = ", ".join(
        f"('{term}', {seed})"
        for seed, data in [(0, {"on_edge_cases": True}), (5, {"seed": 5})]
        for (term,) in labs.run(dsn, example, solution, "TABLE hapaxes", **data)[0].rows
    )
    answer.write_text(
        f"CREATE VIEW hapaxes AS SELECT term FROM (VALUES {pasted}) AS pasted (term, seed)"
        " JOIN seed USING (seed)"
    )
    assert labs.check(dsn, example, answer, seed=5).passed
    [task] = labs.check(dsn, example, answer, seed=6).tasks
    assert not task.passed and not task.on_edge_cases


def test_no_command_loses_an_answer(cli, tmp_path, db):
    cli("start", 1)
    answer = tmp_path / "lab01" / "answer.sql"
    answer.write_text("DELETE FROM docs; -- mine")
    db.execute("DELETE FROM lab01.terms")
    cli("start", 1)
    cli("run", 1, "DROP TABLE docs CASCADE")
    assert cli("reset", 1).exit_code == 1  # not confirmed
    counts = "SELECT (SELECT count(*) FROM lab01.docs), EXISTS (TABLE lab01.terms)"
    assert db.execute(counts).fetchone() == (40, False)
    cli("reset", 1, "--yes")
    assert db.execute(counts).fetchone() == (40, True)
    assert answer.read_text().endswith("mine")
    for _ in range(2):
        cli("reset", 1, "--yes", "--answer")
    assert answer.read_text() == labs.find(1).read("starter.sql")
    assert answer.with_suffix(".1.bak").read_text().endswith("mine")


def test_a_loaded_corpus(cli, client, db, tmp_path):
    client.load(
        "pets",
        [
            {"id": "b", "name": "Rex", "text": "it's a dog"},
            {"id": "a", "name": None, "text": "cat"},
        ],
    )
    (tmp_path / "queries.tsv").write_text("q1\tdog\nq2\tunjudged\n")
    (tmp_path / "qrels.txt").write_text("q1 0 b 2\nq1 0 absent 1\n")
    cli("start", 1, "--corpus", "pets", "--queries", "queries.tsv", "--qrels", "qrels.txt")
    judged = "SELECT query, id, grade FROM lab01.queries LEFT JOIN lab01.qrels USING (qid)"
    assert db.execute(judged).fetchall() == [("dog", 2, 2)]
    assert db.execute("SELECT * FROM lab01.docs ORDER BY id").fetchall() == [
        (1, "a", "", "cat", 1),
        (2, "b", "Rex", "it's a dog", 5),
    ]


def test_bad_input_names_its_cause(cli, db):
    db.execute("CREATE SCHEMA lab02; CREATE TABLE lab02.mine ()")
    for words, cause in [
        (["start", 18], "no lab '18'"),
        (["check", 3], "no lab03/answer.sql"),
        (["start", 3, "--corpus", "x'; --"], "no corpus"),
        (["start", 3, "--limit", 5], "need --corpus"),
        (["reset", 2, "--yes"], "not made by a lab"),
        (["new", "."], "File exists"),
    ]:
        with pytest.raises(pgir.InputError, match=cause):
            cli(*words)
    assert db.execute("TABLE lab02.mine").fetchall() == []


def test_the_first_difference():
    assert first_difference([[1, 0.1 + 0.2], [2, 1]], [[2, 1.0], [1, 0.3]]) is None
    assert first_difference([[1], [2], [3]], [[1], [3]]) == ([2], None)
    assert first_difference([[1], [3]], [[1], [1], [3]]) == (None, [1])
    assert first_difference([[True]], [[1]]) == ([True], [1])
    assert first_difference([[10**7]], [[10**7 + 1]]) == ([10**7], [10**7 + 1])


def test_every_command_and_option_is_documented():
    manual = (Path(__file__).parents[2] / "docs" / "labs.md").read_text()
    for name, command in commands.commands.items():
        assert f"pgir lab {name}" in manual
        options = [option for p in command.params for option in p.opts if option.startswith("-")]
        assert all(option in manual for option in options), name
