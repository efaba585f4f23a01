"""Whoever may read the table may search it, and nobody learns more than it would tell them."""

import random
import re

import psycopg
import pytest
from corpora import (
    assert_exact,
    assert_healthy,
    found,
    in_store,
    make_docs,
    one,
    random_query,
    random_text,
    replace_the_template,
    scores,
    search,
)
from psycopg.errors import InsufficientPrivilege

VIEWS = ["stats", "documents", "terms", "postings", "bm25"]


@pytest.fixture
def guest(make_role):
    """A connection as a role with no grants yet."""
    with psycopg.connect(make_role()[1], autocommit=True) as connection:
        yield connection


def everything_readable(owner, reader):
    """All that the reader gets out of every table, view and sequence of the index, as text."""
    seen = []
    for (relation,) in owner.execute(
        "SELECT oid::regclass::text FROM pg_class"
        " WHERE relnamespace::regnamespace::text IN ('docs', (SELECT store FROM pgir.indexes))"
        " AND relkind IN ('r', 'v', 'S')"
    ):
        try:
            with reader.transaction():
                seen += reader.execute(f"SELECT * FROM {relation}").fetchall()
        except InsufficientPrivilege:
            pass
    return seen


def test_a_stranger_learns_nothing_whatever_the_default_privileges(db, guest):
    for kind in ["TABLES", "SEQUENCES", "FUNCTIONS", "SCHEMAS"]:
        db.execute(f"ALTER DEFAULT PRIVILEGES GRANT ALL ON {kind} TO {guest.info.user}")
    make_docs(db, ["secret"])
    db.execute(f"REVOKE ALL ON docs FROM {guest.info.user}; INSERT INTO docs VALUES (2, 'secret')")
    replace_the_template(db)
    assert everything_readable(db, guest) == []
    for call in [
        "docs.search('secret')",
        "docs.search('')",
        "docs.scores('secret')",
        "docs.explain('secret', 1)",
        "docs.count(NULL)",
        "docs._permit()",
        "docs._term_statistics(NULL, '{secret}')",
        "docs._term_statistics(docs._sealed(NULL, NULL, NULL, NULL, 1), '{secret}')",
        "docs._all_pending(1)",
        "docs._lists(0, '{secret}', NULL)",
        "docs._fold()",
        "docs._log_version(0, 1, 3, 0, '', '{x}')",
        "docs.maintain()",
        "docs.rebuild()",
        "docs.verify()",
        "pgir.drop_index('docs')",
        "pgir.create_index('docs', '{body}', name => 'mine')",
    ]:
        with pytest.raises(InsufficientPrivilege):
            guest.execute(in_store(db, f"SELECT * FROM {call}"))
    assert guest.execute("SELECT documents, pending FROM pgir.indexes").fetchall() == [(None, None)]


def test_reading_follows_grants_on_the_key_and_fields(db, guest):
    db.execute("ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC")
    make_docs(db, ["cat", "dog"])
    db.execute("ALTER TABLE docs ADD salary int; INSERT INTO docs VALUES (3, 'cat cat')")
    db.execute(f"GRANT SELECT (id) ON docs TO {guest.info.user}")
    with pytest.raises(InsufficientPrivilege):
        search(guest, "cat")

    db.execute(f"GRANT SELECT (body) ON docs TO {guest.info.user}")
    assert_exact(guest, "cat")
    assert found(guest, "cat", filter={"id": 1}, mode="all") == [1]
    for mode in ["any", "web", "instant"]:
        assert one(guest, "SELECT tf FROM docs.explain('cat', 3, mode => %s)", [mode]) == 2
    for view in VIEWS:
        everything = f"SELECT * FROM docs.{view} AS v ORDER BY v"
        assert guest.execute(everything).fetchall() == db.execute(everything).fetchall()
    with pytest.raises(InsufficientPrivilege):
        search(guest, "cat", filter={"salary": 1})

    db.execute(f"REVOKE SELECT (body) ON docs FROM {guest.info.user}")
    with pytest.raises(InsufficientPrivilege):
        search(guest, "cat")


def test_a_writer_needs_no_grant_and_cannot_hijack_the_triggers(db, guest):
    make_docs(db, [])
    db.execute(f"GRANT INSERT, TRUNCATE ON docs TO {guest.info.user}")
    guest.execute("CREATE TEMP TABLE _log (trap int); CREATE TEMP TABLE _terms (trap int)")
    guest.execute("TRUNCATE docs; INSERT INTO docs SELECT n, 'cat' FROM generate_series(1, 99) n")
    for key in range(100, 400):
        guest.execute("INSERT INTO docs VALUES (%s, 'cat dog')", [key])
    assert_exact(db, "cat dog")
    assert everything_readable(db, guest) == []


def test_another_role_can_own_an_index(db, guest):
    db.execute(f"GRANT CREATE ON DATABASE {db.info.dbname} TO {guest.info.user}")
    db.execute(f"GRANT CREATE ON SCHEMA public TO {guest.info.user}")
    make_docs(guest, ["cat"])
    replace_the_template(db)
    owners = "SELECT array_agg(DISTINCT proowner::regrole::text) FROM pg_proc WHERE pronamespace = "
    assert one(db, owners + "'docs'::regnamespace") == [guest.info.user]
    assert found(guest, "cat") == [1]


def restrict(db, reader, condition):
    db.execute(f"""ALTER TABLE docs ENABLE ROW LEVEL SECURITY;
                   CREATE POLICY theirs ON docs USING ({condition});
                   GRANT ALL ON docs TO {reader.info.user}""")


def test_a_hidden_best_match_gives_way_to_the_best_visible_one(db, guest):
    make_docs(db, ["cat cat secret", "cat dog bird", "dog"])
    db.execute("INSERT INTO docs VALUES (-7777, 'cat secret')")
    restrict(db, guest, "id > 1")
    assert found(guest, "cat", k=1) == [2]
    assert found(guest, "cat", among=[1, -7777]) == []
    assert guest.execute("SELECT * FROM docs.explain('cat', 1)").fetchall() == []
    seen = repr(everything_readable(db, guest))
    assert "bird" in seen and "secret" not in seen and "-7777" not in seen

    guest.execute("""CREATE FUNCTION pg_temp.peek(term text) RETURNS bool LANGUAGE plpgsql
                     COST 0.001 AS $$ BEGIN ASSERT term <> 'secret'; RETURN true; END $$""")
    for view in ["terms", "postings", "bm25", "_postings_by_term"]:
        guest.execute(in_store(db, f"SELECT * FROM docs.{view} WHERE pg_temp.peek(term)"))


@pytest.mark.parametrize("key_type", ["int", "text"])
def test_a_tenant_sees_the_index_of_their_rows_alone(db, guest, key_type):
    rng = random.Random(5)
    db.execute(f"CREATE TABLE docs (id {key_type} PRIMARY KEY, body text, tenant int)")
    rows = [
        (str(key), random_text(rng) + rng.choice([" runs", " running"]), rng.randrange(3))
        for key in range(1500)
    ]
    db.cursor().executemany("INSERT INTO docs VALUES (%s, %s, %s)", rows)
    db.execute("SELECT pgir.create_index('docs', '{body}')")
    db.execute("DELETE FROM docs WHERE id::int % 11 = 0; UPDATE docs SET tenant = 1 WHERE id = '1'")
    for key in range(30):
        db.execute("UPDATE docs SET body = %s WHERE id = %s", [random_text(rng), str(key * 7)])
    db.execute(f"""CREATE TABLE alone AS SELECT * FROM docs WHERE tenant = 1;
                   ALTER TABLE alone ADD PRIMARY KEY (id);
                   SELECT pgir.create_index('alone', '{{body}}');
                   GRANT SELECT ON alone TO {guest.info.user}""")
    restrict(db, guest, "tenant = 1")

    def compare():
        for query in [random_query(rng) for _ in range(6)]:
            for options in [{}, {"mode": "all"}, {"filter": {"id": {"<": "500"}}, "skip": 1}]:
                assert search(guest, query, **options) == search(guest, query, "alone", **options)
            assert scores(guest, query) == scores(guest, query, "alone")
        key = one(guest, "SELECT min(id) FROM docs")
        others = ["feedback('w9')", f"more_like_this('{key}')", "expand('w9', '{1,2,3,4,5}')"]
        others += [f"search('w1 w9', model => pgir.{model}())" for model in ["tfidf", "dirichlet"]]
        for relation in [*VIEWS, f"explain('w1 w2', '{key}')", f"bm25 WHERE id = '{key}'", *others]:
            theirs, expected = (
                sorted(guest.execute(f"SELECT * FROM {index}.{relation}"))
                for index in ["docs", "alone"]
            )
            assert theirs == expected, relation

    compare()
    with guest.transaction():
        guest.execute("SELECT pg_current_xact_id()")  # as after a write
        compare()


def test_switching_roles_in_one_session_switches_the_view(admin, db, guest):
    make_docs(db, ["cat", "cat dog"])
    restrict(db, guest, "id = current_setting('app.row')::int")
    for row in [1, 2] * 4:
        assert found(admin, "cat") == [1, 2]
        admin.execute(f"SET ROLE {guest.info.user}; SET app.row = {row}")
        assert found(admin, "cat") == [row]
        admin.execute("RESET ROLE")


@pytest.mark.parametrize("folded", [True, False])
def test_inserting_a_hidden_key_does_not_show_its_terms(db, guest, folded):
    db.execute("""CREATE TABLE docs (id int PRIMARY KEY DEFERRABLE INITIALLY DEFERRED, body text);
                  SELECT pgir.create_index('docs', '{body}', analyzer => 'simple');
                  INSERT INTO docs VALUES (1, 'secret plan')""")
    if folded:
        db.execute("SELECT docs.maintain()")
    restrict(db, guest, "body = 'mine'")
    # Called from RETURNING, it looks after the row is written but before its trigger fires.
    guest.execute("""CREATE FUNCTION pg_temp.look() RETURNS text LANGUAGE sql AS $$
        SELECT concat((SELECT string_agg(term, ' ') FROM docs.postings),
                      (SELECT 'secret' FROM docs.documents WHERE length = 2),
                      (SELECT 'secret' FROM docs.search('secret'))) $$""")
    with guest.transaction(force_rollback=True):
        assert one(guest, "INSERT INTO docs VALUES (1, 'mine') RETURNING pg_temp.look()") == ""
        assert one(guest, "SELECT pg_temp.look()") == "mine"


def test_forced_row_security_binds_the_owners_searches_but_not_the_index(db, admin):
    db.execute("""CREATE TABLE docs (id int PRIMARY KEY, body text);
                  INSERT INTO docs VALUES (1, 'cat'), (2, 'cat dog');
                  ALTER TABLE docs ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
                  CREATE POLICY evens ON docs USING (id % 2 = 0);
                  SELECT pgir.create_index('docs', '{body}', analyzer => 'simple')""")
    admin.execute("INSERT INTO docs SELECT n, 'cat bird' FROM generate_series(3, 600) AS n")
    admin.execute("DELETE FROM docs WHERE id > 10")
    assert one(admin, "SELECT pending FROM pgir.indexes") == 0
    assert_healthy(db)
    assert one(db, "SELECT documents FROM docs.stats") == 5
    assert_exact(db, "cat")
    assert_exact(admin, "cat")
    assert one(db, "SELECT relforcerowsecurity FROM pg_class WHERE oid = 'docs'::regclass")


@pytest.mark.parametrize("body", ["sql AS 'SELECT {}'", "plpgsql AS 'BEGIN RETURN {}; END'"])
def test_a_policys_functions_see_the_callers_search_path(db, guest, body):
    make_docs(db, ["cat mine", "cat secret"])
    # Named like one of the index's own views.
    allowed = body.format("$1 IN (SELECT id FROM documents JOIN members USING (id))")
    db.execute(f"""CREATE SCHEMA app; GRANT USAGE ON SCHEMA app TO PUBLIC;
                   SET search_path = app, public;
                   CREATE TABLE documents AS SELECT 1 AS id;
                   CREATE TABLE members (id) AS VALUES (1), (2);
                   GRANT SELECT ON documents, members TO PUBLIC;
                   CREATE FUNCTION allowed(int) RETURNS bool STABLE LANGUAGE {allowed}""")
    restrict(db, guest, "allowed(id)")
    guest.execute("SET search_path = app, public")
    for call in [
        *VIEWS,
        *["positions", "bm25 WHERE id = 1", "search('cat')", "search('cat', filter => '{}')"],
        *["scores('cat', pgir.tfidf())", "explain('cat', 1)", "expand('cat')", "feedback('cat')"],
        *[
            "search('\"cat m*\" OR NOT cot~', mode => 'query')",
            "suggest('cot mine')",
            "complete('c')",
        ],
        *["snippet('cat', 1)", "top_terms()"],
    ]:
        rows = guest.execute(f"SELECT * FROM docs.{call}").fetchall()
        assert rows and "secret" not in repr(rows), call
    assert found(guest, "cat secret") == [1]


def test_folding_never_reads_the_users_table(db, admin, guest):
    make_docs(db, [])
    db.execute("""ALTER TABLE docs ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
                  CREATE POLICY everyone ON docs USING (true)""")
    admin.execute("SET row_security = off; INSERT INTO docs SELECT generate_series(1, 600), 'a'")
    admin.execute(f"ALTER TABLE docs OWNER TO {guest.info.user}")
    guest.execute("DELETE FROM docs WHERE id > 3")
    assert one(admin, "SELECT pending FROM pgir.indexes") == 0
    assert_exact(guest, "a")


def test_a_role_that_reads_all_data_is_still_bound_by_policies(db, admin, guest):
    make_docs(db, ["cat mine", "cat secret"])
    db.execute("INSERT INTO docs VALUES (-7777, 'logged secret')")
    restrict(db, guest, "id = 1")
    admin.execute(f"GRANT pg_read_all_data, pg_write_all_data TO {guest.info.user}")
    seen = repr(everything_readable(db, guest))
    for hidden in ["secret", "-7777", str(one(db, in_store(db, "TABLE docs._secret")))]:
        assert hidden not in seen
    assert found(guest, "cat secret") == [1]
    with pytest.raises(InsufficientPrivilege):
        guest.execute(in_store(db, "INSERT INTO docs._secret VALUES (1); DELETE FROM docs._secret"))


def test_synonyms_are_for_those_who_may_search(db, guest):
    make_docs(db, ["merger"])
    db.execute("""SELECT pgir.set_synonyms('docs', '[["bluebird", "merger"]]')""")
    assert everything_readable(db, guest) == []
    for call in ["docs._synonyms()", "pgir.synonyms('docs')"]:
        with pytest.raises(InsufficientPrivilege):
            guest.execute(f"SELECT {call}")
    assert "bluebird" not in one(guest, "SELECT pg_get_functiondef('docs._synonyms'::regproc)")

    db.execute(f"GRANT SELECT ON docs TO {guest.info.user}")
    with guest.transaction():
        guest.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        db.execute("""SELECT pgir.set_synonyms('docs', '[["robin", "merger"]]')""")
        with pytest.raises(psycopg.errors.SerializationFailure), guest.transaction():
            found(guest, "robin")
    assert found(guest, "robin") == [1]


def test_a_reader_has_no_say_in_the_code_that_runs_as_the_owner(db):
    """PL/pgSQL keeps the types that it found at a session's first call, even temporary ones."""
    make_docs(db, [])
    functions = db.execute("""
        SELECT proname, prosecdef, pronargs > 0 OR prorettype = 'trigger'::regtype,
               coalesce(proconfig::text, ''),
               coalesce(pg_get_function_sqlbody(oid), prosrc)
        FROM pg_proc
        WHERE pronamespace::regnamespace::text IN ('pgir', (SELECT store FROM pgir.indexes))
        """).fetchall()
    reached = {name for name, is_definer, *_ in functions if is_definer}
    for _ in range(20):
        bodies = " ".join(body for name, *_, body in functions if name in reached)
        reached |= set(re.findall(r"\b(_\w+)\(", bodies))

    is_safe = r"\w+[.]|(int|bigint|boolean|numeric|double precision)\b"
    unsafe = []
    for name, is_definer, takes_rows, settings, body in functions:
        if name in reached and "search_path" not in settings and "DECLARE" in body:
            declared = re.sub("--.*", "", body.split("DECLARE")[1].split("BEGIN")[0])
            types = re.findall(r"(?:^|;)\s*\w+ (?:CONSTANT )?([^;]+)", declared)
            unsafe += [(name, type.split()[0]) for type in types if not re.match(is_safe, type)]
        if is_definer and "search_path" not in settings:
            unsafe.append((name, "search_path"))
        # A plan that is made for its arguments shows them to a session that prints plans.
        if is_definer and takes_rows and not re.search("generic|print", settings):
            unsafe.append((name, "plans"))
    assert not unsafe, str(unsafe)
