"""A database with pgir in it: the library's entry point."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import psycopg

from pgir.client.arguments import as_list, named_arguments
from pgir.client.connections import (
    Connectable,
    Cursor,
    cursor_on,
    fetch_value,
    open_connection,
    transaction_on,
)
from pgir.client.tables import printable
from pgir.errors import DatabaseError
from pgir.index import Index
from pgir.install import install, install_if_needed, installed_checksum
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
        append: bool = False,
        passages: int | None = None,
        overlap: int | None = None,
        file_type: str | None = None,
        encoding: str | None = None,
        delimiter: str | None = None,
        skip_lines: int | None = None,
        skip_footer: int | None = None,
        header: bool = False,
        columns: Sequence[str] | None = None,
        sheet: str | None = None,
        decimal: str | None = None,
        dates: str | None = None,
        progress: bool = True,
    ) -> Index:
        """Make table and index `name` from a path or from Python objects: all or nothing."""
        from pgir.loading import Settings, load_table
        from pgir.loading.formats.documents import open_documents
        from pgir.loading.formats.records import Reading

        columns = None if columns is None else as_list("columns", columns)
        reading = Reading(
            file_type, encoding, delimiter, skip_lines, header, columns, sheet, skip_footer
        )
        settings = Settings(
            key=key,
            fields=None if fields is None else as_list("fields", fields),
            analyzer=analyzer,
            weights=None if weights is None else as_list("weights", weights),
            passages=passages,
            overlap=overlap,
            decimal=decimal,
            dates=dates,
            replace=replace,
            append=append,
            progress=progress,
        )
        with (
            open_documents(documents, reading) as source,
            transaction_on(self.connection) as cursor,
        ):
            install_if_needed(cursor)
            inside = Database(cursor.connection)
            # A mistyped analyzer should fail now, not after a long copy.
            inside.tokenize("word", analyzer)
            with load_table(cursor, name, source, settings) as table:
                if table:
                    inside.create_index(
                        table.sql_name, table.fields, name=name, analyzer=analyzer, weights=weights
                    )
        for note in dict.fromkeys(source.notes):
            logging.getLogger("pgir").warning(printable(note))
        return Index(self.connection, name)

    def drop(self, name: str) -> bool:
        """Remove an index, and its table if `load` made it. Returns whether the table went."""
        from pgir.loading.ownership import drop

        with transaction_on(self.connection) as cursor:
            _require_installed(cursor)
            return drop(cursor, name)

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

    def create_analyzer(
        self,
        name: str,
        language: str | None = None,
        *,
        stop_words: Iterable[str] | None = None,
        fold_accents: bool | None = None,
        synonyms: Mapping[str, str | Sequence[str]] | Sequence[Sequence[str]] | None = None,
        lemmas: Mapping[str, str] | None = None,
    ) -> None:
        """Define an analyzer for `load` and `create_index` to use by name."""
        arguments, values = named_arguments(
            name=name,
            language=language,
            stop_words=stop_words,
            fold_accents=fold_accents,
            synonyms=synonyms,
            lemmas=lemmas,
        )
        with transaction_on(self.connection) as cursor:
            install_if_needed(cursor)
            cursor.execute(f"SELECT pgir.create_analyzer({arguments})", values)

    def drop_analyzer(self, name: str, *, if_exists: bool = False) -> None:
        """Remove an analyzer that no index uses."""
        with self._cursor() as cursor:
            cursor.execute("SELECT pgir.drop_analyzer($1, if_exists => $2)", [name, if_exists])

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
