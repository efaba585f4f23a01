import os
import subprocess
import sys

import pytest

import pgir


@pytest.fixture
def client(dsn):
    with pgir.connect(dsn) as database:
        yield database


@pytest.fixture
def pets(client):
    return client.load(
        "pets",
        [
            {"id": 1, "text": "cat cat dog", "year": 2019},
            {"id": 2, "text": "dog", "year": 2021},
        ],
    )


@pytest.fixture
def downloaded(pg_bin):
    """The folder of the downloaded PostgreSQL."""
    if not (pg_bin.parent / "installed-in").exists():
        pytest.skip("this PostgreSQL is the system's, not a download")
    return pg_bin.parent


@pytest.fixture
def run_pgir(tmp_path):
    """run_pgir(*arguments, **environment): the command's result, away from the user's own data."""

    def run(*arguments, **environment):
        defaults = {"PGIR_HOME": str(tmp_path / "home"), "PGIR_DSN": ""}
        return subprocess.run(
            [sys.executable, "-m", "pgir", *map(str, arguments)],
            env=os.environ | defaults | environment,
            capture_output=True,
            text=True,
        )

    return run
