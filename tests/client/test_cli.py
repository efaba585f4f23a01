"""The command line, run as a process."""

import json
import math
import re
from pathlib import Path

import psycopg
import pytest

from pgir.cli import commands


def test_load_search_explain_maintain_verify(run_pgir, dsn, tmp_path):
    def as_json(*arguments):
        result = run_pgir(*arguments, "--format", "json", PGIR_DSN=dsn)
        assert (result.returncode, result.stderr) == (0, "")
        return json.loads(result.stdout)

    path = tmp_path / "docs.tsv"
    path.write_text("007\ta c\n8\tb b\n")
    assert as_json("load", "docs", path, "--analyzer", "simple") == {
        "name": "docs",
        "documents": 2,
        "key": "id",
        "fields": ["text"],
    }
    score = pytest.approx(math.log(2))
    assert as_json("search", "docs", "a") == [{"rank": 1, "id": "007", "score": score}]
    options = ["-k", 1, "--skip", 1, "--model", "bm25(b=0)", "--mode", "any"]
    assert as_json("search", "docs", "a b", *options) == [{"rank": 2, "id": "007", "score": score}]
    assert as_json("search", "docs", "a", "--filter", '{"id": "8"}') == []
    assert as_json("explain", "docs", "a", "007")[0]["score"] == score
    assert as_json("suggest", "docs", "bb") == [{"suggestion": "b", "distance": 1, "df": 1}]
    assert as_json("complete", "docs", "a c") == [{"suggestion": "a c", "df": 1}]
    assert as_json("snippet", "docs", "a -b", "007", "--mode", "query") == "[a] c"
    assert as_json("top-terms", "docs", "--filter", '{"id": "8"}')[0]["word"] == "b"
    as_json("analyzer", "create", "mine", "--lemmas", '{"mice": "mouse"}', "--stop-words", "a,b")
    assert as_json("tokenize", "b mice", "--analyzer", "mine") == [{"position": 2, "term": "mous"}]
    as_json("analyzer", "drop", "mine")
    assert as_json("maintain", "docs", "--rebuild")["rebuilt"]
    assert as_json("verify", "docs") == []


def test_documents_cannot_control_the_terminal(run_pgir, client, dsn):
    client.load("docs", [{"id": "a\x07", "text": "cat \x1b]0;title\x07\nnext"}])
    shown = run_pgir("--dsn", dsn, "search", "docs", "cat").stdout
    assert shown.splitlines()[1].split()[1::2] == [r"a\x07", "cat", "next"]
    assert shown.replace("\n", "").isprintable()


def test_an_error_is_one_message(run_pgir, pets, dsn, tmp_path):
    for arguments, cause in [
        (["search", "pets", "cat", "-k", -1, "--dsn", dsn], "-1"),
        (["search", "pets", "cat", "--dsn", f"host={tmp_path}"], "cannot connect"),
        (["load", "pets", tmp_path, "--dsn", dsn], "corpus.jsonl"),
    ]:
        result = run_pgir(*arguments)
        assert (result.returncode, result.stdout) == (1, "")
        assert re.fullmatch(rf"Error: .*{cause}.*\n(Hint: .*\n)?", result.stderr)


def test_the_demo_and_the_sql_that_it_suggests(run_pgir, make_database):
    dsn = make_database(install=False)
    shown = run_pgir("demo", "--dsn", dsn).stdout
    assert re.search(r"^ +[1-5] +shutil\.rmtree", shown, re.MULTILINE)
    statements = shown.partition("try:")[2].split(";")[:-1]
    with psycopg.connect(dsn) as connection:
        counts = [connection.execute(statement).rowcount for statement in statements]
    assert counts == [10, 4, 1, 1]


def test_the_embedded_server_commands(run_pgir, make_server, downloaded):
    server = make_server(fsync="off")
    server.start()
    (server.home / f"postgresql-{server.version}").symlink_to(downloaded)  # spares a download

    def run(*arguments):
        return run_pgir(*arguments, PGIR_HOME=str(server.home)).stdout

    assert json.loads(run("server", "status", "--format", "json"))["pid"] == server.pid
    assert run("server", "stop") == "Stopped.\n"
    assert "stopped" in run("server", "status")
    assert run("psql", "-XAtc", "SELECT term FROM pgir.tokenize('cats')") == "cat\n"
    assert run("server", "dsn") == f"{server.dsn}\n"


def test_every_command_and_option_is_documented():
    manual = (Path(__file__).parents[2] / "docs" / "cli.md").read_text()

    def spellings(path, command):
        yield path
        for parameter in command.params:
            yield from (name for name in parameter.opts if name.startswith("-"))
        for name, child in getattr(command, "commands", {}).items():
            yield from spellings(f"{path} {name}", child)

    assert [text for text in spellings("pgir", commands) if text not in manual] == []
