"""Installing by psql, Python and Alembic."""

import importlib
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest
import sqlalchemy
from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from psycopg.conninfo import conninfo_to_dict

import pgir
from pgir.install import SQL_FOLDER, format_steps, script

ALEMBIC_INI = Path(__file__).parents[2] / "alembic.ini"


@pytest.fixture
def empty(make_database):
    return make_database(install=False)


@pytest.fixture
def pipe_to_psql(pg_bin):
    def pipe(dsn):
        arguments = [pg_bin / "psql", "--no-psqlrc", dsn]
        return subprocess.run(arguments, input=script(), capture_output=True, encoding="utf-8")

    return pipe


@pytest.fixture
def sql_copy(tmp_path, monkeypatch):
    """A copy of the SQL to edit, which the installer then reads."""
    folder = shutil.copytree(SQL_FOLDER, tmp_path / "sql")
    monkeypatch.setattr(importlib.import_module("pgir.install"), "SQL_FOLDER", folder)
    return folder


def install(dsn):
    with pgir.connect(dsn) as client:
        client.install()


def is_installed(dsn):
    with psycopg.connect(dsn) as connection:
        return connection.execute("SELECT to_regnamespace('pgir') IS NOT NULL").fetchone()[0]


def test_psql_alembic_and_python_give_the_same_database(make_database, dsn, pipe_to_psql, pg_bin):
    def dump(dsn):
        text = subprocess.check_output([pg_bin / "pg_dump", dsn], encoding="utf-8")
        return sorted(line for line in text.splitlines() if "restrict " not in line[:12])

    by_psql, by_alembic = make_database(install=False), make_database(install=False)
    for _ in range(2):
        result = pipe_to_psql(by_psql)
        assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    alembic = [sys.executable, "-m", "alembic", "-c", ALEMBIC_INI, "-x", f"dsn={by_alembic}"]
    subprocess.run([*alembic, "upgrade", "head"], check=True)
    assert dump(by_psql) == dump(by_alembic) == dump(dsn)


def test_every_format_step_has_its_revision():
    revisions = ScriptDirectory.from_config(Config(ALEMBIC_INI)).walk_revisions()
    assert [step.revision for step in revisions][::-1] == list(format_steps())


def test_a_failure_in_psql_leaves_nothing(empty, pipe_to_psql, sql_copy):
    (sql_copy / "core" / "grants.sql").write_text("SELECT 1 / 0;")
    result = pipe_to_psql(empty)
    assert result.returncode != 0
    assert result.stderr == "ERROR:  division by zero\n"
    assert not is_installed(empty)


def test_a_database_that_is_not_utf8_is_refused(make_database, pipe_to_psql):
    latin = make_database("ENCODING 'LATIN1' LOCALE 'C'", install=False)
    with pytest.raises(pgir.DatabaseError, match="needs a UTF8 database.*LATIN1"):
        install(latin)
    assert "needs a UTF8 database" in pipe_to_psql(latin).stderr
    assert not is_installed(latin)


def test_a_new_step_runs_once_and_shuts_older_clients_out(dsn, db, sql_copy):
    step = sql_copy / "migrations" / "core" / "9999_later.sql"
    step.write_text("DO $pgir0$ BEGIN CREATE TABLE later AS SELECT '50%' AS a; END $pgir0$;")
    install(dsn)
    install(dsn)
    assert db.execute("TABLE pgir.later").fetchall() == [("50%",)]
    step.unlink()
    with pytest.raises(pgir.DatabaseError, match="format 9999, newer"):
        install(dsn)


def test_a_private_type_is_replaced_and_dropped_with_its_code(dsn, db, sql_copy):
    core, template = sql_copy / "core" / "errors.sql", sql_copy / "index" / "admin" / "verify.sql"
    originals = {path: path.read_text() for path in (core, template)}
    db.execute("CREATE TABLE docs (id int PRIMARY KEY, body text)")
    db.execute("SELECT pgir.create_index('docs', '{body}')")
    for attributes, row in [("a int -- one", "(1)"), ("a int, b text", "(1,x)")]:
        core.write_text(f"""{originals[core]}
            SELECT _define_type('_inner', $$ {attributes} $$);
            SELECT _define_type('_outer', $$ inners _inner[] $$);
            CREATE OR REPLACE FUNCTION _made() RETURNS _outer
                RETURN ROW(ARRAY['{row}'::_inner]);""")
        use = "CREATE OR REPLACE FUNCTION _used() RETURNS _outer RETURN _made();"
        template.write_text(originals[template] + use)
        install(dsn)
        (store,) = db.execute("SELECT store FROM pgir.indexes").fetchone()
        assert db.execute(f"SELECT ({store}._used()).inners[1]::text").fetchone() == (row,)
    for path, text in originals.items():
        path.write_text(text)
    install(dsn)
    db.execute("CALL pgir.alter_index('docs')")
    install(dsn)
    left = "SELECT typname FROM pg_type WHERE typname ~ '^_(inner|outer|former_.*|analyzer)$'"
    assert db.execute(left).fetchall() == []


def test_installers_take_turns(empty):
    with ThreadPoolExecutor() as pool:
        list(pool.map(install, [empty] * 3))
    assert is_installed(empty)


def test_the_callers_transaction_and_settings_are_left_alone(empty):
    with psycopg.connect(empty) as connection:
        connection.execute("SET search_path = elsewhere; SET client_min_messages = error")
        pgir.install(connection)
        assert connection.execute("SHOW search_path").fetchone() == ("elsewhere",)
        assert connection.execute("SHOW client_min_messages").fetchone() == ("error",)
        connection.rollback()
    assert not is_installed(empty)


def test_load_installs_only_when_it_succeeds(empty):
    with pgir.connect(empty) as client:
        with pytest.raises(pgir.DatabaseError, match="not installed"):
            client.index("notes")
        with pytest.raises(pgir.Error):
            client.load("notes", ["cat"], analyzer="klingon")
        assert not is_installed(empty)
        assert client.load("notes", ["cat"]).matches("cat") == [1]


def test_another_role_can_load_but_not_upgrade(db, make_role, sql_copy):
    role, role_dsn = make_role()
    db.execute(f"GRANT CREATE ON DATABASE {db.info.dbname} TO {role}")
    db.execute(f"GRANT CREATE ON SCHEMA public TO {role}")
    with pgir.connect(role_dsn) as client:
        assert client.load("notes", ["cat"]).matches("cat") == [1]
        (sql_copy / "core" / "grants.sql").write_text("SELECT;")
        with pytest.raises(pgir.DatabaseError, match=f'only role "{db.info.user}"'):
            client.load("more", ["cat"])


def test_an_administrator_can_prepare_the_schema(empty, admin_dsn, owner):
    name, role = conninfo_to_dict(empty)["dbname"], owner["user"]
    with psycopg.connect(admin_dsn, dbname=name, autocommit=True) as admin:
        admin.execute(f"ALTER DATABASE {name} OWNER TO CURRENT_USER")
        admin.execute(f"CREATE SCHEMA pgir AUTHORIZATION {role}")
        admin.execute("CREATE SCHEMA extensions; GRANT USAGE ON SCHEMA extensions TO PUBLIC")
        admin.execute("CREATE EXTENSION intarray SCHEMA extensions")
        admin.execute("CREATE EXTENSION fuzzystrmatch SCHEMA extensions")
    with pgir.connect(empty) as client:
        client.install()
        assert client.tokenize("cats")[0].term == "cat"


ENV_PY = """
import pgir
from alembic import context

context.configure(**context.config.attributes, include_schemas=True, include_name=pgir.include_name)
with context.begin_transaction():
    context.run_migrations()
"""
MIGRATION = """
import pgir
from alembic import op

revision, down_revision = "a1", None

def upgrade():
    op.execute("CREATE TABLE papers (id bigint PRIMARY KEY, title text)")
    pgir.install(op.get_bind())
    op.execute("SELECT pgir.create_index('papers', fields => '{title}')")
    op.execute("INSERT INTO papers VALUES (1, 'cats')")
    with op.get_context().autocommit_block():
        pgir.install(op.get_bind())
        op.execute("CALL pgir.alter_index('papers', weights => '{2}')")
"""


@pytest.mark.parametrize("driver", ["psycopg", "psycopg2"])
def test_an_applications_own_migrations(empty, tmp_path, driver):
    (tmp_path / "versions").mkdir()
    (tmp_path / "versions" / "a1.py").write_text(MIGRATION)
    (tmp_path / "env.py").write_text(ENV_PY)
    metadata = sqlalchemy.MetaData()
    sqlalchemy.Table(
        "papers",
        metadata,
        sqlalchemy.Column("id", sqlalchemy.BigInteger, primary_key=True),
        sqlalchemy.Column("title", sqlalchemy.Text),
    )
    engine = sqlalchemy.create_engine(
        f"postgresql+{driver}://",
        connect_args=conninfo_to_dict(empty),
        poolclass=sqlalchemy.NullPool,
    )
    with engine.connect() as connection:
        config = Config(attributes={"connection": connection, "target_metadata": metadata})
        config.set_main_option("script_location", str(tmp_path))
        command.upgrade(config, "head")
        command.check(config)  # raises if autogenerate would change anything
        assert connection.exec_driver_sql("SELECT id FROM papers.search('cat')").all() == [(1,)]

        connection.exec_driver_sql("CREATE SCHEMA theirs CREATE TABLE stray ()")
        with pytest.raises(Exception, match="stray"):
            command.check(config)
