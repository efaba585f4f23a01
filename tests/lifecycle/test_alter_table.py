"""Changing the type of an indexed column, and moving an index to another table or key."""

import random
from concurrent.futures import ThreadPoolExecutor, wait

import psycopg
import pytest
from corpora import assert_exact, assert_healthy, found, make_docs, one, random_text, store
from lifecycle.traffic import traffic, until


def test_widening_beside_traffic_keeps_the_store(db, dsn):
    rng = random.Random(1)
    make_docs(db, [random_text(rng) for _ in range(300)])
    db.execute("CREATE VIEW best AS SELECT * FROM docs.search('w1')")
    before = store(db)
    with traffic(dsn):
        for new in ["varchar(2000)", "varchar(4000)", "text"]:
            db.execute("CALL pgir.alter_table('docs', %s)", [f"ALTER body TYPE {new}"])
    assert store(db) == before
    assert_exact(db, "w1 w5")
    assert_healthy(db)


@pytest.mark.parametrize(
    ("actions", "query", "expected", "is_rebuilt"),
    [
        ("ALTER title TYPE text, ALTER n TYPE bigint, ALTER lang TYPE text", "cat", 1, False),
        ("ALTER title TYPE text USING 'dog'", "dog", 1, False),
        ("ALTER title TYPE text; UPDATE docs SET title = 'dog'", "dog", 1, False),
        ("ALTER n TYPE numeric", "cat", 1, True),
        ("ALTER id TYPE bigint USING id + 5000000000", "cat", 5000000001, True),
    ],
)
def test_other_types(db, actions, query, expected, is_rebuilt):
    db.execute("""CREATE TABLE docs (id int, lang varchar(2), title varchar(50), n int,
                                     PRIMARY KEY (id, lang));
                  INSERT INTO docs VALUES (1, 'en', 'cat', 7);
                  SELECT pgir.create_index('docs', '{title}', attributes => '{n}')""")
    before = store(db)
    db.execute("CALL pgir.alter_table('docs', %s)", [actions])
    assert found(db, query, filter={"n": 7}) == [[expected, "en"]]
    assert (store(db) != before) == is_rebuilt
    db.execute("UPDATE docs SET title = 'bird'")
    assert found(db, "bird") == [one(db, "SELECT docs.make_key(id, lang) FROM docs")]
    assert_healthy(db)


def test_a_wider_key_keeps_the_rest_of_the_index(db):
    make_docs(db, ["cat"])
    db.execute("""SELECT pgir.set_synonyms('docs', '[["cat", "moggy"]]');
                  REVOKE EXECUTE ON FUNCTION docs.search FROM PUBLIC;
                  CREATE VIEW best AS SELECT id FROM docs.search('cat')""")
    widen = "CALL pgir.alter_table('docs', 'ALTER id TYPE bigint')"
    with pytest.raises(psycopg.errors.DependentObjectsStillExist, match="view public.best"):
        db.execute(widen)
    assert db.execute("TABLE best").fetchall() == [(1,)]
    db.execute("DROP VIEW best")
    db.execute(widen)
    db.execute("INSERT INTO docs VALUES (5000000000, 'cat cat')")
    assert found(db, "moggy") == [5000000000, 1]
    assert one(db, "SELECT max(id) FROM docs.documents") == 5000000000
    assert not one(db, "SELECT has_function_privilege('public', 'docs.search'::regproc, 'EXECUTE')")


def test_an_index_moves_to_a_copy_of_its_table(db, admin):
    if not one(admin, "SELECT EXISTS (SELECT FROM pg_available_extensions WHERE name = 'vector')"):
        pytest.skip("the server has no pgvector")
    admin.execute("CREATE EXTENSION vector")
    make_docs(db, ["cat"])
    db.execute("""ALTER TABLE docs ADD v vector(2);
                  SELECT pgir.attach_vectors('docs', 'v'), pgir.set_embedding_model('docs', 'toy');
                  CREATE VIEW best AS SELECT id FROM docs.search('cat');
                  CREATE TABLE copy (LIKE docs INCLUDING ALL);
                  INSERT INTO copy VALUES (2, 'cat', '[1,0]')""")
    db.execute("CALL pgir.alter_table('docs', 'ALTER body TYPE varchar')")
    db.execute("ALTER TABLE docs RENAME TO old; ALTER TABLE copy RENAME TO docs")
    db.execute("CALL pgir.alter_index('docs', source => 'docs')")
    db.execute("DROP TABLE old")
    assert db.execute("TABLE best").fetchall() == [(2,)]
    assert one(db, "SELECT id FROM docs.nearest('[1,0]')") == 2
    assert one(db, "UPDATE docs SET body = 'dog' RETURNING v") is None
    assert_exact(db, "cat dog")


def test_a_partition_that_is_attached_while_a_rebuild_waits(db, dsn, connect):
    db.execute("""CREATE TABLE docs (id int PRIMARY KEY, body text) PARTITION BY RANGE (id);
                  CREATE TABLE first PARTITION OF docs FOR VALUES FROM (0) TO (10);
                  CREATE TABLE second (LIKE docs);
                  INSERT INTO docs VALUES (1, 'cat'); INSERT INTO second VALUES (10, 'cat dog');
                  SELECT pgir.create_index('docs', '{body}', analyzer => 'simple')""")
    builder, reader = connect(dsn), connect(dsn)
    with ThreadPoolExecutor() as pool:
        with reader.transaction():
            reader.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT")
            rebuild = pool.submit(builder.execute, "CALL pgir.alter_index('docs')")
            until(db, "SELECT phase LIKE 'waiting%%' FROM pgir.progress")
            db.execute("""ALTER TABLE docs ATTACH PARTITION second FOR VALUES FROM (10) TO (20);
                          SELECT docs.maintain()""")
        rebuild.result()
    assert_exact(db, "cat dog")


@pytest.mark.parametrize("change", ["key => 'big_id'", "source => 'copy'"])
def test_search_stays_up_while_the_index_moves(db, dsn, connect, change):
    make_docs(db, ["cat", "dog"])
    db.execute("""ALTER TABLE docs ADD big_id bigint UNIQUE;
                  UPDATE docs SET big_id = id + 5000000000;
                  ALTER TABLE docs ALTER big_id SET NOT NULL;
                  CREATE TABLE copy (id bigint PRIMARY KEY, body text);
                  INSERT INTO copy SELECT big_id, body FROM docs""")
    reader = connect(dsn)
    reader.prepare_threshold = None
    seen = set(found(reader, "cat"))
    with ThreadPoolExecutor() as pool:
        moving = pool.submit(db.execute, f"CALL pgir.alter_index('docs', {change})")
        while not wait([moving], timeout=0.005).done:
            (key,) = found(reader, "cat")
            seen.add(key)
        moving.result()
    assert found(reader, "cat") == [5000000001]
    assert seen - {5000000001} == {1}
