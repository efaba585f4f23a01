"""Own labs, grading, and a class on one server."""

import csv
import io
import re
import secrets

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

import pgir
from pgir import labs
from pgir.labs.checking import answer_key, judge


def everything(cluster):
    query = "SELECT datname FROM pg_database UNION ALL SELECT rolname FROM pg_roles ORDER BY 1"
    return cluster.execute(query).fetchall()


def test_a_lab_without_its_solution_checks_only_stated_rows(dsn, example, tmp_path):
    (example.folder / "solution.sql").unlink()
    answer = tmp_path / "answer.sql"
    for rows, passes in [("terms", False), ("terms WHERE cf = 1", True)]:
        answer.write_text(f"CREATE VIEW hapaxes AS SELECT term FROM {rows}")
        assert labs.check(dsn, example, answer).passed == passes


def test_a_published_lab_checks_in_full_without_its_solution(dsn, tmp_path):
    own = labs.new(tmp_path / "codes", like=labs.find(7))
    (own.folder / "solution.sql.bak").write_text("secret")
    # A check that states no rows, with a column of JSON.
    (own.folder / "checks.sql").write_text(
        "-- forbid: to_hex\n-- task: gaps\nSELECT term, json_build_object('gap', gap) FROM gaps"
    )
    published = labs.publish(dsn, own, tmp_path / "out")
    assert not list(published.folder.glob("solution*"))
    assert (published.schema, published.forbidden()) == (own.schema, ["to_hex"])
    answer, right = tmp_path / "answer.sql", own.read("solution.sql")
    for script, passes in [(right, True), (right.replace("lag(id, 1, 0)", "lag(id)"), False)]:
        answer.write_text(script)
        assert labs.check(dsn, published, answer).passed == passes
    with pytest.raises(pgir.InputError, match="File exists"):
        labs.publish(dsn, own, tmp_path / "out")


def test_check_and_grade_agree(dsn, db, admin, admin_dsn, cluster, example, tmp_path):
    labs.start(dsn, example, tmp_path / "work")
    db.execute("""
        CREATE TABLE ones AS SELECT 1 AS n; CREATE TABLE notes (); CREATE SCHEMA terms;
        CREATE FUNCTION one() RETURNS int RETURN 1""")
    view = "CREATE VIEW hapaxes AS SELECT term FROM terms WHERE terms.cf = "
    submissions = {
        "module": (view + "pgir_modules.levenshtein('a', 'b')", False),
        "started": (view + "(SELECT min(id) FROM lab_rare_words.docs)", False),
        "psql_table": (view + "(SELECT n FROM ones)", False),
        "psql_function": (view + '"public".ONE()', False),
        "psql_bare_function": (view + "one()", False),
        "same_names": (view + "(WITH notes AS (SELECT 1) TABLE notes) -- not one()", True),
        "own_function": ("CREATE FUNCTION one() RETURNS int RETURN 1;" + view + "one()", True),
        "own_schema": ("CREATE SCHEMA mine; CREATE TEMP TABLE mine ();" + view + "1", True),
        "public_pgir": (view + "(SELECT count(*) FROM pgir.tokenize('a', 'simple'))", True),
        "superuser": (view + "1 AND EXISTS (TABLE pg_authid)", False),
    }
    folder = tmp_path / "submissions"
    folder.mkdir()
    before, key = everything(cluster), answer_key(dsn, example)
    for name, (script, passes) in submissions.items():
        (folder / f"{name}.sql").write_text(script)
        for login in [dsn, make_conninfo(admin_dsn, dbname=admin.info.dbname)]:
            assert judge(login, key, script, name, 30).passed == passes, name
    assert everything(cluster) == before
    marks = {mark.student: mark.score for mark in labs.grade(admin_dsn, example, folder)}
    assert marks == {name: passes for name, (_, passes) in submissions.items()}


def test_the_engine_cannot_do_lab_13_for_the_student(dsn, tmp_path):
    lab, answer = labs.find(13), tmp_path / "answer.sql"
    labs.start(dsn, lab, tmp_path)
    assert labs.run(dsn, lab, answer, "SELECT * FROM search('high tide')")[0].rows
    for prelude, scores, cause in [
        ("", "scores", "does not exist"),
        ("", "lab13_docs.scores", "line 3: an answer to this lab may not use lab13_docs.scores"),
        ("SELECT pgir.create_index('docs', '{body}');", "docs.scores", "use pgir.create_index"),
    ]:
        answer.write_text(f"""{prelude}
            CREATE FUNCTION bm25_scores(query text, k1 float8, b float8) RETURNS SETOF record
            LANGUAGE sql AS $$ SELECT * FROM {scores}(query, pgir.bm25(k1, b)) $$""")
        assert cause in labs.check(dsn, lab, answer).error


def test_identical_submissions_are_flagged(admin_dsn, example, tmp_path):
    right, folder = example.read("solution.sql"), tmp_path / "submissions"
    folder.mkdir()
    for name, script in {
        "ann": right,
        "bob": "-- Bob's own work\r\n" + right.lower().replace(" ", " /* */\t"),
        "cy": "CREATE VIEW hapaxes AS SELECT term FROM terms WHERE cf = 1",
        "di": "",
        "ed": "-- nothing yet",
    }.items():
        (folder / f"{name}.sql").write_text(script)
    rows = csv.DictReader(io.StringIO(labs.write_marks(labs.grade(admin_dsn, example, folder))))
    assert [(row["score"], row["identical_to"]) for row in rows] == [
        ("1", "bob"),
        ("1", "ann"),
        ("1", ""),
        ("0", ""),
        ("0", ""),
    ]


def test_a_fault_in_the_lab_is_not_blamed_on_the_student(dsn, example):
    for checks, cause in [
        ("SELECT 1", "no line"),
        ("-- task: a\n-- expect: 3\nSELECT 3", "not JSON rows"),
        ("-- task: a\n-- expect: [[3]]\nSELECT 4", "not what is stated"),
        ("-- task: a\nSELECT 1 / 0", "the solution fails"),
    ]:
        (example.folder / "checks.sql").write_text(checks)
        with pytest.raises(pgir.InputError, match=cause):
            labs.check(dsn, example, example.folder / "starter.sql")


def test_no_submission_escapes_or_stops_the_grading(admin_dsn, cluster, example, tmp_path):
    right = example.read("solution.sql")
    view = "CREATE VIEW hapaxes (term) AS "
    sees_only_itself = """DO $$ BEGIN
        ASSERT (SELECT count(*) FROM pg_class WHERE relname IN ('hapaxes', 'work')) = 1;
        ASSERT (SELECT count(*) FROM pg_stat_activity WHERE query !~ '^<insufficient') = 1;
        END $$"""
    endless = """SET statement_timeout = 0;
        DO $$ BEGIN LOOP BEGIN PERFORM pg_sleep(9);
        EXCEPTION WHEN query_canceled OR OTHERS THEN NULL; END; END LOOP; END $$"""
    submissions = {
        "a_right": (right + "CREATE SCHEMA kept; CREATE VIEW kept.work AS SELECT", 1, ""),
        "b_looks": (right + sees_only_itself, 1, ""),
        "commits": (right + "COMMIT", 1, "transaction commands"),
        "encoding": ("SET client_encoding = 'EUC_TW';" + view + "SELECT 'x'", 0, ""),
        "endless": (endless, 0, "time limit"),
        "floods": (view + "SELECT generate_series(1, 1000000000)", 0, "more than 10,000 rows"),
        "long": (view + "SELECT repeat('x', 1000000)", 0, "10,000 characters"),
        "nested": (view + "SELECT (repeat('[', 900) || repeat(']', 900))::json", 0, ""),
        "quits": ("SELECT pg_terminate_backend(pg_backend_pid())", 0, "terminating"),
        "reads": (f"SELECT pg_read_file('{example.folder}/solution.sql')", 0, "permission denied"),
        "rises": ("RESET SESSION AUTHORIZATION; TABLE pg_authid", 0, "permission denied"),
        "=1+1": ("SELECT '\xe9'\0", 0, "not UTF-8"),
        "z_right": (right, 1, ""),
    }
    folder = tmp_path / "submissions"
    (folder / "nested_folder").mkdir(parents=True)
    (folder / "nested_folder" / "answer.sql").write_text(right)
    (folder / "link.sql").symlink_to(example.folder / "solution.sql")
    for name, (text, _, _) in submissions.items():
        (folder / f"{name}.sql").write_text(text)
    submissions |= {"link": ("", 0, "is a link"), "nested_folder": ("", 1, "")}
    submissions |= {"renamed": ("", 1, "graded Lab 1.SQL"), "unclear": ("", 0, "has a.sql, b.sql")}
    for file in ["renamed/work/Lab 1.SQL", "unclear/a.sql", "unclear/b.sql"]:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_text(right)

    before = everything(cluster)
    marks = labs.grade(admin_dsn, example, folder, seconds=2)
    assert everything(cluster) == before
    rows = {row["student"]: row for row in csv.DictReader(io.StringIO(labs.write_marks(marks)))}
    rows["=1+1"] = rows.pop("'=1+1")
    assert {name: int(row["score"]) for name, row in rows.items()} == {
        name: score for name, (_, score, _) in submissions.items()
    }
    assert all(note in rows[name]["note"] for name, (_, _, note) in submissions.items())


@pytest.fixture
def three_tasks(dsn, example):
    """marks(script): the tasks that pass, and the errors. Task c needs a, and b is on its own."""
    (example.folder / "checks.sql").write_text(
        "".join(f"-- task: {name}\nSELECT {name}();\n" for name in "abc")
    )
    (example.folder / "solution.sql").write_text("".join(TASKS.values()))
    key = answer_key(dsn, example)

    def marks(**changed):
        report = judge(dsn, key, "".join((TASKS | changed).values()), "answer.sql", 1)
        return "".join(task.task for task in report.tasks if task.passed), report.error

    return marks


TASKS = {
    "a": "CREATE FUNCTION a() RETURNS int LANGUAGE sql AS $$ SELECT 1; $$;\n",
    "b": "CREATE FUNCTION b() RETURNS int LANGUAGE sql AS $$ SELECT 2; $$;\n",
    "c": "CREATE FUNCTION c() RETURNS int LANGUAGE sql AS $$ SELECT a() + 2; $$;\n",
}


def test_a_statement_that_fails_costs_only_the_tasks_that_need_it(three_tasks):
    right = TASKS["b"]
    for wrong in [
        right.replace("SELECT", "SELEC"),
        right.replace("CREATE", "CREAT"),
        right.replace("$$;", ";"),
        right.replace("$$;", "$$"),
        right.replace("b()", "b'()"),
        right.replace("RETURNS", "/* RETURNS"),
        right.replace("2", "nothing"),
    ]:
        passed, error = three_tasks(b=wrong)
        assert passed == "ac" and error.startswith("answer.sql, line "), wrong
    assert three_tasks(a=TASKS["a"].replace("SELECT", "SELEC"))[0] == "b"
    awkward = r"""/* a; /* nested; */ ' */ -- it's
        CREATE FUNCTION b() RETURNS int BEGIN ATOMIC SELECT E'\\', E'\';', $x$ $$; $x$ AS "a;$$";
            SELECT CASE WHEN true THEN 2 END; END;;"""
    assert three_tasks(b=awkward) == ("abc", None)


def test_a_task_that_never_ends_costs_only_its_own_mark(three_tasks):
    loop = "BEGIN LOOP PERFORM pg_sleep(9); END LOOP; END"
    endless = f"CREATE FUNCTION b() RETURNS int LANGUAGE plpgsql AS $$ {loop} $$;\n"
    assert three_tasks(b=endless) == ("ac", "b: stopped at the time limit of 1 s")
    assert three_tasks(b=f"DO $$ {loop} $$;\n") == (
        "ac",
        "answer.sql, line 2: stopped at the time limit of 1 s",
    )


def test_a_copy_of_a_lab_names_itself(tmp_path):
    mine = labs.new(tmp_path / "mine", like=labs.find(13))
    for copy in (mine, labs.new(tmp_path / "yours", like=mine)):
        text = copy.read("handout.md") + copy.read("starter.sql")
        assert set(re.findall(r"pgir lab \w+ ([\w./]+)", text)) == {f"./{copy.name}"}
        assert copy.title == f"Lab {copy.name}: BM25 by hand"


def test_a_weight_with_a_fraction_is_explained(client):
    rows = [{"title": "cat", "body": "dog"}]
    with pytest.raises(pgir.InputError, match=r"whole numbers from 1 to 1000, not \[1.5, 1\]"):
        client.load("pets", rows, weights=[1.5, 1])
    assert client.load("pets", rows, weights=[3.0, 2]).stats().tokens == 5


def test_grading_needs_a_superuser(dsn, example):
    with pytest.raises(pgir.InputError, match="superuser"):
        labs.grade(dsn, example, example.folder)


@pytest.fixture
def class_name(cluster):
    name = f"ir{secrets.token_hex(4)}"
    yield name
    for kind, names in [
        ("DATABASE", "datname FROM pg_database"),
        ("ROLE", "rolname FROM pg_roles"),
    ]:
        for (found,) in cluster.execute(f"SELECT {names}").fetchall():
            if found.startswith(name):
                cluster.execute(f'DROP {kind} "{found}"' + " WITH (FORCE)" * (kind == "DATABASE"))


def test_a_class_shares_a_corpus_and_nothing_else(admin_dsn, class_name, tmp_path):
    corpus = tmp_path / "corpus.tsv"
    corpus.write_text("1\tcat dog\n2\tdog\n")
    first, later = tmp_path / "first.csv", tmp_path / "later.csv"
    labs.set_up_class(admin_dsn, class_name, ["s1"], first, corpus)
    assert labs.set_up_class(admin_dsn, class_name, ["s1", "s.2"], later) == ["s.2"]
    assert first.stat().st_mode & 0o777 == 0o600
    [one], [two] = (
        [row["dsn"] for row in csv.DictReader(io.StringIO(path.read_text()))]
        for path in (first, later)
    )

    lab = labs.find(13)
    labs.start(two, lab, tmp_path / "work", labs.loaded(two, "corpus"))
    assert labs.run(two, lab, lab.folder / "solution.sql", "SELECT count(*) FROM docs")[0].rows == [
        (2,)
    ]
    assert labs.check(two, lab, lab.folder / "solution.sql").passed

    with pytest.raises(psycopg.OperationalError, match="permission denied"):
        psycopg.connect(one, dbname=f"{class_name}_s.2")
    with psycopg.connect(two) as own:
        assert not own.execute("SELECT 1 FROM pg_proc WHERE proname = 'bm25_scores'").fetchall()
    with pgir.connect(make_conninfo(one, dbname=class_name)) as shared:
        assert [hit.id for hit in shared.index("corpus").search("cat")] == ["1"]
        for write in [
            "DELETE FROM corpus",
            "CREATE TABLE t ()",
            "CREATE TEMP TABLE t ()",
            "CREATE SCHEMA s",
        ]:
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                shared.connection.execute(write)


def test_a_failed_set_up_leaves_nothing(admin_dsn, cluster, class_name, tmp_path):
    logins, taken = tmp_path / "logins.csv", tmp_path / "taken.csv"
    taken.write_text("passwords")
    cluster.execute(f"CREATE ROLE {class_name}_other")
    before = everything(cluster)
    for students, file, corpus, cause in [
        (["s1"], logins, tmp_path / "absent.jsonl", "absent.jsonl"),
        (["s1", "s1"], logins, None, "more than once"),
        (['s1"; --'], logins, None, "the login"),
        (["other"], logins, None, "not of this class"),
        (["s1"], taken, None, "File exists"),
    ]:
        with pytest.raises(pgir.InputError, match=cause):
            labs.set_up_class(admin_dsn, class_name, students, file, corpus)
        assert everything(cluster) == before and not logins.exists()
    assert taken.read_text() == "passwords"
