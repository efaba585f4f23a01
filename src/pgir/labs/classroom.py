"""Setting a class up on one server.

Within a database, every role can read the text of every view and function. So each student gets a
database, and the corpus lies in one more, where students can only read.
"""

import csv
import logging
import os
import re
from collections import Counter
from pathlib import Path

from psycopg.conninfo import make_conninfo

from pgir.client.connections import (
    Cursor,
    cursor_on,
    fetch_value,
    open_connection,
    parse_dsn,
    quote_name,
)
from pgir.database import connect
from pgir.errors import InputError
from pgir.labs import accounts
from pgir.labs.collection import STUDENT_OF

_CLASS = "pgir: the corpus of a class"


def set_up_class(
    dsn: str, name: str, students: list[str], logins: Path, corpus: Path | None = None
) -> list[str]:
    """Add the students who are not yet in the class, and write their DSNs to the new file `logins`.

    Returns those students. A failure removes all that this call made.
    """
    _check_names(name, students)
    with open_connection(dsn) as connection, cursor_on(connection) as cursor:
        accounts.require_superuser(cursor, "setting up a class")
        if fetch_value(cursor, "SELECT 1 FROM pg_hba_file_rules WHERE auth_method = 'trust'"):
            logging.getLogger("pgir").warning(
                "Warning: pg_hba.conf has a trust rule. Whoever it covers can log in as anyone."
            )
        is_new = not _exists(cursor, name, _CLASS)
        if corpus and not is_new:
            raise InputError(f"the class {name} exists", "To add students, leave out the corpus.")
        added = [s for s in students if not _exists(cursor, f"{name}_{s}", STUDENT_OF + name)]
        try:
            descriptor = os.open(logins, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        except OSError as error:
            raise InputError(f"cannot create {logins}: {error.strerror}") from None
        template = f"pgir_template_{os.urandom(6).hex()}"
        try:
            with open(descriptor, "w", encoding="utf-8", newline="") as file:
                if is_new:
                    _create_class(cursor, dsn, name, corpus)
                accounts.create_database(cursor, template)
                accounts.furnish(dsn, template)
                writer = csv.writer(file, lineterminator="\n")
                writer.writerow(["student", "dsn"])
                for student in added:
                    writer.writerow([student, _enrol(cursor, dsn, name, student, template)])
        except BaseException:
            made = [f"{name}_{student}" for student in added] + [name] * is_new
            logins.unlink()
            accounts.drop(cursor, made, made)
            raise
        finally:
            accounts.drop(cursor, [template], [])
    return added


def _check_names(name: str, students: list[str]) -> None:
    if not re.fullmatch("[a-z][a-z0-9]{0,19}", name):
        raise InputError(f"the class name {name!r} is not 1 to 20 of a-z and 0-9, letter first")
    if not students:
        raise InputError("the roster names no student")
    for student, count in Counter(students).items():
        if not re.fullmatch("[a-z0-9][a-z0-9_.-]{0,39}", student):
            raise InputError(f"the login {student!r} is not 1 to 40 of a-z, 0-9, '_', '.' and '-'")
        if count > 1:
            raise InputError(f"the roster names {student} more than once")


def _exists(cursor: Cursor, name: str, comment: str) -> bool:
    """A role or database of this name that is not the class's own is never touched."""
    found = fetch_value(
        cursor,
        "SELECT coalesce(shobj_description(oid, 'pg_database'), '') FROM pg_database"
        " WHERE datname = $1",
        name,
    )
    if found == comment:
        return True
    if found is not None or fetch_value(cursor, "SELECT 1 FROM pg_roles WHERE rolname = $1", name):
        raise InputError(f"a role or database {name} exists, and is not of this class")
    return False


def _create_class(cursor: Cursor, dsn: str, name: str, corpus: Path | None) -> None:
    quoted = quote_name(name)
    accounts.create_database(cursor, name)
    cursor.execute(
        f"CREATE ROLE {quoted}; GRANT CONNECT ON DATABASE {quoted} TO {quoted};"
        f" COMMENT ON DATABASE {quoted} IS '{_CLASS}'"
    )
    accounts.furnish(dsn, name)
    target = make_conninfo(dsn, dbname=name)
    with open_connection(target) as connection, cursor_on(connection) as inside:
        inside.execute(
            f"ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT SELECT ON TABLES TO {quoted}"
        )
        if corpus:
            connect(connection).load("corpus", corpus)


def _enrol(cursor: Cursor, dsn: str, name: str, student: str, template: str) -> str:
    login = f"{name}_{student}"
    quoted = quote_name(login)
    password = accounts.create_login(cursor, login)
    accounts.create_database(cursor, login, template)
    cursor.execute(
        f"GRANT {quote_name(name)} TO {quoted};"
        f" COMMENT ON DATABASE {quoted} IS '{STUDENT_OF}{name}'"
    )
    with open_connection(make_conninfo(dsn, dbname=login)) as own, cursor_on(own) as inside:
        accounts.allow_lab_work(inside, login)
    server = {"host": cursor.connection.info.host, "port": str(cursor.connection.info.port)}
    server |= {key: value for key, value in parse_dsn(dsn).items() if key == "sslmode"}
    return make_conninfo(**server, dbname=login, user=login, password=password)
