"""Reaching the server through whatever asynchronous object the caller has."""

from __future__ import annotations

import asyncio
import inspect
import warnings
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any, TypeAlias

import psycopg
from psycopg.pq import TransactionStatus
from psycopg.rows import tuple_row
from psycopg_pool import AsyncConnectionPool

from pgir.client.connections import (
    comes_from,
    connecting,
    connection_string,
    own_errors,
    passing_on_messages,
    prepare_connection,
)
from pgir.client.steps import run_async
from pgir.errors import DatabaseError, InputError, ServerError

if TYPE_CHECKING:
    from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine, AsyncSession

AsyncConnectable: TypeAlias = (
    "psycopg.AsyncConnection[Any] | AsyncConnectionPool[Any]"
    " | AsyncConnection | AsyncEngine | AsyncSession"
)


class AsyncLink:
    """What an operation waits for, on an asynchronous connection."""

    def __init__(self, connection: AsyncConnectable) -> None:
        if not is_asynchronous(connection):
            kind = type(connection)
            raise InputError(
                f"cannot use a {kind.__module__}.{kind.__name__} asynchronously",
                "Pass psycopg's AsyncConnection or AsyncConnectionPool, or SQLAlchemy's"
                " AsyncConnection, AsyncEngine or AsyncSession.",
            )
        self.connection = connection

    async def fetch(self, query: str, values: Sequence[object] = ()) -> list[Any]:
        with own_errors():
            async with driver_of(self.connection) as (driver, wrapper):
                if not isinstance(driver, psycopg.AsyncConnection):
                    return await _fetch_with_asyncpg(wrapper, query, values)
                cursor = psycopg.AsyncRawCursor(driver, row_factory=tuple_row)
                await cursor.execute(query, values)
                return await cursor.fetchall()

    async def fetch_with_warnings(self, query: str, values: Sequence[object]) -> list[Any]:
        with own_errors():
            async with driver_of(self.connection) as (driver, wrapper):
                if isinstance(driver, psycopg.AsyncConnection):
                    with passing_on_messages(driver):
                        return await AsyncLink(driver).fetch(query, values)
                driver.add_log_listener(_warn)
                try:
                    return await _fetch_with_asyncpg(wrapper, query, values)
                finally:
                    driver.remove_log_listener(_warn)

    async def in_transaction(self) -> bool:
        async with driver_of(self.connection) as (driver, _):
            if isinstance(driver, psycopg.AsyncConnection):
                return driver.info.transaction_status != TransactionStatus.IDLE
            return bool(driver.is_in_transaction())

    async def compute(self, function: Callable[..., Any], *arguments: object) -> Any:
        """Run a model without stalling the event loop."""
        result = await asyncio.to_thread(function, *arguments)
        return await result if inspect.isawaitable(result) else result


async def _fetch_with_asyncpg(wrapper: Any, query: str, values: Sequence[object]) -> list[Any]:
    """Through SQLAlchemy, which names prepared statements as the engine's settings say."""
    from sqlalchemy.exc import DBAPIError

    try:
        rows = await wrapper.exec_driver_sql(query, tuple(map(_untyped, values)))
        return [tuple(row) for row in rows]
    except Exception as raised:
        error: Any = raised.orig.__cause__ if isinstance(raised, DBAPIError) else raised  # type: ignore[union-attr]
        if not comes_from(error, "asyncpg."):
            raise
        message = ": ".join(filter(None, [error.args[0], getattr(error, "detail", None)]))
        hint, sqlstate = getattr(error, "hint", None), getattr(error, "sqlstate", None)
        raise DatabaseError(message, hint, sqlstate) from raised


def _warn(connection: object, notice: Any) -> None:
    if notice.severity_en == "WARNING":
        warnings.warn(f"{notice.message}. {notice.hint or ''}".strip(), stacklevel=1)


class _UntypedText(str):
    """asyncpg has no untyped text. This is a number too, where the parameter's type is one."""

    def __int__(self) -> int:
        return int(str(self))

    def __float__(self) -> float:
        return float(str(self))


def _untyped(value: object) -> object:
    if isinstance(value, list):
        return list(map(_untyped, value))
    return _UntypedText(value) if isinstance(value, str) else value


async def open_async_connection(dsn: str) -> psycopg.AsyncConnection[Any]:
    """Open a connection of pgir's own, on which each call commits."""
    with connecting():
        connection = await psycopg.AsyncConnection.connect(connection_string(dsn), autocommit=True)
    await run_async(prepare_connection(AsyncLink(connection), connection))
    return connection


def is_asynchronous(target: object) -> bool:
    return isinstance(target, psycopg.AsyncConnection | AsyncConnectionPool) or comes_from(
        target, "sqlalchemy.ext.asyncio."
    )


@asynccontextmanager
async def driver_of(target: AsyncConnectable) -> AsyncIterator[tuple[Any, Any]]:
    """The driver's connection, and SQLAlchemy's around it. One from a pool or an engine commits."""
    if isinstance(target, psycopg.AsyncConnection):
        yield target, None
    elif isinstance(target, AsyncConnectionPool):
        async with target.connection() as connection:
            yield connection, None
    else:
        async with _sqlalchemy_connection(target) as wrapper:
            yield (await wrapper.get_raw_connection()).driver_connection, wrapper


@asynccontextmanager
async def _sqlalchemy_connection(target: Any) -> AsyncIterator[AsyncConnection]:
    from sqlalchemy.exc import OperationalError
    from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

    try:
        if isinstance(target, AsyncEngine):
            async with target.begin() as connection:
                yield connection
        elif isinstance(target, AsyncConnection):
            # SQLAlchemy skips the caller's commit() unless it knows of a transaction.
            if not target.in_transaction():
                await target.begin()
            yield target
        else:
            if target.autoflush:
                await target.flush()
            yield await target.connection()
    except (OperationalError, OSError) as error:
        cause = " ".join(str(getattr(error, "orig", error)).split())
        raise ServerError(f"cannot reach PostgreSQL: {cause}") from error
