"""Creating and dropping indexes, and refusing bad calls."""

import psycopg
import pytest
from corpora import assert_exact, assert_healthy, crowd_the_slots, found, make_docs, one, rewrite

CATALOG = """SELECT (SELECT count(*) FROM pg_namespace), (SELECT count(*) FROM pg_class),
                    (SELECT count(*) FROM pg_proc), (SELECT count(*) FROM pg_trigger)"""


def test_bad_definitions_name_the_cause_and_leave_nothing(db):
    db.execute("""
        CREATE TABLE good (id int PRIMARY KEY, body text, loose int UNIQUE, same int NOT NULL,
                           day date NOT NULL UNIQUE, image bytea);
        CREATE TABLE keyless (body text);
        CREATE TABLE pair (a int, b int, body text, UNIQUE (a, b));
        CREATE TABLE parent (id int PRIMARY KEY, body text);
        CREATE TABLE child () INHERITS (parent);
        CREATE UNLOGGED TABLE fleeting (id int PRIMARY KEY, body text);
        CREATE TEMPORARY TABLE passing (id int PRIMARY KEY, body text);
        CREATE VIEW seen AS SELECT * FROM good;
        SELECT pgir.create_index('good', '{body}', name => 'taken')""")
    before = db.execute(CATALOG).fetchone()
    for arguments, message in {
        "'keyless', '{body}'": "no usable key",
        "'pair', '{body}'": "no usable key",
        "'good', '{body}', key => 'loose'": "allows NULL",
        "'good', '{body}', key => 'same'": "not unique",
        "'good', '{body}', key => 'day'": "type date",
        "'good', '{body}', key => 'nope'": "no column 'nope'",
        "'good', '{bdoy}'": "no column 'bdoy'",
        "'good', '{image}'": "type bytea",
        "'good', '{}'": "at least one",
        "'good', NULL": "at least one",
        "'good', '{body,body}'": "each column once",
        "'good', '{body}', analyzer => 'klingon'": "unknown analyzer 'klingon'",
        "'good', '{body}', weights => '{1,2}'": "one number for each field",
        "'good', '{body}', weights => '{0}'": "from 1 to 1000",
        "'good', '{body}', name => 'taken'": "already exists",
        "'good', '{body}', name => 'public'": "in use by a schema",
        "'good', '{body}', name => current_user": "in use by a role",
        "'good', '{body}', name => 'pg_x'": "reserved",
        "'good', '{body}', name => repeat('x', 64)": "1 to 63 bytes",
        "'parent', '{body}'": "inherit",
        "'fleeting', '{body}'": "unlogged",
        "'passing', '{body}'": "temporary",
        "'seen', '{body}'": "not an ordinary table",
    }.items():
        with pytest.raises(psycopg.Error, match=message):
            db.execute(f"SELECT pgir.create_index({arguments})")
    assert db.execute(CATALOG).fetchone() == before


def test_virtual_columns_are_refused(db):
    if db.info.server_version < 180000:
        pytest.skip("virtual columns came with PostgreSQL 18")
    db.execute("CREATE TABLE t (id int PRIMARY KEY, v text GENERATED ALWAYS AS ('x') VIRTUAL)")
    with pytest.raises(psycopg.Error, match="virtual"):
        db.execute("SELECT pgir.create_index('t', '{v}')")


def test_bad_searches_name_the_cause(db):
    make_docs(db, ["a"])
    for call, message in {
        "docs.search('a', k => -1)": "k must be 0 or more",
        "docs.search('a', k => NULL)": "k must be 0 or more",
        "docs.search('a', skip => -1)": "skip must be 0 or more",
        "docs.search('a', mode => 'some')": "unknown mode 'some'",
        "docs.scores('a', mode => 'some')": "unknown mode 'some'",
        "docs.search('a', model => NULL)": "must not be NULL",
        "docs.search(repeat('a ', 600000))": "the limit is 1 MB",
        "pgir.bm25(b => 1.5)": "b must be between 0 and 1",
        "pgir.bm25(b => 'NaN')": "b must be between 0 and 1",
        "pgir.bm25(k1 => -1)": "k1 must be between",
        "pgir.bm25(variant => 'x')": "unknown BM25 variant",
        "pgir.model('bm26')": "unknown model",
        "pgir.model('bm25(c=1)')": "cannot read 'c=1'",
        "pgir.model('bm25(b=x)')": "cannot read 'b=x'",
        "pgir.tokenize('a', 'klingon')": "unknown analyzer",
    }.items():
        with pytest.raises(psycopg.errors.InvalidParameterValue, match=message):
            db.execute(f"SELECT * FROM {call}")


@pytest.mark.parametrize("name", [None, "é" * 31 + "x", 'a"; DROP TABLE x; --%s $$ KEY_TYPE'])
def test_awkward_names(db, name):
    column = '"Body %s $sql$ ""x"""'
    db.execute(f"""CREATE SCHEMA "My S";
                   CREATE TABLE "My S"."Order" ("r" varchar(9) PRIMARY KEY, {column} text)""")
    created = one(
        db,
        """SELECT pgir.create_index('"My S"."Order"', %s, name => %s)""",
        [['Body %s $sql$ "x"'], name],
    )
    assert created == (name or "My S_Order")
    index = '"' + created.replace('"', '""') + '"'
    db.execute("""INSERT INTO "My S"."Order" VALUES ('007', 'cats')""")
    assert one(db, f"""SELECT id FROM {index}.search('cat', filter => '{{"r": "007"}}')""") == "007"
    db.execute(f"SELECT {index}.maintain()")
    assert_healthy(db, index)
    db.execute("SELECT pgir.drop_index(%s)", [created])


def test_indexes_describes_each_index(db):
    db.execute("""CREATE TABLE t (n bigint NOT NULL UNIQUE, a text, b text);
                  INSERT INTO t VALUES (1, 'x', 'y');
                  SELECT pgir.create_index('t', '{b,a}', key => 'n', weights => '{2,1}');
                  SELECT pgir.create_index('t', '{a}', if_not_exists => true);
                  INSERT INTO t VALUES (2, 'x', 'y')""")
    described = "name, source, key, fields, weights, analyzer, documents, pending, size > 0"
    assert db.execute(f"SELECT {described} FROM pgir.indexes").fetchall() == [
        ("t", "t", "n", ["b", "a"], [2, 1], "english", 2, 1, True)
    ]


def test_fields_of_other_types_do_not_depend_on_settings(db):
    db.execute("""
        CREATE TABLE docs (id smallint PRIMARY KEY, tags varchar[], meta json, at timestamptz);
        SELECT pgir.create_index('docs', '{tags,meta,at}', analyzer => 'simple');
        SET DateStyle = 'Postgres'; SET TimeZone = 'Asia/Tokyo';
        INSERT INTO docs VALUES (1, '{red,"dark blue"}', '{"k": ["one\\ntwo \\u0000\\ud83d"]}',
                                 '2020-12-31 23:00Z');
        RESET ALL""")
    assert [found(db, word) for word in ["blue", "two", "2020", "k"]] == [[1], [1], [1], []]
    assert_healthy(db)


def test_drop_index_leaves_the_database_as_it_was(db):
    db.execute(
        "CREATE TABLE docs (id text PRIMARY KEY, body text); INSERT INTO docs VALUES (1, 'a')"
    )
    before = db.execute(CATALOG).fetchone()
    db.execute("SELECT pgir.create_index('docs', '{body}'); SELECT pgir.drop_index('docs')")
    assert db.execute(CATALOG).fetchone() == before
    assert one(db, "SELECT body FROM docs") == "a"
    db.execute("SELECT pgir.drop_index('docs', if_exists => true)")
    for name in ["docs", "public"]:
        with pytest.raises(psycopg.errors.UndefinedObject, match="does not exist"):
            db.execute("SELECT pgir.drop_index(%s)", [name])


@pytest.mark.parametrize(
    "mine",
    [
        "VIEW mine AS SELECT * FROM docs.terms",
        "MATERIALIZED VIEW mine AS SELECT * FROM docs.search('a')",
        "TABLE docs.mine (note text)",
        "TABLE mine (copy docs.stats)",
    ],
)
def test_drop_index_never_takes_the_users_objects_along(db, mine):
    make_docs(db, ["a"])
    db.execute(f"CREATE {mine}")
    with pytest.raises(psycopg.errors.DependentObjectsStillExist, match="mine"):
        db.execute("SELECT pgir.drop_index('docs')")


@pytest.mark.parametrize(("workers", "crowded"), [(0, True), (2, False), (2, True), (5, True)])
def test_a_build_in_parts_and_batches_equals_the_oracle(db, workers, crowded):
    db.execute(f"SET max_parallel_maintenance_workers = {workers}")
    make_docs(db, [f"w{n % 97} w{n % 13} w{n % 7} " + "padding " * (n % 70) for n in range(20000)])
    assert one(db, "SELECT pg_table_size('docs')") > 5_000_000
    if crowded:
        rewrite(db, "docs._runs", "48000000", "400000")
        crowd_the_slots(db)
    assert_exact(db, "w3 w5", "w96 padding")
    db.execute("UPDATE docs SET body = body || ' w3' WHERE id % 50 = 0")
    assert_exact(db, "w3 w5", "w96 padding")
    assert_healthy(db)


def test_odd_session_settings_change_nothing(db):
    db.execute("SET standard_conforming_strings = off; SET array_nulls = off")
    db.execute("CREATE TABLE docs (id int PRIMARY KEY, body text); SET search_path = ''")
    db.execute("SELECT pgir.create_index('public.docs', '{body}')")
    db.execute("INSERT INTO public.docs VALUES (1, 'Cafés, cats_1')")
    assert found(db, "cafe /1 cats_*^2", mode="query", model="bm25(k1 = 0.9)") == [1]
