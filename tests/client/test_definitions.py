"""Creating and altering an index while writers carry on, from each client."""

import json
import logging

import psycopg
import pytest
import sqlalchemy
from client.test_async import on
from embedding.test_sqlalchemy import engine_for
from psycopg_pool import ConnectionPool

import pgir


@pytest.fixture(autouse=True)
def notes(db):
    db.execute("CREATE TABLE notes (id int PRIMARY KEY, title text, body text, year int)")
    db.execute("INSERT INTO notes VALUES (1, 'cats', 'dogs', 2020)")


def test_a_pools_connection_autocommits_only_for_the_build(dsn, caplog):
    caplog.set_level(logging.INFO, "pgir")
    with ConnectionPool(dsn, min_size=1, max_size=1, open=True) as pool:
        client = pgir.connect(pool)
        index = client.create_index_concurrently("notes", ["title"], attributes=["year"])
        assert (index.name, index.matches("cat dog", mode="all")) == ("notes", [])
        assert caplog.messages and all('index "notes"' in line for line in caplog.messages)

        index = client.alter_index("notes", fields=["title", "body"], attributes=[])
        assert index.matches("cat dog", mode="all") == [1]
        (info,) = client.indexes()
        assert (info.attributes, client.progress()) == ([], [])
        with pytest.raises(pgir.DatabaseError, match="colour"):
            client.alter_index("notes", fields=["colour"])
        with pool.connection() as connection:
            assert not connection.autocommit


def test_inside_a_transaction_only_a_blocking_build_runs(client, dsn):
    client.create_index("notes", ["title"])
    with psycopg.connect(dsn) as connection:
        inside = pgir.connect(connection)
        inside.indexes()
        with pytest.raises(pgir.InputError, match="cannot run in a transaction"):
            inside.alter_index("notes")
        assert inside.alter_index("notes", fields=["body"], blocking=True).matches("dog") == [1]
        connection.rollback()
    assert client.index("notes").fields == ["title"]


def test_from_sqlalchemy_and_asyncio(client, dsn):
    engine = engine_for(dsn, "psycopg").execution_options(isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        connection.execute(pgir.sa.create_index_concurrently("notes", ["title"], name="n"))
        connection.execute(pgir.sa.alter_index("n", weights=[3]))
        postings = pgir.sa.index("n").view("field_postings")
        assert "cat" in connection.scalars(sqlalchemy.select(postings)).all()
    assert client.indexes()[0].weights == [3]

    async def alter(db):
        assert await (await db.alter_index("n", fields=["body"])).matches("dog") == [1]

    async def create_again(db):
        with pytest.warns(UserWarning, match="fields"):
            await db.create_index("notes", ["title"], name="n", if_not_exists=True)

    on("psycopg engine", dsn, alter)
    for kind in ("pool", "asyncpg engine"):
        on(kind, dsn, create_again)


def test_from_the_command_line(run_pgir, dsn):
    def run(line):
        return run_pgir(*line.split(), "--format", "json", PGIR_DSN=dsn)

    created = run("create-index notes --fields title --attributes year --concurrently")
    assert json.loads(created.stdout) == {"name": "notes", "key": "id", "fields": ["title"]}
    assert 'index "notes"' in created.stderr
    again = run("create-index notes --fields title --analyzer simple --if-not-exists")
    assert again.stderr.startswith("Warning: ") and "analyzer" in again.stderr
    assert json.loads(run("alter-index notes --fields body").stdout)["fields"] == ["body"]
