"""Building an index beside its table's readers and writers."""

import random
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from corpora import assert_exact, assert_healthy, found, make_docs, one, random_text, search
from lifecycle.traffic import traffic, until
from psycopg import errors

CATALOG = """SELECT (SELECT count(*) FROM pg_namespace), (SELECT count(*) FROM pg_class),
                    (SELECT count(*) FROM pg_proc), (SELECT count(*) FROM pg_trigger)"""
CREATE = "CALL pgir.create_index_concurrently('docs', '{body}', analyzer => 'simple')"


def test_builds_beside_traffic_are_exact_and_disturb_nobody(db, dsn):
    rng = random.Random(3)
    db.execute("CREATE TABLE docs (id int PRIMARY KEY, body text)")
    texts = [random_text(rng) for _ in range(2000)]
    db.execute(
        "INSERT INTO docs SELECT n, t FROM unnest(%s::text[]) WITH ORDINALITY x (t, n)", [texts]
    )
    db.execute("SET default_transaction_isolation = serializable")
    with traffic(dsn, readers=0):
        assert one(db, CREATE) == "docs"
    db.execute("RESET default_transaction_isolation")
    assert_healthy(db)
    before = db.execute(CATALOG).fetchone()
    with traffic(dsn):
        db.execute("CALL pgir.alter_index('docs')")
        db.execute("CALL pgir.alter_index('docs')")
    assert db.execute(CATALOG).fetchone() == before
    assert_exact(db, "w1 w5", "w30 w99")
    assert_healthy(db)


@pytest.mark.parametrize("blocking", [False, True])
def test_what_is_not_named_stays_and_so_do_views_and_grants(db, make_role, blocking):
    role, _ = make_role()
    db.execute(f"""CREATE TABLE docs (id int PRIMARY KEY, title text, body text, notes text);
                   INSERT INTO docs VALUES (1, 'Cats', 'dogs', 'birds'), (2, 'Dogs', 'cats', '');
                   SELECT pgir.create_analyzer('own', stop_words => '{{dogs}}');
                   SELECT pgir.create_index('docs', '{{title,body}}', analyzer => 'own',
                                            weights => '{{3,2}}');
                   CREATE VIEW birds AS
                       SELECT id FROM docs.search('bird') JOIN docs.documents USING (id);
                   REVOKE EXECUTE ON FUNCTION docs.search FROM PUBLIC;
                   GRANT EXECUTE ON FUNCTION docs.search TO {role}""")
    grants = "SELECT proacl::text FROM pg_proc WHERE oid = 'docs.search'::regproc"
    before = one(db, grants)

    def alter(arguments):
        call = f"CALL pgir.alter_index('docs', {arguments}, blocking => {blocking})"
        db.execute(f"BEGIN; {call}; COMMIT" if blocking else call)
        return db.execute("SELECT fields, weights, analyzer FROM pgir.indexes").fetchone()

    assert alter("fields => '{notes,title}'") == (["notes", "title"], [1, 3], "own")
    assert db.execute("TABLE birds").fetchall() == [(1,)]
    assert found(db, "dogs birds") == [1]
    assert alter("analyzer => 'english', weights => '{5,1}'")[1:] == ([5, 1], "english")
    db.execute("""SELECT pgir.create_index('docs', '{notes,title}', name => 'fresh',
                                           weights => '{5,1}')""")
    assert search(db, "dog bird") == search(db, "dog bird", "fresh") != []
    assert one(db, grants) == before


def test_vectors_stay_and_are_cleared_by_the_new_fields(db, admin):
    if not one(db, "SELECT EXISTS (SELECT FROM pg_available_extensions WHERE name = 'vector')"):
        pytest.skip("the server has no pgvector")
    admin.execute("CREATE EXTENSION vector")
    db.execute("""CREATE TABLE docs (id int PRIMARY KEY, a text, b text, v vector(2));
                  INSERT INTO docs VALUES (1, 'x', 'y', '[1,0]');
                  SELECT pgir.create_index('docs', '{a}');
                  SELECT pgir.attach_vectors('docs', 'v');
                  SELECT pgir.set_embedding_model('docs', 'toy')""")
    before = db.execute("TABLE pgir.vectors").fetchall()
    db.execute("CALL pgir.alter_index('docs', fields => '{b}')")
    assert db.execute("TABLE pgir.vectors").fetchall() == before
    assert one(db, "SELECT id FROM docs.nearest('[1,1]'::vector)") == 1
    assert one(db, "UPDATE docs SET a = 'z' RETURNING v") is not None
    assert one(db, "UPDATE docs SET b = 'z' RETURNING v") is None


def test_bad_calls_name_the_cause_and_change_nothing(db, dsn, connect, make_role):
    make_docs(db, ["a"])
    before = db.execute(CATALOG).fetchone()
    for call, message in {
        "alter_index('nothing')": "does not exist",
        "alter_index('docs', fields => '{nope}')": "no column 'nope'",
        "alter_index('docs', fields => '{}')": "at least one",
        "alter_index('docs', weights => '{1,2}')": "one number for each field",
        "alter_index('docs', analyzer => 'klingon')": "unknown analyzer",
        "create_index_concurrently('docs', '{body}')": "already exists",
        "create_index_concurrently('docs', '{nope}', name => 'other')": "no column 'nope'",
    }.items():
        with pytest.raises(psycopg.Error, match=message):
            db.execute(f"CALL pgir.{call}")
    with pytest.raises(errors.InvalidTransactionTermination), db.transaction():
        db.execute("CALL pgir.alter_index('docs')")
    with pytest.raises(errors.InsufficientPrivilege, match="only the owner"):
        connect(dsn, make_role()[1]).execute("CALL pgir.alter_index('docs')")
    assert db.execute(CATALOG).fetchone() == before


@pytest.mark.parametrize(
    "call",
    ["alter_index('docs')", "create_index_concurrently('docs', '{body}', name => 'other')"],
)
def test_a_build_that_fails_leaves_nothing(db, call):
    make_docs(db, ["a"])
    db.execute("""CREATE OR REPLACE FUNCTION pgir._fill_store(store name, has_new_text boolean)
                  RETURNS void LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$""")
    before = db.execute(CATALOG).fetchone()
    with pytest.raises(errors.DiskFull):
        db.execute(f"CALL pgir.{call}")
    assert db.execute(CATALOG).fetchone() == before
    assert found(db, "a") == [1]


@pytest.mark.parametrize("exists", [True, False])
def test_the_call_after_a_cancelled_one_clears_up(db, dsn, connect, exists):
    make_docs(db, ["a b", "b"])
    before = db.execute(CATALOG).fetchone()
    call = "CALL pgir.alter_index('docs', analyzer => 'simple')" if exists else CREATE
    if not exists:
        db.execute("SELECT pgir.drop_index('docs')")
    builder, reader = connect(dsn), connect(dsn)
    with ThreadPoolExecutor() as pool, reader.transaction():
        reader.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT")
        build = pool.submit(builder.execute, call)
        waiting = "SELECT phase LIKE 'waiting%%' AND pid = %s FROM pgir.progress"
        until(db, waiting, [builder.info.backend_pid])
        db.execute("INSERT INTO docs VALUES (3, 'a a')")
        builder.cancel_safe()
        with pytest.raises(errors.QueryCanceled):
            build.result()
        if exists:
            assert found(reader, "a") == [1]
            assert found(db, "a") == [3, 1]
    assert one(db, "SELECT phase FROM pgir.progress") == "interrupted"
    db.execute(call)
    assert db.execute(CATALOG).fetchone() == before
    assert_exact(db, "a b")


def test_a_long_writer_holds_up_the_build_but_no_other_writer(db, dsn, connect):
    make_docs(db, ["a"])
    builder, writer = connect(dsn), connect(dsn)
    with ThreadPoolExecutor() as pool:
        with writer.transaction():
            writer.execute("INSERT INTO docs VALUES (2, 'a a')")
            db.execute("SET lock_timeout = '50ms'")
            with pytest.raises(errors.LockNotAvailable):
                db.execute("CALL pgir.alter_index('docs')")
            db.execute("SET lock_timeout = '20s'")
            build = pool.submit(builder.execute, "CALL pgir.alter_index('docs')")
            asleep = "SELECT wait_event = 'PgSleep' FROM pg_stat_activity WHERE pid = %s"
            until(db, asleep, [builder.info.backend_pid])
            db.execute("INSERT INTO docs VALUES (3, 'a b')")
            for call in ["CALL pgir.alter_index('docs')", "SELECT pgir.drop_index('docs')"]:
                with pytest.raises(errors.ObjectInUse, match="being built by another session"):
                    db.execute(call)
        build.result()
    assert_exact(db, "a b")


def test_forced_row_security_hides_no_row_from_a_build_and_takes_no_lock(db, admin):
    db.execute("""CREATE TABLE docs (id int PRIMARY KEY, body text);
                  INSERT INTO docs SELECT n, repeat('a ', 400) FROM generate_series(1, 3000) n;
                  ALTER TABLE docs ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
                  CREATE POLICY everything ON docs USING (true);
                  CREATE POLICY evens ON docs AS RESTRICTIVE USING (id % 2 = 0)""")
    # Lifting the setting would wait for this reader.
    with admin.transaction():
        admin.execute("LOCK docs IN ACCESS SHARE MODE")
        db.execute("SET lock_timeout = '5s'")
        db.execute(CREATE)
    assert one(admin, "SELECT documents FROM docs.stats") == 3000
    assert (
        one(db, "SELECT documents FROM docs.stats") == one(db, "SELECT count(*) FROM docs") == 1500
    )
    assert_healthy(db)


def test_a_view_on_a_private_object_is_never_dropped(db):
    make_docs(db, ["a"])
    store = one(db, "SELECT store FROM pgir.indexes")
    db.execute(f"CREATE VIEW mine AS TABLE {store}.stats")
    with pytest.raises(errors.DependentObjectsStillExist, match="mine"):
        db.execute("CALL pgir.alter_index('docs')")


def test_if_not_exists_says_how_the_index_differs(db):
    make_docs(db, ["a"])
    warnings = []
    db.add_notice_handler(lambda notice: warnings.append(notice.message_primary))
    for call in ["SELECT pgir.create_index", "CALL pgir.create_index_concurrently"]:
        db.execute(f"{call}('docs', '{{body}}', analyzer => 'simple', if_not_exists => true)")
        db.execute(f"{call}('docs', '{{body}}', analyzer => 'french', if_not_exists => true)")
    assert warnings == ['index "docs" already exists, with analyzer simple, not french'] * 2
