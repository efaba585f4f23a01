"""Changes to a table are followed, refused, or make searches fail with the cause."""

import psycopg
import pytest
from corpora import assert_exact, assert_healthy, found, make_docs, one, store
from psycopg.errors import InsufficientPrivilege, ObjectNotInPrerequisiteState

import pgir

CALLS = [
    *["search('a')", "search('a', mode => 'query', filter => '{\"id\": 1}')", "scores('a')"],
    *["matches('a')", "count('a')", "explain('a', 1)", "feedback('a')", "more_like_this(1)"],
    *["suggest('a')", "complete('a')", "top_terms()"],
]
ALTER, REBUILD = "CALL pgir.alter_index('docs')", "SELECT docs.rebuild()"
WIDEN_THE_KEY = """ALTER TABLE docs ADD n serial UNIQUE,
                   DROP CONSTRAINT docs_pkey, ADD PRIMARY KEY (n, id)"""
ALLOW_NULL = "ALTER TABLE docs DROP CONSTRAINT docs_pkey, ADD UNIQUE (id), ALTER id DROP NOT NULL"


def assert_refused(db, cause, calls=(*CALLS, "stats", "terms", "postings")):
    for call in calls:
        with pytest.raises(ObjectNotInPrerequisiteState, match=cause):
            db.execute(f"SELECT * FROM docs.{call}")
    assert cause in one(db, "SELECT problem FROM pgir.indexes")
    assert cause in one(db, "SELECT string_agg(detail, '') FROM docs.verify()")


@pytest.mark.parametrize(
    ("change", "cause", "first", "mend"),
    [
        ("ALTER TABLE docs DISABLE TRIGGER USER", "disabled", "", REBUILD),
        (WIDEN_THE_KEY, "no longer unique", "", "CALL pgir.alter_index('docs', key => 'n')"),
        (ALLOW_NULL, "NOT NULL", "ALTER TABLE docs ALTER id SET NOT NULL", "SELECT"),
        ("ALTER TABLE docs SET UNLOGGED", "unlogged", "ALTER TABLE docs SET LOGGED", REBUILD),
        ("CREATE TABLE child () INHERITS (docs)", "inherits", "DROP TABLE child", ALTER),
    ],
)
def test_what_no_trigger_can_follow_stops_searches(db, dsn, connect, change, cause, first, mend):
    make_docs(db, ["a b", "b"])
    other = connect(dsn)
    other.prepare_threshold = 0
    for _ in range(7):  # by then every plan is cached
        assert found(other, "a") == [1]
    db.execute(f"{change}; INSERT INTO docs VALUES (3, 'a a')")
    assert_refused(other, cause)
    with other.transaction():
        other.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        with pytest.raises(ObjectNotInPrerequisiteState), other.transaction():
            found(other, "a")
    db.execute(first)
    db.execute(mend)
    assert_exact(other, "a b")
    assert_healthy(db)


@pytest.mark.parametrize("dropped", ["title", "year"])
def test_one_call_brings_an_index_back_after_a_column_is_dropped(db, dropped):
    db.execute(f"""CREATE TABLE docs (id int PRIMARY KEY, title text, body text, year int, n int);
                   INSERT INTO docs VALUES (1, 'x', 'a', 1, 1);
                   SELECT pgir.create_index('docs', '{{title,body}}', weights => '{{2,3}}',
                                            analyzer => 'simple', attributes => '{{year,n}}');
                   ALTER TABLE docs DROP {dropped} CASCADE;
                   INSERT INTO docs (id, body) VALUES (2, 'a a')""")
    assert_refused(db, "has been dropped", CALLS)
    pgir.install(db)
    db.execute("CALL pgir.alter_index('docs')")
    assert (
        db.execute("SELECT fields, weights, attributes FROM pgir.indexes").fetchone()
        == {
            "title": (["body"], [3], ["year", "n"]),
            "year": (["title", "body"], [2, 3], ["n"]),
        }[dropped]
    )
    assert found(db, "a") == [2, 1]
    assert one(db, "SELECT documents FROM docs.stats") == 2


@pytest.mark.parametrize(
    ("column", "expression"),
    [
        ("text", "title || ' ' || n"),
        ("varchar(40)", "coalesce(lower(title), 'x')"),
        ("text[]", "ARRAY[title, CASE WHEN n IN (1, 2) THEN 'few' END]"),
        ("bigint", "n"),
        ("numeric(4, 0)", "CASE WHEN n > 0 THEN n ELSE 2.5 END"),
    ],
)
def test_a_generated_columns_new_expression_is_noticed(db, column, expression):
    db.execute(f"""CREATE TABLE docs (id int PRIMARY KEY, title text, n int,
                                      body {column} GENERATED ALWAYS AS ({expression}) STORED);
                   INSERT INTO docs VALUES (1, 'a', 1);
                   SELECT pgir.create_index('docs', '{{body}}', analyzer => 'simple');
                   ALTER TABLE docs RENAME title TO heading""")
    assert found(db, "a 1") == [1]
    if db.info.server_version >= 170000:
        seven = {"text[]": "ARRAY['7']"}.get(column, "'7'")
        db.execute(f"ALTER TABLE docs ALTER body SET EXPRESSION AS ({seven})")
        assert_refused(db, "new expression", ["search('7')"])
        db.execute("SELECT docs.maintain()")
        assert found(db, "7") == [1]
    db.execute("ALTER TABLE docs ALTER body DROP EXPRESSION")
    assert_healthy(db)


def test_writes_follow_columns_that_swap_names_and_move(db, dsn, connect):
    db.execute("""CREATE TABLE docs (first int, id int PRIMARY KEY, body text, other text, n int);
                  SELECT pgir.create_index('docs', '{body}', analyzer => 'simple',
                                           attributes => '{n}')""")
    writer = connect(dsn)
    with writer.transaction():
        writer.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT")
        db.execute("ALTER TABLE docs ADD last int DEFAULT 1, DROP first")
        db.execute("ALTER TABLE docs RENAME n TO year")
        writer.execute("INSERT INTO docs VALUES (1, 'a', 'x', 5)")
    db.execute("""ALTER TABLE docs RENAME body TO swap; ALTER TABLE docs RENAME other TO body;
                  ALTER TABLE docs RENAME swap TO other; ALTER TABLE docs RENAME id TO key""")
    writer.execute("""INSERT INTO docs VALUES (2, 'a "b\\', 'y', 6)""")
    pgir.install(db)
    writer.execute("UPDATE docs SET other = 'a a' WHERE key = 1")
    assert found(db, "a x y") == [1, 2]
    assert found(db, "a", filter={"year": 6}) == [2]
    assert_healthy(db)


def test_an_index_follows_the_name_of_its_schema(db):
    make_docs(db, ["a"])
    db.execute("ALTER SCHEMA docs RENAME TO other; INSERT INTO docs VALUES (2, 'a a')")
    db.execute("SELECT pgir.create_index('docs', '{body}')")
    db.execute("CALL pgir.alter_index('other')")
    assert found(db, "a", index="other") == [2, 1]
    db.execute("SELECT pgir.drop_index('other'); INSERT INTO docs VALUES (3, 'cat')")
    assert found(db, "cat") == [3]


def test_dropping_an_indexs_schema_leaves_no_word_and_no_obstacle(db):
    make_docs(db, ["a"])
    old = store(db)
    db.execute("DROP SCHEMA docs CASCADE; INSERT INTO docs VALUES (2, 'b')")
    tables = "SELECT count(*) FROM pg_tables WHERE schemaname = %s"
    assert one(db, tables, [old]) == one(db, "SELECT count(*) FROM pg_trigger") == 0
    db.execute("ALTER TABLE docs ALTER body TYPE varchar; DROP TABLE docs")
    make_docs(db, ["c"])
    assert one(db, "SELECT count(*) FROM pg_namespace WHERE nspname ~ '^pgir_.*_'") == 1


@pytest.mark.parametrize(
    "change", ["SELECT pgir.drop_index('docs')", "CALL pgir.alter_index('docs', blocking => true)"]
)
def test_a_transaction_can_write_much_and_then_change_the_index(db, change):
    make_docs(db, [])
    with db.transaction():
        db.execute("INSERT INTO docs SELECT n, 'a' FROM generate_series(1, 600) AS n")
        db.execute(change)


@pytest.fixture
def heir(db, dsn, admin, connect, make_role):
    """A connection as the role that table "docs" has just been given to."""
    make_docs(db, ["a b"])
    role, role_dsn = make_role()
    admin.execute(f"GRANT CREATE ON DATABASE {db.info.dbname} TO {role}")
    admin.execute(f"ALTER TABLE docs OWNER TO {role}")
    heir = connect(dsn, role_dsn)
    heir.execute("INSERT INTO docs VALUES (2, 'a secret')")
    return heir


def test_writes_and_searches_go_on_under_a_new_owner(db, heir):
    heir.execute("INSERT INTO docs SELECT n, 'a c' FROM generate_series(3, 700) AS n")
    heir.execute("SET row_security = off; DELETE FROM docs WHERE id > 9")
    heir.execute("RESET row_security")
    assert_exact(heir, "a secret c")
    with pytest.raises(InsufficientPrivilege, match="new owner"):
        db.execute(f"SELECT * FROM {store(heir)}._segments")
    heir.execute(f"GRANT SELECT ON docs TO {db.info.user}")
    assert_exact(db, "a secret c")


def test_a_new_owner_can_drop_the_index_and_nobody_else(dsn, heir, connect, make_role):
    for call in ["pgir.drop_index('docs')", "docs._give_up()"]:
        with pytest.raises(InsufficientPrivilege):
            connect(dsn, make_role()[1]).execute(f"SELECT {call}")
    heir.execute("CREATE TEMP VIEW mine AS TABLE docs.stats")
    with pytest.raises(psycopg.errors.DependentObjectsStillExist):
        heir.execute("SELECT pgir.drop_index('docs')")
    heir.execute("DROP VIEW mine; SELECT pgir.drop_index('docs')")
    heir.execute("SELECT pgir.create_index('docs', '{body}')")
    assert found(heir, "secret") == [2]


def test_a_tables_owner_can_drop_a_superusers_index(db, admin):
    make_docs(admin, ["a"])
    admin.execute(f"ALTER TABLE docs OWNER TO {db.info.user}")
    db.execute("SELECT pgir.drop_index('docs')")
    assert one(db, "SELECT count(*) FROM pgir.indexes") == 0


def test_an_administrator_moves_the_index_to_the_new_owner(db, admin, heir):
    admin.execute("CALL pgir.alter_index('docs')")
    owners = """SELECT array_agg(DISTINCT pg_get_userbyid(relowner)::text)
                FROM pg_class, pgir.indexes
                WHERE relnamespace::regnamespace::text IN (name, store)"""
    assert one(db, owners) == [heir.info.user]
    heir.execute("SELECT docs.rebuild()")
    heir.execute("CALL pgir.alter_index('docs')")
    assert_exact(heir, "a secret")
