"""Databases as the first release left them."""

import io
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

FIRST_RELEASE = "9f74d67"


@pytest.fixture(scope="session")
def run_release(tmp_path_factory):
    """run_release(dsn, *arguments): the first release's command line, from the history."""
    archive = ["git", "archive", FIRST_RELEASE, "src", "sql", "examples"]
    taken = subprocess.run(archive, cwd=Path(__file__).parents[2], capture_output=True)
    if taken.returncode:
        pytest.skip(f"this clone has no commit {FIRST_RELEASE}")
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=io.BytesIO(taken.stdout)) as files:
        files.extractall(folder, filter="data")

    def run(dsn, *arguments):
        return subprocess.run(
            [sys.executable, "-m", "pgir", *arguments],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": str(folder / "src"), "PGIR_DSN": dsn},
            capture_output=True,
            encoding="utf-8",
        )

    return run


@pytest.fixture(scope="session")
def release_script(run_release):
    return run_release("", "sql", "--plain").stdout


@pytest.fixture
def released(make_database, release_script):
    """The DSN of a database with the first release installed."""
    dsn = make_database(install=False)
    with psycopg.connect(dsn, autocommit=True) as db:
        db.execute(release_script)
    return dsn


@pytest.fixture
def connect(admin_dsn):
    """connect(dsn, role=None): an autocommit connection to that database, closed after the test.

    The role is the DSN of `make_role`, or "admin".
    """
    opened = []

    def connect(dsn, role=None):
        login = {None: dsn, "admin": admin_dsn}.get(role, role)
        name = conninfo_to_dict(dsn)["dbname"]
        opened.append(psycopg.connect(login, dbname=name, autocommit=True))
        return opened[-1]

    yield connect
    for connection in opened:
        connection.close()
