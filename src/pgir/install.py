"""The script that installs or upgrades the SQL layer, for psql, Python and Alembic alike."""

from __future__ import annotations

import hashlib
from pathlib import Path

import psycopg

from pgir.client.connections import (
    Connectable,
    Cursor,
    fetch_value,
    sqlalchemy_connection,
    transaction_on,
)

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

_PREPARE_SCHEMA = """\
  PERFORM pg_advisory_xact_lock(x'70676972'::bigint);  -- "pgir" in ASCII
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
    installed := (SELECT version_num FROM pgir.alembic_version);
    IF installed > '{latest}' THEN
      RAISE feature_not_supported USING
        MESSAGE = format('this database has pgir format %s, newer than this client''s {latest}',
                         installed),
        HINT = 'Upgrade the pgir package.';
    END IF;
  END;"""


def install(connection: Connectable) -> None:
    """Install or upgrade the SQL layer, within the caller's transaction."""
    run_statements(connection, statements())


def run_statements(connection: Connectable, batch: list[str]) -> None:
    """Run parts of the installation, all or nothing."""
    if isinstance(connection, psycopg.Connection):
        _run_with_psycopg(connection, batch)
        return
    with sqlalchemy_connection(connection) as wrapper:
        if isinstance(wrapper.connection.driver_connection, psycopg.Connection):
            _run_with_psycopg(wrapper, batch)
            return
        # An application's migrations may run on any driver.
        for statement in batch:
            wrapper.exec_driver_sql(statement, execution_options={"no_parameters": True})


def _run_with_psycopg(connection: Connectable, batch: list[str]) -> None:
    with transaction_on(connection) as cursor:
        for statement in batch:
            cursor.execute(statement, prepare=False)


def installed_checksum(cursor: Cursor) -> str | None:
    """The checksum of the SQL in the database, which any role may read; None without pgir."""
    found: str | None = fetch_value(
        cursor,
        "SELECT coalesce(obj_description(oid, 'pg_class'), '') FROM pg_class"
        " WHERE relname = 'alembic_version' AND relnamespace = to_regnamespace('pgir')",
    )
    return found


def install_if_needed(cursor: Cursor) -> None:
    if installed_checksum(cursor) != checksum():
        install(cursor.connection)


def script(*, psql: bool = True) -> str:
    """The whole installation as one transaction; for psql, also quiet and stopping at an error."""
    settings = "\\set ON_ERROR_STOP on\n\\set QUIET on\n\\set SHOW_CONTEXT never\n" if psql else ""
    begin = "BEGIN ISOLATION LEVEL READ COMMITTED;\nSET LOCAL client_encoding = 'UTF8'"
    return settings + ";\n\n".join([begin, *statements(), "COMMIT;\n"])


def statements() -> list[str]:
    return [*preparation(), *map(_guarded_step, format_steps()), repeatable_files()]


def preparation() -> list[str]:
    """Refuse an unfit database, shut other installers out and make the version table."""
    return [_CHECK_SERVER, _block(_PREPARE_SCHEMA.format(latest=max(format_steps())))]


def format_steps() -> dict[str, Path]:
    """The forward-only steps, in order, by their number, which is also their Alembic revision."""
    return {path.name.partition("_")[0]: path for path in _migrations()}


def format_step(revision: str) -> str:
    """One step alone, for Alembic, which does its own guarding and stamping."""
    return _block(_execute(format_steps()[revision]))


def _guarded_step(revision: str) -> str:
    return _block(
        f"  IF NOT EXISTS (SELECT FROM pgir.alembic_version WHERE version_num >= '{revision}')"
        " THEN",
        _execute(format_steps()[revision]),
        "    DELETE FROM pgir.alembic_version WHERE true;",
        f"    INSERT INTO pgir.alembic_version VALUES ('{revision}');",
        "  END IF;",
    )


def repeatable_files() -> str:
    """Replace the functions and views, in schema pgir and then in every index."""
    return _block(
        *map(_execute, _files("core")),
        "  DELETE FROM pgir._index_files WHERE true;",
        *(
            "  INSERT INTO pgir._index_files (name, body)"
            f" VALUES ({_quote(f'{place:03} {path.name}')}, {_quote(_read(path))});"
            for place, path in enumerate(_files("index"))
        ),
        "  PERFORM pgir._refresh_indexes();",
        f"  COMMENT ON TABLE pgir.alembic_version IS '{checksum()}';",
    )


def checksum() -> str:
    digest = hashlib.sha256()
    for path in [*_migrations(), *_files("core"), *_files("index")]:
        digest.update(f"{path.name}\0{_read(path)}\0".encode())
    return f"SQL checksum {digest.hexdigest()}"


def _block(*lines: str) -> str:
    """One statement that runs the lines in schema pgir and leaves the settings as they were."""
    body = "\n".join(lines)
    return "DO " + _quote(f"""
DECLARE
  callers_path text := current_setting('search_path');
  callers_messages text := current_setting('client_min_messages');
BEGIN
  SET LOCAL search_path = pgir, pg_temp;
  SET LOCAL client_min_messages = warning;
{body}
  PERFORM set_config('search_path', callers_path, true),
          set_config('client_min_messages', callers_messages, true);
END """)


def _execute(path: Path) -> str:
    return f"  -- sql/{path.relative_to(SQL_FOLDER).as_posix()}\n  EXECUTE {_quote(_read(path))};"


def _quote(text: str) -> str:
    depth = 0
    while f"$pgir{depth}" in text:
        depth += 1
    return f"$pgir{depth}${text}$pgir{depth}$"


def _files(folder: str) -> list[Path]:
    listed = _read(SQL_FOLDER / "install_order.txt").splitlines()
    return [SQL_FOLDER / name for name in listed if name.startswith(f"{folder}/")]


def _migrations() -> list[Path]:
    return sorted((SQL_FOLDER / "migrations" / "core").glob("*.sql"))


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")
