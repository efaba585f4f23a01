"""attach_vectors and detach_vectors, and what may happen to the table afterwards."""

import re
import subprocess

import psycopg
import pytest
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from vectors.points import call, ids

import pgir


def vector_indexes(db):
    """The method and options of each vector index in the database."""
    return db.execute(
        "SELECT amname, reloptions FROM pg_class JOIN pg_am ON pg_am.oid = relam"
        " WHERE amname IN ('hnsw', 'ivfflat') ORDER BY pg_class.oid"
    ).fetchall()


def attachments(db):
    return db.execute("SELECT name, embedding, metric, method, model FROM pgir.vectors").fetchall()


def assert_lexical_index_works(db):
    db.execute("UPDATE docs SET body = 'unique' WHERE id = 3")
    assert ids(call(db, "docs.search", "unique")) == [3]
    assert call(db, "docs.verify") == []


def test_without_pgvector(db):
    db.execute("CREATE TABLE docs (id int PRIMARY KEY, body text, embedding bit(3))")
    db.execute("SELECT pgir.create_index('docs', '{body}')")
    for statement in [
        "pgir.attach_vectors('docs', 'embedding')",
        "docs.nearest('101')",
        "docs.hybrid('cat', '101')",
    ]:
        with pytest.raises(errors.ObjectNotInPrerequisiteState, match="CREATE EXTENSION vector"):
            db.execute(f"SELECT {statement}")
    assert attachments(db) == []


def test_pgvector_may_come_after_the_index_and_move(request, db, admin):
    db.execute("CREATE TABLE docs (id int PRIMARY KEY, body text)")
    db.execute("SELECT pgir.create_index('docs', '{body}')")
    request.getfixturevalue("pgvector")
    db.execute("""ALTER TABLE docs ADD embedding "Ext s".vector(2) DEFAULT '[1,0]'""")
    db.execute("INSERT INTO docs VALUES (1, 'cat')")
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="has no vector column"):
        call(db, "docs.nearest", "[0,1]")
    db.execute("SELECT pgir.attach_vectors('docs', 'embedding')")
    assert call(db, "docs.nearest", "[0,1]") == [(1, 1, 1)]
    admin.execute("ALTER EXTENSION vector SET SCHEMA public")
    assert call(db, "docs.nearest", "[0,1]") == [(1, 1, 1)]


def test_a_refusal_names_its_cause_and_changes_nothing(db, points):
    db.execute('ALTER TABLE docs ADD wide "Ext s".vector(3072), ADD loose "Ext s".vector')
    before = attachments(db), vector_indexes(db)
    for arguments, message in [
        ("'absent', 'embedding'", "index 'absent' does not exist"),
        ("'docs', 'absent'", "no column 'absent'"),
        ("'docs', 'body'", "not a vector type"),
        ("'docs', 'embedding', metric => 'hamming'", "no metric 'hamming'"),
        ("'docs', 'embedding', metric => NULL", "no metric NULL"),
        ("'docs', 'embedding', method => 'btree'", "unknown method 'btree'"),
        ("'docs', 'embedding', lists => 5", "lists is for method ivfflat"),
        ("'docs', 'embedding', method => 'none', m => 5", "are for method hnsw"),
        ("'docs', 'embedding', m => 1", 'out of bounds for option "m"'),
        ("'docs', 'embedding', method => 'ivfflat', lists => 100", "50 vectors are too few"),
        ("'docs', 'loose'", "no fixed number of dimensions"),
        ("'docs', 'wide'", r"(?s)3072 dimensions.*halfvec\(3072\)"),
    ]:
        with pytest.raises(psycopg.Error, match=message):
            db.execute(f"SELECT pgir.attach_vectors({arguments})")
    assert (attachments(db), vector_indexes(db)) == before


@pytest.mark.parametrize("type, method", [("vector", "none"), ("halfvec", "hnsw")])
def test_3072_dimensions(make_points, type, method):
    """Case 23."""
    points = make_points(12, type, dimensions=3072)
    points.attach(method=method)
    assert ids(points.nearest(ef_search=40)) == points.best()


def test_ivfflat_on_an_empty_table(db, make_points):
    """Case 23."""
    notices = []
    db.add_notice_handler(lambda notice: notices.append(notice.message_primary))
    points = make_points(0)
    points.attach(method="ivfflat")
    assert any("has one list" in notice for notice in notices)
    assert points.nearest() == []
    points.add(1000)
    assert ids(points.nearest()) == ids(points.nearest(probes=1)) == points.best()
    points.attach(method="ivfflat")
    assert vector_indexes(db) == [("ivfflat", ["lists=10"])]


def test_a_poor_ivfflat_index_is_not_reused_silently(db, make_points):
    """Case 23."""
    # With fewer dimensions, random lists are sometimes good enough.
    points = make_points(0, dimensions=600)
    db.execute(
        'CREATE INDEX early ON docs USING ivfflat (embedding "Ext s".vector_l2_ops)'
        " WITH (lists = 10000)"
    )
    points.add(500)
    db.execute('CREATE INDEX ON docs USING ivfflat (embedding "Ext s".vector_cosine_ops)')
    notices = []
    db.add_notice_handler(lambda notice: notices.append(notice.message_primary))
    points.attach(method="ivfflat")
    assert notices == []
    assert points.attach(method="ivfflat", metric="l2") == "early"
    assert len(notices) == 1 and re.search(r"early finds only \d+% of", notices[0])


def test_a_fitting_index_is_reused_and_only_our_own_are_dropped(db, make_points):
    points = make_points(50)
    db.execute("""
        CREATE INDEX partial ON docs USING hnsw (embedding "Ext s".vector_cosine_ops) WHERE id > 9;
        CREATE INDEX theirs ON docs USING hnsw (embedding "Ext s".vector_l2_ops)
    """)
    theirs = vector_indexes(db)
    ours = points.attach()
    assert points.attach() == points.attach(m=16) == ours != "partial"
    points.attach(m=8)
    assert vector_indexes(db) == [*theirs, ("hnsw", ["m=8", "ef_construction=128"])]
    assert points.attach(metric="l2") == "theirs"
    assert vector_indexes(db) == theirs
    points.attach()
    call(db, "pgir.detach_vectors", "docs")
    assert (attachments(db), vector_indexes(db)) == ([], theirs)


def test_search_goes_on_when_the_vector_index_is_dropped(db, points):
    db.execute(f"DROP INDEX {points.attach()}")
    assert ids(points.nearest(ef_search=10)) == points.best()
    assert db.execute("SELECT method, index FROM pgir.vectors").fetchall() == [("hnsw", None)]


def test_renames(db, points):
    call(db, "pgir.set_embedding_model", "docs", "m")
    db.execute("""
        ALTER TABLE docs RENAME embedding TO "New"; ALTER TABLE docs RENAME id TO key;
        ALTER TABLE docs RENAME body TO words; ALTER TABLE docs RENAME TO notes;
        CREATE SCHEMA app; ALTER TABLE notes SET SCHEMA app
    """)
    first, *rest = points.best(11)
    db.execute("UPDATE app.notes SET words = 'other' WHERE key = %s", [first])
    assert ids(points.nearest()) == ids(points.nearest(ef_search=50)) == rest
    assert attachments(db) == [("docs", "New", "cosine", "hnsw", "m")]
    call(db, "pgir.detach_vectors", "docs")
    assert vector_indexes(db) == []


def test_dropping_the_column_leaves_the_lexical_index(db, points):
    call(db, "pgir.set_embedding_model", "docs", "m")
    db.execute("ALTER TABLE docs DROP embedding CASCADE")
    assert_lexical_index_works(db)
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="has no vector column"):
        points.nearest()
    db.execute('ALTER TABLE docs ADD embedding "Ext s".vector(2)')
    points.attach()
    assert attachments(db) == [("docs", "embedding", "cosine", "hnsw", None)]


def test_retyping_the_column_takes_a_detach(db, points):
    call(db, "pgir.set_embedding_model", "docs", "m")
    retype = "ALTER TABLE docs ALTER embedding TYPE \"Ext s\".vector(2) USING '[1,0]'"
    with pytest.raises(errors.FeatureNotSupported):
        db.execute(retype)
    call(db, "pgir.detach_vectors", "docs")
    db.execute(retype)
    points.attach()
    assert_lexical_index_works(db)
    assert call(db, "docs.nearest", "[0,1]", k=1) == [(1, 1, 1)]


def test_drop_index_leaves_the_vectors_and_their_index(db, points):
    call(db, "pgir.set_embedding_model", "docs", "m")
    index = points.attach()
    call(db, "pgir.drop_index", "docs")
    assert db.execute("SELECT tgname FROM pg_trigger").fetchall() == attachments(db) == []
    db.execute("UPDATE docs SET body = 'new'; SELECT pgir.create_index('docs', '{body}')")
    assert points.attach() == index
    assert ids(points.nearest()) == points.best()


def assert_still_attached(db, points):
    assert attachments(db) == [("docs", "embedding", "l2", "hnsw", "m")]
    assert ids(points.nearest(db, ef_search=50)) == points.best(metric="l2")
    assert_lexical_index_works(db)
    assert db.execute("SELECT id FROM docs WHERE embedding IS NULL").fetchall() == [(3,)]


def test_the_installer_runs_again_after_a_superuser_attached(db, admin, points):
    call(db, "pgir.detach_vectors", "docs")
    call(admin, "pgir.attach_vectors", "docs", "embedding", metric="l2")
    call(db, "pgir.set_embedding_model", "docs", "m")
    pgir.install(db)
    assert_still_attached(db, points)


def test_dump_and_restore(db, dsn, admin_dsn, points, make_database, pg_bin):
    points.attach(metric="l2")
    call(db, "pgir.set_embedding_model", "docs", "m")
    copy = make_database("ENCODING 'UTF8'", install=False)
    source, target = (
        make_conninfo(admin_dsn, dbname=conninfo_to_dict(each)["dbname"]) for each in (dsn, copy)
    )
    dump = subprocess.run([pg_bin / "pg_dump", "-Fc", source], check=True, stdout=subprocess.PIPE)
    subprocess.run([pg_bin / "pg_restore", "-d", target], input=dump.stdout, check=True)
    with psycopg.connect(copy, autocommit=True) as restored:
        assert_still_attached(restored, points)
        call(restored, "pgir.detach_vectors", "docs")
        assert vector_indexes(restored) == []
