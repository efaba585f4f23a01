"""Databases as the released versions left them."""

import functools
import io
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

RELEASES = {"0001": "9f74d67", "0002": "0c526e9"}  # the commit of each released format


@pytest.fixture(scope="session")
def checkout_of(tmp_path_factory):
    @functools.cache
    def checkout(commit):
        archive = ["git", "archive", commit, "src", "sql", "examples"]
        taken = subprocess.run(archive, cwd=Path(__file__).parents[2], capture_output=True)
        if taken.returncode:
            pytest.skip(f"this clone has no commit {commit}")
        folder = tmp_path_factory.mktemp("release")
        with tarfile.open(fileobj=io.BytesIO(taken.stdout)) as files:
            files.extractall(folder, filter="data")
        return folder

    return checkout


@pytest.fixture
def release():
    """The format that a test upgrades from, unless it is parametrized with others."""
    return max(RELEASES)


def run_in(folder, dsn, *arguments):
    return subprocess.run(
        [sys.executable, "-m", "pgir", *arguments],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(folder / "src"), "PGIR_DSN": dsn},
        capture_output=True,
        encoding="utf-8",
    )


@pytest.fixture
def run_release(checkout_of, release):
    """run_release(dsn, *arguments): that release's command line, from the history."""
    return functools.partial(run_in, checkout_of(RELEASES[release]))


@functools.cache
def script_in(folder):
    return run_in(folder, "", "sql", "--plain").stdout


@pytest.fixture
def released(make_database, checkout_of, release):
    """The DSN of a database with that release installed."""
    dsn = make_database(install=False)
    with psycopg.connect(dsn, autocommit=True) as db:
        db.execute(script_in(checkout_of(RELEASES[release])))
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
