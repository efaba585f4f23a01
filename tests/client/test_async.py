"""The asynchronous client, on each kind of connection, beside the blocking one."""

import asyncio
import inspect
import threading
from contextlib import asynccontextmanager

import psycopg
import pytest
from embedding.test_sqlalchemy import engine_for
from embedding.toy import letters
from psycopg.rows import dict_row
from psycopg_pool import AsyncConnectionPool
from sqlalchemy.ext.asyncio import AsyncSession, create_async_engine
from vectors.conftest import pgvector  # noqa: F401

import pgir

CALLERS_TRANSACTION = ["connection", "psycopg session", "psycopg connection"]
TARGETS = ["dsn", "pool", "psycopg engine", *CALLERS_TRANSACTION]


@asynccontextmanager
async def target_of(kind, dsn):
    if kind == "dsn":
        yield dsn
    elif kind == "pool":
        async with AsyncConnectionPool(dsn, min_size=1, max_size=1, open=False) as pool:
            yield pool
    elif kind == "connection":
        async with await psycopg.AsyncConnection.connect(dsn, row_factory=dict_row) as connection:
            yield connection
    else:
        driver, holder = kind.split()
        engine = engine_for(dsn, driver, create_async_engine)
        if holder == "engine":
            yield engine
        else:
            async with AsyncSession(engine) if holder == "session" else engine.connect() as held:
                yield held


def on(kind, dsn, check):
    async def main():
        async with target_of(kind, dsn) as target, await pgir.connect_async(target) as db:
            await check(db)

    asyncio.run(main())


def public(kind):
    return {name for name in dir(kind) if not name.startswith("_")}


@pytest.mark.parametrize(
    "blocking, awaiting", [(pgir.Index, pgir.AsyncIndex), (pgir.Database, pgir.AsyncDatabase)]
)
def test_both_clients_have_the_same_methods(blocking, awaiting):
    assert public(blocking) == public(awaiting)
    for name in public(blocking) - {"using"}:
        method, coroutine = getattr(blocking, name), getattr(awaiting, name)
        if callable(method):
            assert inspect.iscoroutinefunction(coroutine), name
            assert "Generator" not in str(inspect.signature(method)), name
            assert inspect.signature(method).parameters == inspect.signature(coroutine).parameters


CALLS = [
    lambda pets: pets.search("dog", 1, skip=1, model="bm25(b=0)"),
    lambda pets: pets.search("dog", among=["1"], filter={"year": {"<": 2020}}),
    lambda pets: pets.search("dog", rerank=lambda query, texts: map(len, texts)),
    lambda pets: pets.search_terms(["cat", "dog"], [0.5, 2]),
    lambda pets: pets.more_like_this(1),
    lambda pets: pets.feedback("cat", [2], query_weight=0.1),
    lambda pets: pets.scores("dog"),
    lambda pets: pets.page("dog", 1, facets=["year"], ranges={"year": [2020]}, sort="year"),
    lambda pets: pets.page(None, 1, skip=1),
    lambda pets: pets.count(),
    lambda pets: pets.get([2]),
    lambda pets: pets.explain("cats", 1),
    lambda pets: pets.snippet("cats", 1, html=False),
    lambda pets: pets.suggest("dogg"),
    lambda pets: pets.complete("ca"),
    lambda pets: pets.top_terms(1, among=[1]),
    lambda pets: pets.upsert([{"id": 2, "text": "dog"}]),
    lambda pets: pets.stats(),
    lambda pets: pets.vectors(),
]


@pytest.mark.parametrize("kind", [*TARGETS, "asyncpg engine", "asyncpg session"])
def test_the_results_are_those_of_the_blocking_client(kind, pets, client, dsn):
    expected = [call(pets) for call in CALLS]

    async def check(db):
        index = await db.index("pets")
        assert (index.key, index.fields) == ("id", ["text"])
        assert [await call(index) for call in CALLS] == expected
        assert await db.tokenize("Cats") == client.tokenize("Cats")
        assert [info.source for info in await db.indexes()] == ["pets"]
        with pytest.raises(pgir.DatabaseError, match="colour") as raised:
            await index.search("cat", filter={"colour": 1})
        assert raised.value.sqlstate == "42703"

    on(kind, dsn, check)


@pytest.mark.parametrize("kind", TARGETS)
def test_a_load_is_part_of_the_callers_transaction(kind, dsn, client):
    async def check(db):
        notes = await db.load("notes", ["a cat", "a dog"])
        assert [hit.row["text"] for hit in await notes.search("dog")] == ["a dog"]
        with pytest.raises(pgir.Error):
            await db.load("failed", ["a cat"], weights=[-1])
        if kind in CALLERS_TRANSACTION:
            assert client.indexes() == []
            await db.connection.commit()
        assert [index.name for index in client.indexes()] == ["notes"]

    on(kind, dsn, check)


def test_models_run_outside_the_event_loop(pets, pgvector, dsn):  # noqa: F811
    threads = set()

    def encode(texts):
        threads.add(threading.current_thread())
        return letters(texts)

    async def shortest_first(query, texts):
        return [-len(text) for text in texts]

    async def check(db):
        index = await db.index("pets")
        assert await index.embed(encode, metric="l2") == 2
        assert [hit.id for hit in await index.hybrid("cat")] == [1, 2]
        assert [hit.id for hit in await index.hybrid("cat", rerank=shortest_first)] == [2, 1]

    on("pool", dsn, check)
    assert threading.main_thread() not in threads


def test_an_evaluation_and_its_stored_run(pets, dsn):
    async def check(db):
        index = await db.index("pets")
        assert await index.evaluate({"q": "dog"}, {"q": [1]}, metrics=["RR"]) == {
            "bm25": {"RR": 0.5}
        }
        assert len(await asyncio.to_thread(db.runs.list)) == 1

    on("pool", dsn, check)


def test_two_hundred_searches_share_a_pool_of_ten(pets, dsn):
    async def main():
        async with AsyncConnectionPool(dsn, min_size=10, open=False) as pool:
            index = await (await pgir.connect_async(pool)).index("pets")
            return await asyncio.gather(*(index.search(word) for word in 100 * ["cat", "dog"]))

    assert asyncio.run(main()) == 100 * [pets.search("cat"), pets.search("dog")]


def test_a_cancelled_job_is_undone_and_frees_the_connection(pets, dsn, db):
    async def check(database):
        with db.transaction():
            db.execute("LOCK pets")
            dropping = asyncio.create_task(database.drop("pets"))
            while not db.execute(
                "SELECT 1 FROM pg_locks WHERE NOT granted AND database = "
                "(SELECT oid FROM pg_database WHERE datname = current_database())"
            ).fetchone():
                await asyncio.sleep(0.01)
            dropping.cancel()
            with pytest.raises(asyncio.CancelledError):
                await dropping
        assert len(await (await database.index("pets")).search("dog")) == 2

    on("pool", dsn, check)


@pytest.mark.parametrize("kind", ["dsn", "asyncpg engine"])
def test_an_open_index_follows_a_renamed_column(kind, pets, dsn, db):
    async def check(database):
        index = await database.index("pets")
        db.execute("ALTER TABLE pets RENAME year TO born")
        assert (await index.search("cat"))[0].row["born"] == 2019

    on(kind, dsn, check)


def test_the_wrong_kind_of_connection_is_named(dsn, db, tmp_path):
    async def check(database):
        with pytest.raises(pgir.InputError, match="needs psycopg"):
            await database.load("notes", ["a cat"])
        with pytest.raises(pgir.InputError, match="block the event loop"):
            database.runs.list()
        with pytest.raises(pgir.InputError, match="connect_async"):
            pgir.connect(database.connection).indexes()
        with pytest.raises(pgir.InputError, match="AsyncConnectionPool"):
            await pgir.connect_async(db)
        with pytest.raises(pgir.ServerError, match="cannot connect"):
            await pgir.connect_async(f"host={tmp_path}")

    on("asyncpg engine", dsn, check)
