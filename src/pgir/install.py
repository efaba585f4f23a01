"""The script that installs or upgrades the SQL layer, for psql, Python and Alembic alike."""

from __future__ import annotations

import hashlib
import re
from importlib.metadata import version
from pathlib import Path

from pgir.client.connections import (
    Connectable,
    Cursor,
    cursor_on,
    fetch_value,
)
from pgir.client.sessions import Session, another_session, session_on

# A wheel carries the SQL inside the package; a checkout has it at the top.
_PACKAGED = Path(__file__).parent / "_sql"
SQL_FOLDER = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[2] / "sql"

# A statement of its own, in ASCII: a database in another encoding could not even read the rest.
_CHECK_SERVER = """\
DO $$
BEGIN
  IF current_setting('server_version_num')::int < 150000 THEN
    RAISE feature_not_supported USING
      MESSAGE = format('pgir needs PostgreSQL 15 or later, but this server is %s',
                       current_setting('server_version'));
  END IF;
  IF current_setting('server_encoding') <> 'UTF8' THEN
    RAISE feature_not_supported USING
      MESSAGE = format('pgir needs a UTF8 database, but "%s" is encoded as %s',
                       current_database(), current_setting('server_encoding')),
      HINT = 'Make one with CREATE DATABASE ... TEMPLATE template0 ENCODING ''UTF8''.';
  END IF;
  IF NOT EXISTS (SELECT FROM pg_catalog.pg_collation WHERE collname = 'und-x-icu') THEN
    RAISE feature_not_supported USING
      MESSAGE = 'pgir needs a PostgreSQL built with ICU, but this server has no ICU collations',
      HINT = 'Use the packages of postgresql.org or of your Linux distribution.';
  END IF;
END $$"""

# The comment on the version table says which SQL is installed, in a way that any role may read.
_STAMP = """(SELECT coalesce(obj_description(oid, 'pg_class'), '') FROM pg_catalog.pg_class
  WHERE relname = 'alembic_version' AND relnamespace = to_regnamespace('pgir'))"""
_INDEXES_TO_DO = ", indexes to do"

_PREPARE_SCHEMA = """\
  IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'pgir') THEN
    CREATE SCHEMA pgir;
  END IF;
  DECLARE
    installer name := (SELECT tableowner FROM pg_tables
                       WHERE schemaname = 'pgir' AND tablename = 'alembic_version');
    installed text;
  BEGIN
    IF installer IS NULL THEN
      CREATE TABLE pgir.alembic_version (
        version_num varchar(32) CONSTRAINT alembic_version_pkc PRIMARY KEY);
    ELSIF NOT pg_has_role(installer, 'USAGE') THEN
      RAISE insufficient_privilege USING
        MESSAGE = format('only role "%s", which installed pgir here, can upgrade it', installer),
        HINT = 'Run "pgir install" as that role, or use the version of pgir that it installed.';
    END IF;
    -- A restore can leave the table empty, or with its row twice. The comment then has the format,
    -- unless that was the first.
    installed := coalesce((SELECT max(version_num) FROM pgir.alembic_version),
                          substring({stamp} FROM 'format ([0-9]+)'),
                          CASE WHEN {stamp} <> '' THEN '0001' END);
    DELETE FROM pgir.alembic_version WHERE true;
    INSERT INTO pgir.alembic_version SELECT installed WHERE installed IS NOT NULL;
    IF installed > '{latest}' THEN
      RAISE feature_not_supported USING
        MESSAGE = format('this database has pgir format %s, newer than this client''s {latest}',
                         installed),
        HINT = 'Upgrade the pgir package.';
    END IF;
    installed := substring({stamp} FROM '^pgir ([0-9]+(?:[.][0-9]+)*)');
    IF string_to_array(installed, '.')::int[] > ARRAY{release} THEN
      RAISE feature_not_supported USING
        MESSAGE = format('this database has pgir %s, newer than this client''s {version}',
                         installed),
        HINT = 'Upgrade the pgir package.';
    END IF;
  END;"""

# The files of the functions that run the other files.
_INSTALLERS_OWN = ("locks", "forwarders", "types", "replace_core")

# A session keeps the plans of each index that it has built, and every change to the catalog goes
# through them all. So a client that can takes a new session now and then.
INDEXES_PER_SESSION = 10

_OUTDATED = "ARRAY(SELECT schema FROM pgir._outdated ORDER BY 1)"
_LEFT_BEHIND = "SELECT ARRAY(SELECT name FROM pgir._outdated ORDER BY 1)"
_FAIL_IF_LEFT_BEHIND = f"""\
DO $$
BEGIN
  IF ({_LEFT_BEHIND}) <> '{{}}' THEN
    RAISE 'pgir is installed, but not every index was upgraded';
  END IF;
END $$"""


def install(connection: Connectable) -> list[str]:
    """Install or upgrade the SQL layer. Returns the indexes that could not be upgraded.

    Given an Engine, or an autocommit connection outside a transaction, this upgrades one index at
    a time beside live traffic. Otherwise all of it happens in the caller's transaction.
    """
    with session_on(connection) as session:
        if session.may_commit:
            _install_in_steps(session)
        else:
            session.run(statements())
        (left_behind,) = session.execute(_LEFT_BEHIND).fetchone()
        return list(left_behind)


def _install_in_steps(session: Session) -> None:
    session.run(["BEGIN ISOLATION LEVEL READ COMMITTED"])
    try:
        session.run(core_statements())
    except BaseException:
        session.run(["ROLLBACK"])
        raise
    session.run(["COMMIT"])
    (schemas,) = session.execute(f"SELECT {_OUTDATED}").fetchone()
    calls = [f"CALL pgir._upgrade_index({schema})" for schema in schemas]
    session.run(calls[:INDEXES_PER_SESSION])
    for first in range(INDEXES_PER_SESSION, len(calls), INDEXES_PER_SESSION):
        with another_session(session) as fresh:
            fresh.run(calls[first : first + INDEXES_PER_SESSION])
    session.run(_last_statements(blocking=False))


def run_statements(connection: Connectable, batch: list[str]) -> None:
    """Run parts of the installation in the caller's transaction."""
    with session_on(connection) as session:
        session.run(batch)


def installed_checksum(cursor: Cursor) -> str | None:
    """The version and checksum of the SQL in the database; None without pgir."""
    found: str | None = fetch_value(cursor, f"SELECT {_STAMP}")
    return found


def install_if_needed(cursor: Cursor) -> None:
    """Install or upgrade, unless the database has this SQL, or later SQL of the same format."""
    installed = installed_checksum(cursor) or ""
    if installed == checksum():
        return
    is_later = _release(installed.removeprefix("pgir ")) > _release(version("pgir"))
    if not (is_later and f", format {max(format_steps())}," in installed):
        install(cursor.connection)


def upgrade_if_needed(connection: Connectable) -> None:
    """Upgrade before a long transaction begins, so that the upgrade can commit as it goes."""
    with cursor_on(connection) as cursor:
        if installed_checksum(cursor) is not None:
            install_if_needed(cursor)


def script(*, psql: bool = True) -> str:
    """The whole installation. For psql it is quiet, stops at an error and commits index by index;
    otherwise it is one transaction."""
    begin = "BEGIN ISOLATION LEVEL READ COMMITTED;\nSET LOCAL client_encoding = 'UTF8'"
    if not psql:
        return ";\n\n".join([begin, *statements(), "COMMIT;\n"])
    settings = "\\set ON_ERROR_STOP on\n\\set QUIET on\n\\set SHOW_CONTEXT never\n"
    steps = [begin, *core_statements(), "COMMIT", _every_index(blocking=False)]
    steps += [*_last_statements(blocking=False), _FAIL_IF_LEFT_BEHIND]
    return settings + ";\n\n".join(steps) + ";\n"


def statements() -> list[str]:
    """The whole installation, for one transaction."""
    return [*core_statements(), _every_index(blocking=True), *_last_statements(blocking=True)]


def _every_index(*, blocking: bool) -> str:
    return (
        f"DO $$ DECLARE outdated oid; BEGIN FOREACH outdated IN ARRAY {_OUTDATED} LOOP\n"
        f"  CALL pgir._upgrade_index(outdated, blocking => {blocking});\nEND LOOP; END $$"
    )


def core_statements() -> list[str]:
    return [*preparation(), *map(_guarded_step, format_steps()), repeatable_files()]


def _last_statements(*, blocking: bool) -> list[str]:
    return [
        f"CALL pgir._tidy_up(blocking => {blocking})",
        _block(
            f"  IF {_STAMP} = '{checksum()}{_INDEXES_TO_DO}'",
            "     AND pg_has_role(_installer(), 'USAGE') THEN",
            f"    COMMENT ON TABLE alembic_version IS '{checksum()}';",
            "  END IF;",
        ),
    ]


def preparation() -> list[str]:
    """Refuse an unfit database and shut other installers out. If there is work to do, make the
    version table, and take every lock that the work needs."""
    prepare_schema = _PREPARE_SCHEMA.format(
        latest=max(format_steps()),
        stamp=_STAMP,
        version=version("pgir"),
        release=_release(version("pgir")),
    )
    return [
        _CHECK_SERVER,
        _block(
            "  PERFORM pg_advisory_xact_lock(x'70676972'::bigint);  -- \"pgir\" in ASCII",
            f"  IF {_is_other_sql()} THEN",
            prepare_schema,
            *(
                _execute(SQL_FOLDER / "core" / "installer" / f"{name}.sql")
                for name in _INSTALLERS_OWN
            ),
            "  PERFORM _lock_gently(_views_in('pgir'::regnamespace));",
            "  END IF;",
        ),
    ]


def format_steps() -> dict[str, Path]:
    """The forward-only steps, in order, by their number, which is also their Alembic revision."""
    return {path.name.partition("_")[0]: path for path in _migrations()}


def format_step(revision: str) -> str:
    """One step alone, for Alembic, which does its own guarding and stamping."""
    return _block(_execute(format_steps()[revision]))


def _guarded_step(revision: str) -> str:
    return _block(
        f"  IF {_is_other_sql()} THEN",
        f"  IF NOT EXISTS (SELECT FROM alembic_version WHERE version_num >= '{revision}') THEN",
        _execute(format_steps()[revision]),
        "    DELETE FROM pgir.alembic_version WHERE true;",
        f"    INSERT INTO pgir.alembic_version VALUES ('{revision}');",
        "  END IF;",
        "  END IF;",
    )


def repeatable_files() -> str:
    """Replace the functions and views of schema pgir, and the template for indexes."""
    files = ",\n".join(f"  -- {_name(path)}\n  {_quote(_read(path))}" for path in _files("core"))
    steps = "\n".join(re.findall(r"CREATE \w+ [\w.]+\(", "".join(map(_read, _migrations()))))
    return _block(
        f"  IF {_is_other_sql()} THEN",
        f"  PERFORM _replace_core(ARRAY[\n{files}], {_quote(steps)});",
        "  PERFORM _hand_over('pgir'::regnamespace, _installer());",
        *_template(),
        f"  COMMENT ON TABLE alembic_version IS '{checksum()}{_INDEXES_TO_DO}';",
        "  ELSIF NOT has_table_privilege('public', 'pgir.alembic_version', 'SELECT') THEN",
        _execute(SQL_FOLDER / "core" / "grants.sql"),
        "  END IF;",
    )


def _template() -> list[str]:
    rows = ",\n".join(
        f"  ({_quote(f'{place:03} {path.name}')}, {_quote(_read(path))})"
        for place, path in enumerate(_files("index"))
    )
    return [
        "  CREATE OR REPLACE FUNCTION _template_files() RETURNS TABLE (name text, body text)",
        f"    LANGUAGE sql STABLE AS {_quote(f'VALUES {rows}')};",
        "  CREATE OR REPLACE FUNCTION _template_checksum() RETURNS text",
        f"    LANGUAGE sql STABLE AS 'SELECT ''{_digest(_files('index'))}''';",
    ]


def checksum() -> str:
    digest = _digest([*_migrations(), *_files("core"), *_files("index")])
    return f"pgir {version('pgir')}, format {max(format_steps())}, SQL checksum {digest}"


def _digest(paths: list[Path]) -> str:
    text = "".join(f"{path.name}\0{_read(path)}\0" for path in paths)
    return hashlib.sha256(text.encode()).hexdigest()


def _is_other_sql() -> str:
    return f"starts_with({_STAMP}, '{checksum()}') IS NOT TRUE"


def _release(text: str) -> list[int]:
    """The numbers that a version starts with."""
    numbers = re.match(r"\d+(\.\d+)*", text)
    return [int(number) for number in numbers[0].split(".")] if numbers else []


def _block(*lines: str) -> str:
    """One statement that runs the lines in schema pgir and leaves the settings as they were."""
    body = "\n".join(lines)
    return "DO " + _quote(f"""
DECLARE
  callers_path text := current_setting('search_path');
  callers_messages text := current_setting('client_min_messages');
  propagates text := current_setting('citus.enable_ddl_propagation', true);
BEGIN
  -- Under Citus, each node has an installation of its own.
  PERFORM set_config('citus.enable_ddl_propagation', 'off', true) WHERE propagates = 'on';
  SET LOCAL search_path = pgir, pg_temp;
  SET LOCAL client_min_messages = warning;
{body}
  PERFORM set_config('search_path', callers_path, true),
          set_config('client_min_messages', callers_messages, true);
  PERFORM set_config('citus.enable_ddl_propagation', 'on', true) WHERE propagates = 'on';
END """)


def _execute(path: Path) -> str:
    return f"  -- {_name(path)}\n  EXECUTE {_quote(_read(path))};"


def _name(path: Path) -> str:
    return f"sql/{path.relative_to(SQL_FOLDER).as_posix()}"


def _quote(text: str) -> str:
    depth = 0
    while f"$pgir{depth}" in text:
        depth += 1
    return f"$pgir{depth}${text}$pgir{depth}$"


def _files(folder: str) -> list[Path]:
    """The files of "core", among which the indexes' format steps run, or those of "index"."""
    folders = ("core/", "migrations/index/") if folder == "core" else ("index/",)
    listed = _read(SQL_FOLDER / "install_order.txt").splitlines()
    return [SQL_FOLDER / name for name in listed if name.startswith(folders)]


def _migrations() -> list[Path]:
    return sorted((SQL_FOLDER / "migrations" / "core").glob("*.sql"))


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")
