"""Reaching psycopg through whatever the caller has, without taking over their transaction."""

from __future__ import annotations

import json
import logging
import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any, TypeAlias

import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.pq import ExecStatus, TransactionStatus
from psycopg.rows import tuple_row
from psycopg.types.json import set_json_loads
from psycopg_pool import ConnectionPool

from pgir.client.steps import Steps, run
from pgir.client.tables import printable
from pgir.errors import InputError, ServerError, from_psycopg

if TYPE_CHECKING:
    import sqlalchemy
    from django.db.backends.base.base import BaseDatabaseWrapper
    from sqlalchemy.orm import Session

Connectable: TypeAlias = (
    "psycopg.Connection[Any] | ConnectionPool[Any] | Lender"
    " | sqlalchemy.Connection | sqlalchemy.Engine | Session | BaseDatabaseWrapper"
)
Cursor: TypeAlias = psycopg.RawCursor[tuple[Any, ...]]


class Lender:
    """Something other than a pool that lends connections as a pool does."""

    def connection(self) -> AbstractContextManager[psycopg.Connection[Any]]:
        raise NotImplementedError


class Link:
    """What an operation waits for, on a blocking connection. `AsyncLink` has the same methods."""

    def __init__(self, connection: Connectable) -> None:
        self.connection = connection

    def fetch(self, query: str, values: Sequence[object] = ()) -> list[Any]:
        return fetch_all(self.connection, query, values)

    def fetch_with_warnings(self, query: str, values: Sequence[object]) -> list[Any]:
        with cursor_on(self.connection) as cursor, passing_on_messages(cursor.connection):
            return cursor.execute(query, values).fetchall()

    def in_transaction(self) -> bool:
        with cursor_on(self.connection) as cursor:
            return in_transaction(cursor)

    def compute(self, function: Callable[..., Any], *arguments: object) -> Any:
        """Run a model."""
        return function(*arguments)


def parse_dsn(dsn: str) -> dict[str, str]:
    try:
        return {name: str(value) for name, value in conninfo_to_dict(dsn).items()}
    except psycopg.Error:
        # libpq's own message quotes the string, which may hold a password.
        raise InputError(
            "the DSN is not a valid connection string",
            "Write it as postgresql://user@host:5432/database, or as 'host=... dbname=...'.",
        ) from None


def connection_string(dsn: str) -> str:
    """The DSN with the settings of a connection of pgir's own."""
    defaults = {
        "connect_timeout": os.environ.get("PGCONNECT_TIMEOUT", "10"),
        "fallback_application_name": "pgir",
    }
    return make_conninfo(**defaults | parse_dsn(dsn) | {"client_encoding": "UTF8"})


@contextmanager
def connecting() -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        first_line = " ".join(str(error).partition("\n")[0].split())
        cause = first_line.removeprefix("connection failed: ").removeprefix("connection is bad: ")
        raise ServerError(
            f"cannot connect to PostgreSQL: {cause}",
            "Check the DSN, and that the server is running.",
        ) from error


def open_connection(dsn: str) -> psycopg.Connection[Any]:
    """Open a connection of pgir's own, on which each call commits."""
    with connecting():
        connection = psycopg.connect(connection_string(dsn), autocommit=True)
    run(prepare_connection(Link(connection), connection))
    return connection


def prepare_connection(link: Any, connection: Any) -> Steps[None]:
    yield connection.set_isolation_level(psycopg.IsolationLevel.READ_COMMITTED)
    # A pooler makes up the process id it announces, and may lose prepared statements.
    if (yield link.fetch("SELECT pg_backend_pid()")) != [(connection.info.backend_pid,)]:
        connection.prepare_threshold = None


@contextmanager
def own_errors() -> Iterator[None]:
    """Raise pgir's exceptions in place of psycopg's."""
    try:
        yield
    except psycopg.Error as error:
        raise from_psycopg(error) from error
    except UnicodeEncodeError as error:
        raise InputError(f"the text is not valid in the connection's encoding: {error}") from error


@contextmanager
def passing_on_messages(
    connection: psycopg.BaseConnection[Any], *, progress: bool = False
) -> Iterator[None]:
    """The server's warnings become Python's. With `progress`, its notices are logged at once."""
    messages = []

    def receive(notice: psycopg.errors.Diagnostic) -> None:
        if notice.severity_nonlocalized == "WARNING":
            messages.append(f"{notice.message_primary}. {notice.message_hint or ''}".strip())
        elif progress:
            logging.getLogger("pgir").info(printable(notice.message_primary or ""))

    connection.add_notice_handler(receive)
    try:
        yield
    finally:
        connection.remove_notice_handler(receive)
    for message in messages:
        warnings.warn(message, stacklevel=1)


@contextmanager
def borrowed(target: Connectable) -> Iterator[Connectable]:
    """A pool's connection, which commits when it goes back, or Django's. Others are themselves."""
    if isinstance(target, ConnectionPool | Lender):
        with own_errors(), target.connection() as connection:
            yield connection
    elif comes_from(target, "django."):
        yield _django_driver(target)
    else:
        yield target


def _django_driver(wrapper: Any) -> psycopg.Connection[Any]:
    # Asking for a cursor connects, and lets a backend for tenants set its search path.
    wrapper.cursor().close()
    if not isinstance(wrapper.connection, psycopg.Connection):
        raise InputError(f'pgir needs PostgreSQL and psycopg 3 for database "{wrapper.alias}"')
    return wrapper.connection


@contextmanager
def cursor_on(target: Connectable) -> Iterator[Cursor]:
    """A cursor that takes $1 placeholders, gives tuples and raises pgir's exceptions."""
    is_django = comes_from(target, "django.")
    with own_errors(), borrowed(target) as target:
        if isinstance(target, psycopg.Connection):
            cursor = psycopg.RawCursor(target, row_factory=tuple_row)
            if is_django:  # which has psycopg leave jsonb as text
                set_json_loads(json.loads, cursor)
            yield cursor
            return
        with sqlalchemy_connection(target) as connection:
            driver = connection.connection.driver_connection
            if not isinstance(driver, psycopg.Connection):
                raise InputError(
                    f"pgir needs psycopg 3, but this engine's driver is {connection.engine.driver}",
                    "Create a synchronous engine from a postgresql+psycopg:// URL.",
                )
            yield psycopg.RawCursor(driver, row_factory=tuple_row)


def call_procedure(
    target: Connectable, call: str, values: Sequence[object], commits: bool
) -> tuple[Any, ...] | None:
    """Returns its output arguments. One that commits as it goes runs outside any transaction."""
    with cursor_on(target) as cursor:
        connection, before = cursor.connection, cursor.connection.autocommit
        if commits and in_transaction(cursor):
            raise InputError(
                "a build beside the writers commits as it goes, so it cannot run in a transaction",
                "Commit first, or give pgir a DSN, a pool or an engine.",
            )
        if commits:
            connection.autocommit = True
        try:
            with passing_on_messages(connection, progress=True):
                cursor.execute(f"CALL {call}", values)
            return cursor.fetchone() if cursor.description else None
        finally:
            if commits and not in_transaction(cursor):
                connection.autocommit = before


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
    if not comes_from(target, "sqlalchemy."):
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


def comes_from(target: object, module: str) -> bool:
    """Tells a library's objects without importing it, which can take longer than a search."""
    return any(kind.__module__.startswith(module) for kind in type(target).__mro__)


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
        "Pass a psycopg 3 connection or pool, a SQLAlchemy Connection, Engine or Session, or"
        " Django's connection. Asynchronous ones go to pgir.connect_async.",
    )
