"""Which policies the lists answer, and that a reader follows them as they change."""

import contextlib

import psycopg
import pytest
from corpora import found, in_store, one
from psycopg.errors import InsufficientPrivilege, ObjectNotInPrerequisiteState, SerializationFailure


@pytest.fixture
def guest(make_role):
    with psycopg.connect(make_role()[1], autocommit=True) as connection:
        yield connection


@pytest.fixture
def docs(db):
    """Rows 1 to 12 that hold "cat". Makes a condition their one policy, for everyone."""
    db.execute("""
        CREATE TABLE docs (id int PRIMARY KEY, body text, tenant int, owner text, is_public bool,
                           tags text[], deleted timestamptz, plain int);
        INSERT INTO docs SELECT n, 'cat w' || n, n % 4, 'u' || n % 3, n = 12, ARRAY['t' || n % 5],
                                CASE WHEN n > 6 THEN now() END, n FROM generate_series(1, 12) AS n;
        CREATE TABLE members (tenant) AS VALUES (1), (99), (NULL);
        GRANT ALL ON docs, members TO PUBLIC;
        SELECT pgir.create_index('docs', '{body}', analyzer => 'simple',
                                 attributes => '{tenant,owner,is_public,tags,deleted}');
        ALTER TABLE docs ENABLE ROW LEVEL SECURITY;
        CREATE POLICY theirs ON docs USING (true)""")
    return lambda condition: db.execute(f"ALTER POLICY theirs ON docs USING ({condition})")


def assert_follows_table(reader):
    visible = [key for (key,) in reader.execute("SELECT id FROM docs ORDER BY 1", prepare=False)]
    assert found(reader, "cat", k=99) == visible
    return visible


def is_listed_by_row(db, reader):
    return one(reader, in_store(db, "SELECT (docs._permit()).ids IS NOT NULL"))


def test_which_policies_are_answered_from_the_lists(db, docs, guest):
    db.execute("""
        CREATE FUNCTION my_tenant() RETURNS int STABLE LANGUAGE sql
            AS 'SELECT min(tenant) FROM members';
        CREATE FUNCTION changing() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
        CREATE FUNCTION is_first(docs) RETURNS bool STABLE RETURN ($1).id = 1""")
    guest.execute("SET app.tenant = 3; SET app.admin = on")
    for is_listed, conditions in {
        False: [
            "false",
            "tenant = current_setting('app.tenant')::int",
            "my_tenant() = tenant AND deleted IS NULL",
            "tenant IN (SELECT tenant FROM members)",
            "EXISTS (SELECT FROM members WHERE members.tenant = docs.tenant)",
            "owner = 'u1' OR tenant = ANY ('{2}') OR is_public",
            "(owner = current_user OR tags && '{t1,t2}' OR 't3' = ANY (tags)) AND tenant > 0",
            "current_setting('app.admin')::bool OR tenant = (SELECT current_setting('a.b')::int)",
        ],
        True: ["plain < 4", "tenant = changing()", "is_first(docs)", "owner = 'u' || tenant"],
    }.items():
        for condition in conditions:
            docs(condition)
            assert is_listed_by_row(db, guest) == is_listed, condition
            assert_follows_table(guest)


def test_a_policys_columns_become_attributes(db):
    db.execute("""CREATE TABLE docs (id int PRIMARY KEY, body text, tenant int, owner text);
                  CREATE POLICY p ON docs USING (tableoid <> 0 AND (tenant = 1 OR owner = 'me'));
                  SELECT pgir.create_index('docs', '{body}')""")
    assert one(db, "SELECT attributes FROM pgir.indexes") == ["owner", "tenant"]


def test_a_connected_reader_loses_a_groups_rows_with_the_group(db, admin, docs, guest, make_role):
    group, _ = make_role()
    db.execute(f"CREATE POLICY audit ON docs TO {group} USING (true)")
    for condition in ["tenant = 1", "plain % 4 = 1"]:
        docs(condition)
        for change, rows in [("GRANT {} TO {}", 12), ("REVOKE {} FROM {}", 3)]:
            admin.execute(change.format(group, guest.info.user))
            assert len(assert_follows_table(guest)) == rows
            assert len(guest.execute("SELECT * FROM docs.complete('w', 99)").fetchall()) == rows
            assert bool(one(guest, "SELECT docs.snippet('cat', 2)")) == (rows == 12)


def test_a_connected_reader_loses_the_owners_exemption(db, admin, docs, guest):
    docs("tenant = 1")
    admin.execute(f"GRANT {db.info.user} TO {guest.info.user}")
    assert one(guest, "SELECT docs.snippet('cat', 2)")
    admin.execute(f"REVOKE {db.info.user} FROM {guest.info.user}")
    assert assert_follows_table(guest) == [1, 5, 9]
    with contextlib.suppress(SerializationFailure):  # where PostgreSQL has kept the plan
        assert one(guest, "SELECT docs.snippet('cat', 2)") is None
    assert one(guest, "SELECT docs.snippet('cat', 2)") is None


def test_a_policy_binds_a_snapshot_that_is_older(db, docs, guest):
    docs("tenant = 1")
    guest.execute("SET default_transaction_isolation = 'repeatable read'")
    for _ in range(2):
        assert assert_follows_table(guest) == [1, 5, 9]
    assert not is_listed_by_row(db, guest)
    with guest.transaction():
        guest.execute("SELECT 1")
        db.execute("CREATE POLICY later ON docs AS RESTRICTIVE USING (owner = 'u2')")
        assert assert_follows_table(guest) == [5]
    assert assert_follows_table(guest) == [5]


def test_a_readers_own_operators_and_settings_do_not_change_a_policy(db, docs, guest):
    db.execute(f"GRANT CREATE ON SCHEMA public TO {guest.info.user}")
    guest.execute("""
        CREATE FUNCTION always(text[], text[]) RETURNS bool IMMUTABLE RETURN true;
        CREATE OPERATOR && (LEFTARG = text[], RIGHTARG = text[], FUNCTION = always);
        CREATE TEMP TABLE members AS SELECT generate_series(0, 3) AS tenant;
        SET search_path = public, pg_catalog; SET standard_conforming_strings = off;
        SET extra_float_digits = -15; SET array_nulls = off""")
    for condition, visible in [
        ("ARRAY[owner] OPERATOR(pg_catalog.&&) '{u0}'", [3, 6, 9, 12]),
        ("tenant IN (SELECT tenant FROM members)", [1, 5, 9]),
        ("tenant > 2.6::float8 OR owner = '\\165\\061'", [3, 7, 11]),
    ]:
        docs(condition)
        assert assert_follows_table(guest) == visible
        assert not is_listed_by_row(db, guest)


def test_a_plan_shows_no_hidden_value(db, docs, guest):
    db.execute("UPDATE docs SET owner = 'hiddenowner' WHERE id = 1")
    docs("length(owner) = 2")
    messages = []
    guest.add_notice_handler(lambda notice: messages.append(notice.message_detail or ""))
    guest.execute("SET debug_print_plan = on; SET debug_pretty_print = off")
    guest.execute("SET client_min_messages = log")
    assert len(found(guest, "cat", k=99)) == 11
    as_printed = " ".join(str(byte) for byte in b"hiddenowner")
    assert messages and as_printed not in " ".join(" ".join(messages).split())


@pytest.mark.parametrize(
    "change",
    [
        "DROP CONSTRAINT docs_pkey, ADD PRIMARY KEY (tenant, id)",
        "DROP CONSTRAINT docs_pkey, ADD UNIQUE (id); ALTER TABLE docs ALTER id DROP NOT NULL",
    ],
)
def test_a_key_that_no_longer_tells_rows_apart_is_refused(db, docs, guest, change):
    docs("plain = 1")
    assert found(guest, "cat") == [1]
    db.execute(f"ALTER TABLE docs {change}")
    for call in ["search('cat')", "complete('w')", "terms", "_permit_for_rows"]:
        with pytest.raises(ObjectNotInPrerequisiteState, match="no longer unique and NOT NULL"):
            guest.execute(in_store(db, f"SELECT * FROM docs.{call}"))


def test_the_tables_schema_must_be_usable(db, guest):
    db.execute("""CREATE SCHEMA theirs; CREATE SCHEMA closed;
                  GRANT USAGE ON SCHEMA theirs TO PUBLIC;
                  CREATE TABLE theirs.docs (id int PRIMARY KEY, body text);
                  INSERT INTO theirs.docs VALUES (1, 'cat'); GRANT SELECT ON theirs.docs TO PUBLIC;
                  SELECT pgir.create_index('theirs.docs', '{body}', name => 'docs')""")
    calls = ["search('cat')", "snippet('cat', 1)", "postings", "_source", "_source_rows"]
    for close, reopen in [
        ("REVOKE USAGE ON SCHEMA theirs FROM PUBLIC", "GRANT USAGE ON SCHEMA theirs TO PUBLIC"),
        ("ALTER TABLE theirs.docs SET SCHEMA closed", "ALTER TABLE closed.docs SET SCHEMA theirs"),
    ]:
        assert found(guest, "cat") == [1]
        db.execute(close)
        for call in calls:
            with pytest.raises(InsufficientPrivilege, match="schema"):
                guest.execute(in_store(db, f"SELECT * FROM docs.{call}"))
        assert one(guest, "SELECT documents FROM pgir.indexes") is None
        db.execute(reopen)
