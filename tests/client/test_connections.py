"""Connections: the caller's own, ours, pooled and unreachable."""

import os
import shutil
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from uuid import uuid4

import psycopg
import pytest
import sqlalchemy
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.rows import dict_row
from psycopg_pool import ConnectionPool
from sqlalchemy.ext.asyncio import create_async_engine
from sqlalchemy.orm import Session

import pgir
from pgir.client.connections import transaction_on
from pgir.server.host import server_account


@pytest.fixture
def engine(dsn):
    engine = sqlalchemy.create_engine("postgresql+psycopg://", connect_args=conninfo_to_dict(dsn))
    yield engine
    engine.dispose()


@pytest.fixture(params=["psycopg", "Connection", "Session"])
def handed(request, dsn, engine):
    with {
        "psycopg": lambda: psycopg.connect(
            dsn, row_factory=dict_row, cursor_factory=psycopg.ClientCursor
        ),
        "Connection": engine.connect,
        "Session": lambda: Session(engine),
    }[request.param]() as connection:
        yield connection


def committed_indexes(db):
    return [name for (name,) in db.execute("SELECT name FROM pgir.indexes")]


def test_the_caller_decides_whether_to_commit(handed, db):
    with pgir.connect(handed) as client:
        assert client.load("undone", ["a cat"]).search("cat")[0].row["text"] == "a cat"
    assert committed_indexes(db) == []
    handed.rollback()

    client.load("kept", ["a cat"])
    with pytest.raises(pgir.Error):
        client.load("failed", ["a cat"], weights=[-1])
    handed.commit()
    assert committed_indexes(db) == ["kept"]


def test_each_call_on_an_engine_is_a_transaction(engine, db):
    index = pgir.connect(engine).load("notes", ["a cat"])
    assert committed_indexes(db) == ["notes"]
    assert index.matches("cat") == [1]
    assert engine.pool.checkedout() == 0


def test_each_call_on_a_pool_is_a_transaction(dsn, db):
    with ConnectionPool(dsn, min_size=1, open=True) as pool:
        pgir.connect(pool).install()
        index = pgir.connect(pool).load("notes", ["a cat"])
        assert committed_indexes(db) == ["notes"]
        with pytest.raises(pgir.DatabaseError):
            index.search("cat", k=-1)
        with ThreadPoolExecutor(4) as threads:
            assert list(threads.map(index.matches, 8 * ["cat"])) == 8 * [[1]]
    with pytest.raises(pgir.ServerError, match="closed"):
        index.matches("cat")


def test_an_unreachable_server(tmp_path):
    with pytest.raises(pgir.ServerError, match="cannot connect"):
        pgir.connect(make_conninfo(host=str(tmp_path)))
    engine = sqlalchemy.create_engine("postgresql+psycopg://", connect_args={"host": str(tmp_path)})
    with pytest.raises(pgir.ServerError):
        pgir.connect(engine).indexes()


def test_a_malformed_dsn_is_not_repeated():
    with pytest.raises(pgir.InputError) as raised:
        pgir.connect("postgres:/me:secret@/db")
    assert "secret" not in str(raised.value)


def test_something_that_is_no_connection():
    with pytest.raises(pgir.InputError, match="cannot use a builtins.int"):
        pgir.connect(5).indexes()


@pytest.fixture
def pooled_dsn(dsn):
    """PgBouncer in transaction mode, with every client on one server connection."""
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    if program is None:
        pytest.skip("needs pgbouncer")
    user, _ = server_account()
    target = " ".join(f"{name}='{value}'" for name, value in conninfo_to_dict(dsn).items())
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chown(folder, user, -1)
        settings = Path(folder, "pgbouncer.ini")
        settings.write_text(
            f"[databases]\npooled = {target}\n[pgbouncer]\nunix_socket_dir = {folder}\n"
            "listen_port = 6432\nauth_type = any\npool_mode = transaction\ndefault_pool_size = 1\n"
        )
        os.chown(settings, user, -1)
        with subprocess.Popen([program, settings], user=user) as pooler:
            while not Path(folder, ".s.PGSQL.6432").exists() and pooler.poll() is None:
                time.sleep(0.02)
            yield make_conninfo(host=folder, port=6432, dbname="pooled")
            pooler.terminate()


def test_behind_pgbouncer(pooled_dsn):
    with pgir.connect(pooled_dsn) as one, pgir.connect(pooled_dsn) as other:
        indexes = [one.load("notes", ["a cat", "a dog"]), other.index("notes")]
        # Often enough that psycopg would prepare it, under one name for both clients.
        assert [index.search("dog")[0].id for index in indexes * 10] == [2] * 20


async def test_asyncpg_behind_pgbouncer(pets, pooled_dsn, monkeypatch):
    target = conninfo_to_dict(pooled_dsn)
    settings = {"host": target["host"], "port": 6432, "database": "pooled", "user": "any"}
    settings["prepared_statement_name_func"] = lambda: f"__asyncpg_{uuid4()}__"
    # With its cache on, asyncpg names a statement of its own to learn the type of an array.
    for more, among in 2 * [({}, None), ({"statement_cache_size": 0}, [1])]:
        # Each process of an application counts asyncpg's own statement names from the start.
        monkeypatch.setattr("asyncpg.connection._uid", 0)
        engine = create_async_engine("postgresql+asyncpg://", connect_args=settings | more)
        index = await (await pgir.connect_async(engine)).index("pets")
        assert await index.search("dog", 1, among=among) == pets.search("dog", 1, among=among)
        await engine.dispose()


def test_ctrl_c_at_the_start_of_a_copy_leaves_the_connection_usable(db):
    with pytest.raises(KeyboardInterrupt), transaction_on(db) as cursor:
        cursor.execute("CREATE TABLE half (n int)")
        db.pgconn.send_query(b"COPY half FROM STDIN")
        raise KeyboardInterrupt
    assert db.execute("SELECT to_regclass('half')").fetchone() == (None,)
