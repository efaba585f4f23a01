"""Upgrading what the released versions stored."""

import random
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from corpora import (
    assert_exact,
    assert_healthy,
    found,
    make_docs,
    one,
    random_text,
    replace_the_template,
)
from lifecycle.traffic import traffic, until

import pgir
from pgir.install import core_statements, run_statements, script

from_each_release = pytest.mark.parametrize("release", ["0001", "0002"])
from_the_first_release = pytest.mark.parametrize("release", ["0001"])

APPLICATION = """
    CREATE TABLE notes (id text PRIMARY KEY, title text, body text, tenant name, v vector(2));
    INSERT INTO notes VALUES ('a', 'Cats', 'the moggy sleeps', '{tenant}', '[1,0]'),
                             ('b', 'Dogs', 'a secret cat', 'other', '[0,1]');
    SELECT pgir.create_analyzer('pets', synonyms => '[["cat", "moggy"]]');
    SELECT pgir.create_index('notes', '{{title,body}}', analyzer => 'pets', weights => '{{3,1}}');
    SELECT pgir.attach_vectors('notes', 'v'), pgir.set_embedding_model('notes', 'toy');
    ALTER TABLE notes ENABLE ROW LEVEL SECURITY;
    CREATE POLICY theirs ON notes USING (tenant = current_user);
    INSERT INTO notes VALUES ('c', 'Birds', 'fear the cat', '{tenant}', '[1,1]');
    CREATE VIEW common AS SELECT term FROM notes.terms WHERE df = 3;
    GRANT SELECT ON notes TO {tenant};
    GRANT EXECUTE ON FUNCTION notes.maintain TO {tenant};
    REVOKE EXECUTE ON FUNCTION notes.complete, pgir.create_index FROM PUBLIC;
"""
CALLERS = """
    CREATE OR REPLACE VIEW cats WITH (security_invoker) AS
        SELECT id FROM notes.search('cat', 5, pgir.bm25(1.2, b => 0.5));
    CREATE OR REPLACE VIEW both_ways AS
        SELECT id FROM notes.hybrid('sleeps', '[1,0]'::vector, k => 1);
    CREATE OR REPLACE FUNCTION best(query text) RETURNS text
        RETURN (SELECT id FROM notes.search(query, 1));
    GRANT SELECT ON cats TO {tenant};
"""
CALLS_SINCE_0002 = [
    *["search('w1 w2 w', mode => 'instant')", "search('\"w1 w2\" -w3 w17x', mode => 'web')"],
    *["search('w1', boost => 'id', collapse => 'body')", "count('w1')", "facets('w1', '{id}')"],
    *['keys(\'{"id": {"<": 5}}\')', "explain('w1 w', 2, mode => 'instant')", "field_postings"],
    *["snippet('w1 w', 2, mode => 'instant')", "search_terms('{w1,w2}')", "expand('w9')"],
]


def make_application(connect, dsn, tenant):
    admin = connect(dsn, "admin")
    if not one(admin, "SELECT EXISTS (SELECT FROM pg_available_extensions WHERE name = 'vector')"):
        pytest.skip("the server has no pgvector")
    admin.execute("CREATE EXTENSION vector")
    connect(dsn).execute((APPLICATION + CALLERS).format(tenant=tenant))


def check_application(db, tenant):
    assert db.execute("TABLE cats").fetchall()[0] == ("a",)
    assert tenant.execute("TABLE cats").fetchall() == [("a",), ("c",)]
    assert db.execute("TABLE both_ways").fetchall() == [("a",)]
    assert db.execute("TABLE common").fetchall() == [("cat",)]
    assert one(db, "SELECT best('dog')") == "b"
    assert found(tenant, "secret", index="notes") == []
    with db.transaction(force_rollback=True):
        assert one(db, "UPDATE notes SET body = 'moggy parrots' WHERE id = 'b' RETURNING v") is None
        assert found(db, "parrot", index="notes") == ["b"]
        assert_healthy(db, "notes")


def schema_of(pg_bin, dsn):
    """The lines of a dump, less its random key, its store's number and the user's analyzer."""
    dump = subprocess.check_output([pg_bin / "pg_dump", "--schema-only", dsn], encoding="utf-8")
    lines = re.sub(r"(pgir_[0-9a-f]+_)[12]", r"\1", dump).splitlines()
    return Counter(line for line in lines if "restrict " not in line[:12] and "moggi" not in line)


@pytest.mark.parametrize(("release", "route"), [("0001", "transaction"), ("0002", "psql")])
def test_everything_survives_and_equals_a_fresh_install(
    released, dsn, connect, make_role, pg_bin, route
):
    role, role_dsn = make_role()
    make_application(connect, released, role)
    db, tenant = connect(released), connect(released, role_dsn)
    assert one(db, "SELECT pending FROM pgir.indexes") == 1
    check_application(db, tenant)

    if route == "psql":
        with db.transaction():
            run_statements(db, core_statements())
        check_application(db, tenant)  # as after an interruption
        psql = [pg_bin / "psql", "--no-psqlrc", released]
        result = subprocess.run(psql, input=script(), capture_output=True, encoding="utf-8")
        assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    else:
        with db.transaction():
            pgir.install(db)

    check_application(db, tenant)
    with db.transaction(force_rollback=True):
        db.execute("ALTER TABLE notes ADD chance float DEFAULT random()")
    db.execute(CALLERS.format(tenant=role))  # which lets the forwarders go
    pgir.install(db)
    make_application(connect, dsn, role)
    assert schema_of(pg_bin, released) == schema_of(pg_bin, dsn)


def test_all_that_the_second_release_added_survives(released, connect, make_role):
    role, role_dsn = make_role()
    db, tenant = connect(released), connect(released, role_dsn)
    db.execute(f"""
        CREATE TABLE docs (shop int, code text, tags text[], price numeric, body text,
                           loud text GENERATED ALWAYS AS (upper(code)) STORED,
                           PRIMARY KEY (shop, code)) PARTITION BY LIST (shop);
        CREATE TABLE first PARTITION OF docs FOR VALUES IN (1);
        CREATE TABLE rest PARTITION OF docs DEFAULT;
        INSERT INTO docs VALUES (1, 'a', '{{x,y}}', 9.5, 'a television on the wall'),
                                (2, 'b', '{{y}}', 20, 'the wall of fame');
        ALTER TABLE docs ENABLE ROW LEVEL SECURITY;
        CREATE POLICY one_shop ON docs USING (shop = 1);
        GRANT SELECT ON docs TO {role};
        SELECT pgir.create_index('docs', '{{body,loud}}', attributes => '{{tags,price}}',
                                 phrases => true);
        SELECT pgir.set_synonyms('docs', '[["tv", "television"]]');
        INSERT INTO docs VALUES (1, 'c', NULL, 3, 'a tv stand');
        CREATE VIEW listed AS SELECT name, fields, attributes, phrases, problem FROM pgir.indexes;
        CREATE VIEW walls AS SELECT code FROM docs.search('wall'), docs.split_key(id)""")
    calls = [
        *["search('tv')", "search('\"on the wall\"', mode => 'query')", "facets(NULL, '{tags}')"],
        *['keys(\'{"price": {"<": 10}}\')', "stats", "postings", "complete('tel')"],
    ]

    def answers():
        asked = [(each, f"SELECT * FROM docs.{call}") for each in (db, tenant) for call in calls]
        asked += [(db, "TABLE listed"), (db, "TABLE walls"), (db, "SELECT pgir.synonyms('docs')")]
        return [sorted(each.execute(sql), key=str) for each, sql in asked]

    before = answers()
    with db.transaction():
        run_statements(db, core_statements())
    assert answers() == before
    db.execute("""CREATE TABLE third PARTITION OF docs FOR VALUES IN (3);
                  INSERT INTO docs VALUES (3, 'd', NULL, 1, 'wall')""")
    db.execute("TRUNCATE third; SELECT docs.maintain()")
    assert pgir.install(db) == []
    assert answers() == before
    assert_healthy(db)
    left = """SELECT count(*) FROM pg_description WHERE description = 'Obsolete'
              UNION SELECT count(*) FROM pg_trigger WHERE tgname ^@ 'indexed_by'
              UNION SELECT count(*) FROM pg_statistic_ext"""
    assert db.execute(left).fetchall() == [(0,)]


@from_each_release
def test_loaded_tables_and_evaluation_runs_survive(released, connect, run_release):
    assert run_release(released, "load", "articles", "examples/articles").returncode == 0
    folder = "examples/articles"
    evaluation = ["eval", "articles", "--queries", folder, "--qrels", folder, "-m", "nDCG@10"]
    assert run_release(released, *evaluation).returncode == 0
    db = connect(released)
    stored = f"SELECT * FROM pgir_eval_{db.info.user}.measurements ORDER BY query_id"
    before = db.execute(stored).fetchall()

    with pgir.connect(released) as client:
        client.load("more", ["cat"])  # upgrades
        assert db.execute("SELECT DISTINCT format FROM pgir.indexes").fetchall() == [("0003",)]
        assert client.index("articles").search("scurvy")[0].id in ("5", 5)
        assert len(client.runs.list()) == 1
        assert db.execute(stored).fetchall() == before != []
        assert client.drop("articles")
    refused = run_release(released, "load", "articles", folder)
    assert refused.returncode != 0 and "newer than this client" in refused.stderr


@from_the_first_release
def test_more_indexes_than_one_session_takes(released, connect, monkeypatch):
    db = connect(released)
    for number in range(3):
        make_docs(db, ["a"], name=f"docs{number}")
    monkeypatch.setattr(sys.modules["pgir.install"], "INDEXES_PER_SESSION", 1)
    assert pgir.install(db) == []
    assert db.execute("SELECT format FROM pgir.indexes").fetchall() == [("0003",)] * 3


@from_each_release
def test_an_index_of_the_old_format_works_until_its_turn(released, connect, release):
    db = connect(released)
    rng = random.Random(1)
    odd = ["Wi-Fi C++ 1.2.3 loadUserProfile inter\u00adnational", "the who", "Café 東京 ปลา"]
    make_docs(db, [random_text(rng) for _ in range(300)])
    make_docs(db, odd * 20, analyzer="english", name="odd")
    calls = [
        *["stats", "documents", "terms", "postings", "positions", "bm25"],
        *["search('w1 w7')", "search('w1 w7', mode => 'all', filter => '{\"id\": {\">\": 9}}')"],
        *[f"search('w1 w7', model => pgir.model('{m}'))" for m in ["tfidf", "dirichlet", "bim"]],
        *["search('\"w1 w2\" OR w19* OR w77~', mode => 'query')", "scores('w3')", "matches('w3')"],
        *["explain('w1', 2)", "feedback('w9')", "more_like_this(2)", "top_terms()"],
        *["suggest('w1x')", "complete('w1')", "snippet('w1', 2)"],
        *(CALLS_SINCE_0002 if release >= "0002" else []),
    ]

    def answers():
        return {call: sorted(db.execute(f"SELECT * FROM docs.{call}")) for call in calls}

    before = answers()
    with db.transaction():
        run_statements(db, core_statements())
    changed_types = "SELECT typname FROM pg_type WHERE typname ~ '^_former_' AND typtype = 'c'"
    assert len(db.execute(changed_types).fetchall()) <= 1  # _index_definition, which no store names
    assert answers() == before
    db.execute(
        "UPDATE docs SET body = body || ' w3' WHERE id % 3 = 0; DELETE FROM docs WHERE id = 1"
    )
    db.execute("DELETE FROM odd WHERE id > 3; SELECT odd.maintain()")
    assert_exact(db, "w3 w5")
    assert_healthy(db)
    assert_healthy(db, "odd")
    assert found(db, "cafe", index="odd") == [3]


@pytest.mark.parametrize("release", ["0002"])
def test_old_attributes_and_phrases_work_until_their_turn(released, connect):
    db = connect(released)
    db.execute("""
        CREATE TABLE docs AS
        SELECT id, id % 5 - 2 AS shelf, date '2020-01-01' + id % 7 AS day, id % 2 = 0 AS is_new,
               (id % 9 / 4.0)::numeric(4, 2) AS price, ARRAY['t' || id % 3, 't' || id % 4] AS tags,
               jsonb_build_object('size', id % 3) AS details,
               (ARRAY['the Wi-Fi of cafés', 'C++ on the wall!', 'wall of fame', '東京 wall'])
               [1 + id % 4] || repeat(' brick', id % 6) AS body
        FROM generate_series(1, 600) AS id;
        ALTER TABLE docs ADD PRIMARY KEY (id);
        SELECT pgir.create_index('docs', '{body}', phrases => true,
                                 attributes => '{shelf,day,is_new,price,tags,details.size}');
        UPDATE docs SET body = body || ' mortar' WHERE id < 20""")
    filters = [
        *['{"shelf": -1}', '{"shelf": {">": -2}}', '{"day": {"<=": "2020-01-03"}}'],
        *['{"not": {"is_new": true}}', '{"price": {"<": 1}}', '{"tags": {"contains": ["t1"]}}'],
        *['{"details.size": 2}', '{"or": [{"shelf": 0}, {"id": {"<": 50}}]}'],
    ]
    texts = ["wall brick", '"on the wall" -mortar', "wi-fi cafe", "c++", "東京", "mortra bri"]
    calls = [
        *[f"search('wall brick', 20, filter => '{each}')" for each in filters],
        *[f"count('brick', filter => '{each}')" for each in filters],
        *[
            f"search('{t}', mode => '{m}')"
            for t in texts
            for m in ["all", "query", "web", "instant"]
        ],
        "facets('wall', '{shelf,day,is_new,price,tags,details.size}')",
        "search('wall', boost => 'price', collapse => 'details.size')",
        *["terms", "top_terms()", "complete('wall o')", "suggest('mortra')"],
    ]

    def answers():
        return {call: sorted(db.execute(f"SELECT * FROM docs.{call}"), key=str) for call in calls}

    before = answers()
    with db.transaction():
        run_statements(db, core_statements())
    assert answers() == before


@from_each_release
def test_upgrades_beside_traffic_disturb_nobody(released, connect):
    db = connect(released)
    rng = random.Random(2)
    make_docs(db, [random_text(rng) for _ in range(300)])
    with traffic(released), ThreadPoolExecutor() as pool:
        list(pool.map(pgir.install, [connect(released), connect(released)]))
        replace_the_template(db)
        db.execute("COMMENT ON TABLE pgir.alembic_version IS 'some other SQL'")
        pgir.install(db)
    assert one(db, "SELECT format FROM pgir.indexes") == "0003"
    assert_exact(db, "w1 w5")
    assert_healthy(db)


@from_the_first_release
def test_an_interrupted_upgrade_goes_on_where_it_stopped(released, connect):
    db, installer, reader = connect(released), connect(released), connect(released)
    make_docs(db, ["a b", "b"])
    with ThreadPoolExecutor() as pool, reader.transaction():
        reader.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT")
        upgrade = pool.submit(pgir.install, installer)
        until(db, "SELECT to_regclass('pgir.progress') IS NOT NULL")
        until(db, "SELECT phase LIKE 'waiting%%' FROM pgir.progress")
        installer.cancel_safe()
        with pytest.raises(pgir.Error, match="cancel"):
            upgrade.result()
        assert found(reader, "a") == [1]
    db.execute("INSERT INTO docs VALUES (3, 'a a')")
    with pgir.connect(released) as client:
        client.load("more", ["cat"])
    assert db.execute("SELECT DISTINCT format FROM pgir.indexes").fetchall() == [("0003",)]
    assert_exact(db, "a b")


@from_the_first_release
def test_forwarders_stay_for_as_long_as_something_calls_them(released, connect, make_role):
    role, role_dsn = make_role()
    db, guest = connect(released), connect(released, role_dsn)
    make_docs(db, ["a b", "b"])
    db.execute(f"""CREATE MATERIALIZED VIEW kept AS
                       SELECT id FROM docs.search('a', model => pgir.bm25(b => 0));
                   GRANT SELECT ON docs TO {role}; GRANT CREATE ON SCHEMA public TO {role}""")
    guest.execute("CREATE VIEW theirs AS SELECT id FROM docs.search('a')")
    pgir.install(db)
    db.execute("CALL pgir.alter_index('docs')")
    db.execute("INSERT INTO docs VALUES (3, 'a a'); REFRESH MATERIALIZED VIEW kept")
    assert db.execute("TABLE kept").fetchall() == [(3,), (1,)]
    assert guest.execute("TABLE theirs").fetchall() == [(3,), (1,)]

    db.execute("DROP MATERIALIZED VIEW kept")
    guest.execute("CREATE OR REPLACE VIEW theirs AS SELECT id FROM docs.search('a')")
    pgir.install(guest)
    pgir.install(db)
    assert one(db, "SELECT count(*) FROM pg_proc WHERE proname ^@ '_former_'") == 0
    assert guest.execute("TABLE theirs").fetchall() == [(3,), (1,)]


def test_other_roles_indexes_are_upgraded_as_theirs_or_reported(
    released, connect, make_role, pg_bin
):
    role, role_dsn = make_role()
    db, guest = connect(released), connect(released, role_dsn)
    may_create = f"CREATE ON DATABASE {db.info.dbname}"
    db.execute(f"GRANT {may_create} TO {role}; GRANT CREATE ON SCHEMA public TO {role}")
    make_docs(guest, ["a"])
    db.execute(f"REVOKE {may_create} FROM {role}")
    with pytest.warns(match="index docs was not upgraded: permission denied for database"):
        assert pgir.install(db) == ["docs"]
    command = [sys.executable, "-m", "pgir", "--dsn", released, "install"]
    failed = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert failed.returncode == 1 and "not upgraded: docs" in failed.stderr
    psql = [pg_bin / "psql", "--no-psqlrc", released]
    assert subprocess.run(psql, input=script().encode(), capture_output=True).returncode == 3
    assert found(guest, "a") == [1]

    db.execute(f"GRANT {may_create} TO {role}")
    pgir.install(db)
    owners = """SELECT array_agg(DISTINCT proowner::regrole::text) FROM pg_proc, pgir.indexes
                WHERE pronamespace::regnamespace::text IN (name, store) AND format = '0003'"""
    assert one(db, owners) == [role]
    assert found(guest, "a") == [1]


@from_the_first_release
def test_an_index_whose_table_changed_hands_is_moved_by_an_administrator(
    released, connect, make_role
):
    role, role_dsn = make_role()
    db, admin = connect(released), connect(released, "admin")
    make_docs(db, ["a"])
    admin.execute(f"ALTER TABLE docs OWNER TO {role}")
    with pytest.warns(match="Its table has a new owner"):
        pgir.install(db)
    admin.execute("CALL pgir.alter_index('docs')")
    heir = connect(released, role_dsn)
    assert found(heir, "a") == [1]
    assert_healthy(heir)


def test_a_rebuild_that_fails_leaves_the_old_index_as_it_was(released, connect):
    db = connect(released)
    make_docs(db, ["a"])
    with db.transaction():
        run_statements(db, core_statements())
    db.execute("""CREATE OR REPLACE FUNCTION pgir._fill_store(store name, has_new_text boolean)
                  RETURNS void LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$""")
    with pytest.warns(match="not upgraded: disk_full"):
        pgir.install(db)
    assert db.execute("TABLE pgir.progress").fetchall() == []
    assert found(db, "a") == [1]


@from_the_first_release
def test_a_superusers_upgrade_leaves_pgir_to_its_installer(released, connect):
    db = connect(released)
    make_docs(db, ["a"])
    pgir.install(connect(released, "admin"))
    others = """SELECT count(*) FROM pg_proc WHERE proowner::regrole::text <> current_user
                AND pronamespace::regnamespace::text ~ '^(pgir$|pgir_.*_|docs)'"""
    assert one(db, others) == 0


@from_the_first_release
def test_what_the_first_release_left_of_a_dropped_table_can_be_dropped(released, connect):
    db = connect(released)
    make_docs(db, ["a"])
    db.execute("DROP TABLE docs CASCADE")
    pgir.install(db)
    make_docs(db, ["b"])
    assert found(db, "a b") == [1]


def test_an_install_with_nothing_to_do_waits_for_nobody(db, dsn, connect):
    make_docs(db, ["a"])
    busy = connect(dsn)
    db.execute("SET lock_timeout = '5s'")
    with busy.transaction():
        busy.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        busy.execute("SELECT FROM docs.terms, pgir.indexes; INSERT INTO docs VALUES (2, 'b')")
        pgir.install(db)
        with db.transaction():
            pgir.install(db)
            assert one(db, "SELECT pg_current_xact_id_if_assigned()") is None


def test_an_older_package_leaves_newer_functions_alone(db, dsn):
    newer = "pgir 99.0.1, format 0003, SQL checksum 0"
    db.execute(f"COMMENT ON TABLE pgir.alembic_version IS '{newer}'")
    with pgir.connect(dsn) as client:
        assert client.load("notes", ["cat"]).matches("cat") == [1]
        with pytest.raises(pgir.DatabaseError, match="pgir 99.0.1, newer than this client"):
            client.install()
    assert one(db, "SELECT obj_description('pgir.alembic_version'::regclass)") == newer


def test_first_loads_take_turns(make_database):
    dsn = make_database(install=False)

    def load(name):
        with pgir.connect(dsn) as client:
            return client.load(name, ["cat"]).matches("cat")

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(load, "abcd")) == [[1]] * 4
    with psycopg.connect(dsn) as db:
        assert one(db, "SELECT count(*) FROM pgir.indexes") == 4


@from_the_first_release
def test_models_that_were_stored_in_a_table_rank_as_before(released, connect):
    db = connect(released)
    make_docs(db, ["a a b", "a b b", "b c"])
    db.execute("""CREATE TABLE models AS SELECT * FROM (
        VALUES (pgir.bm25(b => 0.3)), (pgir.model('tfidf')), (pgir.model('dirichlet'))
    ) AS stored (model)""")
    ranked = """SELECT (model).name, id, round(score::numeric, 9)
                FROM models, docs.search('a a b', model => model) ORDER BY 1, rank"""
    before = db.execute(ranked).fetchall()
    pgir.install(db)
    assert db.execute(ranked).fetchall() == before and len(before) == 9


@from_each_release
def test_public_functions_change_only_at_the_end(released, connect):
    """Forwarders count on it, and so do callers who give arguments by their places."""
    db = connect(released)
    make_docs(db, ["a"])
    signatures = """
        SELECT oid::regproc::text,
               array_agg(name ORDER BY n) FILTER (WHERE mode <> 'i' IS NOT TRUE),
               coalesce(array_agg(name ORDER BY n) FILTER (WHERE mode <> 'i'), '{}')
        FROM pg_proc, unnest(proargnames, proargmodes) WITH ORDINALITY AS listed (name, mode, n)
        WHERE pronamespace IN ('pgir'::regnamespace, 'docs'::regnamespace)
          AND prokind = 'f' AND NOT proname ^@ '_' AND pronargs > 0 GROUP BY oid"""
    before = db.execute(signatures).fetchall()
    pgir.install(db)
    after = {name: (arguments, columns) for name, arguments, columns in db.execute(signatures)}
    kept = [old for old in before if old[0] != "pgir.parse_system"]
    assert len(kept) > 20
    for name, arguments, columns in kept:
        arguments = [each for each in arguments if each != "phrases"]
        assert after[name][0][: len(arguments)] == arguments, name
        assert after[name][1][: len(columns)] == columns, name


def test_a_rebuild_that_the_last_release_left_unfinished_is_given_up(released, connect):
    db, builder, reader = connect(released), connect(released), connect(released)
    make_docs(db, ["the cats", "a dog"])
    with ThreadPoolExecutor() as pool, reader.transaction():
        reader.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT")
        build = pool.submit(builder.execute, "CALL pgir.alter_index('docs', analyzer => 'english')")
        until(db, "SELECT phase LIKE 'waiting%%' FROM pgir.progress")
        builder.cancel_safe()
        with pytest.raises(psycopg.errors.QueryCanceled):
            build.result()
    assert pgir.install(db) == []
    assert db.execute("SELECT format, analyzer FROM pgir.indexes").fetchone() == ("0003", "simple")
    assert db.execute("TABLE pgir.progress").fetchall() == []
    assert_exact(db, "the dog")


@from_each_release
def test_no_function_that_an_old_index_calls_by_name_is_set_aside(released, connect):
    """A private function or type that changes its signature must take a new name."""
    db = connect(released)
    make_docs(db, ["a"])
    with db.transaction():
        run_statements(db, core_statements())
    old_code = """SELECT string_agg(prosrc, ' ') FROM pg_proc, pgir.indexes
                  WHERE pronamespace = store::regnamespace"""
    obsolete = """SELECT proname, pg_get_functiondef(oid) FROM pg_proc
                  WHERE obj_description(oid, 'pg_proc') = 'Obsolete' AND prokind = 'f'"""
    called = set(re.findall(r"\b_\w+", one(db, old_code)))
    kept = [(name, re.findall(r"\b_\w+", code)) for name, code in db.execute(obsolete)]
    for _ in kept:
        called.update(*(calls for name, calls in kept if name in called))
    set_aside = "SELECT substring(proname FROM '^_former_[0-9]+_(_.*)') FROM pg_proc"
    assert len(called) > 100
    assert called & {name for (name,) in db.execute(set_aside)} == set()
