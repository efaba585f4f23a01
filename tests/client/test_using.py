"""An opened index on the connection of each request."""

import psycopg
import pytest
from client.test_async import on, target_of
from client.test_connections import engine, handed  # noqa: F401

import pgir
from pgir.client.connections import fetch_all

ONLY_2019 = "SELECT set_config('app.year', '2019', true)"


@pytest.fixture
def guarded(pets, db):
    db.execute("""
        CREATE POLICY of_year ON pets USING (year::text = current_setting('app.year', true));
        ALTER TABLE pets ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY
    """)
    return pets


def test_it_searches_in_the_requests_transaction(guarded, handed):  # noqa: F811
    guarded.encoder = len
    mine = guarded.using(handed)
    assert (type(mine), mine.connection, mine.encoder) == (pgir.Index, handed, len)
    fetch_all(handed, ONLY_2019)
    assert [hit.row["year"] for hit in mine.search("dog")] == [2019]
    assert guarded.search("dog") == []


@pytest.mark.parametrize("kind", ["connection", "psycopg session", "asyncpg connection"])
def test_asynchronously(kind, guarded, dsn, db):
    async def check(database):
        index = await database.index("pets")
        async with target_of(kind, dsn) as connection:
            mine = index.using(connection)
            await mine._link.fetch(ONLY_2019)
            assert [hit.row["year"] for hit in await mine.search("dog")] == [2019]
            assert await index.search("dog") == []
        with pytest.raises(pgir.InputError, match="AsyncConnectionPool"):
            index.using(db)

    on("pool", dsn, check)


def test_a_search_is_its_only_statement(pets, dsn, monkeypatch):
    sent, execute = [], psycopg.RawCursor.execute
    monkeypatch.setattr(psycopg.RawCursor, "execute", lambda *a: sent.append(a) or execute(*a))
    with psycopg.connect(dsn) as connection:
        assert len(pets.using(connection).search("dog")) == 2
    assert len(sent) == 1


def test_later_requests_follow_a_change_and_keep_their_own_columns(pets, dsn, db, make_role):
    def row(dsn):
        with psycopg.connect(dsn) as connection:
            return pets.using(connection).search("cat")[0].row

    role, narrow = make_role()
    db.execute(f"ALTER TABLE pets RENAME year TO born; GRANT SELECT (id, text) ON pets TO {role}")
    with pytest.raises(pgir.DatabaseError, match="year"):
        row(dsn)
    assert list(row(narrow)) == ["id", "text"]
    assert list(row(dsn)) == ["id", "text", "born"]
