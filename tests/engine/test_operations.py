"""Life with an application: schema changes, dumps, standbys and upgrades."""

import subprocess

import psycopg
import pytest
from corpora import assert_exact, assert_healthy, found, in_store, make_docs, one, search

import pgir
from pgir.server.host import make_private_folder, make_reachable_folder, run_as_server


def test_renames_are_followed(db):
    make_docs(db, ["a"])
    assert found(db, "a", filter={"id": 1}) == [1]
    db.execute("""ALTER TABLE docs RENAME body TO text; ALTER TABLE docs RENAME id TO number;
                  ALTER TABLE docs RENAME TO notes;
                  CREATE SCHEMA moved; ALTER TABLE notes SET SCHEMA moved;
                  INSERT INTO moved.notes VALUES (2, 'a a')""")
    assert found(db, "a", filter={"number": {">": 0}}) == [2, 1]
    described = db.execute("SELECT source, key, fields FROM pgir.indexes").fetchall()
    assert described == [("moved.notes", "number", ["text"])]
    pgir.install(db)
    db.execute("SELECT docs.rebuild()")
    assert_healthy(db)


def test_changes_that_would_drift_are_refused_and_others_are_not(db):
    make_docs(db, ["a"])
    for change in ["ALTER body TYPE text USING 'b'", "ALTER id TYPE bigint", "DROP body"]:
        with pytest.raises(psycopg.Error, match="depend"):
            db.execute(f"ALTER TABLE docs {change}")
    db.execute("""ALTER TABLE docs ADD n int DEFAULT 1; ALTER TABLE docs ALTER n TYPE bigint;
                  CLUSTER docs USING docs_pkey; ALTER TABLE docs DROP n;
                  INSERT INTO docs VALUES (2, 'a b')""")
    assert_exact(db, "a b")


@pytest.mark.parametrize("tidy", [True, False])
def test_the_name_is_free_after_drop_table_cascade(db, tidy):
    make_docs(db, ["old"])
    db.execute("DROP TABLE docs CASCADE")
    assert db.execute("SELECT name, source FROM pgir.indexes").fetchall() == [("docs", None)]
    pgir.install(db)
    if tidy:
        db.execute("SELECT pgir.drop_index('docs')")
    make_docs(db, ["new"])
    assert found(db, "old new") == found(db, "new") == [1]


def test_the_table_stays_writable_after_drop_column_cascade(db):
    make_docs(db, ["a"])
    db.execute("ALTER TABLE docs DROP body CASCADE")
    db.execute("INSERT INTO docs SELECT generate_series(2, 99); DELETE FROM docs; TRUNCATE docs")
    db.execute("SELECT pgir.drop_index('docs')")
    assert one(db, "SELECT count(*) FROM pg_trigger") == 0


def test_a_publication_of_all_tables_does_not_stop_writes(db, admin):
    make_docs(db, ["a"])
    admin.execute("CREATE PUBLICATION everything FOR ALL TABLES")
    db.execute("UPDATE docs SET body = 'b'; SELECT docs.maintain(), docs.rebuild()")
    assert_exact(db, "b")


def restore(pg_bin, source, target, *options, stop_on_error=True):
    dump = subprocess.run([pg_bin / "pg_dump", *options, source], capture_output=True, check=True)
    command = [pg_bin / "psql", "-Xq", f"-vON_ERROR_STOP={stop_on_error}", target]
    subprocess.run(command, input=dump.stdout, stdout=subprocess.DEVNULL, check=True)


def test_dump_and_restore_with_extensions_elsewhere(make_database, pg_bin):
    source, target = make_database(install=False), make_database(install=False)
    with psycopg.connect(source, autocommit=True) as db:
        db.execute("CREATE SCHEMA extensions; CREATE EXTENSION intarray SCHEMA extensions")
        pgir.install(db)
        make_docs(db, ["a b", "b c c", "c"])
        db.execute("INSERT INTO docs VALUES (4, 'a'); DELETE FROM docs WHERE id = 3")
        db.execute(in_store(db, "SELECT setval('docs._folding_transaction', 2000000000)"))
        before = search(db, "a b c")
    restore(pg_bin, source, target)
    with psycopg.connect(target, autocommit=True) as db:
        assert search(db, "a b c") == before
        db.execute("SET default_transaction_isolation = 'repeatable read'")
        db.execute("INSERT INTO docs SELECT n, 'a c' FROM generate_series(5, 1200) AS n")
        assert db.execute("SELECT fields, pending FROM pgir.indexes").fetchall() == [(["body"], 0)]
        assert_exact(db, "a b c")
        db.execute("SELECT pgir.drop_index('docs')")


def test_a_data_only_restore_loads_the_table_and_rebuild_mends_the_index(
    db, dsn, make_database, pg_bin
):
    make_docs(db, ["a b"] * 400)
    db.execute("UPDATE docs SET body = 'c' WHERE id < 5")
    target = make_database()
    with psycopg.connect(target, autocommit=True) as copy:
        make_docs(copy, [])
        restore(pg_bin, dsn, target, "--data-only", stop_on_error=False)
        assert one(copy, "SELECT count(*) FROM docs") == 400
        copy.execute("SELECT docs.rebuild()")
        assert search(copy, "a c") == search(db, "a c")


def test_an_upgrade_keeps_the_index_the_users_views_and_their_grants(db, make_role):
    make_docs(db, ["a b", "b"])
    role, _ = make_role()
    db.execute(f"""CREATE VIEW mine AS SELECT term, score
                       FROM docs.bm25 JOIN docs.search('a') USING (id);
                   GRANT EXECUTE ON FUNCTION docs.maintain TO {role};
                   COMMENT ON FUNCTION docs.search IS 'outdated'""")
    before = db.execute("TABLE mine").fetchall()
    pgir.install(db)
    assert db.execute("TABLE mine").fetchall() == before != []
    assert one(db, "SELECT obj_description('docs.search'::regproc)") != "outdated"
    assert one(db, "SELECT has_function_privilege(%s, 'docs.maintain()', 'EXECUTE')", [role])


def test_every_public_object_has_a_comment(db):
    make_docs(db, [])
    assert not one(
        db,
        r"""
        SELECT array_agg(name) FROM (
            SELECT proname, pronamespace, obj_description(oid, 'pg_proc') FROM pg_proc UNION ALL
            SELECT relname, relnamespace, obj_description(oid, 'pg_class') FROM pg_class
            WHERE relkind = 'v') AS objects (name, schema, comment)
        WHERE schema::regnamespace::text IN ('pgir', 'docs') AND name !~ '^_'
          AND comment IS NULL""",
    )


def search_everything(db):
    db.execute("SET default_transaction_read_only = on")
    assert_exact(db, "a b")
    assert found(db, "a", filter={"id": 1}, mode="all") == [1]
    assert one(db, "SELECT count(*) FROM docs.bm25 WHERE id = 1") == 2
    assert one(db, "SELECT sum(tf) FROM docs.explain('a', 1)") == 1
    assert one(db, "SELECT documents FROM pgir.indexes") == 3


def test_search_in_a_read_only_transaction_leaves_no_setting_behind(db):
    make_docs(db, ["a b", "b"])
    db.execute("INSERT INTO docs VALUES (3, 'a a'); SET default_transaction_read_only = on")
    with db.transaction():
        before = db.execute("SHOW ALL").fetchall()
        search_everything(db)
        assert db.execute("SHOW ALL").fetchall() == before


def test_search_on_a_streaming_standby(make_server, tmp_path):
    primary, standby = make_server(), make_server(tmp_path / "standby")
    with psycopg.connect(primary.start(), autocommit=True) as db:
        standby.home.mkdir()
        make_reachable_folder(standby.home / "server")
        make_private_folder(standby.data)
        backup = [primary.bin / "pg_basebackup", "-d", primary.dsn, "-D", standby.data]
        run_as_server(
            [*backup, "--write-recovery-conf", "--checkpoint=fast", "--no-sync"], check=True
        )
        standby.start()

        pgir.install(db)
        make_docs(db, ["a b", "b"])
        db.execute("ALTER SYSTEM SET synchronous_standby_names = '*'")
        db.execute("SELECT pg_reload_conf(); SET synchronous_commit = remote_apply")
        while one(db, "SELECT max(sync_state) FROM pg_stat_replication") != "sync":
            db.execute("SELECT pg_sleep(0.05)")
        db.execute("INSERT INTO docs VALUES (3, 'a a')")
    with psycopg.connect(standby.dsn, autocommit=True) as replica:
        assert one(replica, "SELECT pg_is_in_recovery()")
        search_everything(replica)
