"""A database with pgir in it: the library's entry point."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import psycopg

from pgir.arguments import as_list, named_arguments
from pgir.connections import (
    Connectable,
    Cursor,
    cursor_on,
    fetch_value,
    open_connection,
    transaction_on,
)
from pgir.errors import DatabaseError
from pgir.formats import open_documents
from pgir.index import Index
from pgir.install import install, install_if_needed, installed_checksum
from pgir.loading import load_table
from pgir.server import Server

if TYPE_CHECKING:
    from pgir.evaluation import RunStore


@dataclass(slots=True)
class IndexInfo:
    """A row of the view `pgir.indexes`."""

    name: str
    source: str
    key: str
    fields: list[str]
    weights: list[int]
    analyzer: str
    documents: int | None
    size: int
    pending: int | None


@dataclass(slots=True)
class Token:
    position: int
    term: str


def connect(target: str | Connectable | None = None) -> Database:
    """Use a DSN or the caller's connection; else $PGIR_DSN; else the embedded server."""
    if target is not None and not isinstance(target, str):
        return Database(target)
    dsn = target or os.environ.get("PGIR_DSN")
    connection = open_connection(dsn or Server().start())
    if not dsn:
        # The embedded server is pgir's own, so it follows the package's upgrades.
        try:
            with cursor_on(connection) as cursor:
                install_if_needed(cursor)
        except BaseException:
            connection.close()
            raise
    return Database(connection, closes=True)


class Database:
    """Made by `connect`. It commits and closes only a connection that it opened itself."""

    def __init__(self, connection: Connectable, *, closes: bool = False) -> None:
        self.connection = connection
        self._closes = closes

    def __enter__(self) -> Database:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if self._closes and isinstance(self.connection, psycopg.Connection):
            self.connection.close()

    @property
    def runs(self) -> RunStore:
        """The runs that this role's evaluations have stored."""
        from pgir.evaluation import RunStore

        return RunStore(self.connection)

    def install(self) -> None:
        """Install or upgrade the SQL layer."""
        install(self.connection)

    def load(
        self,
        name: str,
        documents: str | os.PathLike[str] | Iterable[str | Mapping[str, Any]],
        *,
        analyzer: str | None = None,
        key: str | None = None,
        fields: Sequence[str] | None = None,
        weights: Sequence[int] | None = None,
        replace: bool = False,
        progress: bool = True,
    ) -> Index:
        """Make table and index `name` from a path, or from strings or dicts: all or nothing."""
        source = open_documents(documents)
        fields = None if fields is None else as_list("fields", fields)
        with transaction_on(self.connection) as cursor:
            install_if_needed(cursor)
            inside = Database(cursor.connection)
            # A mistyped analyzer should fail now, not after a long copy.
            inside.tokenize("word", analyzer)
            with load_table(
                cursor, name, source, key=key, fields=fields, replace=replace, progress=progress
            ) as table:
                inside.create_index(
                    table.sql_name, table.fields, name=name, analyzer=analyzer, weights=weights
                )
        return Index(self.connection, name)

    def index(self, name: str) -> Index:
        """An index that exists."""
        with cursor_on(self.connection) as cursor:
            _require_installed(cursor)
        return Index(self.connection, name)

    def indexes(self) -> list[IndexInfo]:
        with self._cursor() as cursor:
            cursor.execute(
                "SELECT name, source::text, key, fields, weights, analyzer, documents, size,"
                " pending FROM pgir.indexes ORDER BY name"
            )
            return [IndexInfo(*row) for row in cursor]

    def create_index(
        self,
        source: str,
        fields: Sequence[str],
        *,
        key: str | None = None,
        name: str | None = None,
        analyzer: str | None = None,
        weights: Sequence[int] | None = None,
        if_not_exists: bool = False,
    ) -> Index:
        """Index a table, named as in SQL: `papers`, or `"My Schema"."Order"`."""
        arguments, values = named_arguments(
            source=source,
            fields=as_list("fields", fields),
            key=key,
            name=name,
            analyzer=analyzer,
            weights=weights,
            if_not_exists=if_not_exists,
        )
        with self._cursor() as cursor:
            created = fetch_value(cursor, f"SELECT pgir.create_index({arguments})", *values)
        return Index(self.connection, created)

    def drop_index(self, name: str, *, if_exists: bool = False) -> None:
        """Remove an index. Its table stays."""
        with self._cursor() as cursor:
            cursor.execute("SELECT pgir.drop_index($1, if_exists => $2)", [name, if_exists])

    def tokenize(self, text: str, analyzer: str | None = None) -> list[Token]:
        """The terms that an analyzer makes of a text."""
        arguments, values = named_arguments(text=text, analyzer=analyzer)
        with self._cursor() as cursor:
            cursor.execute(f'SELECT "position", term FROM pgir.tokenize({arguments})', values)
            return [Token(*row) for row in cursor]

    @contextmanager
    def _cursor(self) -> Iterator[Cursor]:
        with cursor_on(self.connection) as cursor:
            _require_installed(cursor)
            yield cursor


def _require_installed(cursor: Cursor) -> None:
    if installed_checksum(cursor) is None:
        raise DatabaseError(
            f'pgir is not installed in database "{cursor.connection.info.dbname}"',
            'Run "pgir install", or call install() from Python.',
            "3F000",
        )
