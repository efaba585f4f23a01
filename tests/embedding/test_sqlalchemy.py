"""pgir.sa under each driver, and Alembic's autogenerate."""

import asyncio
import inspect
from functools import partial
from uuid import UUID

import numpy
import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from pgvector.sqlalchemy import VECTOR
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy.ext.asyncio import AsyncSession, create_async_engine
from sqlalchemy.orm import DeclarativeBase, Session

import pgir


def notes_table(metadata, *more):
    key = sa.Column("id", sa.BigInteger, primary_key=True)
    columns = [sa.Column("text", sa.Text), sa.Column("tenant", sa.BigInteger)]
    return sa.Table("Notes 1", metadata, key, *columns, *more)


class Base(DeclarativeBase):
    pass


class Note(Base):
    __table__ = notes_table(Base.metadata)


def engine_for(dsn, driver, create=sa.create_engine):
    arguments = conninfo_to_dict(dsn)
    if driver == "asyncpg":
        arguments["database"] = arguments.pop("dbname")
    return create(f"postgresql+{driver}://", connect_args=arguments, poolclass=sa.NullPool)


def check_selectables(session):
    def found(hits):
        joined = sa.select(Note, hits.c.rank).join(hits, hits.c.id == Note.id)
        return [note.id for note, _ in session.execute(joined.order_by(hits.c.rank))]

    notes = pgir.sa.index("Notes 1")
    assert found(notes.search("a", model="bm25(b=0)")) == [2, 1]
    assert found(notes.search("b", model="bm25(b=0)")) == [2, 3, 4]
    assert found(notes.search("b'; :x %s", 1, skip=1, filter={"tenant": 0})) == [4]
    assert found(notes.search("a", among=[])) == []
    assert found(notes.search("a", among=sa.select(Note.id).where(Note.tenant == 1))) == [1]
    assert found(notes.search("a", among=sa.select(Note.id).where(Note.tenant == 9))) == []
    assert found(notes.search_terms(["c", "a"], [1, 0.001], 2)) == [4, 5]
    assert found(notes.more_like_this(1)) == [2]
    assert 2 in found(notes.feedback("c", [3]))
    assert 4 in found(notes.feedback("c", [3], non_relevant=[2], method="rocchio"))
    assert found(notes.nearest(numpy.array([1, 0, 0]), 2, among=numpy.array([2, 3, 5]))) == [5, 2]
    assert found(notes.nearest(sa.literal("[0,1,0]", sa.Text), 1, exact=True)) == [3]
    assert found(notes.hybrid("a", [1, 0, 0], filter={"tenant": 1}, rrf_k=10)) == [1, 5, 3]
    assert found(notes.hybrid("aaaa", None)) == [5]
    assert found(notes.nearest([0, 1, 0], max_distance=0.01)) == [3]
    assert found(notes.search("b", sort="id desc")) == [4, 3, 2]
    page = notes.page("b", 1, facets=["tenant"], selected={"tenant": [1]}, ranges={"id": [3]})
    assert [session.scalar(sa.select(page))[part] for part in ("total", "ranges")] == [
        1,
        {"id": {"min": 3, "max": 3, "counts": [0, 1]}},
    ]
    assert session.scalar(sa.select(sa.func.count(notes.matches("b").c.id))) == 3
    total = sa.select(sa.func.sum(notes.explain("a b", 2).c.score))
    assert session.scalar(total) == pytest.approx(
        session.scalar(sa.select(notes.scores("a b", among=[2]).c.score))
    )

    def rows(selectable):
        return [tuple(row) for row in session.execute(sa.select(selectable))]

    assert rows(notes.count("b", filter={"tenant": 0})) + rows(notes.count()) == [(2,), (6,)]
    assert rows(notes.facets("b", ["tenant"], 1)) == [("tenant", "0", 2)]
    assert sorted(rows(notes.keys(filter={"tenant": 1}))) == [(1,), (3,), (5,)]
    assert rows(notes.expand("aaaa", terms=1, query_weight=1)) == [("aaaa", 1)]
    assert rows(notes.suggest("aaaaa", 1)) == [("aaaa", 1, 1)]
    assert rows(notes.complete("aa")) == [("aaaa", 1)]
    assert rows(notes.top_terms(1, among=[5]).c.word) == [("aaaa",)]
    assert rows(notes.verify()) == rows(notes.unembedded(1)) == []
    assert rows(notes.store_embeddings("callable:letters", [1], [0], [[1, 0, 0]])) == [(0,)]
    assert rows(pgir.sa.tokenize("Cats")) == [(1, "cat")]
    assert rows(notes.view("stats").c.documents) == [(6,)]
    for view in ("postings", "positions", "terms", "documents", "stats", "bm25"):
        assert rows(notes.view(view))
    session.execute(pgir.sa.create_analyzer("mine", stop_words=["b"], synonyms={"a": ["z"]}))
    session.execute(
        pgir.sa.create_index('"Notes 1"', ["text"], name="m", analyzer="mine", weights=[2])
    )
    assert rows(pgir.sa.index("m").count("b c")) == [(2,)]
    session.execute(pgir.sa.set_synonyms("m", {"y": ["c"]}))
    assert rows(pgir.sa.index("m").count("y")) == [(2,)]
    session.execute(pgir.sa.drop_index("m"))
    # The statement cache must tell indexes apart.
    for name, expected in [("Notes 1", 2), ("keyed", UUID(int=1))]:
        hits = pgir.sa.index(name).search("a", among=[expected])
        assert session.scalar(sa.select(hits.c.id)) == expected


def test_selectables_sync_and_async(embedded, client, db, dsn):
    db.execute("CREATE TABLE keyed (id uuid PRIMARY KEY, body text)")
    db.execute("INSERT INTO keyed VALUES (%s, 'a')", [UUID(int=1)])
    client.create_index("keyed", ["body"], analyzer="simple")

    async def check_async(driver):
        async with AsyncSession(engine_for(dsn, driver, create_async_engine)) as session:
            await session.run_sync(check_selectables)

    for driver in ("psycopg", "psycopg2"):
        with Session(engine_for(dsn, driver)) as session:
            check_selectables(session)
    for driver in ("psycopg", "asyncpg"):
        asyncio.run(check_async(driver))
    with pytest.raises(pgir.InputError, match="does not embed text"):
        pgir.sa.index("keyed").nearest("a question")


def test_every_function_of_an_index_is_declared_as_in_sql(bare, db):
    functions = db.execute("""
        SELECT proname, array_agg(name ORDER BY n) FILTER (WHERE coalesce(mode, 'i') = 'i'),
               array_agg(name ORDER BY n) FILTER (WHERE mode IN ('o', 't'))
        FROM pg_proc LEFT JOIN unnest(proargnames, proargmodes) WITH ORDINALITY a (name, mode, n)
            ON true
        WHERE pronamespace = '"Notes 1"'::regnamespace AND NOT proname ^@ '_'
        GROUP BY oid, proname
    """).fetchall()
    assert len(functions) > 20
    for name, arguments, columns in functions:
        method = getattr(pgir.sa.index("Notes 1"), name)
        *leading, _ = inspect.signature(method).parameters
        assert set(leading) <= set(arguments or []), name
        if columns and name != "split_key":
            assert method(*(sa.null() for _ in leading)).c.keys() == columns, name
    for view in pgir.sa._VIEWS:
        columns = db.execute(f'SELECT * FROM "Notes 1".{view} LIMIT 0').description
        assert pgir.sa.index("Notes 1").view(view).c.keys() == [c.name for c in columns], view


@pytest.mark.filterwarnings("ignore:Did not recognize type")
def test_autogenerate_leaves_the_column_and_index_of_embed_alone(embedded, db, dsn):
    def changes(*more):
        metadata = notes_table(sa.MetaData(), *more).metadata
        with engine_for(dsn, "psycopg").connect() as connection:
            hide = partial(pgir.include_name, connection=connection, metadata=metadata)
            context = MigrationContext.configure(connection, opts={"include_name": hide})
            found = compare_metadata(context, metadata)
        # A loaded table's comments are changes too, which are beside the point here.
        return [c[0] for c in found if isinstance(c, tuple) and "comment" not in c[0]]

    assert changes() == changes(sa.Column("embedding", VECTOR(3))) == []
    db.execute('ALTER TABLE "Notes 1" ADD stray int; CREATE INDEX ON "Notes 1" (tenant)')
    assert sorted(changes()) == ["remove_column", "remove_index"]
