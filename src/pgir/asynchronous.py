"""The client for asyncio. Its methods are the blocking client's, and none is written here."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable, Coroutine
from functools import wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

import psycopg

from pgir.client.async_connections import AsyncConnectable, AsyncLink, open_async_connection
from pgir.client.catalog import CatalogCalls
from pgir.client.handle import IndexCalls
from pgir.client.lending import ThreadLender
from pgir.client.steps import Awaiting
from pgir.database import Database, connect
from pgir.index import Index
from pgir.server import Server

if TYPE_CHECKING:
    from pgir.evaluation import RunStore

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


async def connect_async(target: str | AsyncConnectable | None = None) -> AsyncDatabase:
    """As `connect`, with a DSN or an asynchronous connection, pool, engine or session."""
    if target is not None and not isinstance(target, str):
        return AsyncDatabase(target)
    dsn = target or os.environ.get("PGIR_DSN") or await asyncio.to_thread(_embedded_dsn)
    return AsyncDatabase(await open_async_connection(dsn), closes=True)


def _embedded_dsn() -> str:
    connect().close()  # starts the server and installs the SQL layer
    return Server().dsn


def _in_thread(
    method: Callable[Concatenate[Any, _Parameters], _Result],
) -> Callable[Concatenate[Any, _Parameters], Coroutine[Any, Any, _Result]]:
    """A long job of the blocking client as a coroutine method."""

    @wraps(method)
    async def job(self: Any, /, *arguments: Any, **options: Any) -> _Result:
        lender = ThreadLender(self.connection)
        result: _Result = await lender.run(lambda: self._run(method, lender, arguments, options))
        return result

    return job


def _opening(
    method: Callable[Concatenate[Any, _Parameters], Coroutine[Any, Any, Index]],
) -> Callable[Concatenate[Any, _Parameters], Coroutine[Any, Any, AsyncIndex]]:
    """For a job that gives an index."""

    @wraps(method)
    async def job(self: AsyncDatabase, /, *arguments: Any, **options: Any) -> AsyncIndex:
        return await self._open((await method(self, *arguments, **options)).name)

    return job


class AsyncIndex(IndexCalls, Awaiting):
    """An index, as returned by `AsyncDatabase.index`, `load` and `create_index`."""

    _link: AsyncLink

    def __init__(self, connection: AsyncConnectable, name: str) -> None:
        super().__init__(AsyncLink(connection), name)

    @property
    def connection(self) -> AsyncConnectable:
        return self._link.connection

    def using(self, connection: AsyncConnectable) -> AsyncIndex:
        """The same index on another connection, such as a request's. It makes no round trip."""
        return self._copy_on(AsyncLink(connection))

    evaluate = _in_thread(Index.evaluate)
    tune = _in_thread(Index.tune)
    embed = _in_thread(Index.embed)
    compare_vectors = _in_thread(Index.compare_vectors)

    def _run(self, method: Any, lender: ThreadLender, arguments: Any, options: Any) -> Any:
        index = Index(lender, self.name)
        index.encoder = self.encoder
        try:
            return method(index, *arguments, **options)
        finally:
            self.encoder, self._is_stale = index.encoder, True


class AsyncDatabase(CatalogCalls[AsyncIndex], Awaiting):
    """Made by `connect_async`. It commits and closes only a connection that it opened itself."""

    def __init__(self, connection: AsyncConnectable, *, closes: bool = False) -> None:
        self.connection = connection
        self._link = AsyncLink(connection)
        self._closes = closes

    async def __aenter__(self) -> AsyncDatabase:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def close(self) -> None:
        if self._closes and isinstance(self.connection, psycopg.AsyncConnection):
            await self.connection.close()

    @property
    def runs(self) -> RunStore:
        """The stored runs. Its methods block, so call them with `asyncio.to_thread`."""
        return Database(ThreadLender(self.connection)).runs

    install = _in_thread(Database.install)
    load = _opening(_in_thread(Database.load))
    create_store = _opening(_in_thread(Database.create_store))
    drop = _in_thread(Database.drop)
    evaluate = _in_thread(Database.evaluate)
    create_analyzer = _in_thread(Database.create_analyzer)
    create_index_concurrently = _opening(_in_thread(Database.create_index_concurrently))
    alter_index = _opening(_in_thread(Database.alter_index))

    async def _open(self, name: str) -> AsyncIndex:
        index = AsyncIndex(self.connection, name)
        await index.refresh()
        return index

    def _run(self, method: Any, lender: ThreadLender, arguments: Any, options: Any) -> Any:
        return method(Database(lender), *arguments, **options)
