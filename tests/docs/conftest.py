"""What a newcomer has: a clone, the embedded server, and the files that the manual tells of."""

import os
import shutil
import sys
from pathlib import Path

import psycopg
import pytest
from docs.pages import ROOT
from vectors.conftest import pgvector  # noqa: F401

import pgir

GAME = """{"query": "\\"inverted index\\"", "tags": ["phrase"]}
{"query": "+inverted +index", "tags": ["intersection"]}
"""


@pytest.fixture(scope="package")
def own_server(new_server, tmp_path_factory):
    """A server apart from the suite's, since examples make roles and databases with plain names."""
    server = new_server(tmp_path_factory.mktemp("manual"), fsync="off")
    try:
        with psycopg.connect(server.start(), dbname="template1", autocommit=True) as cluster:
            cluster.execute("CREATE DATABASE installed")
            with psycopg.connect(server.dsn, dbname="installed", autocommit=True) as template:
                pgir.install(template)
        yield server
    finally:
        server.destroy()


@pytest.fixture
def start_afresh(own_server, monkeypatch):
    """start_afresh(install): a connection to the embedded server's database, made anew."""
    for name in [name for name in os.environ if name.startswith("PG")]:
        monkeypatch.delenv(name)
    programs = [str(Path(sys.executable).parent), str(own_server.bin), os.environ["PATH"]]
    monkeypatch.setenv("PATH", os.pathsep.join(programs))
    monkeypatch.setenv("PGIR_HOME", str(own_server.home))
    monkeypatch.setenv("SUPERUSER_DSN", own_server.dsn)
    if sys.dont_write_bytecode:
        # Or each of the commands would compile its imports again.
        monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(own_server.home / "bytecode"))

    def start(install):
        template = "installed" if install else "template0"
        with psycopg.connect(own_server.dsn, dbname="template1", autocommit=True) as cluster:
            cluster.execute("DROP DATABASE postgres WITH (FORCE)")
            cluster.execute(f"CREATE DATABASE postgres TEMPLATE {template}")
        return psycopg.connect(own_server.dsn, autocommit=True)

    return start


@pytest.fixture
def clone(tmp_path):
    """A folder like a clone, with small stand-ins for the files that a reader brings."""
    for folder in ["benchmarks", "examples", "labs", "migrations"]:
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "alembic.ini", tmp_path)
    shutil.copytree(ROOT / "examples/articles", tmp_path / "scifact")
    for folder in ["misspellings", "queries", "submissions"]:
        (tmp_path / folder).mkdir()
    notes, questions = (ROOT / "labs/_shared" / name for name in ["documents.tsv", "queries.tsv"])
    for name, text in {
        "wiki.tsv": _numbered(notes, -1),
        "debian.tsv": _numbered(notes, -1),
        "queries/trec-mq2009-sample.tsv": _numbered(questions, 1),
        "queries/msmarco-dev-small.tsv": _numbered(questions, 1),
        "queries/search-benchmark-game.jsonl": 3 * GAME,
        "misspellings/wikipedia.tsv": "wrong\tright\n" + 3 * "yaest\tyeast\n",
        "submissions/ann.sql": (ROOT / "labs/07-compression/starter.sql").read_text(),
    }.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def _numbered(table, column):
    rows = [line.split("\t") for line in table.read_text().splitlines()[1:]]
    return "".join(f"{number}\t{row[column]}\n" for number, row in enumerate(rows, 1))
