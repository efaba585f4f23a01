"""Running the long jobs of the blocking client, such as loading, on an asynchronous connection.

The job runs in a thread, on the caller's own session, so it is part of the caller's transaction.
"""

from __future__ import annotations

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any, TypeVar

import psycopg
from psycopg.pq import TransactionStatus

from pgir.client.async_connections import AsyncConnectable, driver_of
from pgir.client.connections import Lender, comes_from
from pgir.errors import InputError

_Result = TypeVar("_Result")
_SECONDS_BETWEEN_CANCELS = 0.5


class _BlockingView(psycopg.Connection[Any]):
    """A blocking connection over the libpq session of an asynchronous one."""

    def __del__(self, *_: object) -> None:
        """The session stays open, and needs no warning about that: it has an owner."""


class ThreadLender(Lender):
    """Lends an asynchronous target's session to blocking code outside the event loop's thread."""

    def __init__(self, target: AsyncConnectable) -> None:
        # A scoped session would give each task of ours a session that nobody commits.
        is_scoped = comes_from(target, "sqlalchemy.ext.asyncio.scoping")
        self._target: AsyncConnectable = target() if is_scoped else target  # type: ignore[operator]
        self._loop = asyncio.get_running_loop()
        self._loop_thread = threading.get_ident()
        self._lent: dict[int, _BlockingView] = {}
        self._is_cancelled = False

    async def run(self, job: Callable[[], _Result]) -> _Result:
        """If the task is cancelled, this stops the job and waits until it has let go."""
        running = asyncio.ensure_future(asyncio.to_thread(job))
        try:
            return await asyncio.shield(running)
        except asyncio.CancelledError:
            self._is_cancelled = True
            while not running.done():
                for view in list(self._lent.values()):
                    view.cancel_safe()
                await asyncio.wait([running], timeout=_SECONDS_BETWEEN_CANCELS)
            running.exception()
            raise

    @contextmanager
    def connection(self) -> Iterator[psycopg.Connection[Any]]:
        thread = threading.get_ident()
        if thread == self._loop_thread:
            raise InputError(
                "this call reads the database, and would block the event loop",
                "Run it with: await asyncio.to_thread(...)",
            )
        if thread in self._lent:
            yield self._lent[thread]
            return
        if self._is_cancelled:
            raise InputError("the call was cancelled")
        loan, failure = self._loan(), None
        self._lent[thread] = self._wait_for(loan.__aenter__())
        try:
            yield self._lent[thread]
        except BaseException as error:
            # A pool or an engine rolls back on any error. Ctrl-C must not be raised in the loop.
            failure = Exception(error)
            raise
        finally:
            del self._lent[thread]
            self._wait_for(loan.__aexit__(type(failure) if failure else None, failure, None))

    def _wait_for(self, coroutine: Coroutine[Any, Any, _Result]) -> _Result:
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    @asynccontextmanager
    async def _loan(self) -> AsyncIterator[_BlockingView]:
        async with driver_of(self._target) as (driver, _):
            if not isinstance(driver, psycopg.AsyncConnection):
                raise InputError(
                    "with asyncpg, pgir searches and writes rows, but this call needs psycopg",
                    "Make it through a DSN, or an engine for a postgresql+psycopg:// URL.",
                )
            session = driver.pgconn
            async with driver.lock:
                handlers = session.notice_handler, session.notify_handler
                view = _BlockingView(session)
                session.notify_handler = handlers[1]
                view.prepare_threshold = None
                if session.transaction_status == TransactionStatus.IDLE:
                    view.autocommit, view.read_only = driver.autocommit, driver.read_only
                    view.isolation_level = driver.isolation_level
                try:
                    yield view
                finally:
                    session.notice_handler = handlers[0]
