"""Reaching psycopg through whatever the caller has, without taking over their transaction."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeAlias

import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.pq import ExecStatus, TransactionStatus
from psycopg.rows import tuple_row

from pgir.errors import InputError, ServerError, from_psycopg

if TYPE_CHECKING:
    import sqlalchemy
    from sqlalchemy.orm import Session

Connectable: TypeAlias = (
    "psycopg.Connection[Any] | sqlalchemy.Connection | sqlalchemy.Engine | Session"
)
Cursor: TypeAlias = psycopg.RawCursor[tuple[Any, ...]]


def parse_dsn(dsn: str) -> dict[str, str]:
    try:
        return {name: str(value) for name, value in conninfo_to_dict(dsn).items()}
    except psycopg.Error:
        # libpq's own message quotes the string, which may hold a password.
        raise InputError(
            "the DSN is not a valid connection string",
            "Write it as postgresql://user@host:5432/database, or as 'host=... dbname=...'.",
        ) from None


def open_connection(dsn: str) -> psycopg.Connection[Any]:
    """Open a connection of pgir's own, on which each call commits."""
    options = {"connect_timeout": os.environ.get("PGCONNECT_TIMEOUT", "10")} | parse_dsn(dsn)
    try:
        connection = psycopg.connect(
            make_conninfo(**options),
            autocommit=True,
            client_encoding="UTF8",
            fallback_application_name="pgir",
        )
    except psycopg.Error as error:
        first_line = " ".join(str(error).partition("\n")[0].split())
        cause = first_line.removeprefix("connection failed: ").removeprefix("connection is bad: ")
        raise ServerError(
            f"cannot connect to PostgreSQL: {cause}",
            "Check the DSN, and that the server is running.",
        ) from error
    connection.isolation_level = psycopg.IsolationLevel.READ_COMMITTED
    # A pooler makes up the process id it announces, and may lose prepared statements.
    with cursor_on(connection) as cursor:
        if fetch_value(cursor, "SELECT pg_backend_pid()") != connection.info.backend_pid:
            connection.prepare_threshold = None
    return connection


@contextmanager
def cursor_on(target: Connectable) -> Iterator[Cursor]:
    """A cursor that takes $1 placeholders, gives tuples and raises pgir's exceptions."""
    try:
        if isinstance(target, psycopg.Connection):
            yield psycopg.RawCursor(target, row_factory=tuple_row)
            return
        with sqlalchemy_connection(target) as connection:
            driver = connection.connection.driver_connection
            if not isinstance(driver, psycopg.Connection):
                raise InputError(
                    f"pgir needs psycopg 3, but this engine's driver is {connection.engine.driver}",
                    "Create a synchronous engine from a postgresql+psycopg:// URL.",
                )
            yield psycopg.RawCursor(driver, row_factory=tuple_row)
    except psycopg.Error as error:
        raise from_psycopg(error) from error
    except UnicodeEncodeError as error:
        raise InputError(f"the text is not valid in the connection's encoding: {error}") from error


@contextmanager
def transaction_on(target: Connectable) -> Iterator[Cursor]:
    """A cursor whose work is all or nothing: a savepoint, unless the connection autocommits."""
    with cursor_on(target) as cursor:
        connection = cursor.connection
        if not connection.autocommit and not in_transaction(cursor):
            # Open the caller's transaction, or the block below would be outermost and commit.
            cursor.execute("SELECT")
        with connection.transaction():
            try:
                yield cursor
            except KeyboardInterrupt:
                _abandon_command(connection)
                raise


def _abandon_command(connection: psycopg.Connection[Any]) -> None:
    """Ctrl-C can land just as a COPY starts or ends, and nothing rolls back until it is over."""
    if connection.info.transaction_status == TransactionStatus.ACTIVE:
        connection.cancel_safe()
        while result := connection.pgconn.get_result():
            if result.status == ExecStatus.COPY_IN:
                connection.pgconn.put_copy_end(b"interrupted")


@contextmanager
def sqlalchemy_connection(target: object) -> Iterator[sqlalchemy.Connection]:
    """The connection behind a SQLAlchemy object. Only one drawn from an Engine is committed."""
    if not any(kind.__module__.startswith("sqlalchemy.") for kind in type(target).__mro__):
        raise _not_connectable(target)
    from sqlalchemy import Connection, Engine
    from sqlalchemy.exc import DBAPIError
    from sqlalchemy.orm import Session, scoped_session

    try:
        if isinstance(target, Engine):
            with target.begin() as connection:
                yield connection
        elif isinstance(target, Session | scoped_session):
            if target.autoflush:
                target.flush()
            yield target.connection()
        elif isinstance(target, Connection):
            # SQLAlchemy skips the caller's commit() unless it knows of a transaction.
            if not target.in_transaction():
                target.begin()
            yield target
        else:
            raise _not_connectable(target)
    except DBAPIError as error:
        if isinstance(error.orig, psycopg.OperationalError):
            raise from_psycopg(error.orig) from error
        raise


def in_transaction(cursor: Cursor) -> bool:
    return cursor.connection.info.transaction_status != TransactionStatus.IDLE


def fetch_value(cursor: Cursor, query: str, *parameters: object) -> Any:
    """The first column of the first row, or None without a row."""
    row = cursor.execute(query, parameters).fetchone()
    return row[0] if row else None


def fetch_all(target: Connectable, query: str, values: Sequence[object] = ()) -> list[Any]:
    with cursor_on(target) as cursor:
        return cursor.execute(query, values).fetchall()


def quote_name(name: str) -> str:
    return sql.Identifier(name).as_string()


def _not_connectable(target: object) -> InputError:
    return InputError(
        f"cannot use a {type(target).__module__}.{type(target).__name__} as a connection",
        "Pass a synchronous psycopg 3 connection, or a SQLAlchemy Connection, Engine or Session.",
    )
