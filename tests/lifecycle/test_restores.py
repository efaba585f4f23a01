"""Dumps, restores, logical replication and a major upgrade, with PostgreSQL's own programs."""

import subprocess

import platformdirs
import psycopg
import pytest
from corpora import assert_exact, assert_healthy, found, in_store, make_docs, one, search, store
from lifecycle.traffic import until

import pgir
from pgir.server import Server
from pgir.server.host import run_as_server


def dump(pg_bin, dsn, *options):
    return subprocess.run(
        [pg_bin / "pg_dump", *options, dsn], capture_output=True, check=True
    ).stdout


def run_script(pg_bin, dsn, script):
    psql = [pg_bin / "psql", "-Xq", "--single-transaction", "-vON_ERROR_STOP=1", "-f-", dsn]
    done = subprocess.run(psql, input=script, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


def as_admin(admin_dsn, dsn):
    name = psycopg.conninfo.conninfo_to_dict(dsn)["dbname"]
    return psycopg.conninfo.make_conninfo(admin_dsn, dbname=name)


def write_docs(db):
    """An index with lists and a log."""
    make_docs(db, ["a b", "b c c", "c"] * 20)
    db.execute("INSERT INTO docs VALUES (0, 'a'); DELETE FROM docs WHERE id = 3")


def doubts(db):
    """What makes every search compare the index with its table."""
    return db.execute(
        in_store(db, "SELECT doubt FROM docs._leaf_states WHERE doubt <> ''")
    ).fetchall()


def test_a_parallel_restore_indexes_no_row_twice(db, dsn, make_database, connect, pg_bin, tmp_path):
    db.execute("CREATE TABLE docs (id int PRIMARY KEY, body text) PARTITION BY HASH (id)")
    for rest in range(3):
        bounds = f"FOR VALUES WITH (MODULUS 3, REMAINDER {rest})"
        db.execute(f"CREATE TABLE p{rest} PARTITION OF docs {bounds}")
    db.execute("""INSERT INTO docs SELECT n, 'a b' FROM generate_series(1, 200) AS n;
                  SELECT pgir.create_index('docs', '{body}', analyzer => 'simple');
                  INSERT INTO docs SELECT n, 'a c' FROM generate_series(201, 600) AS n""")
    archive, listing = tmp_path / "dump", tmp_path / "list"
    archive.write_bytes(dump(pg_bin, dsn, "--format=custom"))

    # The worst order that its workers can take: the rows of the partitions after the triggers.
    entries = subprocess.check_output(
        [pg_bin / "pg_restore", "-l", archive], text=True
    ).splitlines()
    listing.write_text("\n".join(sorted(entries, key=lambda entry: "DATA public p" in entry)))
    for options in [["--use-list", listing], ["--jobs=4"]]:
        target = make_database(install=False)
        restore = [pg_bin / "pg_restore", *options, "--exit-on-error", "-d", target, archive]
        assert subprocess.run(restore, capture_output=True).stderr == b""
        copy = connect(target)
        assert (one(copy, "SELECT docs.count('a')"), doubts(copy)) == (600, [])
        copy.execute("DELETE FROM docs")
        assert found(copy, "a") == []


def test_a_restored_copy_that_is_scrubbed_unseen(
    db, dsn, make_database, connect, admin_dsn, pg_bin
):
    make_docs(db, ["secret plan", "lunch"])
    db.execute("ALTER TABLE docs ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY")
    target = make_database(install=False)
    run_script(pg_bin, target, dump(pg_bin, as_admin(admin_dsn, dsn)))
    copy = connect(target, "admin")
    assert doubts(copy) == []
    every_table = """SELECT string_agg(format('ALTER TABLE %%s %%s TRIGGER ALL', tgrelid::regclass,
                                              %s::text), ';') FROM pg_trigger"""
    copy.execute(one(copy, every_table, ["DISABLE"]))
    copy.execute("UPDATE docs SET body = 'scrubbed' WHERE id = 1")
    copy.execute(one(copy, every_table, ["ENABLE"]))
    for call in ["search('secret')", "complete('sec')"]:
        with pytest.raises(psycopg.Error, match="has missed changes"):
            copy.execute(f"SELECT docs.{call}")
    copy.execute("SELECT docs.maintain()")
    assert (found(copy, "secret"), found(copy, "scrubbed"), doubts(copy)) == ([], [1], [])
    assert copy.execute("SELECT * FROM docs.complete('sec')").fetchall() == []


@pytest.mark.parametrize("schema", ["app", "zoo"])  # before the store, and after it
def test_a_schema_and_then_its_data_as_a_replica(
    db, dsn, make_database, connect, admin_dsn, pg_bin, schema
):
    write_docs(db)
    db.execute(f"CREATE SCHEMA {schema}; ALTER TABLE docs SET SCHEMA {schema}")
    target = make_database(install=False)
    replica = b"SET session_replication_role = replica;\n"
    script = dump(pg_bin, dsn, "--schema-only") + replica + dump(pg_bin, dsn, "--data-only")
    run_script(pg_bin, as_admin(admin_dsn, target), script)
    copy = connect(target)
    assert search(copy, "a c") == search(db, "a c")
    assert doubts(copy) == []
    assert_healthy(copy)


def test_a_schema_alone_and_then_data_into_it(db, dsn, make_database, connect, pg_bin):
    write_docs(db)
    db.execute("SELECT pgir.create_analyzer('own')")
    target = make_database(install=False)
    run_script(pg_bin, target, dump(pg_bin, dsn, "--schema-only"))
    copy = connect(target)
    pgir.install(copy)
    make_docs(copy, ["a"], name="more")
    copy.execute(
        "COMMENT ON TABLE pgir.alembic_version IS 'pgir 0.1.9, format 0003, SQL checksum 0'"
    )
    pgir.install(copy)
    run_script(pg_bin, target, dump(pg_bin, dsn, "--data-only"))
    assert search(copy, "a c") == search(db, "a c")
    assert one(copy, "SELECT term FROM pgir.tokenize('cats', 'own')") == "cat"
    assert_healthy(copy)


def test_data_alone_with_the_triggers_disabled(db, dsn, make_database, connect, admin_dsn, pg_bin):
    write_docs(db)
    target = make_database()
    copy, admin = connect(target), connect(target, "admin")
    make_docs(copy, [])
    options = ["--data-only", "--disable-triggers", "--exclude-schema=pgir"]
    run_script(pg_bin, as_admin(admin_dsn, target), dump(pg_bin, dsn, *options))
    assert search(copy, "a c") == search(db, "a c")
    pgir.install(copy)
    admin.execute("SET session_replication_role = replica; INSERT INTO docs VALUES (-1, 'a a a')")
    assert_exact(copy, "a c")
    assert_healthy(copy)

    # The table without its index is another matter.
    copy.execute("TRUNCATE docs")
    run_script(pg_bin, as_admin(admin_dsn, target), dump(pg_bin, dsn, *options, "--table=docs"))
    with pytest.raises(psycopg.Error, match="has missed changes"):
        search(copy, "a")


def test_install_mends_a_restore_without_grants(db, dsn, make_database, make_role, connect, pg_bin):
    write_docs(db)
    db.execute("""ALTER TABLE docs ADD loud text GENERATED ALWAYS AS (upper(body)) STORED;
                  SELECT pgir.create_index('docs', '{loud}', name => 'loud',
                                           analyzer => 'simple')""")
    target = make_database(install=False)
    restore = [pg_bin / "pg_restore", "--no-acl", "--no-owner", "--exit-on-error", "-d", target]
    subprocess.run(restore, input=dump(pg_bin, dsn, "--format=custom"), check=True)
    role, role_dsn = make_role()
    copy, reader = connect(target), connect(target, role_dsn)
    copy.execute(f"GRANT SELECT ON docs TO {role}")
    pgir.install(copy)
    assert search(reader, "a c") == search(reader, "a c", "loud") == search(db, "a c")
    allowed = """SELECT array_agg(oid::regprocedure::text ORDER BY oid::regprocedure::text)
                 FROM pg_proc WHERE has_function_privilege('public', oid, 'EXECUTE')"""
    assert one(copy, allowed) == one(db, allowed)


def test_a_publication_of_all_tables_with_an_index_on_both_sides(make_server):
    publisher, subscriber = (
        make_server(wal_level="logical", fsync="off"),
        make_server(fsync="off", wal_retrieve_retry_interval="50ms"),
    )
    with (
        psycopg.connect(publisher.start(), autocommit=True) as db,
        psycopg.connect(subscriber.start(), autocommit=True) as copy,
    ):
        for side in (db, copy):
            pgir.install(side)
        write_docs(db)
        make_docs(copy, [])
        db.execute("CREATE PUBLICATION everything FOR ALL TABLES")
        copy.execute(
            psycopg.sql.SQL("CREATE SUBSCRIPTION s CONNECTION {} PUBLICATION everything").format(
                publisher.dsn
            )
        )
        until(copy, "SELECT every(srsubstate = 'r') FROM pg_subscription_rel")
        db.execute("INSERT INTO docs SELECT n, 'a d' FROM generate_series(100, 700) AS n")
        db.execute("DELETE FROM docs WHERE id % 3 = 0; SELECT docs.maintain(), docs.rebuild()")
        db.execute("INSERT INTO docs VALUES (-1, 'last')")
        until(copy, "SELECT true FROM docs WHERE id = -1")
        assert search(copy, "a c d") == search(db, "a c d")
        assert_healthy(copy)


@pytest.mark.parametrize("way", ["dump", "pg_upgrade"])
def test_stems_that_change_from_17_to_18(make_server, tmp_path, way):
    new = make_server(fsync="off")
    if new.version != 18:
        pytest.skip("the move is to PostgreSQL 18")
    downloads = platformdirs.user_cache_path("pgir-tests")
    old = Server(tmp_path / "old", version=17, downloads=downloads, settings={"fsync": "off"})
    try:
        with psycopg.connect(old.start(), autocommit=True) as db:
            pgir.install(db)
            make_docs(db, ["we add salt", "they added pepper", "they added sugar"], "english")
            db.execute("INSERT INTO docs VALUES (4, 'added vinegar')")
            assert one(db, "SELECT term FROM pgir.tokenize('added')") == "ad"
        if way == "dump":
            run_script(new.bin, new.start(), dump(new.bin, old.dsn))
        else:
            upgrade_in_place(old, new)
    finally:
        old.destroy()
    with psycopg.connect(new.start(), autocommit=True) as db:
        assert one(db, "SELECT term FROM pgir.tokenize('added')") == "add"
        assert {2, 3, 4} <= set(found(db, "added"))
        assert doubts(db) == []
        with db.transaction(force_rollback=True):
            db.execute(f"ALTER TABLE docs DISABLE TRIGGER {store(db)}_write")
            db.execute(f"ALTER TABLE docs ENABLE ALWAYS TRIGGER {store(db)}_write")
            assert doubts(db) != []
        db.execute("DELETE FROM docs WHERE id > 1; SELECT docs.maintain()")
        assert found(db, "add") == [1]
        assert one(db, "SELECT array_agg(DISTINCT id) FROM docs.postings") == [1]
        assert_healthy(db)


def upgrade_in_place(old, new):
    new.start()
    old.stop()
    new.stop()
    run_as_server([new.bin / "pg_checksums", "--disable", "--no-sync", new.data], check=True)
    arguments = ["-b", old.bin, "-d", old.data, "-D", new.data, "-U", "postgres", "--no-sync"]
    # It writes its logs and sockets where it runs.
    inside = ["sh", "-c", 'cd "$0" && exec "$@"', new.data]
    run_as_server([*inside, new.bin / "pg_upgrade", *arguments], check=True)
