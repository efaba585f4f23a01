"""Vector search by a role that does not own the table."""

import psycopg
import pytest
from psycopg import errors
from vectors.points import call, ids


@pytest.fixture
def reader(make_role):
    with psycopg.connect(make_role()[1], autocommit=True) as connection:
        yield connection


def test_a_reader_needs_select_on_the_columns_and_nothing_else(db, points, reader):
    call(db, "pgir.set_embedding_model", "docs", "e5", "query: ", "passage: ")
    db.execute(f"GRANT SELECT (id, body) ON docs TO {reader.info.user}")
    for options in ({}, {"exact": True}, {"ef_search": 10}, {"k": 0}):
        with pytest.raises(errors.InsufficientPrivilege):
            points.nearest(reader, **options)

    db.execute(f"GRANT SELECT (embedding) ON docs TO {reader.info.user}")
    assert ids(points.nearest(reader)) == ids(points.nearest(reader, ef_search=50)) == points.best()
    assert ids(call(reader, "docs.hybrid", "absent", points.query)) == points.best()
    model = reader.execute("SELECT model, query_prefix, passage_prefix FROM pgir.vectors")
    assert model.fetchall() == [("e5", "query: ", "passage: ")]
    with pytest.raises(errors.InsufficientPrivilege):
        points.nearest(reader, filter={"tenant": 1})


def test_a_reader_can_change_nothing(db, points, reader):
    call(db, "pgir.set_embedding_model", "docs", "m")
    db.execute(f"GRANT SELECT ON docs TO {reader.info.user}")
    for statement in [
        "pgir.attach_vectors('docs', 'embedding')",
        "pgir.detach_vectors('docs')",
        "pgir.set_embedding_model('docs', 'other')",
        "docs.store_embeddings('m', '{}', '{}', '{}')",
    ]:
        with pytest.raises(errors.InsufficientPrivilege):
            reader.execute(f"SELECT {statement}")


@pytest.mark.parametrize("method", ["hnsw", "ivfflat"])
def test_row_level_security(db, make_points, reader, method):
    points = make_points(1000)
    db.execute(f"""
        GRANT SELECT ON docs TO {reader.info.user};
        ALTER TABLE docs ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
        CREATE POLICY own ON docs USING (tenant = current_setting('app.tenant')::int)
    """)
    points.attach(method=method)
    expected = points.best(where=lambda id: id % 50 == 7)
    for connection in (reader, db):
        connection.execute("SET app.tenant = 7")
        for effort in ({}, {"ef_search": 10, "probes": 1}):
            assert ids(points.nearest(connection, **effort)) == expected
            assert points.nearest(connection, among=[8], **effort) == []
        rows = call(connection, "docs.hybrid", "word1", points.query, k=100)
        assert sorted(ids(rows)) == list(range(7, 1000, 50))
