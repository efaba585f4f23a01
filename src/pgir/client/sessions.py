"""Running the installation's statements on whatever the caller has, with any driver."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, TypeGuard

import psycopg

from pgir.client.connections import (
    Connectable,
    borrowed,
    comes_from,
    cursor_on,
    in_transaction,
    passing_on_messages,
    sqlalchemy_connection,
    transaction_on,
)

if TYPE_CHECKING:
    import sqlalchemy


@dataclass
class Session:
    """A way to run statements. Unless they may commit, they are all or nothing."""

    execute: Callable[[str], Any]
    may_commit: bool
    connection: psycopg.Connection[Any] | None = None

    def run(self, batch: list[str]) -> None:
        for statement in batch:
            self.execute(statement)


@contextmanager
def session_on(target: Connectable) -> Iterator[Session]:
    if _is_engine(target):
        with (
            sqlalchemy_connection(target.execution_options(isolation_level="AUTOCOMMIT")) as own,
            session_on(own) as session,
        ):
            yield session
        return
    with borrowed(target) as target:
        if not isinstance(target, psycopg.Connection):
            with sqlalchemy_connection(target) as wrapper:
                driver = wrapper.connection.driver_connection
                if not isinstance(driver, psycopg.Connection):
                    # An application's migrations may run on any driver.
                    plain = {"no_parameters": True}
                    yield Session(
                        partial(wrapper.exec_driver_sql, execution_options=plain),
                        may_commit=getattr(driver, "autocommit", False) is True,
                    )
                    return
        with cursor_on(target) as cursor, passing_on_messages(cursor.connection):
            may_commit = cursor.connection.autocommit and not in_transaction(cursor)
            with nullcontext() if may_commit else transaction_on(cursor.connection):
                yield Session(partial(cursor.execute, prepare=False), may_commit, cursor.connection)


@contextmanager
def another_session(session: Session) -> Iterator[Session]:
    """A new session like this one. If none can be had, this one does the work, only more slowly."""
    connection = None
    if session.connection is not None:
        login = session.connection.info
        with suppress(psycopg.OperationalError):
            connection = psycopg.connect(login.dsn, password=login.password, autocommit=True)
    if connection is None:
        yield session
        return
    with connection, session_on(connection) as fresh:
        for name in ("role", "statement_timeout", "lock_timeout"):
            setting = session.execute(f"SHOW {name}").fetchone()[0]
            connection.execute("SELECT set_config(%s, %s, false)", [name, setting])
        yield fresh


def _is_engine(target: object) -> TypeGuard[sqlalchemy.Engine]:
    return comes_from(target, "sqlalchemy.engine") and hasattr(target, "raw_connection")
