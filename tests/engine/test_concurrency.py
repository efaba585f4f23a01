"""Several sessions at once. Each step here would fail, rather than hang, if it had to wait."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import pairwise

import psycopg
import pytest
from corpora import assert_exact, assert_healthy, found, in_store, make_docs, one, rewrite, search
from soak import soak

LEVELS = ["READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"]


@pytest.fixture
def session(dsn):
    with ExitStack() as stack:

        def connect(begin=None):
            connection = psycopg.connect(dsn, autocommit=True, options="-c lock_timeout=5s")
            stack.callback(connection.close)
            if begin:
                connection.execute(f"BEGIN ISOLATION LEVEL {begin}; SELECT 1")
            return connection

        yield connect


def wait_until_blocked(db, connection):
    while not one(db, "SELECT pg_blocking_pids(%s)", [connection.info.backend_pid]):
        time.sleep(0.01)


def insert_singly(connection, keys):
    for key in keys:
        connection.execute("INSERT INTO docs VALUES (%s, 'a b')", [key])


@pytest.mark.parametrize("level", LEVELS)
def test_writers_of_the_same_terms_share_no_row(db, session, level):
    make_docs(db, [])
    first, second = session(level), session(level)
    for connection, key, text in [
        (first, 1, "a"),
        (second, 2, "b"),
        (first, 3, "b"),
        (second, 4, "a"),
    ]:
        connection.execute("INSERT INTO docs VALUES (%s, %s)", [key, text])
    first.execute("COMMIT")
    second.execute("COMMIT")
    assert dict(db.execute("SELECT term, df FROM docs.terms")) == {"a": 2, "b": 2}


@pytest.mark.parametrize("level", LEVELS)
def test_folding_neither_blocks_nor_fails_another_writer(db, session, level):
    make_docs(db, ["a"])
    first, second = session(level), session(level)
    insert_singly(first, range(100, 400))
    second.execute("INSERT INTO docs SELECT n, 'a' FROM generate_series(1000, 1400) AS n")
    first.execute("COMMIT")
    insert_singly(second, range(400, 700))
    second.execute("COMMIT")
    assert_exact(db, "a b")
    assert_healthy(db)


@pytest.mark.parametrize(("level", "most"), [("repeatable read", 512), ("serializable", 2048)])
def test_the_log_stays_bounded_at_higher_isolation_levels(db, level, most):
    make_docs(db, [])
    db.execute(f"SET default_transaction_isolation = '{level}'")
    insert_singly(db, range(2600))
    assert one(db, "SELECT pending FROM pgir.indexes") <= most
    db.execute("INSERT INTO docs SELECT n, 'a' FROM generate_series(10000, 15000) AS n")
    assert one(db, "SELECT pending FROM pgir.indexes") == 0
    assert_exact(db, "a b")


def test_a_fold_leaves_an_earlier_uncommitted_entry(db, session):
    make_docs(db, ["a"])
    slow = session("READ COMMITTED")
    slow.execute("UPDATE docs SET body = 'b' WHERE id = 1")
    db.execute("INSERT INTO docs VALUES (2, 'a'); SELECT docs.maintain()")
    slow.execute("COMMIT")
    assert (found(db, "a"), found(db, "b")) == ([2], [1])


def test_a_large_write_waits_its_turn_to_fold(db, session):
    make_docs(db, [])
    maintainer, loader = session("READ COMMITTED"), session()
    maintainer.execute("SELECT docs.maintain()")
    with ThreadPoolExecutor() as pool:
        load = pool.submit(
            loader.execute, "INSERT INTO docs SELECT n, 'a' FROM generate_series(1, 9000) AS n"
        )
        sleeping = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND pid = %s"
        while not (load.done() or one(db, sleeping, [loader.info.backend_pid])):
            time.sleep(0.01)
        maintainer.execute("COMMIT")
        load.result()
    assert one(db, "SELECT pending FROM pgir.indexes") == 0


def leave_unfolded(db, session, rows):
    """A transaction cannot fold if another has done so since its snapshot."""
    late = session("REPEATABLE READ")
    db.execute("SELECT docs.maintain()")
    late.execute(f"INSERT INTO docs SELECT -n, 'a' FROM generate_series(1, {rows}) AS n; COMMIT")


def test_small_writes_share_the_folding_of_a_long_log(db, session):
    make_docs(db, [])
    leave_unfolded(db, session, 5000)
    pending = [5000]
    for key in range(3):
        insert_singly(db, [key])
        pending.append(one(db, "SELECT pending FROM pgir.indexes"))
    assert all(1024 <= before - after < 2048 for before, after in pairwise(pending))
    assert_exact(db, "a b")


@pytest.mark.parametrize(("backlog", "pauses"), [(400, False), (5000, True)])
def test_a_writer_that_outruns_the_fold_pauses_and_goes_on(db, session, backlog, pauses):
    make_docs(db, [])
    rewrite(
        db,
        "docs._wait_to_fold",
        "EXIT WHEN pause <= 0;",
        "RAISE NOTICE 'due'; EXIT WHEN pause <= 0;",
    )
    leave_unfolded(db, session, backlog)
    session("READ COMMITTED").execute(
        in_store(db, "LOCK docs._state IN SHARE UPDATE EXCLUSIVE MODE")
    )
    # However slow this test is, that fold has only just begun.
    db.execute(in_store(db, "SELECT setval('docs._folding_since', 1::bigint << 50)"))
    notices = []
    db.add_notice_handler(notices.append)
    insert_singly(db, [1])
    assert bool(notices) == pauses
    assert one(db, "SELECT pending FROM pgir.indexes") == backlog + 1


def test_serializable_writers_older_than_the_index_do_not_conflict(db, session):
    db.execute("CREATE TABLE docs (id int PRIMARY KEY, body text)")
    writers = [session("SERIALIZABLE"), session("SERIALIZABLE")]
    db.execute("SELECT pgir.create_index('docs', '{body}', analyzer => 'simple')")
    for key, writer in enumerate(writers):
        insert_singly(writer, [key])
    for writer in writers:
        writer.execute("COMMIT")
    assert found(db, "a") == [0, 1]


def test_a_snapshot_keeps_its_results_through_writes_and_maintenance(db, session):
    make_docs(db, ["a", "a b"])
    reader = session("REPEATABLE READ")
    before = search(reader, "a b")
    db.execute("DELETE FROM docs WHERE id = 1; INSERT INTO docs VALUES (3, 'b')")
    for chore in ["SELECT docs.maintain()", "SELECT docs.rebuild()", "VACUUM"]:
        db.execute(chore)
        assert search(reader, "a b") == before != search(db, "a b")


def test_every_read_function_keeps_to_one_snapshot(db):
    make_docs(db, [])
    volatile = """SELECT array_agg(proname::text ORDER BY proname) FROM pg_proc
                  WHERE pronamespace = 'docs'::regnamespace AND provolatile = 'v'
                    AND has_function_privilege('public', oid, 'EXECUTE')"""
    assert one(db, volatile) == ["_give_up", "store_embeddings"]  # these two write


def test_a_snapshot_older_than_the_index_gets_an_error_but_may_write(db, session):
    db.execute(
        "CREATE TABLE docs (id int PRIMARY KEY, body text); INSERT INTO docs VALUES (1, 'a')"
    )
    old = session("REPEATABLE READ")
    db.execute("SELECT pgir.create_index('docs', '{body}', analyzer => 'simple')")
    for relation in ["search('a')", "scores('a')", "terms", "stats", "documents", "postings"]:
        with (
            pytest.raises(psycopg.errors.SerializationFailure, match="older than index"),
            old.transaction(),
        ):
            old.execute(f"SELECT * FROM docs.{relation}")
    insert_singly(old, range(2, 300))
    old.execute("COMMIT")
    assert_healthy(db)


def test_creation_waits_for_a_writer_and_misses_no_row(db, session):
    db.execute("CREATE TABLE docs (id int PRIMARY KEY, body text)")
    writer, creator = session("READ COMMITTED"), session()
    writer.execute("INSERT INTO docs VALUES (1, 'cat')")
    with ThreadPoolExecutor() as pool:
        creation = pool.submit(creator.execute, "SELECT pgir.create_index('docs', '{body}')")
        wait_until_blocked(db, creator)
        writer.execute("COMMIT")
        creation.result()
    assert found(db, "cat") == [1]


@pytest.mark.parametrize("cached_plans", [False, True])
def test_no_reader_deadlocks_with_truncate(db, session, cached_plans):
    make_docs(db, [])
    for relation in [
        *[f"docs.{view}" for view in ["stats", "documents", "terms", "postings", "bm25"]],
        *[f"docs.{call}" for call in ["search('a')", "scores('a')", "explain('a', 1)"]],
        *["docs.search('a', filter => '{}')", "docs.maintain()", "docs.verify()", "pgir.indexes"],
    ]:
        db.execute("INSERT INTO docs VALUES (1, 'a')")
        reader, truncator = session(), session("READ COMMITTED")
        if cached_plans:
            reader.execute(f"SELECT * FROM {relation}", prepare=True)
        truncator.execute("LOCK docs")
        with ThreadPoolExecutor() as pool:
            reading = pool.submit(reader.execute, f"SELECT * FROM {relation}", prepare=True)
            wait_until_blocked(db, reader)
            truncator.execute("TRUNCATE docs; COMMIT")
            reading.result()
        assert found(reader, "a") == []


def test_a_short_soak(make_server):
    tally = soak(make_server(), commits=3000, kills=2, seed=1)
    assert tally["commits"] >= 3000 and tally["kills"] == 2
    assert tally["snapshots"] > 0 and tally["maintains"] > 0
